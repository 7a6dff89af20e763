//! The alerts that no route took: showing them, sending them again, and discarding them.

use anyhow::{Result, ensure};
use matins_config::say;
use matins_scheduler::local_time;
use matins_store::{AlertState, Person, RunId, StoredAlert};
use serde_json::json;

use crate::{Alert, Ops, Order, Sheet};

const LISTED: usize = 20;

impl Ops {
    /// The texts of the latest that no route took and that the person may read.
    pub async fn undelivered(&self, person: &Person) -> Result<Vec<String>> {
        let unsent = self.store.unsent_alerts().await?;
        let theirs = unsent
            .iter()
            .rev()
            .filter(|it| it.state == AlertState::Dead && it.provenance.audience.admits(&person.alone()));
        theirs.take(LISTED).map(|it| Ok(Alert::read(it)?.headline_and_text())).collect()
    }

    pub(crate) async fn list_dead_letters(&self, owner: &Person) -> Result<Sheet> {
        let (unsent, mut sheet, mut data) = (self.store.unsent_alerts().await?, Sheet::default(), Vec::new());
        for (at, stored) in unsent.iter().enumerate() {
            let alert = Alert::read(stored)?;
            let text = stored.provenance.audience.admits(&owner.alone()).then(|| alert.headline_and_text());
            if at + LISTED >= unsent.len() {
                let time = local_time(stored.created_at, &self.zone(owner));
                let cause = if stored.receipt.is_empty() { say!("alert-held") } else { stored.receipt.clone() };
                sheet.say(format!("{} · {time} · {} · {cause}", stored.run, stored.source));
                sheet.show(&text.iter().flat_map(|text| text.chars()).take(400).collect::<String>());
            }
            data.push(json!({
                "id": stored.run, "time": stored.created_at.timestamp(), "source": stored.source, "state": stored.state,
                "severity": alert.severity, "cause": stored.receipt, "text": text,
            }));
        }
        if unsent.len() > LISTED {
            sheet.say(say!("alerts-more", count = unsent.len()));
        }
        if unsent.iter().any(|alert| alert.state == AlertState::Dead) {
            sheet.offer(say!("button-replay"), Order::Replay(None));
            sheet.offer(say!("button-discard"), Order::Discard(None));
        }
        Ok(Sheet { data: data.into(), ..sheet }.or(say!("alerts-none")))
    }

    /// One, or all.
    async fn dead_letters(&self, which: Option<RunId>) -> Result<Vec<StoredAlert>> {
        let mut dead = self.store.unsent_alerts().await?;
        dead.retain(|alert| alert.state == AlertState::Dead && which.is_none_or(|which| which == alert.run));
        ensure!(!dead.is_empty(), say!("alerts-none-dead"));
        Ok(dead)
    }

    pub(crate) async fn replay(&self, which: Option<RunId>) -> Result<Sheet> {
        let mut runs = Vec::new();
        for dead in self.dead_letters(which).await? {
            let alert = Alert { is_wanted: true, ..Alert::read(&dead)? };
            runs.extend(self.alert(format!("replay {}", dead.run), &alert, dead.provenance, dead.slot).await?);
            self.drop_alert(dead.run).await?;
        }
        self.follow_alerts(&runs).await
    }

    pub(crate) async fn discard(&self, which: Option<RunId>) -> Result<Sheet> {
        let dead = self.dead_letters(which).await?;
        for alert in &dead {
            self.drop_alert(alert.run).await?;
        }
        Ok(Sheet::saying(say!("alerts-discarded", count = dead.len())))
    }
}
