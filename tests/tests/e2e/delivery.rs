//! An answer arrives once, whatever Discord's REST API does.

use matins_tests::discord::{BOT, Call, DM, Fault, GENERAL, Message, permission};
use matins_tests::{Scene, assert_has, assert_one_sentence, scenario};

/// The answer takes a post and an edit, and the model is asked once however often those are tried.
async fn assert_delivered_despite(s: &mut Scene, call: Call, faults: &[Fault]) {
    s.serve().await;
    for fault in faults {
        s.discord.inject(call, fault.clone());
    }
    let writing = s.model.begins("Here it is. ", "All of it.");
    s.owner.says(DM, "Send it");
    s.discord.glimpse(DM, "Here").await;
    writing.open();
    assert_eq!(s.discord.reply(DM).await.text, "Here it is. All of it.");

    s.model.says("Nothing more.");
    s.owner.says(DM, "Anything else?");
    assert_eq!(s.discord.reply(DM).await.text, "Nothing more.");
}

#[tokio::test]
async fn a_rate_limited_post_waits_as_long_as_it_is_told() {
    scenario(async |s| {
        assert_delivered_despite(s, Call::Post, &[Fault::Throttle(2)]).await;
    })
    .await;
}

#[tokio::test]
async fn a_rate_limited_edit_waits_as_long_as_it_is_told() {
    scenario(async |s| {
        assert_delivered_despite(s, Call::Edit, &[Fault::Throttle(2)]).await;
    })
    .await;
}

#[tokio::test]
async fn a_post_is_retried_after_server_errors() {
    scenario(async |s| {
        assert_delivered_despite(s, Call::Post, &[Fault::Status(500), Fault::Status(502)]).await;
    })
    .await;
}

#[tokio::test]
async fn an_edit_is_retried_after_server_errors() {
    scenario(async |s| {
        assert_delivered_despite(s, Call::Edit, &[Fault::Status(503), Fault::Status(502)]).await;
    })
    .await;
}

#[tokio::test]
async fn a_post_whose_response_was_lost_is_not_doubled() {
    scenario(async |s| {
        assert_delivered_despite(s, Call::Post, &[Fault::LoseResponse]).await;
    })
    .await;
}

#[tokio::test]
async fn a_typing_indicator_that_hangs_delays_no_answer() {
    scenario(async |s| {
        s.serve().await;
        let typing = s.discord.hold(Call::Typing);
        let thinking = s.model.begins("", "Here it is.");
        s.owner.says(DM, "Send it");
        typing.reached().await;
        thinking.open();
        assert_eq!(s.discord.reply(DM).await.text, "Here it is.");
    })
    .await;
}

#[tokio::test]
async fn a_reply_deleted_while_it_is_written_does_not_block_the_conversation() {
    scenario(async |s| {
        s.serve().await;
        let writing = s.model.begins("Here it is. ", "All of it.");
        s.owner.says(DM, "Send it");
        s.owner.deletes(s.discord.glimpse(DM, "Here").await.id);
        writing.open();

        s.model.says("Nothing more.");
        s.owner.says(DM, "Anything else?");
        assert_eq!(s.discord.read_through(DM, "Nothing more.").await.last().text, "Nothing more.");
    })
    .await;
}

#[tokio::test]
async fn an_answer_is_finished_in_a_thread_that_was_archived_meanwhile() {
    scenario(async |s| {
        s.serve().await;
        let thread = s.discord.open_thread(GENERAL, "holiday");
        let writing = s.model.begins("Here it is. ", "All of it.");
        s.owner.says(thread, "@matins send it");
        s.discord.glimpse(thread, "Here").await;
        s.discord.archive(thread);
        writing.open();

        let messages =
            s.discord.settles(thread, "the whole answer", |messages| shows_finished(messages, "All of it.")).await;
        assert_has(&text_of(&messages), "Here it is.");
    })
    .await;
}

#[tokio::test]
async fn without_permission_to_post_the_owner_gets_the_answer_and_the_reason() {
    scenario(async |s| {
        s.discord.deny(BOT, GENERAL, permission::SEND_MESSAGES);
        s.serve().await;
        s.model.says("At seven.");
        s.owner.says(GENERAL, "@matins when is dinner?");

        let messages = s.discord.settles(DM, "the answer", |messages| shows_finished(messages, "At seven.")).await;
        assert_one_sentence(&text_of(&messages), &["Send Messages"]);
    })
    .await;
}

#[tokio::test]
async fn access_lost_during_a_turn_sends_the_answer_to_the_owner() {
    scenario(async |s| {
        s.serve().await;
        let thinking = s.model.begins("", "At seven.");
        s.owner.says(GENERAL, "@matins when is dinner?");
        thinking.reached().await;
        s.discord.deny(BOT, GENERAL, permission::VIEW_CHANNEL);
        thinking.open();

        let messages = s.discord.settles(DM, "the answer", |messages| shows_finished(messages, "At seven.")).await;
        assert_one_sentence(&text_of(&messages), &["View Channel"]);
    })
    .await;
}

#[tokio::test]
async fn without_permission_to_read_history_the_answer_goes_without_a_reference() {
    scenario(async |s| {
        s.discord.deny(BOT, GENERAL, permission::READ_HISTORY);
        s.serve().await;
        s.model.says("At seven.");
        s.owner.says(GENERAL, "@matins when is dinner?");
        assert_has(&s.discord.reply(GENERAL).await.text, "At seven.");
    })
    .await;
}

fn shows_finished(messages: &[Message], text: &str) -> bool {
    text_of(messages).contains(text) && !messages.iter().any(|message| message.has_button("Stop"))
}

fn text_of(messages: &[Message]) -> String {
    messages.iter().map(|message| format!("{}\n", message.text)).collect()
}
