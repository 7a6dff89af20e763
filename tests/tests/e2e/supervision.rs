//! The supervisor and its worker.

use matins_tests::discord::{DM, STUDY};
use matins_tests::{Site, assert_has, eventually, optional_program, scenario};

#[tokio::test]
async fn a_killed_worker_is_replaced_and_answers_what_it_missed() {
    scenario(async |s| {
        s.serve().await;
        s.server().signal_worker("SIGKILL");
        s.model.says("Still here.");
        s.owner.says(STUDY, "@matins Hello");
        s.discord.reply(STUDY).await;
        assert_has(&s.discord.alert(DM, "restarted itself").await.words(), "SIGKILL");
    })
    .await;
}

#[tokio::test]
async fn a_frozen_worker_is_replaced() {
    scenario(async |s| {
        s.serve().await;
        s.server().signal_worker("SIGSTOP");
        s.discord.alert(DM, "no sign of life").await;
    })
    .await;
}

#[tokio::test]
async fn a_worker_that_cannot_reach_discord_is_replaced() {
    scenario(async |s| {
        s.add_settings("[supervisor]\nsilence = '2s'");
        let gate = s.discord.hold_handshakes();
        s.launch();
        s.server().logs("could not reach Discord", 1).await;
        gate.open();
        s.discord.alert(DM, "could not reach Discord").await;
    })
    .await;
}

#[tokio::test]
async fn runaway_memory_is_ended_and_the_supervisor_alerts_by_itself_and_keeps_its_back_off() {
    scenario(async |s| {
        let site = Site::start().await;
        s.unset_env("DISCORD_TOKEN");
        s.add_settings(&format!(
            "[supervisor]\nmemory_mb = 1\n[[alerts.routes]]\nkind = 'slack'\nurl = '{}'",
            site.page("/", "text/plain", "ok")
        ));
        s.launch();
        assert_has(&site.receives("keeps failing").await, "more than 1 MB");
        s.server().logs("held back", 3).await;
        s.kill().await;
        s.launch();
        s.server().logs("held back", 1).await;
    })
    .await;
}

#[tokio::test]
async fn the_outside_heartbeat_and_systemd_hear_from_it() {
    scenario(async |s| {
        let (site, systemd) = (Site::start().await, tokio::net::UnixDatagram::bind(s.path("notify")).unwrap());
        s.add_settings(&format!("[supervisor]\nheartbeat_url = '{}'", site.page("/beat", "text/plain", "")));
        s.set_env("NOTIFY_SOCKET", s.path("notify"));
        s.serve().await;
        site.receives("/beat").await;
        for expected in ["READY=1\n", "WATCHDOG=1\n"] {
            let mut said = Vec::with_capacity(100);
            systemd.recv_buf(&mut said).await.unwrap();
            assert_eq!(String::from_utf8_lossy(&said), expected);
        }
    })
    .await;
}

#[tokio::test]
async fn a_shutdown_lets_a_running_job_finish() {
    scenario(async |s| {
        s.job("slow", "on = 'go'\ncommand = 'touch begun; sleep 1; echo finished'");
        s.serve().await;
        s.run(&["jobs", "emit", "go"]).await.ok();
        eventually("the job", async || s.path("begun").exists()).await;
        s.take_server().terminate().await.ok();
        assert_eq!(s.slots("slow").await[0]["state"], "ran");
        s.serve().await;
        s.discord.alert(DM, "finished").await;
    })
    .await;
}

#[tokio::test]
async fn the_unit_is_one_that_systemd_accepts() {
    scenario(async |s| {
        let Some(analyze) = optional_program("systemd-analyze") else { return };
        s.set_env("MATINS_HOME", s.path("my 100% \"data\""));
        s.set_env("NO_PROXY", "printer.local");
        let path =
            s.run(&["service", "install", "--no-start", "--json"]).await.json()["path"].as_str().unwrap().to_owned();
        let unit = std::fs::read_to_string(&path).unwrap();
        ["WatchdogSec=", "\"NO_PROXY=printer.local\""].iter().for_each(|part| assert_has(&unit, part));
        let verdict = s.start_other(&analyze, &["verify", &path]).finish().await;
        assert_eq!((verdict.ok(), verdict.stderr.matches("matins.service").count()), (String::new(), 0), "{verdict:?}");
    })
    .await;
}

#[tokio::test]
async fn a_mistake_in_the_settings_does_not_keep_a_new_worker_from_starting() {
    scenario(async |s| {
        s.serve().await;
        s.add_settings("bogus = 1");
        assert_has(&s.discord.notice(DM).await.text, "bogus");
        s.server().signal_worker("SIGKILL");
        s.discord.alert(DM, "restarted itself").await;
        assert_has(&s.discord.notice(DM).await.text, "bogus");
    })
    .await;
}
