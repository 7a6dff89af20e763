//! What happened on Discord while Matins was down.

use matins_tests::discord::{BOT, Call, DM, Draft, Fault, GENERAL, KITCHEN, permission};
use matins_tests::model::Step;
use matins_tests::{Scene, assert_has, assert_lacks, eventually, scenario};

/// The very first start answers no history, so there has to have been one.
async fn go_down(s: &mut Scene) {
    s.serve().await;
    s.kill().await;
}

fn echo(s: &Scene) {
    s.model.always(|prompt| Step::says(&format!("You said: {}", prompt.words())));
}

#[tokio::test]
async fn the_very_first_start_answers_no_history() {
    scenario(async |s| {
        s.owner.says(DM, "An old question");
        s.owner.says(GENERAL, "@matins another old question");
        s.serve().await;
        s.restart().await;

        s.model.says("Hello.");
        s.owner.says(DM, "Hello");
        assert_eq!(s.discord.reply(DM).await.text, "Hello.");
        assert_lacks(s.model.last_prompt().words(), "old question");
    })
    .await;
}

#[tokio::test]
async fn missed_messages_pass_the_same_gates_as_live_ones() {
    scenario(async |s| {
        s.add_settings("[discord]\nchannels = [\"#kitchen\"]");
        go_down(s).await;
        s.owner.says(DM, "apples");
        s.owner.says(GENERAL, "idle chatter");
        s.guest.says(GENERAL, "@matins nosy question");
        let mention = s.owner.says(GENERAL, "@matins pears");
        s.owner.says(KITCHEN, "plums");

        echo(s);
        s.serve().await;
        assert_has(&s.discord.reply(DM).await.text, "apples");
        assert_has(&s.discord.reply(KITCHEN).await.text, "plums");
        let reply = s.discord.reply(GENERAL).await;
        assert_has(&reply.text, "pears");
        assert_eq!(reply.first().replies_to, Some(mention));
        assert_lacks(&reply.text, "chatter");
        assert_lacks(&reply.text, "nosy");
        assert_eq!(s.model.call_count(), 3);
    })
    .await;
}

#[tokio::test]
async fn threads_are_caught_up_whether_joined_new_or_since_archived() {
    scenario(async |s| {
        echo(s);
        s.serve().await;
        let [joined, archived] = ["holiday", "garden"].map(|name| s.discord.open_thread(GENERAL, name));
        for thread in [joined, archived] {
            s.owner.says(thread, "@matins join us");
            s.discord.reply(thread).await;
        }
        s.kill().await;

        let new = s.discord.open_thread(KITCHEN, "supper");
        let missed = [(joined, "apples"), (archived, "pears"), (new, "@matins plums")];
        for (thread, text) in missed {
            s.owner.says(thread, text);
        }
        s.discord.archive(archived);

        s.serve().await;
        for (thread, text) in missed {
            assert_has(&s.discord.reply(thread).await.text, text.trim_start_matches("@matins "));
        }
    })
    .await;
}

#[tokio::test]
async fn messages_missed_together_get_one_answer() {
    scenario(async |s| {
        go_down(s).await;
        for text in ["apples", "pears", "plums"] {
            s.owner.says(DM, text);
        }
        echo(s);
        s.serve().await;

        let reply = s.discord.reply(DM).await;
        let places = ["apples", "pears", "plums"].map(|fruit| reply.text.find(fruit));
        assert!(places[0].is_some() && places.is_sorted(), "{reply:?}");
    })
    .await;
}

#[tokio::test]
async fn a_question_is_found_among_pages_of_other_talk() {
    scenario(async |s| {
        go_down(s).await;
        for number in 0..250 {
            s.guest.says(GENERAL, &format!("Remark {number}"));
            if number == 120 {
                s.owner.says(GENERAL, "@matins a needle");
            }
        }
        echo(s);
        s.serve().await;
        assert_has(&s.discord.reply(GENERAL).await.text, "a needle");
    })
    .await;
}

#[tokio::test]
async fn a_catch_up_that_is_killed_or_fails_loses_nothing() {
    scenario(async |s| {
        go_down(s).await;
        s.owner.says(DM, "apples");
        let fetching = s.discord.hold(Call::History);
        echo(s);
        s.launch();
        fetching.reached().await;
        s.kill().await;

        s.discord.inject(Call::History, Fault::Status(502));
        s.serve().await;
        assert_has(&s.discord.reply(DM).await.text, "apples");
    })
    .await;
}

#[tokio::test]
async fn a_live_message_does_not_move_the_cursor_past_missed_ones() {
    scenario(async |s| {
        go_down(s).await;
        s.owner.says(DM, "apples");
        // Enough to stall the catch-up wherever it begins, and however many channels it reads at once.
        let stalls: Vec<_> = (0..4).map(|_| s.discord.hold(Call::History)).collect();
        echo(s);
        s.launch();
        stalls[0].reached().await;
        s.owner.says(DM, "pears");
        s.status().await;
        s.kill().await;

        s.discord.cancel_faults();
        s.serve().await;
        s.discord
            .settles(DM, "both to be answered once", |messages| {
                let finished = messages.iter().all(|message| message.has_button("Regenerate"));
                let once = |fruit| messages.iter().filter(|message| message.text.contains(fruit)).count() == 1;
                finished && once("apples") && once("pears")
            })
            .await;
    })
    .await;
}

#[tokio::test]
async fn a_live_message_is_answered_although_history_stays_out_of_reach() {
    scenario(async |s| {
        go_down(s).await;
        s.owner.says(DM, "apples");
        (0..1000).for_each(|_| s.discord.inject(Call::History, Fault::Status(502)));
        echo(s);
        s.launch();
        s.server().logs("wait_ms=30000", 1).await;
        s.server().logs("wait_ms=30000", 2).await;
        s.owner.says(DM, "pears");
        assert_has(&s.discord.reply(DM).await.text, "pears");
        s.kill().await;
        s.discord.cancel_faults();
        s.serve().await;
        assert_has(&s.discord.reply(DM).await.text, "apples");
    })
    .await;
}

#[tokio::test]
async fn a_channel_that_cannot_be_read_holds_up_no_other() {
    scenario(async |s| {
        go_down(s).await;
        s.guest.says(GENERAL, "Out of sight");
        s.discord.deny(BOT, GENERAL, permission::VIEW_CHANNEL);
        s.owner.says(KITCHEN, "@matins plums");
        echo(s);
        s.serve().await;
        assert_has(&s.discord.reply(KITCHEN).await.text, "plums");
    })
    .await;
}

#[tokio::test]
async fn messages_older_than_a_day_get_one_note_for_the_lot() {
    scenario(async |s| {
        // The clock cannot be moved, so the first start sees a history that ends four days ago.
        let say =
            |s: &Scene, channel, text, hours_ago| s.owner.sends(channel, Draft { text, hours_ago, ..Draft::default() });
        say(s, DM, "Before Matins", 96);
        say(s, GENERAL, "Before Matins", 96);
        go_down(s).await;
        say(s, DM, "Are you there?", 50);
        say(s, DM, "Hello?", 30);
        say(s, GENERAL, "@matins anyone home?", 40);

        s.serve().await;
        assert_has(&s.discord.notice(DM).await.text, "offline");
        assert_has(&s.discord.notice(GENERAL).await.text, "offline");
        assert_eq!(s.model.call_count(), 0);

        s.restart().await;
        s.model.says("Back again.");
        s.owner.says(DM, "And now?");
        assert_eq!(s.discord.reply(DM).await.text, "Back again.");
    })
    .await;
}

#[tokio::test]
async fn edits_and_deletions_made_meanwhile_are_noticed() {
    scenario(async |s| {
        s.serve().await;
        let mut sent = Vec::new();
        for text in ["My bicycle is turquoise", "My bicycle lock opens with 7291"] {
            s.model.says("Noted.");
            sent.push(s.owner.says(DM, text));
            s.discord.reply(DM).await;
        }
        s.kill().await;
        s.owner.edits(sent[0], "My bicycle is crimson");
        s.owner.deletes(sent[1]);

        s.serve().await;
        eventually("memory to match the channel", async || {
            let found = s.search("bicycle").await;
            found.contains("crimson") && !found.contains("turquoise") && !found.contains("7291")
        })
        .await;
        assert_eq!(s.model.call_count(), 2);
    })
    .await;
}
