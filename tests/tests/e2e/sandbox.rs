//! What a command in the sandbox can and cannot do.

use matins_tests::discord::{DM, GENERAL};
use matins_tests::{Site, assert_has, assert_lacks, eventually, model, scenario};
use serde_json::json;

#[tokio::test]
async fn it_works_in_the_workspace_unasked_and_sees_no_secret_no_data_and_no_network() {
    scenario(async |s| {
        let site = Site::start().await;
        s.write("data/.env", "OTHER_KEY=heron-4471-key");
        s.write("diary.txt", "Dear diary");
        assert_has(&s.shell("echo $((6 * 7)) > answer; cat answer").await, "42");
        assert!(s.workspace("answer").exists());

        let (home, port) = (s.home(), site.origin.rsplit(':').next().unwrap());
        let seen = s
            .shell(&format!(
                "env; ls -a {0} .. ../..; cat {0}/.env {0}/../diary.txt; echo hello > /dev/tcp/127.0.0.1/{port}",
                home.display()
            ))
            .await;
        for hidden in [model::KEY, "heron-4471", "[a secret]", "DISCORD", "matins.db", "Dear diary"] {
            assert_lacks(&seen, hidden);
        }
        assert_has(&seen, "exit status 1");
        assert_eq!(site.requests(), [""; 0]);
    })
    .await;
}

#[tokio::test]
async fn time_memory_and_output_are_capped() {
    scenario(async |s| {
        let flood = s.shell("yes").await;
        assert!(flood.len() < 17_000 && flood.contains("too much output"), "{flood}");
        assert_has(&s.shell("head -c 1500M /dev/zero | tail | sleep 50").await, "too much memory");
        s.add_settings("[tools]\nseconds = 1");
        assert_has(&s.shell("echo begun; sleep 50 & sleep 50").await, "begun\n\n[stopped after 1 seconds]");
    })
    .await;
}

#[tokio::test]
async fn with_no_sandbox_every_command_needs_approval_and_gets_no_secret() {
    scenario(async |s| {
        s.set_env("PATH", s.path("nothing"));
        s.write("copy.txt", model::KEY);
        let (id, question) = s.request("shell", json!({ "command": "export -p; echo $(< ~/copy.txt)" })).await;
        assert_has(&question, "no sandbox");
        let seen = s.decide(&id, "approve").await;
        assert_has(&seen, "[a secret]");
        assert!(!seen.contains(model::KEY) && !seen.contains("DISCORD"), "{seen}");
    })
    .await;
}

#[tokio::test]
async fn a_channel_has_a_workspace_of_its_own() {
    scenario(async |s| {
        s.serve().await;
        s.model.calls("shell", json!({ "command": "touch birthday-plans" }));
        s.converse(&s.owner, DM, "Make a file").await;
        s.model.calls("shell", json!({ "command": "ls" }));
        assert_has(s.converse(&s.owner, GENERAL, "@matins list the files").await.tool_results()[0], "(no output)");
    })
    .await;
}

#[tokio::test]
async fn a_stopped_command_and_one_that_turns_a_folder_into_a_file_can_be_undone() {
    scenario(async |s| {
        s.serve().await;
        s.shell("mkdir work; echo precious > work/a").await;
        s.shell("mv work old; echo note > work").await;
        s.run(&["undo"]).await.ok();
        assert!(s.workspace("work/a").exists());
        s.model.calls("shell", json!({ "command": "rm work/a; sleep 600" }));
        s.owner.says(matins_tests::discord::DM, "Go ahead");
        eventually("the command", async || !s.workspace("work/a").exists()).await;
        s.owner.runs(matins_tests::discord::DM, "stop", &[]).await;
        s.discord.reply(matins_tests::discord::DM).await;
        assert_eq!(s.findings().await.last().unwrap(), "unknown");
        s.take_server().terminate().await.ok();
        s.run(&["undo"]).await.ok();
        assert_eq!(std::fs::read_to_string(s.workspace("work/a")).unwrap(), "precious\n");
    })
    .await;
}
