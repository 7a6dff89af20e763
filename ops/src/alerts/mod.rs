//! Messages that nobody is waiting for in a conversation: alerts, reminders and the results of jobs.

mod dead_letters;
mod delivery;

use std::time::Duration;

use anyhow::{Result, ensure};
use matins_config::{Severity, say};
use matins_outbox::{Block, Letter};
use matins_store::{AlertState, Audience, Erasure, Millis, NewRun, PersonId, Provenance, RunId, StoredAlert};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Ops, Sheet};

pub use delivery::AlertRunner;

pub(crate) const KIND: &str = "alert";
const LONGEST_BY_HAND: usize = 4000;
/// For which someone who sends one by hand waits to hear what became of it.
const PATIENCE: Duration = Duration::from_secs(25);

/// It is stored until it is delivered, so a change needs a migration.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Alert {
    pub person: PersonId,
    pub severity: Severity,
    pub source: String,
    pub headline: String,
    /// What stands for the headline where that is private too.
    pub cover: Option<String>,
    pub letter: Letter,
    /// A channel's name or address. `None` for the usual place.
    pub to: Option<String>,
    /// The owner chose that place for it, so whoever is there may read it.
    pub is_shared: bool,
    /// Someone asked for it, so neither quiet hours nor its severity hold it back.
    pub is_wanted: bool,
    /// The severity of the incident that it ends, whose routes it takes.
    pub recovers: Option<Severity>,
}

impl Alert {
    pub fn new(person: PersonId, severity: Severity, source: &str, headline: String, letter: Letter) -> Self {
        let source = source.to_owned();
        Self {
            person,
            severity,
            source,
            headline,
            cover: None,
            letter,
            to: None,
            is_shared: false,
            is_wanted: false,
            recovers: None,
        }
    }

    pub(crate) fn read(stored: &StoredAlert) -> Result<Self> {
        Ok(serde_json::from_str(&stored.body)?)
    }

    pub(crate) fn headline_and_text(&self) -> String {
        format!("{}\n{}", self.headline, self.text())
    }

    /// With no markup.
    fn text(&self) -> String {
        let blocks = self.letter.question.iter().flat_map(|it| &it.blocks).map(Block::plain);
        let notes = self.letter.notes.iter().cloned();
        [self.letter.text.clone()]
            .into_iter()
            .chain(blocks)
            .chain(notes)
            .collect::<Vec<_>>()
            .join("\n")
            .trim()
            .to_owned()
    }
}

impl Ops {
    /// Once this returns, it will be delivered or listed as a dead letter. A second one with that key is not sent.
    pub async fn alert(
        &self,
        key: String,
        alert: &Alert,
        provenance: Provenance,
        slot: Option<i64>,
    ) -> Result<Option<RunId>> {
        let (lane, key) = (Some(format!("{KIND}:{key}")), format!("{KIND} {key}"));
        let run = NewRun { kind: KIND, key, parent: None, caller: alert.person, lane, input: json!({}), provenance };
        let id = self.store.add_alert(&run, slot, &alert.source, &json!(alert).to_string()).await?;
        self.engine.wake();
        Ok(id)
    }

    pub fn has_routes(&self) -> bool {
        let config = self.config.get();
        self.discord.is_configured(&config) || !config.settings.alerts.routes.is_empty()
    }

    /// Whoever types it means it for every route.
    pub(crate) async fn alert_by_hand(&self, text: String, severity: Severity) -> Result<Sheet> {
        ensure!(
            (1..=LONGEST_BY_HAND).contains(&text.trim().chars().count()),
            say!("alert-bad-text", limit = LONGEST_BY_HAND)
        );
        let source = say!("alert-by-hand");
        let alert =
            Alert::new(PersonId::OWNER, severity, &source, source.clone(), Letter::plain(&self.redacted(text.trim())));
        let run = self
            .alert(
                crate::unique_key(),
                &Alert { is_wanted: true, ..alert },
                Provenance::household(Audience::everyone()),
                None,
            )
            .await?;
        self.follow_alerts(run.as_slice()).await
    }

    /// Says what became of each, once every route has been tried.
    async fn follow_alerts(&self, runs: &[RunId]) -> Result<Sheet> {
        self.engine.open_lanes(KIND);
        let (began, mut sheet, mut data) = (Millis::now(), Sheet::default(), Vec::new());
        for run in runs {
            let mut alert = self.store.alert(*run).await?;
            while alert.state == AlertState::Waiting
                && alert.receipt.is_empty()
                && Millis::now().since(began) < PATIENCE
            {
                tokio::time::sleep(Duration::from_millis(20)).await;
                alert = self.store.alert(*run).await?;
            }
            match alert.state {
                AlertState::Delivered => sheet.say(say!("alert-delivered", receipt = alert.receipt)),
                AlertState::Waiting => sheet.failure = Some(say!("alert-waiting", cause = alert.receipt)),
                _ => sheet.failure = Some(say!("alert-dead", cause = alert.receipt)),
            }
            data.push(json!({ "id": run, "state": alert.state, "receipt": alert.receipt }));
        }
        Ok(Sheet { data: data.into(), ..sheet })
    }

    pub(crate) async fn drop_alert(&self, run: RunId) -> Result<()> {
        let letters = self.store.letter(run).await?.map(|letter| letter.id).into_iter().collect();
        self.store.erase(&Erasure { letters, ..Erasure::default() }).await?;
        self.store.settle_alert(run, AlertState::Dropped, "").await
    }
}
