//! Goals, and the shipped skills.

use matins_tests::discord::DM;
use matins_tests::model::Step;
use matins_tests::{assert_has, scenario};
use serde_json::json;

#[tokio::test]
async fn a_goal_goes_on_until_its_check_passes_and_pauses_before_what_cannot_be_undone() {
    scenario(async |s| {
        s.serve().await;
        s.model.says("That is surely it.");
        s.model.calls("host_command", json!({ "command": "echo ready > answer" }));
        s.model.says("Now it is.");
        s.owner.runs(DM, "goal", &[("text", "Get ready"), ("check", "grep -q ready answer")]).await;
        let question = s.discord.question(DM, "Approve").await;
        assert!(!s.workspace("answer").exists());
        s.owner.clicks(question.id, "Approve").await;
        s.discord.settles(DM, "the end", |all| all.iter().any(|it| it.text.contains("passes, after 2 rounds"))).await;
    })
    .await;
}

#[tokio::test]
async fn a_goal_that_is_never_reached_ends() {
    scenario(async |s| {
        s.model.always(|_| Step::says("That is surely it."));
        assert_has(&s.run(&["goal", "--check", "false", "Square the circle"]).await.failed(), "after 10 rounds");
        assert_eq!(s.model.call_count(), 10);
    })
    .await;
}

#[tokio::test]
async fn the_interview_and_the_plan_review_are_shipped() {
    scenario(async |s| {
        s.serve().await;
        for (command, option, part) in
            [("interview", "idea", "one question at a time"), ("review-plan", "plan", "11. Migration")]
        {
            s.model.says("Let us see.");
            s.owner.runs(DM, command, &[(option, "A faster shed")]).await;
            s.discord.reply(DM).await;
            assert_has(&s.model.last_prompt().text(), part);
        }
    })
    .await;
}
