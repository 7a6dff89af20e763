//! Asking before acting: who is asked, what the answer is good for, and that an action runs at most once.

use matins_tests::discord::{DM, Draft, FAMILY_DM, GENERAL, GUEST_DM, Message};
use matins_tests::{Scene, assert_has, assert_lacks, eventually, scenario};
use serde_json::{Value, json};

/// A command that leaves a line each time it runs.
fn tally(s: &Scene, then: &str) -> Value {
    json!({ "command": format!("echo ran >> {}{then}", s.path("tally").display()) })
}

fn runs(s: &Scene) -> usize {
    std::fs::read_to_string(s.path("tally")).unwrap_or_default().lines().count()
}

async fn asked_on_discord(s: &Scene, arguments: Value) -> Message {
    s.model.calls("host_command", arguments);
    s.owner.says(DM, "Run it");
    s.discord.question(DM, "Approve").await
}

#[tokio::test]
async fn an_approval_outlasts_a_restart_and_runs_once_whoever_clicks_how_often() {
    scenario(async |s| {
        s.serve().await;
        s.pair(&s.family, "family").await;
        let question = asked_on_discord(s, tally(s, "")).await;
        assert_has(&question.text, &format!("```\necho ran >> {}\n```", s.path("tally").display()));
        assert_eq!(question.buttons(), ["Approve", "Reject", "Always allow this"]);
        s.converse(&s.owner, DM, "Meanwhile, how are you?").await;
        s.restart().await;

        assert_has(&s.family.clicks(question.id, "Approve").await.private_reply().await, "no such question");
        assert_eq!(runs(s), 0);
        s.model.says("It ran.");
        tokio::join!(s.owner.clicks(question.id, "Approve"), s.owner.clicks(question.id, "Approve"));
        assert_has(&s.discord.reply(DM).await.text, "Receipt 1: `host_command echo ran");
        assert_has(&s.discord.becomes(question.id, "Approved").await.text, "echo ran");
        assert_eq!(runs(s), 1);
        assert_eq!(s.findings().await, ["outward", "ask: outward", "report: approved by 1", "done"]);
    })
    .await;
}

#[tokio::test]
async fn a_crash_between_approval_and_result_does_not_run_it_again() {
    scenario(async |s| {
        s.serve().await;
        let question = asked_on_discord(s, tally(s, "; sleep 5")).await;
        s.owner.clicks(question.id, "Approve").await;
        eventually("the command", async || runs(s) == 1).await;
        s.model.says("I cannot tell whether it worked.");
        s.restart().await;

        assert_has(&s.discord.reply(DM).await.text, "may or may not have taken effect");
        assert_eq!(runs(s), 1);
        assert_eq!(s.findings().await.last().unwrap(), "unknown");
    })
    .await;
}

#[tokio::test]
async fn an_approval_is_good_for_one_call_and_always_for_that_command_until_it_is_revoked() {
    scenario(async |s| {
        let (id, _) = s.request("host_command", tally(s, "")).await;
        s.decide(&id, "approve").await;
        assert_has(&s.run(&["approvals", "decide", &id, "approve"]).await.failed(), "has been answered");
        let (id, _) = s.request("host_command", tally(s, "")).await;
        s.decide(&id, "always").await;
        s.call("host_command", tally(s, "")).await;
        assert_eq!(runs(s), 3);

        let (id, _) = s.request("host_command", tally(s, "; true")).await;
        assert_has(&s.decide(&id, "reject").await, "not approved");
        assert_has(&s.run(&["approvals"]).await.ok(), "echo ran");
        s.run(&["approvals", "revoke", "1"]).await.ok();
        s.request("host_command", tally(s, "")).await;
        assert_eq!(runs(s), 3);
    })
    .await;
}

#[tokio::test]
async fn it_waits_for_hours_and_expires_after_a_day() {
    scenario(async |s| {
        let (id, _) = s.request("host_command", tally(s, "")).await;
        s.alter_database(
            "UPDATE decisions SET created_at = created_at - 23 * 3600000, expires_at = expires_at - 23 * 3600000",
        )
        .await;
        s.decide(&id, "approve").await;

        s.serve().await;
        let question = asked_on_discord(s, tally(s, "")).await;
        s.kill().await;
        s.alter_database("UPDATE decisions SET expires_at = 1; UPDATE runs SET wake_at = 1 WHERE wake_at IS NOT NULL")
            .await;
        s.model.says("Nobody approved it.");
        s.serve().await;
        s.discord.reply(DM).await;
        s.discord.becomes(question.id, "expired").await;
        assert_eq!(runs(s), 1);
    })
    .await;
}

#[tokio::test]
async fn on_a_terminal_it_is_asked_there_and_then() {
    scenario(async |s| {
        s.model.calls("host_command", tally(s, ""));
        s.model.says("It ran.");
        let mut ask = s.start_on_terminal(&["ask", "Run it"]);
        ask.prints("approve, reject, always", 1).await;
        ask.types("y\n");
        assert_has(&ask.finish().await.ok(), "It ran.");
        assert_eq!(runs(s), 1);
    })
    .await;
}

#[tokio::test]
async fn from_a_channel_it_is_asked_in_private_and_stopping_withdraws_it() {
    scenario(async |s| {
        s.serve().await;
        s.model.calls("host_command", tally(s, ""));
        s.owner.says(GENERAL, "@matins run it");
        let question = s.discord.question(DM, "Approve").await;
        assert_has(&question.text, "others read");
        s.owner.begins(GENERAL, "approve", &[]).await.offering("Approve").await;

        s.owner.clicks(s.discord.glimpse(GENERAL, "Waiting for approval").await.id, "Stop").await;
        s.discord.reply(GENERAL).await;
        s.discord.becomes(question.id, "no longer applies").await;
        assert_eq!(runs(s), 0);
    })
    .await;
}

#[tokio::test]
async fn family_approve_their_own_things_and_the_machine_takes_their_consent_and_the_owner() {
    scenario(async |s| {
        s.serve().await;
        s.pair(&s.family, "family").await;
        s.model.calls("write_file", json!({ "path": "list.txt", "content": "eggs" }));
        s.model.calls("shell", json!({ "command": "wc -c list.txt" }));
        s.model.says("Four letters.");
        s.family.sends(FAMILY_DM, Draft { text: "Save this", forwards: Some("eggs"), ..Draft::default() });
        let own = s.discord.question(FAMILY_DM, "Approve").await;
        s.family.clicks(own.id, "Approve").await;

        let consent = s.discord.question(FAMILY_DM, "Ask the owner").await;
        assert!(s.discord.written(DM).iter().all(|message| !message.text.contains("list.txt")));
        s.family.clicks(consent.id, "Ask the owner").await;
        let question = s.discord.question(DM, "Approve").await;
        assert_has(&question.text, "fay asks for this");
        s.owner.clicks(question.id, "Approve").await;
        s.discord.reply(FAMILY_DM).await;
        assert_has(s.model.last_prompt().tool_results()[1], "4 list.txt");
    })
    .await;
}

#[tokio::test]
async fn a_guest_is_offered_and_allowed_only_memory() {
    scenario(async |s| {
        s.serve().await;
        s.pair(&s.guest, "guest").await;
        s.model.calls("shell", json!({ "command": "echo hello" }));
        s.model.calls("use_tool", json!({ "name": "host_command", "arguments": tally(s, "") }));
        let prompt = s.converse(&s.guest, GUEST_DM, "Run it").await;
        assert_eq!(prompt.tools, ["search_memory", "remember", "list_facts", "change_fact", "forget", "remind"]);
        assert_eq!(prompt.tool_results(), ["Refused: a guest may not do that."; 2]);
    })
    .await;
}

#[tokio::test]
async fn the_passphrase_overrides_one_refusal_and_no_limit() {
    scenario(async |s| {
        const PASSPHRASE: &str = "seven grey herons";
        s.add_settings("[tools]\nforbid = [\"host_*\", \"read_file\"]");
        assert_has(&s.call("host_command", tally(s, "")).await, "policy forbids");
        s.run_with_input(&["approvals", "passphrase"], &format!("{PASSPHRASE}\n{PASSPHRASE}\n")).await.ok();
        assert_has(
            &s.run_with_input(&["approvals", "passphrase"], "a guess\nmy own one\nmy own one\n").await.failed(),
            "not the passphrase",
        );
        assert_has(&s.call("read_file", json!({ "path": "/etc/passwd" })).await, "neither in the workspace");

        let (id, _) = s.request("host_command", tally(s, "")).await;
        assert_has(&s.run(&["approvals", "decide", &id, "approve"]).await.failed(), "reject, override");
        assert_has(
            &s.run_with_input(&["approvals", "decide", &id, "override"], "a guess\n").await.failed(),
            "not the passphrase",
        );
        s.model.says("It ran.");
        let mut decide = s.start_on_terminal(&["approvals", "decide", &id, "override"]);
        decide.prints("Passphrase:", 1).await;
        decide.types(&format!("{PASSPHRASE}\n"));
        assert_lacks(&decide.finish().await.ok(), PASSPHRASE);

        s.serve().await;
        s.model.calls("host_command", tally(s, ""));
        s.owner.says(DM, "Again");
        let question = s.discord.question(DM, "Override").await;
        assert_has(&s.owner.clicks(question.id, "Override").await.private_reply().await, "in the terminal");
        assert_eq!(runs(s), 1);
        assert!(
            s.files_holding(PASSPHRASE).is_empty()
                && s.model.prompts().iter().all(|it| !it.text().contains(PASSPHRASE))
        );
    })
    .await;
}

#[tokio::test]
async fn a_lockdown_ends_what_runs_and_what_waits_and_outlasts_a_restart() {
    scenario(async |s| {
        s.serve().await;
        let question = asked_on_discord(s, tally(s, "")).await;
        s.model.calls("shell", json!({ "command": "touch begun; sleep 50" }));
        let running = s.start(&["ask", "Sleep"]);
        eventually("the command", async || s.workspace("begun").exists()).await;

        s.model.says("It was refused.");
        s.model.says("It was refused.");
        s.owner.runs(DM, "lockdown", &[]).await;
        running.finish().await.ok();
        s.discord.reply(DM).await;
        assert!(s.discord.becomes(question.id, "no longer applies").await.buttons().is_empty());
        s.restart().await;
        assert_has(&s.shell("echo hello").await, "locked Matins down");

        s.owner.runs(DM, "lockdown", &[("lift", "true")]).await;
        assert_has(&s.shell("echo hello").await, "hello");
        assert_eq!(runs(s), 0);
    })
    .await;
}
