//! Jobs: their files, their slots, and what follows when they fail.

use matins_tests::discord::{DM, FAMILY_DM, GENERAL, KITCHEN, *};
use matins_tests::{assert_has, assert_lacks, eventually, scenario};
use serde_json::json;

fn is_gone(id: &str) -> bool {
    let listed = std::process::Command::new("ps").args(["-o", "state=", "-p", id.trim()]).output().unwrap();
    matches!(String::from_utf8_lossy(&listed.stdout).trim(), "" | "Z")
}

#[tokio::test]
async fn a_new_file_runs_and_its_row_has_the_output_and_the_message_id() {
    scenario(async |s| {
        s.serve().await;
        let at = jiff::Timestamp::now();
        s.job("disk", &format!("at = {at:.0}\ncommand = 'echo \"$DISCORD_TOKEN\"@everyone 81%'\nto = '#kitchen'"));
        let message = s.discord.alert(KITCHEN, "@everyone 81%").await;
        assert_lacks(&message.words(), TOKEN);
        assert_eq!(message.embeds[0]["title"], "disk");
        eventually("the delivery id", async || {
            s.slots("disk").await[0]["delivery"] == format!("discord {}", message.id)
        })
        .await;
        let slots = s.slots("disk").await;
        assert_eq!((slots.len(), &slots[0]["state"], &slots[0]["output"]), (1, &json!("ran"), &json!("@everyone 81%")));
        assert!(slots[0]["duration_ms"].is_number());
    })
    .await;
}

#[tokio::test]
async fn each_slot_is_claimed_once_through_kills() {
    scenario(async |s| {
        s.job("tick", "schedule = '* * * * * *'\ncommand = 'echo >> ticks'\ncatch_up = 'all'");
        for round in 1..=3 {
            s.serve().await;
            s.slot("tick", "ran", round).await;
            s.kill().await;
        }
        let slots = s.slots("tick").await;
        let seconds: Vec<_> = slots
            .iter()
            .map(|slot| slot["due"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_second())
            .collect();
        assert!(seconds.windows(2).all(|pair| pair[1] == pair[0] + 1), "{seconds:?}");
        assert!(s.read("ticks").len() <= slots.iter().filter(|slot| slot["started"].is_string()).count());
        s.discord.settles(DM, "anything", |_| true).await;
    })
    .await;
}

#[tokio::test]
async fn a_command_that_a_crash_cuts_off_dies_with_it_and_is_not_repeated() {
    scenario(async |s| {
        s.job("long", "on = 'go'\ncommand = 'echo $$ >> started; sleep 600'");
        s.serve().await;
        s.run(&["jobs", "emit", "go"]).await.ok();
        eventually("the command", async || !s.read("started").is_empty()).await;
        assert_has(&s.owner.runs(DM, "lounge", &[]).await, "job · long · running");
        s.restart().await;
        s.discord.alert(DM, "long was interrupted").await;
        s.slot("long", "interrupted", 1).await;
        assert_eq!(s.read("started").lines().count(), 1);
        eventually("its end", async || is_gone(&s.read("started"))).await;
    })
    .await;
}

#[tokio::test]
async fn runs_do_not_overlap_and_a_time_out_ends_the_whole_group() {
    scenario(async |s| {
        s.job("slow", "every = '1s'\ntimeout = '3s'\ncommand = 'sleep 600 & echo $! > child; echo begun; wait'");
        s.serve().await;
        eventually("the command", async || !s.read("child").is_empty()).await;
        let child = s.read("child");
        assert_has(&s.discord.alert(DM, "stopped after 3 s").await.words(), "begun");
        assert_has(s.slot("slow", "skipped", 1).await["note"].as_str().unwrap(), "had not ended");
        eventually("its child's end", async || is_gone(&child)).await;
    })
    .await;
}

#[tokio::test]
async fn failures_are_one_incident_and_then_a_pause_that_lifts_by_itself() {
    scenario(async |s| {
        s.job("sync", "every = '300ms'\ncommand = 'test -e mended'");
        s.serve().await;
        s.discord.alert(DM, "The job sync failed").await;
        s.discord.alert(DM, "The job sync is paused").await;
        s.write("mended", "");
        s.discord.alert(DM, "sync has recovered").await;
        assert!(s.slots("sync").await.iter().any(|slot| slot["note"] == "it is paused after repeated failures"));
    })
    .await;
}

#[tokio::test]
async fn a_retry_stays_within_its_slot() {
    scenario(async |s| {
        s.job("fetch", "on = 'go'\nretries = 1\ncommand = 'test -e tried || { touch tried; exit 7; }; echo fetched'");
        s.serve().await;
        s.run(&["jobs", "emit", "go"]).await.ok();
        s.discord.alert(DM, "fetched").await;
        assert_eq!(s.slots("fetch").await.len(), 1);
    })
    .await;
}

#[tokio::test]
async fn a_job_gets_the_results_of_all_those_before_it() {
    scenario(async |s| {
        s.job("left", "on = 'go'\nto = 'nobody'\ncommand = 'cat; test ! -e broken'");
        s.job("right", "on = 'go'\nto = 'nobody'\ncommand = 'sleep 0.3; echo pears'");
        s.job("sum", "after = ['left', 'right']\nprompt = 'Sum it up'");
        s.serve().await;
        s.model.says("Apples and pears.");
        s.run(&["jobs", "emit", "go", "apples; $(touch owned)"]).await.ok();
        s.discord.alert(DM, "Apples and pears.").await;
        assert_has(s.model.last_prompt().context(), "## left\napples; $(touch owned)\n\n## right\npears");
        s.write("broken", "");
        s.run(&["jobs", "emit", "go"]).await.ok();
        s.discord.alert(DM, "left failed").await;
        assert_eq!(s.slot("sum", "skipped", 1).await["note"], "left did not succeed");
        assert!(!s.path("owned").exists());
    })
    .await;
}

#[tokio::test]
async fn a_check_decides_whether_the_model_is_called() {
    scenario(async |s| {
        s.job("inbox", "schedule = '0 0 1 1 *'\ncheck = 'grep . letters'\nprompt = 'What came?'\nto = 'nobody'");
        s.write("letters", "");
        assert_eq!(s.run(&["jobs", "run", "inbox", "--json"]).await.json()["state"], "skipped");
        assert_eq!(s.model.call_count(), 0);
        s.write("letters", "A parcel");
        s.model.says("A parcel came.");
        assert_has(&s.run(&["jobs", "run", "inbox"]).await.ok(), "A parcel came.");
        assert_has(s.model.last_prompt().context(), "A parcel");
    })
    .await;
}

#[tokio::test]
async fn a_run_stops_at_its_own_budget() {
    scenario(async |s| {
        s.add_settings("price = { input = 1, output = 100 }");
        s.job("dear", "schedule = '0 0 1 1 *'\nprompt = 'Think'\nbudget = 0.01\nto = 'nobody'");
        assert_has(&s.run(&["jobs", "run", "dear"]).await.failed(), "own budget of $0.01");
        s.job("dear", "schedule = '0 0 1 1 *'\nprompt = 'Think'\nto = 'nobody'");
        s.model.says("Thought.");
        assert!(s.run(&["jobs", "run", "dear", "--json"]).await.json()["cost"].as_f64() > Some(0.0));
    })
    .await;
}

#[tokio::test]
async fn a_prompt_for_a_shared_channel_recalls_nothing_private() {
    scenario(async |s| {
        s.remember("My locker code word is marzipan").await;
        s.serve().await;
        s.model.says("I do not know.");
        let options = [("when", "every weekday at 7"), ("prompt", "What is my locker code word?"), ("name", "quiz")];
        assert_has(&s.owner.runs(GENERAL, "schedule", &options).await, "07:00");
        assert_eq!(s.owner.types(DM, "run", "job", "qui").await, ["quiz"]);
        s.owner.runs(DM, "run", &[("job", "quiz")]).await;
        s.discord.alert(GENERAL, "I do not know.").await;
        assert_lacks(s.model.last_prompt().context(), "marzipan");
    })
    .await;
}

#[tokio::test]
async fn a_command_that_a_model_proposes_needs_approval() {
    scenario(async |s| {
        let job = json!({ "name": "tidy", "when": "every day at 3am", "command": "touch tidied" });
        let (id, question) = s.request("schedule_job", job).await;
        assert_has(&question, "command: touch tidied");
        assert!(!s.home().join("jobs/tidy.toml").exists());
        assert_has(&s.decide(&id, "approve").await, "Added the job tidy");
        assert_has(&s.read("data/jobs/tidy.toml"), "schedule = \"0 3 * * *\"");
    })
    .await;
}

#[tokio::test]
async fn a_job_keeps_a_grant_that_was_given_once() {
    scenario(async |s| {
        s.job("stamp", "on = 'go'\nprompt = 'Stamp it'");
        s.serve().await;
        for round in 0..2 {
            s.model.calls("host_command", json!({ "command": "echo >> ~/stamps" }));
            s.model.says("Stamped.");
            s.run(&["jobs", "emit", "go"]).await.ok();
            if round == 0 {
                let question = s.discord.question(DM, "Always allow this").await;
                s.owner.clicks(question.id, "Always allow this").await;
            }
            s.discord.alert(DM, "Stamped.").await;
        }
        assert_eq!(s.read("stamps"), "\n\n");
        s.model.calls("host_command", json!({ "command": "echo >> ~/stamps" }));
        s.owner.says(DM, "Stamp it");
        s.discord.question(DM, "Approve").await;
    })
    .await;
}

#[tokio::test]
async fn others_reach_only_their_own_jobs_and_no_command() {
    scenario(async |s| {
        s.job("diary", "schedule = '0 0 1 1 *'\ncommand = 'echo secret'");
        s.serve().await;
        s.pair(&s.family, "family").await;
        let (family, dm) = (&s.family, FAMILY_DM);
        assert_has(&family.runs(dm, "run", &[("job", "diary")]).await, "no job diary");
        assert_has(&family.runs(dm, "schedule", &[("when", "daily at 9am"), ("command", "id")]).await, "owner");
        assert_has(&family.runs(dm, "schedule", &[("when", "daily at 9am"), ("prompt", "A poem")]).await, "Added");
        assert_lacks(&family.runs(dm, "tasks", &[]).await, "diary");
        assert_lacks(&s.run(&["jobs"]).await.ok(), "poem");
        assert_has(&family.runs(dm, "doctor", &[]).await, "owner");
    })
    .await;
}

#[tokio::test]
async fn a_bad_file_is_reported_and_leaves_the_others_working() {
    scenario(async |s| {
        s.job("good", "on = 'go'\ncommand = 'echo fine'");
        s.serve().await;
        s.job("good", "on = 'go'\ncomand = 'echo typo'");
        assert_has(&s.discord.alert(DM, "good cannot be used").await.words(), "line 2");
        s.run(&["jobs", "emit", "go"]).await.ok();
        s.discord.alert(DM, "fine").await;
        assert_has(&s.run(&["jobs", "add", "x", "--schedule", "61 * * * *", "--command", "id"]).await.failed(), "cron");
        assert_has(&s.run(&["jobs", "add", "../x", "--every", "1h", "--command", "id"]).await.failed(), "letters");
        assert_has(&s.run(&["jobs", "remove", "backup"]).await.failed(), "paused");
    })
    .await;
}

#[tokio::test]
async fn next_follows_the_changes_of_the_clock() {
    scenario(async |s| {
        let next = async |expression, after| {
            s.run(&["jobs", "next", expression, "--tz", "Europe/Berlin", "--after", after, "--count", "2"]).await.ok()
        };
        assert_eq!(
            next("30 2 * * *", "2027-03-27T12:00:00Z").await,
            "2027-03-28T03:00:00+02:00\n2027-03-29T02:30:00+02:00\n"
        );
        assert_eq!(
            next("30 2 * * *", "2027-10-30T12:00:00Z").await,
            "2027-10-31T02:30:00+02:00\n2027-11-01T02:30:00+01:00\n"
        );
    })
    .await;
}
