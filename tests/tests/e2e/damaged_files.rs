//! Valid exports and calendars, damaged at random. Set `MATINS_TEST_SEED` for other damage.

use fastrand::Rng;
use matins_tests::{Scene, assert_has, files_under, scenario};
use serde_json::{Value, json};

use crate::calendar::{calendar, intricate_calendar};
use crate::import::{import, jobs, write_jarvis, write_old_openclaw};

const NUMBERS: &str = "0 1 -1 13 32 61 366 9999 65535 4294967295 9223372036854775807 00000101 99991231 1e308";
const MARKS: [&str; 16] =
    ["\n", "\r", "\0", " ", "\"", "\\", ":", ";", ",", "é", "일", "\u{feff}", "```", "\n## ", "<!--", "${"];

fn random() -> Rng {
    Rng::with_seed(matins_tests::seed())
}

fn number(random: &mut Rng) -> &'static str {
    random.choice(Vec::from_iter(NUMBERS.split(' '))).unwrap()
}

fn damaged(text: &str, random: &mut Rng) -> String {
    let mut text = text.to_owned();
    for _ in 0..random.usize(1..4) {
        let [from, other] = [(); 2].map(|()| text.floor_char_boundary(random.usize(..=text.len())));
        let to = text.floor_char_boundary(from + random.usize(..40));
        match random.usize(..12) {
            0 => text.truncate(from),
            1 | 2 => text.replace_range(from..to, ""),
            3 | 4 => text.insert_str(other, &text.clone()[from..to]),
            5 | 6 => text.insert_str(from, random.choice(MARKS).unwrap()),
            _ => {
                let start = text[from..].find(|it: char| it.is_ascii_digit()).map_or(from, |at| from + at);
                let length = text[start..].bytes().take_while(u8::is_ascii_digit).count();
                text.replace_range(start..start + length, number(random));
            }
        }
    }
    text
}

/// It stays JSON, with some values damaged or of another type.
fn misshapen(value: &Value, random: &mut Rng) -> Value {
    match value {
        _ if random.usize(..12) == 0 => {
            let number = serde_json::from_str(number(random)).unwrap_or_default();
            random.choice([json!(null), json!(true), json!(""), json!([value]), json!({}), number]).unwrap()
        }
        Value::Array(items) => items.iter().map(|item| misshapen(item, random)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.clone(), misshapen(value, random))).collect(),
        Value::String(text) if random.usize(..6) == 0 => json!(damaged(text, random)),
        _ => value.clone(),
    }
}

fn damage_folder(s: &Scene, folder: &str, random: &mut Rng) {
    let mut files = files_under(&s.path(folder));
    files.sort();
    for file in files {
        let text = std::fs::read_to_string(&file).unwrap();
        let json = serde_json::from_str(&text).ok().filter(|_| random.usize(..4) > 0);
        let text = json.map(|json| misshapen(&json, random).to_string()).unwrap_or_else(|| damaged(&text, random));
        std::fs::write(file, text).unwrap();
    }
}

/// It comes whole and once, and leaves files that Matins can read.
async fn import_soundly(s: &Scene, arguments: &[&str]) -> Value {
    let report = import(s, arguments).await;
    assert!(report["skipped"].as_array().unwrap().iter().all(|it| it["reason"] != ""), "{report:#}");
    assert_eq!(import(s, arguments).await["new"], 0);
    for job in jobs(s).await.as_array().unwrap() {
        assert!(job["problem"].is_null(), "{job}");
    }
    for line in report["items"].as_array().unwrap().iter().filter(|it| it["kind"] == "job" && it["new"] == 1) {
        assert!(s.path(&format!("data/jobs/{}.toml", line["name"].as_str().unwrap())).exists(), "{line}");
    }
    report
}

#[tokio::test]
async fn a_damaged_source_is_imported_as_far_as_it_can_be_read() {
    scenario(async |s| {
        let random = &mut random();
        s.add_settings("[embedder]\nprovider = 'none'");
        for _ in 0..3 {
            write_old_openclaw(s);
            write_jarvis(s);
            [".openclaw", "jarvis"].iter().for_each(|folder| damage_folder(s, folder, random));
            import_soundly(s, &["openclaw", "--secrets"]).await;
            import_soundly(s, &["jarvis", "jarvis", "--secrets"]).await;
        }
    })
    .await;
}

#[tokio::test]
async fn each_damaged_job_is_imported_paused_or_listed() {
    scenario(async |s| {
        let random = &mut random();
        let schedules = [
            json!({ "expr": "10 7 1-20 * *", "tz": "Europe/Oslo" }),
            json!({ "everyMs": 5_400_000 }),
            json!({ "at": "2136-03-01T09:00:00Z" }),
        ];
        let payloads = [
            json!({ "kind": "agentTurn", "message": "Look", "timeoutSeconds": 60 }),
            json!({ "kind": "command", "argv": ["df", "-h"], "cwd": "/", "env": { "A": "1" }, "input": "x" }),
        ];
        let job = |at: usize| {
            let (schedule, payload) = (misshapen(&schedules[at % 3], random), misshapen(&payloads[at % 2], random));
            let delivery = misshapen(&json!({ "channel": "discord", "to": "channel:911" }), random);
            json!({ "name": format!("old-{at}"), "schedule": schedule, "payload": payload, "delivery": delivery })
        };
        s.write(".openclaw/cron/jobs.json", Value::from_iter((0..60).map(job)).to_string());
        let report = import_soundly(s, &["openclaw"]).await;
        let [taken, skipped] = ["items", "skipped"].map(|list| report[list].as_array().unwrap().len());
        assert!(taken > 0 && skipped > 0 && taken + skipped == 60, "{report:#}");
        let all = jobs(s).await;
        let old = all.as_array().unwrap().iter().filter(|job| job["name"].as_str().unwrap().starts_with("old-"));
        assert_eq!(Vec::from_iter(old.map(|job| job["paused"] == true)), vec![true; taken]);
    })
    .await;
}

#[tokio::test]
async fn a_damaged_chat_export_is_taken_whole_or_not_at_all() {
    scenario(async |s| {
        let (random, time, mut refused) = (&mut random(), "2026-03-14T09:30:00+01:00", Vec::new());
        s.add_settings("[embedder]\nprovider = 'none'");
        let line =
            |id: &str| json!({ "id": id, "conversation": "#boats", "author": "Ann", "time": time, "text": "Ahoy" });
        let message = |id: &str| {
            let embeds = json!([{ "title": "Tides", "fields": [{ "name": "High", "value": "09:10" }] }]);
            json!({ "id": id, "timestamp": time, "author": { "name": "Ann" }, "content": "Ahoy", "embeds": embeds })
        };
        for case in 0..24 {
            let (first, is_export) = (format!("first-{case}"), case % 2 == 0);
            let second = if is_export { message("2") } else { line("2") };
            let second = if random.bool() {
                misshapen(&second, random).to_string()
            } else {
                damaged(&second.to_string(), random)
            };
            let text = match is_export {
                true => {
                    format!(r#"{{ "channel": {{ "name": "boats" }}, "messages": [{}, {second}] }}"#, message(&first))
                }
                false => format!("{}\n{second}\n", line(&first)),
            };
            s.write("export.json", text);
            let outcome = s.run(&["import", "chat", "export.json"]).await;
            if !outcome.status.success() {
                ["export.json", "line "].iter().for_each(|part| assert_has(&outcome.failed(), part));
                refused.push(line(&first).to_string());
            }
        }
        s.write("firsts.jsonl", refused.join("\n"));
        assert_eq!(s.run(&["import", "chat", "--json", "firsts.jsonl"]).await.json()["messages"], refused.len());
    })
    .await;
}

#[tokio::test]
async fn a_damaged_calendar_takes_nothing_from_the_others_and_one_that_breaks_off_is_named() {
    scenario(async |s| {
        let rules = calendar(&[
            "DTSTART:20270301T090000Z\nDURATION:P1W\nRRULE:FREQ=WEEKLY;INTERVAL=2;COUNT=9;BYDAY=MO,TH;BYSETPOS=1",
            "DTSTART;VALUE=DATE:20200229\nDURATION:P2D\nRRULE:FREQ=YEARLY;INTERVAL=1;BYWEEKNO=12;BYYEARDAY=80",
            "DTSTART:20260131T080000\nRRULE:FREQ=MONTHLY;BYMONTHDAY=31;BYHOUR=8\nRDATE;VALUE=PERIOD:20270320T100000Z/PT1H",
            "UID:d\nDTSTART:20200101T080000\nRRULE:FREQ=HOURLY;INTERVAL=48;BYMONTH=3;BYMINUTE=5;UNTIL=20280101T000000Z",
            "UID:d\nRECURRENCE-ID;RANGE=THISANDFUTURE:20270316T080500\nDTSTART:20270316T100000\nDURATION:PT1H",
        ]);
        let (random, samples) = (&mut random(), [intricate_calendar(), rules]);
        let mut texts = Vec::from_iter((0..150).map(|at| damaged(&samples[at % 2], random)));
        texts.push(calendar(&["SUMMARY:Intact\nDTSTART:20270320T100000"]));
        for (at, text) in texts.iter().enumerate() {
            s.write(&format!("data/case{at}x.ics"), text);
            s.add_settings(&format!("[[calendars]]\nurl = 'case{at}x.ics'"));
        }
        let outcome = s.run(&["agenda", "--json", "--from", "2027-03-15", "--to", "2027-04-01"]).await;
        assert_has(&outcome.stdout, "Intact");
        for (at, _) in texts.iter().enumerate().filter(|(_, text)| !text.contains("END:VCALENDAR")) {
            assert_has(&outcome.failed(), &format!("case{at}x"));
        }
    })
    .await;
}
