//! Where tasks come from, their order, and what survives a crash.

use matins_tests::coding::{CALC, coder, fix, shell};
use matins_tests::discord::DM;
use matins_tests::model::Step;
use matins_tests::{assert_has, eventually, scenario};
use serde_json::json;

#[tokio::test]
async fn a_kill_in_any_state_loses_no_task_and_leaves_nothing_behind() {
    scenario(async |s| {
        s.repository(&CALC);
        s.serve().await;
        s.run(&["lockdown"]).await.ok();
        s.queue("sh check.sh", "Fix add").await;
        s.restart().await;
        s.task(1, "queued").await;

        let marker = format!("sleep 9{}", std::process::id());
        let is_running =
            || std::process::Command::new("pgrep").args(["-fx", &marker]).output().unwrap().status.success();
        s.codes(vec![shell(&marker)]);
        s.run(&["lockdown", "--lift"]).await.ok();
        eventually("the command", async || is_running()).await;
        s.kill().await;
        eventually("the command to end", async || !is_running()).await;

        let asked = s.model.call_count();
        s.model.always(
            |prompt| if prompt.system.contains("You review") { Step::silence() } else { coder(prompt, &[fix()]) },
        );
        s.serve().await;
        s.model.called(asked + 3).await;
        s.codes(Vec::new());
        s.restart().await;
        s.discord.alert(DM, "Ready for review").await;
        assert_eq!(s.model.call_count(), asked + 4);

        s.restart().await;
        s.run(&["dev", "merge", "1"]).await.ok();
        s.restart().await;
        s.discord.alert(DM, "Merged, and checked again").await;
        s.assert_no_worktree();
    })
    .await;
}

#[tokio::test]
async fn tasks_run_by_priority_after_their_dependencies_and_within_the_window() {
    scenario(async |s| {
        s.repository(&CALC);
        let (settings, hour) = (s.read("data/matins.toml"), jiff::Timestamp::now().as_second() / 3600);
        s.settings(&format!(
            "timezone = 'UTC'\n{settings}[dev]\nwindow = '{:02}:00-{:02}:00'",
            (hour + 3) % 24,
            (hour + 4) % 24
        ));
        for (text, option, value) in
            [("First", "--priority", "0"), ("Second", "--priority", "5"), ("Third", "--after", "1")]
        {
            assert_has(
                &s.run(&["dev", "add", "--repo", "repo", "--check", "sh check.sh", option, value, text]).await.ok(),
                "Tasks start between",
            );
        }
        s.codes(vec![fix()]);
        s.settings(&settings);
        s.serve().await;
        let cards = s.discord.settles(DM, "two cards", |all| all.len() == 2).await;
        assert_has(&cards[0].words(), "Second");
        assert_has(&s.run(&["dev", "show", "3"]).await.ok(), "waits until task 1");
        s.run(&["dev", "merge", "1"]).await.ok();
        s.discord.alert(DM, "Merged").await;
        s.discord.alert(DM, "Failed: Third").await;
    })
    .await;
}

#[tokio::test]
async fn cancelling_ends_the_work() {
    scenario(async |s| {
        s.repository(&CALC);
        s.serve().await;
        s.model.then(Step::silence());
        s.queue("sh check.sh", "Fix add").await;
        s.model.called(1).await;
        s.run(&["dev", "cancel", "1"]).await.ok();
        eventually("the worktree to go", async || s.git("worktree list").lines().count() == 1).await;
        s.codes(vec![fix()]);
        s.run(&["dev", "retry", "1"]).await.ok();
        s.discord.alert(DM, "Ready for review").await;
    })
    .await;
}

#[tokio::test]
async fn with_no_possible_check_it_asks() {
    scenario(async |s| {
        s.repository(&CALC);
        s.model.says(r#"{"checks": [], "question": "Nicer in what way?"}"#);
        assert_has(
            &s.run(&["dev", "add", "--repo", "repo", "Make it nicer"]).await.ok(),
            "needs a person)\nNicer in what way?",
        );
        s.model.says(r#"{"checks": ["sh check.sh"]}"#);
        s.codes(vec![fix()]);
        assert_has(&s.run(&["dev", "change", "1", "It should add"]).await.ok(), "(review)");
        assert_has(&s.run(&["dev", "add", "--repo", "tools", "Anything"]).await.failed(), "no git checkout");
    })
    .await;
}

#[tokio::test]
async fn proposals_wait_unless_the_rule_of_their_repository_lets_them_run() {
    scenario(async |s| {
        s.repository(&CALC);
        s.run(&["dev", "repo", "add", "repo", "--lint", "sh check.sh"]).await.ok();
        s.serve().await;
        for _ in 0..2 {
            s.run(&["jobs", "run", "code-audit"]).await.ok();
            s.discord.alert(DM, "lint: sh check.sh (exit 1)").await;
        }
        s.write("data/teams/one.toml", "lead = 'Lead.'\n[[members]]\nname = 'One'\nrole = 'Look.'");
        s.run(&["dev", "repo", "add", "repo", "--auto"]).await.ok();
        s.model.says("Hm.\nACTION: Ring the bank\nACTION: Make sums right in repo");
        s.model.says(r#"{"checks": ["sh check.sh"]}"#);
        s.codes(vec![fix()]);
        s.run(&["team", "one", "What now?"]).await.ok();
        s.discord.alert(DM, "Ready for review: Make sums right").await;
        let list = s.run(&["dev", "list"]).await.ok();
        assert_eq!(list.lines().count(), 3);
        assert_has(&list, "Ring the bank (proposed, one, needs a person)");
        s.run(&["dev", "approve", "1"]).await.ok();
        s.discord.alert(DM, "Ready for review: Mend what").await;
    })
    .await;
}

#[tokio::test]
async fn a_job_that_keeps_failing_becomes_a_proposal() {
    scenario(async |s| {
        s.job("sync", "schedule = '* * * * * *'\ncommand = 'false'");
        s.serve().await;
        eventually("a proposal", async || s.run(&["dev"]).await.ok().contains("the job sync keeps failing")).await;
        s.kill().await;
        s.discord.settles(DM, "anything", |_| true).await;
    })
    .await;
}

#[tokio::test]
async fn the_model_can_queue_a_task_and_tell_the_status() {
    scenario(async |s| {
        s.repository(&CALC);
        s.run(&["dev", "repo", "add", "repo"]).await.ok();
        assert_has(&s.call("queue_task", json!({ "text": "Fix add" })).await, "queued as task 1");
        let status = s.call("dev_status", json!({})).await;
        assert_has(&status, "main is at");
        assert_has(&status, "Fix add (queued)");
    })
    .await;
}

#[tokio::test]
async fn two_tasks_at_the_same_instant_are_both_worked_on() {
    scenario(async |s| {
        s.repository(&CALC);
        s.codes(vec![fix()]);
        if !s.fake_clock("2030-01-07T09:00:00Z") {
            return;
        }
        // A time without a sign stands still.
        s.write("clock", "2030-01-07 09:00:00\n");
        for text in ["Fix add", "Fix it again"] {
            assert_eq!(s.queue("sh check.sh", text).await["state"], "review");
        }
    })
    .await;
}
