//! MCP in both directions, with its reference servers and its official client.

use matins_tests::{Scene, assert_has, assert_lacks, binary, npm, program, scenario};
use serde_json::{Value, json};

/// An entry of `mcp.json`.
pub fn node(script: &str, arguments: &[&str]) -> Value {
    let script = if script.ends_with(".mjs") {
        script.to_owned()
    } else {
        format!("node_modules/@modelcontextprotocol/{script}/dist/index.js")
    };
    json!({ "command": program("node"), "args": ([&[npm().join(script).to_str().unwrap()], arguments].concat()) })
}

pub fn configure(s: &Scene, servers: Value) {
    s.write("data/mcp.json", json!({ "mcpServers": servers }).to_string());
}

#[tokio::test]
async fn a_reference_server_is_found_read_from_unasked_and_written_to_with_approval() {
    scenario(async |s| {
        s.write("shared/a.txt", "Chapter one");
        let [folder, old, new] =
            ["shared", "shared/a.txt", "shared/b.txt"].map(|path| s.path(path).display().to_string());
        configure(s, json!({ "disk": node("server-filesystem", &[&folder]), "gone": { "command": "nonesuch" } }));
        s.serve().await;

        let found = s.call("find_tools", json!({ "query": "disk read text file" })).await;
        assert_has(&found, r#""name":"disk__read_text_file""#);
        assert_has(&s.run(&["status"]).await.ok(), "nonesuch could not be started");
        assert_has(
            &s.call("use_tool", json!({ "name": "disk__read_text_file", "arguments": { "path": old } })).await,
            "Chapter one",
        );

        let (id, question) = s
            .request(
                "use_tool",
                json!({ "name": "disk__write_file", "arguments": { "path": new, "content": "Chapter two" } }),
            )
            .await;
        assert_has(&question, "Chapter two");
        assert!(!s.path("shared/b.txt").exists());
        s.decide(&id, "approve").await;
        assert!(s.path("shared/b.txt").exists());
    })
    .await;
}

#[tokio::test]
async fn a_server_gets_its_own_variables_and_no_others_and_cannot_show_the_model_a_key() {
    scenario(async |s| {
        let mut server = node("server-everything", &["stdio"]);
        server["env"] = json!({ "ITS_TOKEN": "${FROM_FILE}", "COLOUR": "${UNSET:-teal}" });
        s.write("data/.env", "FROM_FILE=heron-4471-token");
        configure(s, json!({ "demo": server }));
        let seen = s.call("demo__get-env", json!({})).await;
        assert_has(&seen, r#""ITS_TOKEN": "[a secret]""#);
        assert_has(&seen, "teal");
        assert_lacks(&seen, "DISCORD");
    })
    .await;
}

#[tokio::test]
async fn a_server_is_reached_over_streamable_http() {
    scenario(async |s| {
        // The reference server would listen on every interface, so it is given only loopback.
        let preload = npm().join("loopback.cjs").display().to_string();
        let entry = node("server-everything", &[]);
        let server =
            s.start_other(&program("node"), &["-r", &preload, entry["args"][0].as_str().unwrap(), "streamableHttp"]);
        server.logs("listening", 1).await;
        let port = server.log().split(['=', ';']).nth(1).unwrap().to_owned();
        configure(s, json!({ "demo": { "type": "http", "url": format!("http://127.0.0.1:{port}/mcp") } }));
        assert_has(&s.call("demo__get-sum", json!({ "a": 40, "b": 2 })).await, "42");
    })
    .await;
}

#[tokio::test]
async fn two_hundred_tools_cost_the_first_request_nothing_and_a_crash_costs_one_call() {
    scenario(async |s| {
        configure(s, json!({ "plant": node("many-tools.mjs", &[]) }));
        for number in 0..40 {
            s.write(
                &format!("new/{number}/SKILL.md"),
                format!("---\nname: skill-number-{number}\ndescription: One of many.\n---\n"),
            );
        }
        s.run(&["skills", "add", "new", "--yes"]).await.ok();
        s.write("data/.env", "BRAVE_API_KEY=brave-key-4471");
        s.serve().await;
        assert_has(s.call("find_tools", json!({ "query": "tide" })).await.lines().nth(1).unwrap(), "plant__gauge_137");
        let size = s.tell("Hello there").await.size;
        assert!(size <= 6000, "{size}");

        let first = s.call("plant__gauge_1", json!({})).await;
        assert_eq!(s.call("plant__gauge_2", json!({})).await, first);
        assert_has(&s.call("plant__crash", json!({})).await, "crashed");
        let restarted = s.call("plant__gauge_1", json!({})).await;
        assert!(restarted != first && restarted.ends_with(|last: char| last.is_ascii_digit()), "{restarted}");
    })
    .await;
}

#[tokio::test]
async fn another_agent_reads_memory_and_the_wiki_and_adds_to_them_only_with_approval() {
    scenario(async |s| {
        s.remember("The stopcock is behind the washing machine").await;
        let calls = json!([
            { "name": "search_memory", "arguments": { "query": "stopcock" } },
            { "name": "read_wiki", "arguments": { "page": "profile" } },
            { "name": "remember", "arguments": { "text": "The build takes an hour" } },
            { "name": "shell", "arguments": { "command": "true" } },
        ]);
        let arguments = [
            npm().join("client.mjs").display().to_string(),
            calls.to_string(),
            binary().display().to_string(),
            "mcp".to_owned(),
        ];
        let told = s.start_other(&program("node"), &arguments.each_ref().map(String::as_str)).finish().await.json();
        assert_eq!(told["tools"], json!(["search_memory", "list_facts", "read_wiki", "remember"]));
        for (at, expected) in
            ["washing machine", "washing machine", "asked to approve", "\"isError\":true"].into_iter().enumerate()
        {
            assert_has(&told["results"][at].to_string(), expected);
        }

        assert_eq!(s.facts().await.len(), 1);
        s.run(&["approvals", "decide", "1", "approve"]).await.ok();
        assert_eq!(s.facts().await[0], "The build takes an hour");
        assert_eq!(s.findings().await[..3], ["read", "run: only_reads", "done"]);
    })
    .await;
}
