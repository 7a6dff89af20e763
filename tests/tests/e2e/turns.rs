//! Messages that arrive while a turn is running.

use matins_tests::discord::{DM, GENERAL, Message};
use matins_tests::{Scene, assert_has, assert_lacks, scenario};
use serde_json::json;

#[tokio::test]
async fn a_correction_before_any_text_is_answered_together_with_the_question() {
    scenario(async |s| {
        s.serve().await;
        let thinking = s.model.begins("", "A table for two.");
        s.owner.says(DM, "Book a table for two");
        thinking.reached().await;

        s.model.says("A table for three.");
        s.owner.says(DM, "Make that three");
        assert_eq!(s.discord.reply(DM).await.text, "A table for three.");
        assert_has(s.model.last_prompt().words(), "Book a table for two");
        assert_has(s.model.last_prompt().words(), "Make that three");
        s.model.hung_up_on().await;
    })
    .await;
}

#[tokio::test]
async fn a_message_after_the_first_words_waits_its_turn() {
    scenario(async |s| {
        s.serve().await;
        let writing = s.model.begins("Boil the water. ", "Add the pasta.");
        s.owner.says(DM, "How do I cook pasta?");
        s.discord.glimpse(DM, "Boil").await;

        s.model.says("Tomatoes.");
        s.owner.says(DM, "And the sauce?");
        stored(s, "And the sauce?").await;
        assert_eq!(s.model.call_count(), 1);

        writing.open();
        assert_eq!(s.discord.reply(DM).await.text, "Boil the water. Add the pasta.");
        assert_eq!(s.discord.reply(DM).await.text, "Tomatoes.");
        assert_has(&s.model.last_prompt().history(), "Add the pasta.");
    })
    .await;
}

#[tokio::test]
async fn a_turn_that_has_had_an_effect_is_not_cancelled() {
    scenario(async |s| {
        s.serve().await;
        s.model.calls("remember", json!({ "text": "The spare key is under the blue pot" }));
        let thinking = s.model.begins("", "Saved.");
        s.owner.says(DM, "Note where the spare key is");
        thinking.reached().await;

        s.model.says("You're welcome.");
        s.owner.says(DM, "Many thanks");
        stored(s, "Many thanks").await;
        thinking.open();
        assert_has(&s.discord.reply(DM).await.text, "Saved.");
        assert_has(&s.discord.reply(DM).await.text, "You're welcome.");
    })
    .await;
}

#[tokio::test]
async fn a_slow_conversation_holds_up_no_other() {
    scenario(async |s| {
        s.serve().await;
        let slow = s.model.begins("", "At last.");
        s.owner.says(DM, "Think hard");
        slow.reached().await;

        s.model.says("At once.");
        s.owner.says(GENERAL, "@matins a quick one");
        assert_eq!(s.discord.reply(GENERAL).await.text, "At once.");
        slow.open();
        assert_eq!(s.discord.reply(DM).await.text, "At last.");
    })
    .await;
}

#[tokio::test]
async fn the_word_stop_reaches_the_running_turn() {
    scenario(async |s| {
        begin_a_long_answer(s).await;
        s.owner.says(DM, "stop");
        assert_stopped(s).await;
    })
    .await;
}

#[tokio::test]
async fn the_stop_command_reaches_the_running_turn() {
    scenario(async |s| {
        begin_a_long_answer(s).await;
        s.owner.runs(DM, "stop", &[]).await;
        assert_stopped(s).await;
    })
    .await;
}

#[tokio::test]
async fn the_stop_button_reaches_the_running_turn() {
    scenario(async |s| {
        let shown = begin_a_long_answer(s).await;
        s.owner.clicks(shown.id, "Stop").await;
        assert_stopped(s).await;
    })
    .await;
}

#[tokio::test]
async fn a_stopped_turn_stays_stopped_after_a_restart() {
    scenario(async |s| {
        let shown = begin_a_long_answer(s).await;
        s.owner.clicks(shown.id, "Stop").await;
        s.discord.settles(DM, "the Stop button to go", is_at_rest).await;
        s.restart().await;
        assert_stopped(s).await;
    })
    .await;
}

async fn stored(s: &Scene, text: &str) {
    matins_tests::eventually("the message to be stored", async || s.search(text).await.contains(text)).await;
}

async fn begin_a_long_answer(s: &mut Scene) -> Message {
    s.serve().await;
    s.model.begins("Once upon a time. ", "The end.");
    s.owner.says(DM, "Tell me a story");
    s.discord.glimpse(DM, "Once upon").await
}

fn is_at_rest(messages: &[Message]) -> bool {
    !messages.iter().any(|message| message.has_button("Stop"))
}

/// The call is dropped, the words shown so far stay, and the conversation is free again.
async fn assert_stopped(s: &Scene) {
    s.model.hung_up_on().await;
    let messages = s.discord.settles(DM, "the Stop button to go", is_at_rest).await;
    assert_has(&messages[0].text, "Once upon");

    s.model.says("Nearly noon.");
    s.owner.says(DM, "What time is it?");
    s.discord.read_through(DM, "Nearly noon.").await;
    assert_eq!(s.model.call_count(), 2);
    assert_lacks(s.model.last_prompt().words(), "story");
}
