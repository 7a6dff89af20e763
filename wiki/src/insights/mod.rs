//! Insights: metrics, one model call that interprets those which are new, and a digest for the person's prompts.

mod metrics;
mod signal;

use std::time::Duration;

use anyhow::Result;
use jiff::civil::Date;
use matins_config::{DAY, say};
use matins_models::{Role, shorten};
use matins_scheduler::Running;
use matins_store::{Entry, EntryKind, Millis, Origin, Person, Provenance};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::task::spawn_blocking;

use crate::thinking::Task;
use crate::{Wiki, Working};

pub use metrics::{Metric, MetricKind, Metrics};

const DATES_AHEAD: u32 = 60;
const MOST_DATES: usize = 5;
const MOST_INSIGHTS: usize = 4;
const DIGEST_BYTES: usize = 1100;
/// For which a change is not news again, and an insight stays in the report.
const WEEK: Duration = DAY.saturating_mul(7);

#[derive(Deserialize)]
struct Interpretation {
    insights: Vec<Value>,
}

pub struct Insights {
    pub metrics: Metrics,
    /// How many of them had not been reported.
    pub new: usize,
    /// Of the last week. Each one's `detail` has the metrics that it rests on.
    pub insights: Vec<Entry>,
    /// Why the new ones were not interpreted.
    pub failure: Option<String>,
}

impl Wiki {
    pub async fn metrics(&self, person: &Person) -> Result<Metrics> {
        let (now, zone, chunker) = (Millis::now(), self.zone(person), self.memory.chunker());
        self.memory.update_graph().await?;
        let (remarks, local) = (
            self.store.remarks(person.id, now.minus(DAY * signal::DAYS as u32), now).await?,
            now.timestamp().to_zoned_datetime(zone.clone()),
        );
        let mut metrics = spawn_blocking(move || metrics::measure(&remarks, chunker, &local)).await?;
        let owed = self.store.open_entries(person.id, &[EntryKind::Commitment]).await?.into_iter();
        let mut dates = self.store.coming_dates(person.id, now).await?;
        dates.extend(
            owed.filter(|it| it.provenance.origin == Origin::Household)
                .filter_map(|it| Some((it.text, it.due.filter(|due| *due > now)?, false))),
        );
        dates.sort_by_key(|(_, time, _)| *time);
        for (mut label, time, is_end) in
            dates.into_iter().filter(|(_, time, _)| time.since(now) < DAY * DATES_AHEAD).take(MOST_DATES)
        {
            shorten(&mut label, 200);
            let (date, days) = (time.date(&zone), (time.date(&zone) - now.date(&zone)).get_days());
            let sentence = match is_end {
                true => say!("metric-ends", count = days, date = date, text = label),
                false => say!("metric-date", count = days, date = date, text = label),
            };
            metrics.metrics.push(Metric {
                kind: MetricKind::Date,
                label,
                terms: Vec::new(),
                direction: 0,
                sentence,
                days: Vec::new(),
            });
        }
        Ok(metrics)
    }

    /// Calls a model only if a change is new.
    pub async fn reflect(&self, Working { run, person }: Working<'_>) -> Result<Insights> {
        let (metrics, now, provenance) =
            (self.metrics(person).await?, Millis::now(), Provenance::household(person.alone()));
        let told = self.store.entries_since(person.id, EntryKind::Change, now.minus(4 * WEEK)).await?;
        let was_told = |metric: &Metric| {
            let is_same = |it: &&Entry| {
                it.detail["direction"] == metric.direction
                    && metric.terms.iter().any(|term| it.text.lines().any(|line| line == term))
            };
            told.iter()
                .filter(is_same)
                .any(|it| metric.kind == MetricKind::Together || now.since(it.created_at) < 2 * WEEK)
        };
        let new: Vec<_> =
            metrics.metrics.iter().filter(|metric| metric.kind != MetricKind::Date && !was_told(metric)).collect();
        let key = |what: &str, at: usize| format!("{what} {at} for {} of run {}", person.id, run.run.id);
        let mut failure = None;
        if !new.is_empty() && self.models.is_capable(Role::Main).await {
            failure = self.interpret(run, person, &metrics.metrics, &key).await.err().map(|error| error.to_string());
        }
        for (at, metric) in new.iter().enumerate().filter(|_| failure.is_none()) {
            let entry = Entry::new(
                EntryKind::Change,
                key("change", at),
                person.id,
                &metric.terms.join("\n"),
                provenance.clone(),
            );
            self.store.add_entry(&Entry { detail: json!({ "direction": metric.direction }), ..entry }).await?;
        }
        let insights = self.store.entries_since(person.id, EntryKind::Insight, now.minus(WEEK)).await?;
        // A count of days would be wrong by tomorrow, so the digest has the day that it was made on.
        let mut digest = format!("as of {}:", now.date(&self.zone(person)));
        let lines: Vec<_> =
            insights.iter().rev().map(|it| &it.text).chain(metrics.metrics.iter().map(|it| &it.sentence)).collect();
        for line in &lines {
            digest.extend((digest.len() + line.len() + 3 <= DIGEST_BYTES).then(|| format!("\n- {line}")));
        }
        let digest = Entry::new(EntryKind::Digest, key("digest", 0), person.id, &digest, provenance);
        self.store.replace_entry(&Entry { outcome: lines.is_empty().then(|| "empty".to_owned()), ..digest }).await?;
        Ok(Insights { new: new.len(), metrics, insights, failure })
    }

    async fn interpret(
        &self,
        run: &Running,
        person: &Person,
        metrics: &[Metric],
        key: &(dyn Fn(&str, usize) -> String + Sync),
    ) -> Result<()> {
        let (zone, mut provenance) = (self.zone(person), Provenance::household(person.alone()));
        let mut goals = self.memory.facts_about(Some("goals"), &person.alone(), 10).await?;
        goals.retain(|goal| goal.provenance.origin == Origin::Household);
        goals.iter().for_each(|goal| provenance.derive_from_passage(goal));
        let numbered: Value = (1..)
            .zip(metrics)
            .map(|(number, metric): (u32, _)| json!({ "number": number, "metric": metric.sentence }))
            .collect();
        let (today, goals) = (Millis::now().date(&zone), Value::from_iter(goals.into_iter().map(|it| it.text)));
        let input = json!({ "person": person.name, "today": today, "metrics": numbered, "goals": goals });
        let task = Task {
            role: Role::Main,
            prompt: ("interpret.md", include_str!("../../prompts/interpret.md")),
            step: key("interpret", 0),
            input,
            provenance: &provenance,
        };
        // What is no JSON holds no insight, and is not worth a second call.
        let read =
            |text: &str| Ok(matins_models::json_in::<Interpretation>(text).map(|it| it.insights).unwrap_or_default());
        for (at, found) in self.ask(run, task, read).await?.iter().take(MOST_INSIGHTS).enumerate() {
            let numbers = found["metrics"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|it| it.as_u64().or_else(|| it.as_str()?.parse().ok()));
            let cited: Vec<_> = numbers
                .filter_map(|number| metrics.get((number as usize).wrapping_sub(1)))
                .map(|it| &it.sentence)
                .collect();
            let Some(text) =
                found["text"].as_str().filter(|text| !cited.is_empty() && (1..600).contains(&text.trim().len()))
            else {
                continue;
            };
            let entry = Entry::new(EntryKind::Insight, key("insight", at), person.id, text, provenance.clone());
            self.store.add_entry(&Entry { detail: json!({ "metrics": cited }), ..entry.clone() }).await?;
            let forecast = &found["forecast"];
            if let (Some(probability), Ok(date)) =
                (forecast["probability"].as_f64(), Date::deserialize(&forecast["date"]))
            {
                let entry = Entry {
                    key: key("forecast", at),
                    text: forecast["text"].as_str().unwrap_or(text).to_owned(),
                    ..entry
                };
                self.forecast(entry, if probability > 1.0 { probability / 100.0 } else { probability }, date, &zone)
                    .await?;
            }
        }
        Ok(())
    }
}
