//! What a person's last five weeks of messages show. No model is called.

use std::collections::HashMap;
use std::hash::Hash;

use jiff::ZonedDateTime;
use matins_config::{DAY, say};
use matins_rag::Chunker;
use matins_store::Remark;
use serde::Serialize;

use super::signal;
use super::signal::{DAYS, Series};
use crate::markup::capitalised;

const DAY_MS: i64 = DAY.as_millis() as i64;
const MOST_SHIFTS: usize = 8;
const MOST_PAIRS: usize = 3;
/// The commonest terms are the ones that are compared with one another.
const COMPARED: usize = 80;
const WORDS_IN_A_LABEL: usize = 3;
/// Two terms belong to one topic if they share messages this many times as often as chance would have it.
const SAME_TOPIC: f64 = 2.0;
const PARTS_OF_DAY: [&str; 4] = ["00:00–06:00", "06:00–12:00", "12:00–18:00", "18:00–24:00"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum MetricKind {
    Topic,
    Entity,
    Hours,
    Together,
    Date,
}

#[derive(Clone, Debug, Serialize)]
pub struct Metric {
    pub kind: MetricKind,
    pub label: String,
    /// The words that it was counted by.
    pub terms: Vec<String>,
    /// Above zero for a rise.
    pub direction: i8,
    pub sentence: String,
    /// Messages on each day, the earliest first.
    pub days: Vec<u32>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Metrics {
    pub messages: usize,
    pub metrics: Vec<Metric>,
    /// In the last week.
    pub by_hour: [u32; 24],
}

struct Term {
    kind: MetricKind,
    /// As it was first written.
    word: String,
    series: Series,
    /// The messages that have it, in order.
    messages: Vec<u32>,
}

impl Term {
    fn shares_a_topic(&self, other: &Self, all: usize) -> bool {
        let shared = self.messages.iter().filter(|message| other.messages.binary_search(message).is_ok()).count();
        shared > 1 && (shared * all) as f64 >= SAME_TOPIC * (self.messages.len() * other.messages.len()) as f64
            || 2 * shared > self.messages.len().max(other.messages.len())
    }
}

pub(super) fn measure(remarks: &[Remark], chunker: Chunker, now: &ZonedDateTime) -> Metrics {
    let (mut terms, mut places) = (Vec::<Term>::new(), HashMap::<(MetricKind, String), usize>::new());
    let (mut all, mut by_hour) = ([0; DAYS], [0; 24]);
    for (number, remark) in (0..).zip(remarks) {
        let day = (((now.timestamp().as_millisecond() - remark.time.0) / DAY_MS) as usize).min(DAYS - 1);
        let hour = now.time_zone().to_datetime(remark.time.timestamp()).hour() as usize;
        (all[day], by_hour[hour]) = (all[day] + 1, by_hour[hour] + u32::from(day < signal::RECENT_DAYS));
        let words = chunker
            .telling_words(&remark.text)
            .into_iter()
            .filter(|word| word.len() > 2 && !word.starts_with(|it: char| it.is_ascii_digit()));
        let names = remark
            .names
            .iter()
            .flat_map(|names| names.lines())
            .map(|name| (MetricKind::Entity, name.to_owned(), name.to_owned()));
        let hours = (MetricKind::Hours, PARTS_OF_DAY[hour / 6].to_owned(), PARTS_OF_DAY[hour / 6].to_owned());
        for (kind, key, word) in
            words.map(|word| (MetricKind::Topic, chunker.stem(&word), word)).chain(names).chain([hours])
        {
            let at = *places.entry((kind, key)).or_insert_with(|| {
                terms.push(Term { kind, word, series: [0; DAYS], messages: Vec::new() });
                terms.len() - 1
            });
            if terms[at].messages.last() != Some(&number) {
                terms[at].messages.push(number);
                terms[at].series[day] += 1;
            }
        }
    }
    terms.retain(|term| signal::is_worth_testing(&term.series));
    let mut metrics = shifts(&terms, &all, remarks.len());
    metrics.extend(pairs(&terms, &all, remarks.len()));
    Metrics { messages: remarks.len(), metrics, by_hour }
}

/// Terms that move the same way in the same messages are reported as one.
fn shifts(terms: &[Term], all: &Series, messages: usize) -> Vec<Metric> {
    let mut scatters: Vec<_> = terms.iter().map(|term| signal::scatter(&term.series, all)).collect();
    scatters.sort_by(f64::total_cmp);
    let usual = scatters.get(scatters.len() / 2).copied().unwrap_or(1.0);
    let mut moved: Vec<_> =
        terms.iter().filter_map(|term| Some((term, signal::shift(&term.series, all, usual, terms.len())?))).collect();
    moved.sort_by(|(a, of_a), (b, of_b)| {
        of_b.abs().total_cmp(&of_a.abs()).then((b.kind == MetricKind::Entity).cmp(&(a.kind == MetricKind::Entity)))
    });
    let mut groups = Vec::<(Vec<&Term>, bool)>::new();
    for (term, shift) in moved.into_iter().take(200) {
        let is_kin = |other: &&Term| {
            term.kind != MetricKind::Hours && other.kind != MetricKind::Hours && term.shares_a_topic(other, messages)
        };
        match groups
            .iter_mut()
            .find(|(group, rises)| *rises == (shift > 0.0) && group.iter().take(WORDS_IN_A_LABEL).any(is_kin))
        {
            Some((group, _)) => group.push(term),
            None => groups.push((vec![term], shift > 0.0)),
        }
    }
    let metric = |(group, rises): (Vec<&Term>, bool)| {
        let lead =
            group.iter().take(WORDS_IN_A_LABEL).find(|term| term.kind == MetricKind::Entity).unwrap_or(&group[0]);
        let terms: Vec<_> = group.iter().map(|term| term.word.clone()).collect();
        let label = if lead.kind == MetricKind::Topic {
            terms[..terms.len().min(WORDS_IN_A_LABEL)].join(", ")
        } else {
            lead.word.split(' ').map(capitalised).collect::<Vec<_>>().join(" ")
        };
        let (now, before) = signal::rates(&lead.series);
        let ((of_now, of_before), before) = (signal::rates(all), (before * 10.0).round() / 10.0);
        let way = if rises { say!("metric-up") } else { say!("metric-down") };
        let what =
            if lead.kind == MetricKind::Hours { say!("metric-hours", hours = label) } else { format!("\"{label}\"") };
        let sentence = say!(
            "metric-shift",
            what = what,
            way = way,
            now = now,
            all_now = of_now,
            before = before,
            all_before = of_before.round()
        );
        Metric {
            kind: lead.kind,
            label,
            terms,
            direction: if rises { 1 } else { -1 },
            sentence,
            days: lead.series.iter().rev().copied().collect(),
        }
    };
    groups.into_iter().take(MOST_SHIFTS).map(metric).collect()
}

/// Topics that come up on the same days, though not in the same messages.
fn pairs(terms: &[Term], all: &Series, messages: usize) -> Vec<Metric> {
    let mut common: Vec<_> = terms.iter().filter(|term| term.kind == MetricKind::Topic).collect();
    common.sort_by_key(|term| std::cmp::Reverse(term.messages.len()));
    let profiles: Vec<_> =
        common.into_iter().take(COMPARED).map(|term| (term, signal::profile(&term.series, all))).collect();
    let (count, mut found) = (profiles.len() * profiles.len() / 2, Vec::new());
    for (at, (a, of_a)) in profiles.iter().enumerate() {
        for (b, of_b) in &profiles[at + 1..] {
            // Words of one topic that share no message still share their companions.
            let is_kin = |other: &Term| a.shares_a_topic(other, messages) && b.shares_a_topic(other, messages);
            let correlation =
                signal::together(of_a, of_b, count).filter(|_| !profiles.iter().any(|(other, _)| is_kin(other)));
            found.extend(correlation.map(|correlation| (correlation, [*a, *b])));
        }
    }
    found.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let (mut told, mut metrics) = (Vec::<&Term>::new(), Vec::new());
    for (correlation, pair) in found {
        if metrics.len() < MOST_PAIRS
            && !pair.iter().all(|term| told.iter().any(|other| term.shares_a_topic(other, messages)))
        {
            told.extend(pair);
            let terms: Vec<_> = pair.iter().map(|term| term.word.clone()).collect();
            let sentence =
                say!("metric-together", first = terms[0], second = terms[1], correlation = format!("{correlation:.2}"));
            metrics.push(Metric {
                kind: MetricKind::Together,
                label: terms.join(" + "),
                terms,
                direction: 0,
                sentence,
                days: Vec::new(),
            });
        }
    }
    metrics
}
