//! Reminders in plain words.

use matins_tests::discord::DM;
use matins_tests::{assert_has, scenario};
use serde_json::json;

#[tokio::test]
async fn one_asked_for_in_chat_needs_no_model_and_can_be_snoozed_and_done() {
    scenario(async |s| {
        s.serve().await;
        s.owner.says(DM, "Remind me in 1 second to take the *bread* out");
        assert_has(&s.discord.notice(DM).await.text, "I will remind you on");
        let reminder = s.discord.alert(DM, r"Reminder: take the \*bread\* out").await;
        assert_has(&s.owner.clicks(reminder.id, "Snooze 10 min").await.private_reply().await, "I will remind you on");
        assert_has(&s.owner.runs(DM, "tasks", &[]).await, "reminder 2");
        assert_has(&s.owner.runs(DM, "remind", &[("text", "stretch in 1 sec")]).await, "stretch");
        let reminder = s.discord.alert(DM, "stretch").await;
        assert_eq!(s.owner.clicks(reminder.id, "Done").await.private_reply().await, "Done.");
        assert_eq!(s.model.call_count(), 0);
    })
    .await;
}

#[tokio::test]
async fn it_says_what_it_understood_and_asks_when_unsure() {
    scenario(async |s| {
        let set = s.run(&["remind", "every weekday at 7 to water the beans"]).await.ok();
        assert!(set.contains("07:00") && set.contains("Friday") && set.contains(": water the beans"), "{set}");
        for (words, question) in [
            ("tomorrow at 4 to call", "04:00 or 16:00"),
            ("on 5/3 at 9am to pay", "5 March"),
            ("tomorrow to call", "what time"),
            ("to call", "When?"),
            ("to pay next week on Friday at 9am", "only a part"),
            ("to call tommorow at 5pm", "only a part"),
            ("to rest at 9am and again at 9pm", "only a part"),
            ("at 9am PST to call", "only a part"),
            ("in 5 minutes", "What should"),
        ] {
            assert_has(&s.run(&["remind", words]).await.failed(), question);
        }
        assert_eq!(s.run(&["jobs"]).await.ok().matches("reminder").count(), 1);
        assert_has(
            &s.run(&["remind", "at 7pm to take out the bins every Tuesday"]).await.ok(),
            "on Tuesday), first on Tue",
        );
    })
    .await;
}

#[tokio::test]
async fn the_model_sets_one_in_other_words_and_matins_tells_the_time() {
    scenario(async |s| {
        s.serve().await;
        s.model.calls("remind", json!({ "when": "24 December 2035 at 6pm", "text": "wrap the presents" }));
        s.model.says("Will do.");
        s.owner.says(DM, "Remind me on Christmas Eve of 2035, once it is dark, to wrap the presents");
        assert_has(&s.discord.reply(DM).await.text, "I will remind you on Mon 24 Dec 2035, 18:00");
    })
    .await;
}

#[tokio::test]
async fn forgetting_reaches_reminders_and_results() {
    scenario(async |s| {
        s.run(&["remind", "in 3 days to see Doctor Quillfeather"]).await.ok();
        s.write("card", "Quillfeather, 9:00");
        s.job("card", "on = 'go'\ncommand = 'cat card'");
        s.run(&["jobs", "run", "card"]).await.ok();
        assert_has(&s.run(&["forget", "--yes", "Quillfeather"]).await.ok(), "results of jobs: 3");
        assert_eq!(s.files_holding("Quillfeather"), Vec::<std::path::PathBuf>::new());
    })
    .await;
}
