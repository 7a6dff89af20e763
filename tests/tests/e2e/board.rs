//! The board meeting, and how its forecasts are scored.

use matins_tests::discord::DM;
use matins_tests::model::Step;
use matins_tests::{Scene, assert_has, assert_lacks, scenario};
use serde_json::json;

async fn set_goal(s: &Scene, goal: &str) {
    s.tell("About my plans").await;
    s.learn(json!([{ "text": goal, "topic": "goals", "score": 5, "message": 1 }])).await;
}

fn chair_says(s: &Scene, minutes: &str) {
    let minutes = minutes.to_owned();
    s.model.always(move |prompt| Step::says(if prompt.seat() == "lead" { &minutes } else { "Nothing to add." }));
}

#[tokio::test]
async fn it_meets_only_when_something_changed_and_follows_up_its_decisions() {
    scenario(async |s| {
        s.serve().await;
        s.run(&["jobs", "run", "board-meeting"]).await.ok();
        s.slot("board-meeting", "skipped", 1).await;
        set_goal(s, "The owner wants to sail to Orkney.").await;
        chair_says(
            s,
            "All is calm.\nDECISION: Save for the boat\n\
                     ACTION: Open a savings account\nCONTEXT: Money is tight until May.",
        );
        s.run(&["jobs", "run", "board-meeting"]).await.ok();
        s.discord.alert(DM, "All is calm.").await;
        let shown = s.model.last_prompt().text();
        for part in
            ["Orkney", "matins audit", "matins usage", "## Infra Chief", "## Strategy Advisor", "## Record Keeper"]
        {
            assert_has(&shown, part);
        }
        assert_eq!(s.listed("proposals").await, ["Open a savings account"]);
        let calls = s.model.call_count();
        s.run(&["jobs", "run", "board-meeting"]).await.ok();
        s.slot("board-meeting", "skipped", 2).await;
        assert_eq!(s.model.call_count(), calls);

        s.run(&["team", "career", "What next?"]).await.ok();
        assert_has(&s.model.last_prompt().text(), "Money is tight until May.");

        set_goal(s, "The owner wants to learn Norwegian.").await;
        let id = &s.run(&["decisions", "--json"]).await.json()[0]["id"];
        chair_says(s, &format!("On course.\nFOLLOW-UP {id}: done: it is saved"));
        s.run(&["jobs", "run", "board-meeting"]).await.ok();
        s.discord.alert(DM, "On course.").await;
        assert_has(&s.model.last_prompt().text(), "Save for the boat");
        assert_eq!(s.run(&["decisions", "--json"]).await.json()[0]["outcome"], "done");
    })
    .await;
}

#[tokio::test]
async fn a_forecast_is_resolved_once_and_twenty_give_a_score() {
    scenario(async |s| {
        s.serve().await;
        chair_says(s, &"FORECAST: 80% by 2099-01-01: It rains\n".repeat(3));
        for _ in 0..7 {
            s.run(&["team", "board", "Meet"]).await.ok();
        }
        let open = s.run(&["forecasts", "--json"]).await.json();
        let ids: Vec<_> = open["open"].as_array().unwrap().iter().map(|it| it["id"].to_string()).collect();
        for (at, id) in ids[..20].iter().enumerate() {
            assert_lacks(&s.run(&["forecasts"]).await.ok(), "Brier");
            s.run(&["forecasts", if at < 15 { "yes" } else { "no" }, id]).await.ok();
        }
        assert_has(&s.run(&["forecasts", "no", &ids[0]]).await.failed(), "closed already");
        let score = s.run(&["forecasts"]).await.ok();
        assert_has(&score, "Brier score over 20 forecasts: 0.190");
        assert_has(&score, "Said 80%, and 75% of 20 came true.");
    })
    .await;
}
