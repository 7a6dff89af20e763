//! The timetable through a simulated year, and times against public data.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use matins_store::{Audience, Millis, NewRun, PersonId, Provenance, SlotState, Store};
use serde_json::{Value, json};

use crate::cron::Cron;
use crate::{Booking, CatchUp, Timetable, Timing};

const ZONES: [&str; 5] = ["Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "America/Santiago", "Asia/Seoul"];

fn public_data(relative: &str) -> Option<String> {
    let path = std::path::Path::new("..").join(std::env::var_os("MATINS_TEST_DATA")?).join(relative);
    Some(std::fs::read_to_string(path).unwrap().trim_start_matches('\u{feff}').to_owned())
}

/// The slots are worked out a second time here, from the calendar alone.
#[tokio::test]
async fn a_year_of_200_jobs_with_crashes_has_one_row_for_each_due_slot() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(6));
    let store = Store::open(&folder.path().join("matins.db")).await.unwrap();
    let (start, end) = (Millis(1_798_761_600_000), Millis(1_830_297_600_000));
    let (mut entries, mut expected) = (Vec::new(), Vec::new());
    for number in 0..200 {
        let (zone, hour, minute) = (TimeZone::get(ZONES[number % 5]).unwrap(), random.i8(0..4), 15 * random.i8(0..4));
        let is_daily = number % 8 == 0;
        let days = jiff::civil::date(2026, 12, 30).series(1.day()).take(370);
        let due = days.filter(|day| is_daily || day.weekday() == jiff::civil::Weekday::Sunday).map(|day| {
            let time = zone.to_ambiguous_timestamp(day.at(hour, minute, 0, 0));
            let (first, is_skipped) =
                (time.earlier().unwrap(), matches!(time.offset(), jiff::tz::AmbiguousOffset::Gap { .. }));
            Millis(if is_skipped { zone.following(first).next().unwrap().timestamp() } else { first }.as_millisecond())
        });
        expected.push(due.filter(|due| start < *due && *due <= end).collect::<Vec<_>>());
        let cron = Cron::parse(&format!("{minute} {hour} * * {}", if is_daily { "*" } else { "SUN" })).unwrap();
        let (caller, provenance) = (PersonId::OWNER, Provenance::household(Audience::everyone()));
        entries.push(Booking {
            name: number.to_string(),
            timing: Some(Timing::Cron(cron, zone)),
            catch_up: [CatchUp::None, CatchUp::Latest, CatchUp::All][number % 3],
            lateness: Duration::from_secs(6 * 60 * 60),
            paused: false,
            run: NewRun {
                kind: "job",
                key: String::new(),
                parent: None,
                caller,
                lane: None,
                input: json!({}),
                provenance,
            },
        });
    }
    let mut now = start;
    while now < end {
        let mut timetable = Timetable::new(store.clone());
        timetable.set(entries.clone(), &[], now).await.unwrap();
        for _ in 0..random.usize(1..30) {
            now = Millis(now.0 + random.i64(-2 * 3_600_000..20 * 3_600_000)).min(end);
            // It may crash at any point of a claim.
            let patience = Duration::from_micros(if random.u8(..10) == 0 { random.u64(..5000) } else { 1 << 30 });
            if tokio::time::timeout(patience, timetable.claim(now)).await.is_err() {
                break;
            }
            for run in store.unfinished_runs().await.unwrap() {
                let slot = store.slot_of(run.id).await.unwrap();
                store.end_slot(&matins_store::Slot { state: SlotState::Ran, ..slot }).await.unwrap();
                store.finish_run(run.id, true, "").await.unwrap();
            }
        }
    }
    let mut timetable = Timetable::new(store.clone());
    timetable.set(entries, &[], end).await.unwrap();
    timetable.claim(end).await.unwrap();
    for (number, expected) in expected.into_iter().enumerate() {
        let slots = store.slot_history(Some(&number.to_string()), None, 1000).await.unwrap();
        assert_eq!(slots.iter().rev().map(|slot| slot.due).collect::<Vec<_>>(), expected, "job {number}");
    }
}

#[test]
fn cron_agrees_with_the_cases_of_cronos() {
    let Some(cases) = public_data("cron/cronos.jsonl") else { return };
    let (mut agreed, mut refused, mut wrong) = (0, BTreeSet::new(), Vec::new());
    for case in cases.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let (text, zone) =
            (case["expr"].as_str().unwrap(), TimeZone::get(case["tz"].as_str().unwrap_or("UTC")).unwrap());
        let fields: Vec<_> = text.split_whitespace().rev().collect();
        // Cronos wants both the day of the month and the weekday, and cron either.
        if fields.len() > 2 && [fields[0], fields[2]].iter().all(|field| !["*", "?"].contains(field)) {
            continue;
        }
        let time = |text: &str| {
            let text = text.replacen(' ', "T", 1).replace(' ', "");
            text.parse::<Timestamp>().ok().or_else(|| zone.to_timestamp(text.parse().ok()?).ok())
        };
        let (Ok(cron), Some(from)) = (Cron::parse(text), time(case["from"].as_str().unwrap())) else {
            refused.insert(text.to_owned());
            continue;
        };
        let next = cron.after(from - i64::from(case["inclusive"] == true).nanoseconds(), &zone);
        // From the very moment of a change, Cronos leaves out what the change has skipped.
        let is_at_change = next == Some(from) && zone.to_offset(from) != zone.to_offset(from - 1.second());
        if is_at_change || next == case["next"].as_str().and_then(time) {
            agreed += 1
        } else {
            wrong.push(format!("{case} gave {next:?}"))
        }
    }
    println!("{agreed} agreed; refused: {refused:?}");
    assert!(wrong.is_empty() && agreed > 600, "{}", wrong.join("\n"));
}

/// A phrase may be left unread, or asked about, but never be read as another time.
#[test]
fn no_phrase_of_recognizers_text_is_misread() {
    let Some(cases) = public_data("dates/english.json") else { return };
    let (mut read, mut asked, mut wrong) = (0, Vec::new(), Vec::new());
    for case in serde_json::from_str::<Vec<Value>>(&cases).unwrap().iter().filter(|case| case["NotSupported"].is_null())
    {
        let Some(now) = case["Context"]["ReferenceDateTime"].as_str() else { continue };
        let now = now[..19].parse::<jiff::civil::DateTime>().unwrap().to_zoned_datetime(TimeZone::UTC).unwrap();
        for result in
            case["Results"].as_array().unwrap().iter().filter(|it| it["TypeName"].as_str().unwrap().ends_with("time"))
        {
            let (text, values) = (result["Text"].as_str().unwrap(), result["Resolution"]["values"].to_string());
            let Ok(Timing::At(time)) = Timing::read(text, &now) else {
                asked.push(text.to_owned());
                continue;
            };
            let form = if result["TypeName"] == "datetimeV2.time" { "%H:%M:%S\"" } else { "%Y-%m-%d %H:%M:%S" };
            let time = time.timestamp().strftime(form).to_string();
            if values.contains(&time) {
                read += 1
            } else {
                wrong.push(format!("{text} at {now} gave {time}, not {values}"))
            }
        }
    }
    println!("{read} read; {} asked about: {asked:?}", asked.len());
    assert!(wrong.is_empty() && read > 30, "{}", wrong.join("\n"));
}
