//! Importing what the real OpenClaw writes.
//!
//! It calls out to the internet as it starts, so the test runs itself again in a network namespace with loopback alone.

use std::process::Command;

use matins_tests::model::{KEY, NAME, Step};
use matins_tests::services::is_full;
use matins_tests::{Process, Scene, assert_has, in_target_folder, program, scenario};
use serde_json::json;

use crate::import::{assert_nowhere, assert_skipped, contents, import, jobs, named};

const CUT_OFF: &str = "MATINS_TEST_CUT_OFF";

/// False once the calling test has passed in a namespace, or is skipped.
fn is_cut_off() -> bool {
    if std::env::var_os(CUT_OFF).is_some() {
        return true;
    }
    let in_namespace = || {
        let mut command = Command::new("unshare");
        command.args(["--net", "--map-root-user", "sh", "-c", r#"ip link set lo up && exec "$@""#, "sh"]);
        command
    };
    if !in_namespace().arg("true").status().is_ok_and(|status| status.success()) {
        let _ = std::io::Write::write_all(&mut std::io::stderr(), b"skipped: no network namespace can be made\n");
        return false;
    }
    let (tests, test) = (std::env::current_exe().unwrap(), std::thread::current());
    let output = in_namespace().arg(tests).args(["--exact", test.name().unwrap()]).env(CUT_OFF, "1").output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("ok. 1 passed"), "{printed}{}", String::from_utf8_lossy(&output.stderr));
    false
}

fn openclaw(s: &Scene, arguments: &[&str]) -> Process {
    let script = in_target_folder("openclaw").join("node_modules/openclaw/openclaw.mjs");
    s.start_other(&program("node"), &[&[script.to_str().unwrap()], arguments].concat())
}

async fn live_with_openclaw(s: &mut Scene) {
    let model = json!({ "id": NAME, "name": NAME, "contextWindow": 200_000, "maxTokens": 4096 });
    let url = format!("{}/v1", s.model.origin());
    let provider = json!({ "baseUrl": url, "apiKey": KEY, "api": "openai-completions", "models": [model] });
    let settings = json!({
        "gateway": { "mode": "local", "bind": "loopback", "auth": { "mode": "token", "token": "loopback-only" } },
        "discovery": { "mdns": { "mode": "off" } },
        "agents": { "defaults": { "model": { "primary": format!("local/{NAME}") } } },
        "models": { "providers": { "local": provider } },
    });
    s.write(".openclaw/openclaw.json", settings.to_string());
    s.set_env("PATH", "/usr/bin:/bin");
    s.set_env("TMPDIR", s.path(""));
    s.model.always(|_| Step::says("I saw a puffin."));
    let run = async |arguments: &[&str]| openclaw(s, arguments).finish().await.ok();

    run(&["mcp", "set", "charts", r#"{ "command": "charts", "env": { "CHART_KEY": "not-a-real-key" } }"#]).await;
    let gateway = openclaw(s, &["gateway"]);
    gateway.prints("[heartbeat] started", 1).await;
    for job in [
        "tide-note --cron=10_7_*_*_* --tz=Europe/Oslo --message=Tides --announce --channel=discord --to=channel:911",
        "stretch --every=2h --system-event=Stretch",
        "renew-passport --at=400d --message=Renew",
        "disk --every=30d --command=df_-h --no-deliver",
    ] {
        let words = Vec::from_iter(job.split(' ').map(|word| word.replace('_', " ")));
        run(&Vec::from_iter(["cron", "add", "--name"].into_iter().chain(words.iter().map(String::as_str)))).await;
    }
    // The second is long enough to be compressed in the database.
    for message in ["The boathouse is turquoise", &"We sailed to Utsira. ".repeat(400)] {
        run(&["agent", "--agent", "main", "--message", message]).await;
    }
    gateway.terminate().await.ok();
}

#[tokio::test]
async fn what_the_real_openclaw_wrote_is_imported_once_and_left_untouched() {
    if !is_full() || !is_cut_off() {
        return;
    }
    scenario(async |s| {
        live_with_openclaw(s).await;
        s.write(".openclaw/workspace/MEMORY.md", "# Memory\n\n## Boats\n- The kayak is stored in shed 14.\n");
        let lost = json!({ "name": "Lost", "schedule": { "expr": "0 8 * * *" }, "payload": { "text": "Hi" } });
        s.write(".openclaw/cron/jobs.json.migrated", json!({ "jobs": [lost] }).to_string());
        let before = contents(&s.path(".openclaw"));

        let report = import(s, &["openclaw"]).await;
        let tide = named(&report["items"], "tide-note");
        assert_eq!((tide["next"].as_array().unwrap().len(), &tide["to"]), (3, &json!("911")));
        let first: jiff::Timestamp = tide["next"][0].as_str().unwrap().parse().unwrap();
        assert_eq!(first.in_tz("Europe/Oslo").unwrap().strftime("%H:%M").to_string(), "07:10");
        assert_has(&named(&report["items"], "lost")["notes"].to_string(), "not in the database");
        assert_skipped(&report, "Memory Dreaming Promotion", "own upkeep");
        assert_skipped(&report, "CHARTS_CHART_KEY", "--secrets");
        let jobs = jobs(s).await;
        for name in ["tide-note", "stretch", "renew-passport", "disk", "lost"] {
            assert_eq!(named(&jobs, name)["paused"], true, "{name}");
        }
        // None comes of the forms that OpenClaw puts into a new workspace.
        assert_eq!(s.facts().await, ["Boats: The kayak is stored in shed 14."]);
        for word in ["turquoise", "Utsira", "puffin"] {
            assert_has(&s.search(word).await, word);
        }
        assert_nowhere(s, "not-a-real");

        assert_eq!(import(s, &["openclaw"]).await["new"], 0);
        assert!(contents(&s.path(".openclaw")) == before, "the source has changed");
    })
    .await;
}
