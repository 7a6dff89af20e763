//! Watched services, their remedies, and failure rules.

use matins_tests::discord::DM;
use matins_tests::{Site, assert_has, eventually, free_port, scenario};
use serde_json::json;

#[tokio::test]
async fn a_killed_service_is_started_again_and_flapping_is_one_incident() {
    scenario(async |s| {
        let port = free_port();
        let server = format!("echo $$ > id; exec /usr/bin/python3 -m http.server --bind 127.0.0.1 {port}");
        s.serve().await;
        let options = [
            ("name", "media"),
            ("kind", "http"),
            ("target", &format!("http://127.0.0.1:{port}/")),
            ("remedy", &server),
        ];
        assert_has(&s.owner.runs(DM, "watch", &options).await, "Watching media");
        s.discord.alert(DM, "media is failing").await;
        s.discord.alert(DM, "media has recovered").await;
        let end = || std::process::Command::new("kill").args(["-9", s.read("id").trim()]).status().unwrap();
        for _ in 0..3 {
            let id = s.read("id");
            end();
            eventually("another server", async || {
                s.read("id") != id && s.run(&["watch", "--json"]).await.json()[0]["well"] == true
            })
            .await;
        }
        s.discord.alert(DM, "keeps coming and going").await;
        assert_eq!(s.run(&["audit", "--json"]).await.json()["incidents"].as_array().unwrap().len(), 1);
        s.run(&["watch", "pause", "media"]).await.ok();
        end();
    })
    .await;
}

#[tokio::test]
async fn a_remedy_that_does_not_help_is_escalated_and_a_diagnosis_becomes_a_rule() {
    scenario(async |s| {
        s.write("app.log", "fatal: stale lock file\n");
        s.write("lock", "");
        s.watch(
            "app",
            "command = 'test ! -e lock'\nremedy = 'echo >> tries; false'\n\
                     log = '~/app.log'\ntries = 2\nevery = '200ms'",
        );
        s.model.says(r#"{"cause": "A lock was left behind.", "matches": "stale lock file", "remedy": "rm lock"}"#);
        s.serve().await;
        s.discord.alert(DM, "app is failing").await;
        s.discord.alert(DM, "still failing after 2 tries").await;
        let question = s.discord.question(DM, "Approve").await;
        assert!(question.text.contains("rm lock") && s.path("lock").exists());
        s.owner.clicks(question.id, "Approve").await;
        s.discord.becomes(question.id, "now a rule").await;
        s.discord.alert(DM, "app has recovered").await;
        s.write("lock", "");
        s.discord.alert(DM, "app is failing").await;
        eventually("the rule's record", async || {
            s.run(&["watch", "rules", "--json"]).await.json()[0]["successes"] == 2
        })
        .await;
        assert_eq!((s.read("tries").len(), s.model.call_count()), (2, 1));
    })
    .await;
}

#[tokio::test]
async fn a_rule_that_keeps_failing_loses_its_confidence_and_is_left_out() {
    scenario(async |s| {
        let rules = "[[rules]]\nmatches = 'no space'\nremedy = 'echo >> tries'";
        s.job("copy", &format!("on = 'go'\ncommand = 'echo No space left; false'\n{rules}"));
        for _ in 0..5 {
            s.run(&["jobs", "run", "copy"]).await.failed();
        }
        assert_eq!(s.read("tries").len(), 3);
        assert_eq!(s.run(&["watch", "rules", "--json"]).await.json()[0]["active"], false);
    })
    .await;
}

#[tokio::test]
async fn maintenance_leaves_a_service_alone() {
    scenario(async |s| {
        s.watch("app", "command = 'test -e up'\nremedy = 'touch up'\nevery = '100ms'");
        s.watch("other", "command = 'echo >> looks'\nevery = '100ms'");
        s.run(&["watch", "pause", "app", "--for", "1h"]).await.ok();
        s.serve().await;
        eventually("some rounds", async || s.read("looks").len() > 12).await;
        assert!(!s.path("up").exists());
        s.run(&["watch", "resume", "app"]).await.ok();
        s.discord.alert(DM, "app is failing").await;
        s.discord.alert(DM, "app has recovered").await;
    })
    .await;
}

#[tokio::test]
async fn the_model_can_look_at_a_service_and_restart_it() {
    scenario(async |s| {
        s.write("media.log", "codec crashed\n");
        s.watch("media", "command = 'test -e up'\nremedy = 'touch up'\nlog = '~/media.log'");
        assert_has(&s.call("service_status", json!({ "name": "the media server" })).await, "FAILING");
        s.model.calls("service_logs", json!({ "name": "media" }));
        let (id, question) = s.request("restart_service", json!({ "name": "media" })).await;
        assert_has(&question, "touch up");
        let results = s.decide(&id, "approve").await;
        assert!(results.contains("codec crashed") && results.contains("was restarted, and is well"), "{results}");
    })
    .await;
}

#[tokio::test]
async fn a_restart_of_a_service_that_is_well_is_judged_by_how_its_remedy_ends() {
    scenario(async |s| {
        s.watch("refused", "command = 'true'\nremedy = 'sleep 1; false'");
        assert_has(&s.run(&["watch", "restart", "refused"]).await.failed(), "its restart did not succeed");
        s.watch("slow", "command = 'true'\nremedy = 'sleep 1; touch restarted'");
        assert_has(&s.run(&["watch", "restart", "slow"]).await.ok(), "was restarted, and is well");
        assert!(s.path("restarted").exists());
    })
    .await;
}

#[tokio::test]
async fn every_kind_of_probe_tells_well_from_failing() {
    scenario(async |s| {
        let (site, port) = (Site::start().await, free_port().to_string());
        let (page, secure) = (site.page("/", "text/plain", "all fine"), format!("127.0.0.1:{port}"));
        let openssl = matins_tests::program("openssl");
        let request = "req -x509 -newkey rsa:2048 -nodes -days 30 -subj /CN=localhost -keyout key.pem -out cert.pem";
        s.start_other(&openssl, &request.split(' ').collect::<Vec<_>>()).finish().await.ok();
        let _server =
            s.start_other(&openssl, &["s_server", "-accept", &secure, "-cert", "cert.pem", "-key", "key.pem", "-www"]);
        eventually("the TLS server", async || std::net::TcpStream::connect(&secure).is_ok()).await;
        // Stand-ins for the two managers, which answer as they do.
        s.write("bin/systemctl", "#!/bin/sh\ntest \"$4\" = good && echo active || { echo inactive; exit 3; }");
        s.write("bin/docker", "#!/bin/sh\ntest \"$7\" = good && echo running healthy || echo running unhealthy");
        s.start_other(&matins_tests::program("chmod"), &["+x", "bin/systemctl", "bin/docker"]).finish().await.ok();
        s.set_env("PATH", format!("{}:/usr/bin:/bin", s.path("bin").display()));
        let pairs = [
            (format!("http = '{page}'\ncontains = 'fine'"), format!("http = '{page}missing'")),
            (format!("tcp = '{secure}'"), format!("tcp = '127.0.0.1:{}'", free_port())),
            (format!("process = 's_server -accept {secure}'"), "process = 'no-such-program'".into()),
            ("unit = 'good'".into(), "user_unit = 'bad'".into()),
            ("container = 'good'".into(), "container = 'bad'".into()),
            ("disk = '~'\nlimit = 100".into(), "disk = '/no/such/place'".into()),
            ("memory = '100%'".into(), "memory = 1".into()),
            ("certificate = '~/cert.pem'".into(), "certificate = '~/cert.pem'\nage = '60d'".into()),
            (format!("certificate = '{secure}'"), format!("certificate = '{secure}'\nage = '60d'")),
            ("file = '~/cert.pem'\nage = '1h'".into(), "file = '/bin/sh'\nage = '1s'".into()),
        ];
        for (at, (well, failing)) in pairs.iter().enumerate() {
            s.watch(&format!("well-{at}"), well);
            s.watch(&format!("failing-{at}"), failing);
        }
        let seen = s.run(&["watch", "--json"]).await.json();
        assert_eq!(seen.as_array().unwrap().len(), 2 * pairs.len());
        for watch in seen.as_array().unwrap() {
            assert_eq!(watch["well"], watch["name"].as_str().unwrap().starts_with("well"), "{watch}");
        }
    })
    .await;
}
