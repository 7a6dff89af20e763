//! What became of the night's slots, beside the week before.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use jiff::tz::TimeZone;
use matins_config::{DAY, say, span_text};
use matins_outbox::{Block, Chart};
use matins_store::{Millis, Person, SlotState, Tally};
use serde::Serialize;
use serde_json::json;
use tokio::task::spawn_blocking;

use super::{Audit, MOST_LINES};
use crate::{Job, Ops};

const DAYS_COMPARED: u32 = 7;
/// A job is slower if it takes this many times as long as in the week before, and over a second more.
const SLOWER: f64 = 2.0;

/// The slots of one job, or of all.
#[derive(Default, Serialize)]
struct Count {
    /// By its timing, worked out afresh; and how many of those have a row.
    due: i64,
    recorded: i64,
    ran: i64,
    failed: i64,
    skipped: i64,
    missed: i64,
    interrupted: i64,
    under_way: i64,
    #[serde(skip)]
    millis: i64,
}

impl Count {
    fn of<'a>(tallies: impl Iterator<Item = &'a Tally>) -> Self {
        tallies.fold(Self::default(), |mut count, tally| {
            count.recorded += tally.timed;
            match tally.state {
                SlotState::Ran => (count.ran, count.millis) = (count.ran + tally.slots, count.millis + tally.millis),
                SlotState::Failed => count.failed += tally.slots,
                SlotState::Skipped => count.skipped += tally.slots,
                SlotState::Missed => count.missed += tally.slots,
                SlotState::Interrupted => count.interrupted += tally.slots,
                SlotState::Waiting | SlotState::Running => count.under_way += tally.slots,
            }
            count
        })
    }

    /// In percent of those that were started.
    fn success(&self) -> Option<i64> {
        (100 * self.ran).checked_div(self.ran + self.failed + self.interrupted)
    }

    fn mean(&self) -> Option<Duration> {
        self.millis.checked_div(self.ran).map(|millis| Duration::from_millis(millis.unsigned_abs()))
    }

    fn outcomes(&self) -> String {
        let counts = [
            (self.ran, "ran"),
            (self.failed, "failed"),
            (self.interrupted, "interrupted"),
            (self.missed, "missed"),
            (self.skipped, "skipped"),
            (self.under_way, "under way"),
        ];
        counts
            .iter()
            .filter(|(count, state)| *count > 0 || *state == "ran")
            .map(|(count, state)| format!("{count} {state}"))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

impl Ops {
    pub(super) async fn audit_jobs(&self, audit: &mut Audit, owner: &Person, to: Millis) -> Result<Chart> {
        let from = to.minus(DAY);
        let (night, week) = tokio::try_join!(
            self.store.tally_slots(from, to),
            self.store.tally_slots(from.minus(DAYS_COMPARED * DAY), from)
        )?;
        let since: HashMap<_, _> =
            self.store.job_states().await?.into_iter().map(|state| (state.name, state.since)).collect();
        let jobs = self.roster.jobs.get();
        let due = move |job: &Arc<Job>| {
            let since = since.get(job.name()).copied().unwrap_or(to);
            job.entry
                .timing
                .iter()
                .flat_map(|timing| timing.slots(from.max(since), since))
                .take_while(|due| *due <= to)
                .count() as i64
        };
        let due: Vec<_> = spawn_blocking(move || jobs.values().map(|job| (job.clone(), due(job))).collect()).await?;
        let by_job = |tallies: &[Tally]| -> HashMap<String, Count> {
            tallies.chunk_by(|a, b| a.job == b.job).map(|it| (it[0].job.clone(), Count::of(it.iter()))).collect()
        };
        let (mut nights, mut weeks, mut all) = (by_job(&night), by_job(&week), Count::of(night.iter()));
        let (mut lines, mut data, mut unrecorded) = (Vec::new(), Vec::new(), 0);
        for (job, due) in due {
            let (count, before) =
                (nights.remove(job.name()).unwrap_or_default(), weeks.remove(job.name()).unwrap_or_default());
            unrecorded += (due - count.recorded).max(0);
            if job.person != owner.id || due + count.ran + count.failed + count.recorded == 0 {
                continue;
            }
            let slower = count
                .mean()
                .zip(before.mean())
                .filter(|(now, then)| *now > then.mul_f64(SLOWER) + Duration::from_secs(1));
            let slower = slower.map(|(now, then)| say!("audit-slower", now = span_text(now), then = span_text(then)));
            if count.failed + count.missed + count.interrupted > 0 || slower.is_some() {
                lines.push(Block::Quote(format!("{}: {}{}", job.name(), count.outcomes(), slower.unwrap_or_default())));
            }
            let [mean, mean_before] = [&count, &before].map(|count| count.mean().map(|mean| mean.as_millis()));
            data.push(json!({
                "name": job.name(), "success": count.success(), "success_before": before.success(), "mean_ms": mean,
                "mean_ms_before": mean_before, "slots": Count { due: due.max(count.recorded), ..count },
            }));
        }
        all.due = all.recorded + unrecorded;
        if all.missed > 0 {
            audit.urgent.say(say!("audit-missed", count = all.missed));
        }
        if unrecorded > 0 {
            audit.urgent.say(say!("audit-unrecorded", count = unrecorded));
        }
        let trend = all
            .success()
            .zip(Count::of(week.iter()).success())
            .map(|(now, then)| format!(" {}", say!("audit-trend", now = now, then = then)));
        let summary = say!("audit-jobs", due = all.due, outcomes = all.outcomes()) + &trend.unwrap_or_default();
        audit.rest.blocks.splice(..0, [Block::Sentence(summary)].into_iter().chain(lines.into_iter().take(MOST_LINES)));
        (audit.data["slots"], audit.data["jobs"]) = (json!(all), json!(data));
        Ok(chart(&night, from, &self.zone(owner)))
    }
}

fn chart(night: &[Tally], from: Millis, zone: &TimeZone) -> Chart {
    let groups: [(_, &[_]); 4] = [
        (say!("chart-ran"), &[SlotState::Ran]),
        (say!("chart-failed"), &[SlotState::Failed, SlotState::Interrupted]),
        (say!("chart-missed"), &[SlotState::Missed]),
        (say!("chart-skipped"), &[SlotState::Skipped]),
    ];
    let slots = |states: &[SlotState], hour| {
        night.iter().filter(|it| it.hour == hour && states.contains(&it.state)).map(|it| it.slots).sum::<i64>() as f64
    };
    let label = |hour: u32| {
        from.plus(hour * crate::HOUR + Duration::from_secs(30))
            .timestamp()
            .to_zoned_datetime(zone.clone())
            .strftime("%H:%M")
            .to_string()
    };
    Chart {
        title: say!("chart-night"),
        labels: (0..24).map(label).collect(),
        series: groups.map(|(name, states)| (name, (0..24).map(|hour| slots(states, hour)).collect())).into(),
    }
}
