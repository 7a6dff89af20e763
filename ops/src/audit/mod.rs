//! The dawn audit: the last 24 hours, from the records alone.

mod jobs;

use anyhow::Result;
use matins_config::{DAY, say, span_text};
use matins_outbox::Block;
use matins_store::{Grouping, Millis, Person};
use serde_json::{Value, json};

use crate::incidents::incident_line;
use crate::{Ops, Order, Sheet, Verdict};

const DISK_MARK: &str = "free-bytes-by-day";
const DAYS_OF_DISK: usize = 30;
const FULL_SOON_DAYS: f64 = 30.0;
const MOST_LINES: usize = 12;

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
            audit.urgent.say(incident_line(incident));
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

    async fn audit_deliveries(&self, audit: &mut Audit, owner: &Person) -> Result<()> {
        let ((held, dead), (waiting, refused)) =
            tokio::try_join!(self.store.count_unsent_alerts(), self.store.count_unsent_letters())?;
        let questions = self.store.open_decisions(owner.id, None).await?.len();
        if dead > 0 {
            audit.urgent.say(say!("alerts-dead", count = dead));
            audit.urgent.offer(say!("button-replay"), Order::Replay(None));
        }
        if questions > 0 {
            audit.urgent.say(say!("status-open-questions", count = questions));
            audit.urgent.offer(say!("button-approvals"), Order::Approvals);
        }
        audit.rest.say(say!("audit-messages", waiting = waiting, refused = refused, held = held, dead = dead));
        audit.data["undelivered"] = json!({
            "messages_waiting": waiting, "messages_refused": refused, "alerts_waiting": held, "alerts_dead": dead,
        });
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
        let mut usage = self.store.usage(to.minus(DAY)).await?;
        usage.retain(|usage| usage.grouping == Grouping::Kind);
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
