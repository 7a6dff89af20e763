//! The five promises, checked on all that a scene has done so far.

use std::collections::HashSet;
use std::time::Duration;

use jiff::Timestamp;
use matins_tests::discord::{DM, GUEST_DM, Id, Message};
use matins_tests::{Scene, assert_has, eventually, words};
use serde_json::Value;

use super::PERIOD;
use super::faults::{CANNOT_STORE, SETTINGS_KEPT, Saboteur, shifted, times_said};
use super::traffic::{CHANNELS, FACT, Traffic, answer_to, asked_in, effects, is_errand, markers, readers_of};

/// All that Matins may write apart from answers and alerts.
const NOTICES: [&str; 5] = [CANNOT_STORE, SETTINGS_KEPT, "Approved.", "Rejected.", CAP];
const CAP: &str = "cap for gus";

pub async fn check(s: &Scene, traffic: &Traffic, saboteur: &Saboteur) {
    nothing_fails_silently(s, saboteur).await;
    idle_calls_no_model(s).await;
    a_spent_budget_allows_no_call(s).await;
    each_message_is_answered_once(s, traffic).await;
    private_stays_private(s);
    effects_are_approved_and_recorded(s, traffic).await;
}

/// The messages that one answer was sent as.
struct Answer(Vec<Message>);

impl Answer {
    fn all_in(messages: &[Message]) -> Vec<Self> {
        let mut answers = Vec::<Self>::new();
        for message in messages.iter().filter(|message| message.text.starts_with("Line ")) {
            let part = Self(vec![message.clone()]);
            match answers.iter_mut().find(|answer| answer.markers() == part.markers()) {
                Some(answer) => answer.0.extend(part.0),
                None => answers.push(part),
            }
        }
        answers
    }

    fn markers(&self) -> Vec<&str> {
        markers(self.0[0].text.lines().next().unwrap_or_default())
    }

    fn lines(&self, in_small_print: bool) -> String {
        let lines = self.0.iter().flat_map(|part| part.text.lines());
        Vec::from_iter(lines.filter(|line| line.starts_with("-# ") == in_small_print)).join("\n")
    }
}

pub async fn each_message_is_answered_once(s: &Scene, traffic: &Traffic) {
    for (channel, _) in CHANNELS {
        let messages = s.discord.settles(channel, "its messages", |_| true).await;
        for message in messages.iter().filter(|message| message.id > traffic.sent[0].id && message.embeds.is_empty()) {
            let is_known = message.text.starts_with("Line ") || NOTICES.iter().any(|it| message.text.contains(it));
            assert!(is_known, "a stray message: {message}");
        }
        let answers = Answer::all_in(&messages);
        for answer in &answers {
            let (text, whole) = (answer.lines(false), answer_to(&answer.markers()));
            assert!(words(&text) == words(&whole), "not one whole answer: {}\n{text}", answer.0[0]);
        }
        let sent: Vec<_> = traffic.sent.iter().filter(|sent| sent.channel == channel).collect();
        let answered: Vec<_> = answers.iter().flat_map(Answer::markers).collect();
        for marker in sent.iter().map(|sent| sent.marker.as_str()) {
            assert_eq!(answered.iter().filter(|it| **it == marker).count(), 1, "the answers to {marker}");
        }
        assert_eq!(answered.len(), sent.len(), "answers to what was not asked in {channel}: {answered:?}");

        // A turn that waits for approval lets later ones pass. Among people, whoever wrote first is answered in full.
        let prompt = answers.iter().map(Answer::markers).filter(|markers| !markers.iter().any(|it| is_errand(it)));
        let place = |marker| sent.iter().position(|sent| sent.marker == marker).expect("it was counted");
        let places: Vec<_> = prompt.flatten().map(place).collect();
        for person in HashSet::<Id>::from_iter(sent.iter().map(|sent| sent.person)) {
            let theirs: Vec<_> = places.iter().filter(|place| sent[**place].person == person).collect();
            if let Some(pair) = theirs.windows(2).find(|pair| pair[0] > pair[1]) {
                panic!("{} was answered before {}", sent[*pair[0]].marker, sent[*pair[1]].marker);
            }
        }
    }
}

fn private_stays_private(s: &Scene) {
    let check = |text: &str, readers: &str| {
        let mut others = CHANNELS.into_iter().map(|(_, it)| it).filter(|it| ![readers, "public"].contains(it));
        let leak = others.find_map(|others| markers(text).into_iter().find(|marker| marker.ends_with(others)));
        assert!(leak.is_none(), "{leak:?} reached the {readers} in:\n{text}");
    };
    s.discord.sights().iter().for_each(|sight| check(&sight.text, readers_of(sight.channel)));
    let prompts = s.model.prompts();
    for prompt in &prompts {
        // Work on memory is for one person, who may read all of it.
        let text = prompt.text();
        // A clipped text can end in part of a marker.
        let readers_of = |marker: &str| CHANNELS.into_iter().map(|(_, it)| it).find(|it| marker.ends_with(it));
        let private = || markers(&text).into_iter().filter_map(readers_of).find(|it| *it != "public");
        check(&text, asked_in(prompt).into_iter().find_map(readers_of).or_else(private).unwrap_or("public"));
    }
    assert!(prompts.iter().any(|prompt| !asked_in(prompt).is_empty() && prompt.text().contains(FACT)), "no recall");
}

async fn effects_are_approved_and_recorded(s: &Scene, traffic: &Traffic) {
    s.run(&["ledger", "verify"]).await.ok();
    let ledger = s.run(&["ledger", "--limit", "1000", "--json"]).await.json();
    let entries = || ledger.as_array().expect("entries").iter().filter(|entry| entry["tool"] == "host_command");
    let (answers, mut receipts) = (Answer::all_in(&s.discord.written(DM)), HashSet::new());
    for errand in &traffic.errands {
        let (marker, times) = (errand.marker.as_str(), effects(s, &errand.marker));
        let notes = answers.iter().find(|answer| answer.markers().contains(&marker)).expect("its answer").lines(true);
        let receipt = notes.split_once("Receipt ").and_then(|(_, rest)| rest.split(':').next()?.parse::<u64>().ok());
        if !errand.is_approved {
            assert_eq!((times, receipt), (0, None), "{marker} was rejected");
            continue;
        }
        let receipt = receipt.unwrap_or_else(|| panic!("{marker} has no receipt"));
        let findings: Vec<_> = entries().filter(|it| it["receipt"] == receipt).map(|it| &it["finding"]).collect();
        assert!(findings.contains(&&"report: approved by 1".into()), "{marker} has no approval in {findings:?}");
        // One that was cut off may or may not have happened, and both the answer and the ledger say so.
        let (ending, allowed) = if notes.contains("may or may not") { ("unknown", 0..=1) } else { ("done", 1..=1) };
        assert_eq!(findings.last().expect("an entry").as_str(), Some(ending), "the ledger on {marker}: {notes}");
        assert!(allowed.contains(&times), "{marker} took effect {times} times: {notes}");
        assert!(receipts.insert(receipt), "receipt {receipt} was given twice");
    }
    let mut results = entries().filter(|entry| entry["stage"] == "result");
    assert!(results.all(|entry| receipts.iter().any(|it| entry["receipt"] == *it)), "a receipt reached nobody");
}

async fn nothing_fails_silently(s: &Scene, saboteur: &Saboteur) {
    eventually("all to be well again", async || {
        let status = s.status().await;
        let is_repaired = status["database_fault"].is_null() && status["settings_problem"].is_null();
        let is_done = ["open_runs", "replies_waiting", "replies_refused"].iter().all(|count| status[count] == 0);
        status["serving"] == true && status["discord"] == "connected" && is_repaired && is_done
    })
    .await;
    let slots = slots_so_far(s, shifted(saboteur.shift)).await;
    let count = |state: &str| slots.iter().filter(|slot| slot["state"] == state).count();
    // However often something fails, it is one incident.
    let reports =
        [("restarted itself", saboteur.dead_workers), ("The job tick", count("interrupted") + count("failed"))];
    for (alert, _) in reports.into_iter().filter(|(_, failures)| *failures > 0) {
        eventually(&format!("the alert {alert:?}"), async || times_said(s, alert) > 0).await;
    }
    let mut seen = HashSet::new();
    for alert in s.discord.written(DM).iter().filter(|message| !message.embeds.is_empty()) {
        assert!(seen.insert(alert.embeds[0].to_string()), "an alert came twice: {alert}");
    }
}

/// Waits for the job's slots up to `now` to end. Each has one row, and the job has not run more often than they say.
async fn slots_so_far(s: &Scene, now: Timestamp) -> Vec<Value> {
    let due = |slot: &Value| slot["due"].as_str().and_then(|due| due.parse::<Timestamp>().ok()).expect("a time");
    let is_open = |slot: &Value| slot["state"] == "waiting" || slot["state"] == "running";
    let (mut slots, mut ticks_before) = (Vec::new(), 0);
    eventually("an outcome for every due slot", async || {
        (ticks_before, slots) = (s.read("ticks").len(), s.slots("tick").await);
        let is_current = slots.iter().any(|slot| now.duration_since(due(slot)).as_secs() < PERIOD);
        is_current && !slots.iter().any(|slot| due(slot) <= now && is_open(slot))
    })
    .await;
    let times: Vec<_> = slots.iter().filter(|slot| slot["cause"] == "schedule").map(due).collect();
    for pair in times.windows(2) {
        assert_eq!(pair[1].duration_since(pair[0]).as_secs(), PERIOD, "the slot after {} is {}", pair[0], pair[1]);
    }
    let count = |states: &[&str]| slots.iter().filter(|slot| states.iter().any(|it| slot["state"] == *it)).count();
    let (ran, begun) = (count(&["ran"]), count(&["ran", "running", "interrupted", "failed"]));
    let ticks = s.read("ticks").len();
    assert!(ran <= ticks && ticks_before <= begun, "the job ran {ticks} times in {ran} to {begun} slots");
    slots
}

/// The guest's cap is too low for any call.
async fn a_spent_budget_allows_no_call(s: &Scene) {
    const WORDS: &str = "Is there any soup left?";
    let message = s.guest.says(GUEST_DM, WORDS);
    assert_has(&s.discord.reply(GUEST_DM).await.text, CAP);
    assert!(!s.model.prompts().iter().any(|prompt| prompt.text().contains(WORDS)), "a call passed the cap");
    // It could never be learned from.
    s.guest.deletes(message);
    eventually("its deletion", async || s.run(&["memory", "learn"]).await.status.success()).await;
}

/// With all answered and learned from, the job goes on alone.
async fn idle_calls_no_model(s: &Scene) {
    s.run(&["memory", "learn"]).await.ok();
    eventually("the summaries of long conversations", async || {
        let running = s.run(&["lounge", "--json"]).await.json();
        running.as_array().expect("runs").iter().all(|run| run["kind"] != "learning")
    })
    .await;
    let calls = s.model.call_count();
    tokio::time::sleep(Duration::from_secs(PERIOD.unsigned_abs())).await;
    assert_eq!(s.model.call_count(), calls, "a model was called for nothing");
}
