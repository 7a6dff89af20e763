//! Claude Code and Codex as engines: the real programs from npm, with an empty home, against scripted servers.

use matins_tests::coding::CALC;
use matins_tests::{Scene, Site, assert_has, model, npm, scenario};
use serde_json::{Value, json};

fn use_engine(s: &mut Scene, engine: &str, program: &str, url: &str) {
    s.repository(&CALC);
    s.offer_programs(&[npm().join("node_modules/.bin").join(program)]);
    s.add_settings(&format!(
        "[dev]\nattempts = 1\nengine = '{engine}'\nengine_url = '{url}'\nengine_key_env = {:?}",
        model::KEY_VARIABLE
    ));
    s.codes(Vec::new());
}

/// One item, in OpenAI's Responses protocol.
fn responds(site: &Site, item: Value) {
    let events = [
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": { "id": "r" } }),
    ];
    site.then(
        "text/event-stream",
        &events.map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())).concat(),
    );
}

#[tokio::test]
async fn claude_code_works_through_the_workbench_and_is_verified() {
    scenario(async |s| {
        let url = s.model.origin().to_owned();
        use_engine(s, "claude-code", "claude", &url);
        assert_eq!(s.queue("sh check.sh", "Fix add").await["state"], "failed");
        let tools = s.model.last_prompt().tools;
        assert!(tools.len() == 5 && tools.iter().all(|tool| tool.starts_with("mcp__matins__")), "{tools:?}");
        s.model.calls("mcp__matins__shell", json!({ "command": "sed -i 's/a - b/a + b/' calc.py" }));
        assert_has(&s.run(&["dev", "retry", "1"]).await.ok(), "(review)");
    })
    .await;
}

#[tokio::test]
async fn codex_works_through_the_workbench_and_is_verified() {
    scenario(async |s| {
        let site = Site::start().await;
        use_engine(s, "codex", "codex", &site.origin);
        let done = json!({ "type": "message", "role": "assistant",
            "content": [{ "type": "output_text", "text": "Done." }] });
        responds(&site, done.clone());
        assert_has(&s.queue("sh check.sh", "Fix add").await["log"].to_string(), "Nothing was changed");
        let asked = site.requests().concat();
        assert!(!asked.contains(r#""name":"exec_command""#) && !asked.contains(r#""name":"view_image""#));
        let arguments = json!({ "command": "sed -i 's/a - b/a + b/' calc.py" }).to_string();
        responds(
            &site,
            json!({ "type": "function_call", "call_id": "c",
            "namespace": "mcp__matins", "name": "shell", "arguments": arguments }),
        );
        responds(&site, done);
        assert_has(&s.run(&["dev", "retry", "1"]).await.ok(), "(review)");
    })
    .await;
}
