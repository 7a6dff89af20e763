//! The dawn audit: the last 24 hours, from the records alone.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use jiff::tz::TimeZone;
use matins_config::{say, span_text};
use matins_outbox::{Block, Chart};
use matins_store::{AlertState, Grouping, Millis, Person, SlotState, Tally};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::task::spawn_blocking;

use crate::{DAY, Job, Ops, Order, Sheet, Verdict};

const DISK_MARK: &str = "free-bytes-by-day";
const DAYS_COMPARED: u32 = 7;
const DAYS_OF_DISK: usize = 30;
/// A job is slower if it takes this many times as long as in the week before, and over a second more.
const SLOWER: f64 = 2.0;
const FULL_SOON_DAYS: f64 = 30.0;
const MOST_LINES: usize = 12;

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

/// What needs the owner, and the rest.
#[derive(Default)]
struct Audit {
    urgent: Sheet,
    rest: Sheet,
    data: Value,
}

impl Ops {
    pub async fn audit(&self, owner: &Person) -> Result<Sheet> {
        // What is due this very moment has no row yet.
        let (mut audit, to) = (Audit::default(), Millis::now().minus(2 * crate::BETWEEN_LOOKS));
        self.audit_incidents(&mut audit, owner, to).await?;
        let chart = self.audit_jobs(&mut audit, owner, to).await?;
        self.audit_deliveries(&mut audit, owner).await?;
        self.audit_tasks(&mut audit, to).await?;
        let checks = [
            self.check_database().await,
            self.check_index().await,
            self.check_ledger().await,
            self.check_backup(false).await,
        ];
        for check in &checks {
            if check.verdict == Verdict::Failed {
                audit.urgent.say(check.line());
                let (label, order) = if check.name == "backup" {
                    (say!("button-back-up"), Order::Backup)
                } else {
                    (say!("button-fix"), Order::Doctor { fix: true })
                };
                audit.urgent.offer(label, order);
            } else {
                audit.rest.say(format!("{}{}: {}.", check.name[..1].to_uppercase(), &check.name[1..], check.detail));
            }
        }
        audit.data["checks"] = json!(checks);
        self.audit_disk(&mut audit).await?;
        self.audit_spend(&mut audit, to).await?;
        let Audit { mut urgent, rest, mut data } = audit;
        data["needs_you"] = urgent.blocks.iter().map(Block::text).collect();
        let mut sheet =
            Sheet::saying(if urgent.blocks.is_empty() { say!("audit-calm") } else { say!("audit-needs-you") });
        sheet.blocks.extend(urgent.blocks.drain(..).map(|block| Block::Quote(block.text().to_owned())));
        sheet.blocks.extend(rest.blocks);
        Ok(Sheet { data, chart: Some(chart), orders: urgent.orders, ..sheet })
    }

    async fn audit_incidents(&self, audit: &mut Audit, owner: &Person, to: Millis) -> Result<()> {
        let (mut open, mut closed, repairs) = tokio::try_join!(
            self.store.open_incidents(),
            self.store.incidents_closed_since(to.minus(DAY)),
            self.store.repairs_since(None, to.minus(DAY))
        )?;
        open.retain(|incident| incident.person == owner.id);
        closed.retain(|incident| incident.person == owner.id);
        for incident in &open {
            audit.urgent.say(say!(
                "incident-open",
                headline = incident.headline,
                length = span_text(Millis::now().since(incident.opened_at))
            ));
            match incident.subject.split_once(' ') {
                Some(("job", name)) => {
                    audit.urgent.offer(say!("button-run", name = name), Order::RunJob(name.to_owned()))
                }
                Some(("watch", name)) if self.restart_of(name).await.is_ok() => {
                    audit.urgent.offer(say!("button-restart", name = name), Order::Restart(name.to_owned()))
                }
                _ => {}
            }
        }
        let worked = repairs.iter().filter(|repair| repair.worked).count();
        audit.rest.say(say!(
            "audit-incidents",
            open = open.len(),
            closed = closed.len(),
            worked = worked,
            tried = repairs.len()
        ));
        for incident in closed.iter().take(MOST_LINES) {
            let length = span_text(incident.well_since.unwrap_or_default().since(incident.opened_at));
            audit.rest.blocks.push(Block::Quote(say!("audit-incident", headline = incident.headline, length = length)));
        }
        (audit.data["incidents"], audit.data["repairs"]) = (json!([open, closed].concat()), json!(repairs));
        Ok(())
    }

    async fn audit_jobs(&self, audit: &mut Audit, owner: &Person, to: Millis) -> Result<Chart> {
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

    async fn audit_deliveries(&self, audit: &mut Audit, owner: &Person) -> Result<()> {
        let (alerts, (waiting, refused)) =
            tokio::try_join!(self.store.unsent_alerts(), self.store.count_unsent_letters())?;
        let (dead, questions) = (
            alerts.iter().filter(|it| it.state == AlertState::Dead).count(),
            self.store.open_decisions(owner.id, None).await?.len(),
        );
        if dead > 0 {
            audit.urgent.say(crate::doctor::dead_letters(dead));
            audit.urgent.offer(say!("button-replay"), Order::Replay(None));
        }
        if questions > 0 {
            audit.urgent.say(say!("status-open-questions", count = questions));
            audit.urgent.offer(say!("button-approvals"), Order::Approvals);
        }
        audit.rest.say(say!(
            "audit-messages",
            waiting = waiting,
            refused = refused,
            held = alerts.len() - dead,
            dead = dead
        ));
        audit.data["undelivered"] = json!({ "messages_waiting": waiting, "messages_refused": refused, "alerts_waiting": alerts.len() - dead, "alerts_dead": dead });
        Ok(())
    }

    async fn audit_tasks(&self, audit: &mut Audit, to: Millis) -> Result<()> {
        let tasks = self.store.task_states(to.minus(DAY)).await?;
        for (id, text, state) in tasks.iter().rev().take(MOST_LINES) {
            let sheet = if ["review", "failed", "proposed"].contains(&state.as_str()) {
                &mut audit.urgent
            } else {
                &mut audit.rest
            };
            sheet.say(say!("audit-task", id = id, state = state, text = text.chars().take(80).collect::<String>()));
        }
        audit.data["dev"] = tasks.iter().map(|(id, _, state)| json!({ "id": id, "state": state })).collect();
        Ok(())
    }

    /// Each audit notes what is free. The forecast is the median of the changes, which one large file does not sway.
    async fn audit_disk(&self, audit: &mut Audit) -> Result<()> {
        let ((free, _), now) = (matins_host::disk_space(self.config.get().home.path())?, Millis::now());
        let mut samples: Vec<(Millis, u64)> = self.store.mark(DISK_MARK).await?.unwrap_or_default();
        if samples.last().is_none_or(|(last, _)| now.since(*last) > DAY / 2) {
            samples.push((now, free));
            samples.drain(..samples.len().saturating_sub(DAYS_OF_DISK));
            self.store.set_mark(DISK_MARK, &samples).await?;
        }
        let mut daily: Vec<_> = samples
            .windows(2)
            .map(|pair| (pair[0].1 as f64 - pair[1].1 as f64) / pair[1].0.since(pair[0].0).div_duration_f64(DAY))
            .collect();
        daily.sort_by(f64::total_cmp);
        let days = daily
            .get(daily.len().saturating_sub(1) / 2)
            .filter(|used| **used > 0.0)
            .map(|used| (free as f64 / used).round());
        let (free_text, own) = (crate::bytes_text(free), self.memory.disk_bytes().await?);
        let forecast = match days.filter(|days| *days < 1000.0) {
            Some(days) => say!("audit-disk-full", count = days),
            None if daily.is_empty() => say!("audit-disk-unknown"),
            None => say!("audit-disk-steady"),
        };
        let sheet = if days.is_some_and(|days| days < FULL_SOON_DAYS) { &mut audit.urgent } else { &mut audit.rest };
        sheet.say(say!("audit-disk", free = free_text, own = crate::bytes_text(own), forecast = forecast));
        audit.data["disk"] = json!({ "free_bytes": free, "own_bytes": own, "days_until_full": days });
        Ok(())
    }

    async fn audit_spend(&self, audit: &mut Audit, to: Millis) -> Result<()> {
        let usage = self.store.usage(to.minus(DAY), Grouping::Kind).await?;
        let (calls, cost) = (
            usage.iter().map(|it| it.calls).sum::<u64>(),
            usage.iter().filter_map(|it| it.cost).fold(0.0, |sum, cost| sum + cost),
        );
        audit.rest.say(say!("audit-spend", cost = matins_models::dollars(cost), count = calls));
        audit.rest.blocks.extend(self.models.budget.standing_lines().await?.into_iter().map(Block::Quote));
        audit.data["spend"] = json!({ "cost": cost, "calls": calls, "by_kind": usage });
        Ok(())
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
            .to_zoned(zone.clone())
            .strftime("%H:%M")
            .to_string()
    };
    Chart {
        title: say!("chart-night"),
        labels: (0..24).map(label).collect(),
        series: groups.map(|(name, states)| (name, (0..24).map(|hour| slots(states, hour)).collect())).into(),
    }
}
