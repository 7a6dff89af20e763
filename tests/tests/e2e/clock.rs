//! What a day, a suspend or a wrong clock does, with a wall clock that the test sets.

use matins_tests::discord::DM;
use matins_tests::{assert_has, eventually, free_port, scenario};

#[tokio::test]
async fn an_idle_day_runs_every_shipped_job_and_calls_no_model() {
    scenario(async |s| {
        if !s.fake_clock("2031-03-02T02:00:00Z") {
            return;
        }
        s.serve().await;
        let night = [
            ("03:00", "backup"),
            ("03:30", "wiki-synthesis"),
            ("03:45", "entity-graph"),
            ("04:00", "wiki-lint"),
            ("04:15", "insights"),
            ("04:30", "index-compaction"),
            ("04:45", "retention"),
            ("05:00", "self-test"),
            ("05:50", "health-check"),
            ("06:00", "dawn-audit"),
        ];
        for (time, job) in night {
            s.set_clock(&format!("2031-03-02T{time}:00Z"));
            s.slot(job, if job.starts_with("wiki") { "skipped" } else { "ran" }, 1).await;
        }
        for (time, job) in [("06:20", "board-meeting"), ("06:25", "speak-first"), ("06:40", "news")] {
            s.set_clock(&format!("2031-03-02T{time}:00Z"));
            s.slot(job, "skipped", 1).await;
        }
        let audit = s.discord.alert(DM, "Dawn audit").await;
        assert_has(&audit.words(), "Nothing needs you");
        assert!(audit.files[0].1.starts_with(b"\x89PNG"));
        for (count, time) in [(2, "02T11:50"), (3, "02T17:50"), (4, "02T23:50")] {
            s.set_clock(&format!("2031-03-{time}:00Z"));
            s.slot("health-check", "ran", count).await;
        }
        assert_eq!(s.model.call_count(), 0);
    })
    .await;
}

#[tokio::test]
async fn after_a_suspend_each_job_follows_its_own_policy_and_every_slot_has_a_row() {
    scenario(async |s| {
        if !s.fake_clock("2031-03-03T06:10:00Z") {
            return;
        }
        for policy in ["none", "latest", "all"] {
            s.job(policy, &format!("schedule = '0 * * * *'\ncommand = 'true'\ncatch_up = '{policy}'\nlateness = '2h'"));
        }
        s.job("briefing", "schedule = '0 7 * * *'\nprompt = 'Brief me'");
        s.serve().await;
        s.run(&["remind", "at 8am to ring the vet"]).await.ok();
        s.set_clock("2031-03-03T11:30:00Z");
        assert_has(&s.discord.alert(DM, "2 jobs were missed").await.words(), "briefing, none");
        s.discord.alert(DM, "ring the vet").await;
        s.slot("all", "ran", 2).await;
        s.slot("latest", "ran", 1).await;
        for (job, missed) in [("none", 5), ("latest", 4), ("all", 3)] {
            let slots = s.slots(job).await;
            assert_eq!(
                (slots.len(), slots.iter().filter(|slot| slot["state"] == "missed").count()),
                (5, missed),
                "{job}"
            );
        }
    })
    .await;
}

#[tokio::test]
async fn a_clock_that_goes_back_repeats_nothing_and_one_that_was_far_ahead_silences_nothing() {
    scenario(async |s| {
        if !s.fake_clock("2031-03-03T06:10:00Z") {
            return;
        }
        s.job("hourly", "schedule = '0 * * * *'\ncommand = 'echo >> ran'");
        s.serve().await;
        s.set_clock("2031-03-03T07:00:00Z");
        s.slot("hourly", "ran", 1).await;
        s.set_clock("2031-03-03T06:59:58Z");
        s.job("later", "at = 2031-03-03T07:00:01\ncommand = 'true'");
        s.slot("later", "ran", 1).await;
        assert_eq!(s.read("ran").len(), 1);
        s.set_clock("2031-03-03T11:00:00Z");
        s.slot("hourly", "ran", 2).await;
        s.set_clock("2031-03-03T07:30:00Z");
        eventually("the correction", async || s.slots("hourly").await.len() == 2).await;
        s.set_clock("2031-03-03T08:00:00Z");
        s.slot("hourly", "ran", 3).await;
    })
    .await;
}

#[tokio::test]
async fn quiet_hours_hold_all_but_the_critical_and_what_was_asked_for() {
    scenario(async |s| {
        if !s.fake_clock("2031-03-03T12:10:00Z") {
            return;
        }
        s.add_settings("[alerts]\nquiet_hours = '12:00-13:00'");
        s.job("fails", "on = 'go'\ncommand = 'false'");
        s.job("prints", "on = 'go'\ncommand = 'echo asked for'");
        s.watch("door", &format!("tcp = '127.0.0.1:{}'", free_port()));
        s.serve().await;
        s.run(&["jobs", "emit", "go"]).await.ok();
        s.discord.alert(DM, "asked for").await;
        s.discord.alert(DM, "door is failing").await;
        assert_has(&s.run(&["alerts"]).await.ok(), "The job fails failed");
        assert_eq!(s.discord.written(DM).len(), 2);
        s.set_clock("2031-03-03T13:00:00Z");
        s.discord.alert(DM, "The job fails failed").await;
    })
    .await;
}

#[tokio::test]
async fn seven_daily_and_four_weekly_backups_are_kept() {
    scenario(async |s| {
        if !s.fake_clock("2031-03-31T12:00:00Z") {
            return;
        }
        s.add_settings(&format!("[backup]\nfolder = {:?}", s.path("vault")));
        for day in jiff::civil::date(2031, 1, 20).series(jiff::Span::new().days(1)).take(70) {
            s.write(&format!("vault/matins-{}T030000Z.tar.gz", day.strftime("%Y%m%d")), "");
        }
        s.write("vault/matins-notes.txt", "");
        s.run(&["backup"]).await.ok();
        let mut kept: Vec<_> = std::fs::read_dir(s.path("vault"))
            .unwrap()
            .map(|it| it.unwrap().file_name().to_string_lossy()[11..15].to_owned())
            .collect();
        kept.sort();
        assert_eq!(kept.join(" "), "0309 0316 0323 0324 0325 0326 0327 0328 0329 0330 0331 s.tx");
    })
    .await;
}
