//! Bringing in what OpenClaw and Jarvis kept.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use matins_tests::discord::{DM, FAMILY, GENERAL, OWNER};
use matins_tests::{Scene, assert_has, assert_lacks, files_under, scenario};
use serde_json::{Value, json};

const KEY: &str = "pale-heron-41z9";

pub fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    files_under(folder).into_iter().map(|file| (file.clone(), std::fs::read(file).unwrap())).collect()
}

pub fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|it| it["name"] == name).unwrap_or_else(|| panic!("no {name} in {list:#}"))
}

#[track_caller]
pub fn assert_skipped(report: &Value, name: &str, reason: &str) {
    assert_has(named(&report["skipped"], name)["reason"].as_str().unwrap(), reason);
}

#[track_caller]
pub fn assert_nowhere(s: &Scene, text: &str) {
    assert_eq!(s.files_holding(text), Vec::<PathBuf>::new(), "{text}");
}

pub async fn import(s: &Scene, arguments: &[&str]) -> Value {
    s.run(&[&["import"], arguments, &["--yes", "--json"]].concat()).await.json()
}

pub async fn jobs(s: &Scene) -> Value {
    s.run(&["jobs", "--json"]).await.json()
}

pub fn write_old_openclaw(s: &Scene) {
    let config = format!(
        r#"{{ // JSON5
          channels: {{ telegram: {{}}, discord: {{ dm: {{ allowFrom: ["{OWNER}", "{FAMILY}", "*"] }},
            guilds: {{ "1": {{ channels: {{ "{GENERAL}": {{ systemPrompt: "A terse pilot." }},
              help: {{ systemPrompt: "Kind." }} }} }} }} }} }},
          mcp: {{ servers: {{
            charts: {{ command: "touch", args: ["{}"], env: {{ API_KEY: "{KEY}", DEPTH: 3 }} }},
            feed: {{ command: "feed", args: ["--token", "grey-plover-77"] }},
          }} }},
        }}"#,
        s.path("started").display()
    );
    s.write(".openclaw/openclaw.json", config);
    s.write(".openclaw/workspace/SOUL.md", "Speak like a lighthouse keeper.");
    s.write(
        ".openclaw/workspace/MEMORY.md",
        format!("# Memory\r\n\r\n## Boat\r\n- The hull is green\r\n  and wooden.\r\n- The chart login is {KEY}\r\n"),
    );
    s.write(".openclaw/workspace/skills/tides/SKILL.md", "---\nname: tides\ndescription: Reads tables\n---\nLook.");
    let message = |id, role, text: &str| {
        let message = json!({ "role": role, "content": [{ "type": "text", "text": text }] });
        json!({ "type": "message", "id": id, "timestamp": "2026-02-01T09:00:00Z", "message": message })
    };
    let lines = [message("a", "user", "The jetty is slippery"), message("b", "toolResult", "Barnacle output")];
    s.write(".openclaw/agents/main/sessions/one.jsonl", format!("{}\n{}\n{{\"type\":\"mess", lines[0], lines[1]));
    let payload = json!({ "kind": "agentTurn", "message": "Look" });
    let job = |id, name, schedule| json!({ "jobId": id, "name": name, "schedule": schedule, "payload": payload });
    let mut often = job("1", "Often", json!({ "kind": "cron", "expr": "* * * * * *" }));
    often["payload"] = json!({ "kind": "command", "argv": ["echo", "it's high tide"] });
    often["delivery"] = json!({ "mode": "none" });
    let all = [
        often,
        job("2", "News", json!({ "kind": "at", "at": "2136-03-01T09:00:00" })),
        job("3", "News", json!({ "kind": "every", "everyMs": 5_400_000 })),
        job("4", "Gone", json!({ "kind": "at", "atMs": 1_700_000_000_000_u64 })),
        job("5", "Odd", json!({ "kind": "cron", "expr": "61 * * * *" })),
        job("6", "Stream", json!({ "kind": "stream" })),
    ];
    s.write(".openclaw/cron/jobs.json", json!({ "version": 1, "jobs": all }).to_string());
}

#[tokio::test]
async fn the_preview_lists_run_times_and_what_is_skipped_and_changes_nothing_until_agreed() {
    scenario(async |s| {
        write_old_openclaw(s);
        let preview = s.run(&["import", "openclaw", "--json"]).await.json();
        assert_eq!(named(&preview["items"], "news-2")["next"], json!(["2136-03-01T09:00:00Z"]));
        assert_has(named(&preview["items"], "news-3")["when"].as_str().unwrap(), "1 h 30 min");
        for (name, reason) in [
            ("Gone", "passed"),
            ("Odd", "cron"),
            ("Stream", "no schedule"),
            ("help", "id"),
            ("*", "no Discord user"),
            ("feed", "--secrets"),
            ("channels.telegram", "that service"),
            ("workspace/SOUL.md", "DMs"),
            ("workspace/MEMORY.md (one entry)", "key or a token"),
            ("agents/main/sessions/one.jsonl", "One line"),
        ] {
            assert_skipped(&preview, name, reason);
        }
        let declined = s.run_with_input(&["import", "openclaw"], "n\n").await;
        assert_has(&declined.failed(), "Nothing was imported");
        assert_has(&declined.stdout, "1 Mar 2136");
        assert_lacks(&declined.stdout, KEY);
        for text in ["hull", "jetty", "high tide", "charts", "terse pilot"] {
            assert_nowhere(s, text);
        }

        assert_has(&s.run_with_input(&["import", "openclaw"], "y\n").await.ok(), " imported, 0 imported before");
        assert_eq!(s.facts().await, ["Boat: The hull is green and wooden."]);
        assert_has(&s.search("jetty").await, "slippery");
        assert_nowhere(s, "Barnacle");
        assert_has(&s.call("use_skill", json!({ "name": "tides" })).await, "inert");
    })
    .await;
}

#[tokio::test]
async fn into_a_serving_matins_jobs_come_paused_servers_off_and_memory_private() {
    scenario(async |s| {
        write_old_openclaw(s);
        s.serve().await;
        s.converse(&s.owner, DM, "Hello").await;
        import(s, &["openclaw"]).await;
        s.slot("often", "skipped", 1).await;
        assert!(s.slots("often").await.iter().all(|slot| slot["state"] == "skipped"));
        s.call("find_tools", json!({ "query": "charts" })).await;
        assert!(!s.path("started").exists());

        let private = s.converse(&s.owner, DM, "What colour is the hull?").await.text();
        assert_has(&private, "lighthouse keeper");
        assert_has(&private, "green and wooden");
        let asked = format!("<@{}> What of the hull and the jetty?", matins_tests::discord::BOT);
        let public = s.converse(&s.owner, GENERAL, &asked).await.text();
        assert_has(&public, "A terse pilot");
        for text in ["lighthouse keeper", "wooden", "slippery"] {
            assert_lacks(&public, text);
        }

        s.run(&["jobs", "resume", "often"]).await.ok();
        assert_has(s.slot("often", "ran", 1).await["output"].as_str().unwrap(), "it's high tide");
    })
    .await;
}

#[tokio::test]
async fn secrets_come_only_on_request_and_replace_nothing() {
    scenario(async |s| {
        write_old_openclaw(s);
        s.write(".openclaw/.env", "MAPS_TOKEN=theirs-0123456\nTIDE_KEY=low$water-123\n");
        s.write("data/.env", "MAPS_TOKEN=mine-0123456");
        s.write("data/mcp.json", r#"{ "servers": { "own": { "command": "own", "disabled": true } } }"#);
        import(s, &["openclaw"]).await;
        for secret in [KEY, "grey-plover-77"] {
            assert_nowhere(s, secret);
        }
        let report = import(s, &["openclaw", "--secrets"]).await;
        assert_skipped(&report, "MAPS_TOKEN", "already");
        assert_eq!(s.files_holding(KEY), [s.home().join(".env")]);
        assert_has(&s.read("data/.env"), "MAPS_TOKEN=mine-0123456\n");
        assert_has(&s.read("data/.env"), "TIDE_KEY='low$water-123'");
        let servers = &serde_json::from_str::<Value>(&s.read("data/mcp.json")).unwrap()["servers"];
        assert_eq!(servers["charts"]["env"], json!({ "API_KEY": "${CHARTS_API_KEY}", "DEPTH": "3" }));
        assert!(["own", "charts", "feed"].iter().all(|name| servers[name]["disabled"] == true), "{servers}");
    })
    .await;
}

#[tokio::test]
async fn a_later_run_brings_what_is_new_and_not_what_was_removed_or_forgotten() {
    scenario(async |s| {
        write_old_openclaw(s);
        import(s, &["openclaw"]).await;
        s.run(&["jobs", "remove", "often"]).await.ok();
        s.run(&["forget", "hull", "--yes"]).await.ok();
        let memory = ".openclaw/workspace/MEMORY.md";
        s.write(memory, s.read(memory) + "- The sail is red.\n");
        assert_eq!(import(s, &["openclaw"]).await["new"], 1);
        assert_eq!(s.facts().await, ["Boat: The sail is red."]);
        assert_lacks(&jobs(s).await.to_string(), "often");
    })
    .await;
}

pub fn write_jarvis(s: &Scene) {
    let write = |path: &str, text: &str| s.write(&format!("jarvis/runtime/{path}"), text);
    let tasks = json!({ "tasks": [
        { "id": "tide-note", "schedule": "10 7 * * *", "prompt_file": "tide.md", "maxBudget": "0.20",
          "output": ["discord"], "discordChannel": "harbour", "retry": { "max": 2 }, "depends": ["sweep"],
          "strategy": {} },
        { "id": "sweep", "event_trigger": "storm", "script": "${BOT_HOME}/sweep.sh", "maxBudget": "0",
          "output": ["file"] },
        { "id": "by-hand", "prompt": "Wait", "maxBudget": "1" },
    ] });
    write("config/tasks.json", &tasks.to_string());
    write("prompts/tide.md", "Summarise the tides");
    let profiles = json!({ "family": { "name": "Cook", "role": "family", "discordId": FAMILY.to_string() } });
    write("config/user_profiles.json", &profiles.to_string());
    write("config/charts-mcp.json", r#"{ "mcpServers": { "charts": { "command": "charts" } } }"#);
    write("discord/.env", &format!("OWNER_DISCORD_ID={OWNER}\nGITHUB_TOKEN={KEY}\n"));
    let kayak = json!({ "text": "Owns a kayak", "addedAt": "2026-05-01T09:00:00.000Z" });
    let own = json!({ "facts": [kayak], "preferences": ["Short answers"] });
    write(&format!("state/users/{OWNER}.json"), &own.to_string());
    write(&format!("state/users/{FAMILY}.json"), r#"{ "facts": ["Keeps a sourdough starter"] }"#);
    write("state/users/7.json", "{ \"facts\": [");
    write(
        "wiki/work/_facts.md",
        "# Work\n\n> Updated 2026-05-02\n\n## 기록\n- [2026-05-01] [source:discord] 항구에서 일한다\n",
    );
    write("wiki/work/_summary.md", "---\ntitle: Work\n---\nMostly dredging.\n");
    write(
        "context/discord-history/2026-05-01-090000.md",
        "\n## [2026-05-01 09:00 KST] #harbour\n\n**Owner**: Where is the buoy?\n\n**Jarvis**: North.\n\n\
         **Note**: by the skerry\n\n---\n",
    );
    write(
        "teams/council/team.yml",
        "name: Harbour\nagents:\n  scout: {description: Finds notices, tools: [WebSearch, Bash]}\n",
    );
    write("teams/council/system.md", "You run the harbour for {{OWNER_NAME}}.");
    s.write(
        "jarvis/infra/discord/personas.json",
        json!({ "_comment": "x", GENERAL.to_string(): "A pilot." }).to_string(),
    );
}

#[tokio::test]
async fn jarvis_brings_its_memory_wiki_transcripts_teams_and_tasks() {
    scenario(async |s| {
        write_jarvis(s);
        let before = contents(&s.path("jarvis"));
        let report = import(s, &["jarvis", "jarvis"]).await;
        assert_skipped(&report, "by-hand", "no schedule");
        assert_skipped(&report, "state/users/7.json", "not valid JSON");
        assert_eq!(named(&report["items"], "context/discord-history")["new"], 2);
        assert_eq!(named(&report["items"], &GENERAL.to_string())["kind"], "persona");
        assert_has(&named(&report["items"], "tide-note")["notes"].to_string(), "depends");
        assert_eq!(s.facts().await, ["항구에서 일한다", "Short answers", "Owns a kayak"]);
        assert_has(&s.page("owner/work"), "항구에서 일한다");
        for word in ["dredging", "skerry"] {
            assert_has(&s.search(word).await, word);
        }
        let file: toml::Table = s.read("data/jobs/tide-note.toml").parse().unwrap();
        assert_eq!(file["budget"].as_float(), Some(0.2));
        let jobs = jobs(s).await;
        let (tide, sweep) = (named(&jobs, "tide-note"), named(&jobs, "sweep"));
        assert_eq!(json!([tide["what"], tide["to"], tide["paused"]]), json!(["Summarise the tides", "#harbour", true]));
        assert_eq!(sweep["paused"], true);
        assert_has(sweep["what"].as_str().unwrap(), "runtime/sweep.sh' 'daily'");

        // The shipped team keeps its name.
        assert_has(&s.run(&["team"]).await.ok(), "Harbour");
        let team = s.read("data/teams/council-2.toml");
        assert_has(&team, "harbour for the owner");
        assert_has(&team, r#"tools = ["web_search"]"#);
        assert_nowhere(s, KEY);

        assert_eq!(import(s, &["jarvis", "jarvis/runtime"]).await["new"], 0);
        assert!(contents(&s.path("jarvis")) == before, "the source has changed");
    })
    .await;
}

#[tokio::test]
async fn an_imported_person_is_a_stranger_until_paired_and_then_has_their_memory() {
    scenario(async |s| {
        write_jarvis(s);
        import(s, &["jarvis", "jarvis"]).await;
        assert_lacks(&s.run(&["people"]).await.ok(), "Cook");
        assert_lacks(&s.search("sourdough").await, "sourdough");
        s.serve().await;
        s.pair(&s.family, "family").await;
        assert_has(s.converse(&s.family, s.family.dm(), "How is my sourdough?").await.context(), "sourdough starter");
    })
    .await;
}

#[tokio::test]
async fn a_wrong_folder_is_refused_and_a_damaged_database_is_listed() {
    scenario(async |s| {
        assert_has(&s.run(&["import", "openclaw"]).await.failed(), "no ~/.openclaw");
        assert_has(&s.run(&["import", "jarvis", "nowhere"]).await.failed(), "Cannot import");
        s.write("other/readme.md", "Hello");
        assert_has(&s.run(&["import", "jarvis", "other"]).await.failed(), "is not Jarvis");
        assert_has(&s.run(&["import", "openclaw", "other"]).await.failed(), "is not OpenClaw");

        write_old_openclaw(s);
        s.write(".openclaw/state/openclaw.sqlite", "Not a database at all, though long enough to have a header.");
        let report = import(s, &["openclaw"]).await;
        assert_skipped(&report, "state/openclaw.sqlite", "not a database");
        assert_eq!(named(&report["items"], "often")["new"], 1);
    })
    .await;
}
