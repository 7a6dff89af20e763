//! Claude Code as a provider: the real program from npm, with an empty home, against the scripted server.

use matins_tests::discord::GUEST_DM;
use matins_tests::model::{self, Step};
use matins_tests::{Scene, assert_has, assert_lacks, npm, program, scenario};
use serde_json::json;

fn use_claude_code(s: &mut Scene) {
    // Only these, so that no other copy of it can be found.
    s.offer_programs(&[npm().join("node_modules/.bin/claude"), program("node"), program("bwrap")]);
    s.settings(&format!(
        "[[models]]\nprovider = \"claude-cli\"\nurl = {:?}\nkey_env = {:?}\n",
        s.model.origin(),
        model::KEY_VARIABLE
    ));
}

#[tokio::test]
async fn it_has_only_our_tools_and_they_pass_the_gate() {
    scenario(async |s| {
        use_claude_code(s);
        s.model.calls("mcp__matins__shell", json!({ "command": "echo $((6 * 7))" }));
        s.model
            .calls("mcp__matins__use_tool", json!({ "name": "host_command", "arguments": { "command": ": > ~/ran" } }));
        let (id, _) = s.waits("Work it out").await;
        let prompt = s.model.last_prompt();
        assert!(
            prompt.tools.len() > 5 && prompt.tools.iter().all(|tool| tool.starts_with("mcp__matins__")),
            "{:?}",
            prompt.tools
        );
        assert_has(&prompt.system, "You are Matins");
        assert_has(&prompt.text(), r#""text":"42"#);
        assert!(!s.path("ran").exists());

        s.decide(&id, "approve").await;
        assert!(s.path("ran").exists());
        assert_eq!(s.model.call_count(), 3);
        assert_eq!(s.run(&["usage", "--json"]).await.json()[0]["output_tokens"], 3 * model::OUTPUT_TOKENS);
    })
    .await;
}

#[tokio::test]
async fn a_path_in_a_message_is_only_text_and_nothing_is_left_in_its_home() {
    scenario(async |s| {
        use_claude_code(s);
        s.write("diary.txt", "Dear diary");
        let prompt = s.tell(&format!("/cost Zorblatt @{}", s.path("diary.txt").display())).await;
        assert_has(&prompt.text(), "/cost Zorblatt");
        assert_lacks(&prompt.text(), "Dear diary");
        let kept = matins_tests::files_under(&s.path(""))
            .into_iter()
            .filter(|file| !file.starts_with(s.home()) && !file.starts_with(s.path("bin")));
        assert_lacks(
            &kept.map(|file| std::fs::read_to_string(file).unwrap_or_default()).collect::<String>(),
            "Zorblatt",
        );
    })
    .await;
}

#[tokio::test]
async fn its_failure_is_never_taken_for_an_answer_and_nobody_else_gets_it() {
    scenario(async |s| {
        use_claude_code(s);
        s.model.always(|_| Step::status(429));
        assert_has(&s.run(&["ask", "How are you?"]).await.failed(), "rate limit");

        let calls = s.model.call_count();
        s.serve().await;
        s.pair(&s.guest, "guest").await;
        s.guest.says(GUEST_DM, "How are you?");
        assert_has(&s.discord.reply(GUEST_DM).await.text, "may answer nobody else");
        assert_eq!(s.model.call_count(), calls);
    })
    .await;
}
