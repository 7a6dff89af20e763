//! Commitments, the day's overview, and when Matins speaks first.

use matins_tests::discord::{DM, FAMILY_DM, GENERAL};
use matins_tests::model::Step;
use matins_tests::{Scene, assert_has, eventually, scenario};
use serde_json::{Value, json};

async fn chance_to_speak(s: &Scene, time: &str, state: &str) {
    s.set_clock(&format!("2031-03-{time}:25:00Z"));
    let is_it = |slot: &Value| slot["due"].as_str().unwrap().contains(time) && slot["state"] == state;
    eventually(&format!("the slot of {time} to be {state}"), async || s.slots("speak-first").await.iter().any(is_it))
        .await;
}

#[tokio::test]
async fn commitments_are_found_listed_and_closed_by_their_own_person() {
    scenario(async |s| {
        s.promise(json!([
            { "text": "Send the tax return", "due": "2099-01-31", "message": 1 },
            { "text": "Look up ferry times", "by": "assistant", "due": "soon", "message": 1 },
        ]))
        .await;
        s.serve().await;
        s.pair(&s.family, "family").await;
        assert_has(&s.family.runs(FAMILY_DM, "commitments", &[]).await, "There are none");
        let list = s.owner.begins(GENERAL, "commitments", &[]).await.offering("Done 1").await;
        assert_has(&list.text, "due 2099-01-31");
        assert_has(&list.text, "promised by Matins");
        s.owner.clicks(list.id, "Done 1").await;
        eventually("it to be closed", async || s.listed("commitments").await == ["Look up ferry times"]).await;
        s.tell("The ferry times came").await;
        s.model.says(r#"{"facts": [], "kept": [2]}"#);
        s.run(&["memory", "learn"]).await.ok();
        assert!(s.listed("commitments").await.is_empty());
    })
    .await;
}

#[tokio::test]
async fn forgetting_reaches_them() {
    scenario(async |s| {
        s.promise(json!([{ "text": "Write to Quillon", "message": 1 }])).await;
        s.run(&["forget", "--yes", "Quillon"]).await.ok();
        assert_eq!(s.files_holding("Quillon"), Vec::<std::path::PathBuf>::new());
    })
    .await;
}

#[tokio::test]
async fn today_shows_the_rest_when_one_source_fails() {
    scenario(async |s| {
        s.promise(json!([{ "text": "Send the tax return", "message": 1 }])).await;
        s.request("host_command", json!({ "command": "uptime" })).await;
        s.run(&["remind", "in 2 hours to stretch"]).await.ok();
        s.alter_database("ALTER TABLE reminders RENAME COLUMN timing TO lost").await;
        let today = s.run(&["today"]).await.ok();
        for part in ["Send the tax return", "Waiting for you", "Reminders could not be read"] {
            assert_has(&today, part);
        }
    })
    .await;
}

#[tokio::test]
async fn it_speaks_first_for_a_reason_twice_a_day_at_most_and_less_when_asked() {
    scenario(async |s| {
        if !s.fake_clock("2031-03-02T06:50:00Z") {
            return;
        }
        s.promise(json!([
            { "text": "Send the tax return", "due": "2031-03-02" },
            { "text": "Feed the neighbour's cat", "due": "2031-03-02" },
            { "text": "Renew the passport", "due": "2031-02-20" },
            { "text": "Mend the gate", "due": "2031-02-21" },
        ]))
        .await;
        s.model.always(|_| Step::says("Nothing."));
        s.serve().await;

        chance_to_speak(s, "02T07", "skipped").await;
        chance_to_speak(s, "02T08", "ran").await;
        assert_has(&s.discord.alert(DM, "tax return").await.words(), "because it is nearly due");
        chance_to_speak(s, "02T09", "ran").await;
        chance_to_speak(s, "02T10", "skipped").await;
        chance_to_speak(s, "03T11", "ran").await;
        let stalled = s.discord.alert(DM, "passport").await;
        assert_has(&s.owner.clicks(stalled.id, "Less of this").await.private_reply().await, "until 2031-03-17");
        chance_to_speak(s, "03T12", "skipped").await;
        s.kill().await;
        s.discord.settles(DM, "anything", |_| true).await;
    })
    .await;
}

#[tokio::test]
async fn one_that_is_put_off_is_not_listed_twice() {
    scenario(async |s| {
        for due in ["2099-01-05", "2099-01-08"] {
            s.promise(json!([{ "text": "Send the tax return", "due": due }])).await;
        }
        assert_eq!(s.run(&["commitments"]).await.ok().trim(), "2 · Send the tax return (due 2099-01-08)");
    })
    .await;
}
