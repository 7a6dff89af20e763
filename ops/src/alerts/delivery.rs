//! Takes an alert to each of its routes, and to the next one where those fail.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use async_trait::async_trait;
use matins_config::{RouteKind, RouteSettings, Severity, say};
use matins_outbox::{Card, Letter, Notice, Push, RouteError};
use matins_scheduler::{Outcome, Runner, Running, local_time};
use matins_store::{AlertState, Audience, Envelope, LetterState, Millis, Person, PersonId, Wait};
use serde::{Deserialize, Serialize};

use super::KIND;
use crate::{Alert, Ops, Parts};

/// For which Discord is waited for before another route stands in.
const GRACE: Duration = Duration::from_secs(10);
/// A server's channels are known a moment after the connection is.
const CHANNELS_KNOWN: Duration = Duration::from_secs(4);
/// The pauses between them grow fourfold from two seconds, to 45 minutes in all.
const PUSH_TRIES: u32 = 7;
const BEGUN: &str = "begun";

pub struct AlertRunner(pub Arc<Ops>);

#[derive(Clone, Serialize, Deserialize)]
enum Fate {
    /// With the route's id for it.
    Delivered(String),
    /// Only word of it could go there.
    Withheld,
    Pending(String),
    Failed(String),
}

struct Delivery<'a> {
    ops: &'a Ops,
    running: &'a Running,
    alert: Alert,
    person: Person,
    card: Card,
    /// Since the first try.
    age: Duration,
}

#[async_trait]
impl Runner for AlertRunner {
    fn kind(&self) -> &'static str {
        KIND
    }

    async fn run(&self, running: &Running) -> Result<Outcome> {
        let (ops, run) = (&*self.0, &running.run);
        let (stored, person) = (ops.store.alert(run.id).await?, ops.person(run.caller).await?);
        let Some(person) = person.filter(|_| stored.state == AlertState::Waiting) else {
            if stored.state == AlertState::Waiting {
                ops.drop_alert(run.id).await?;
            }
            return Ok(Outcome::Done("settled"));
        };
        let (alert, zone, now) = (Alert::read(&stored)?, ops.zone(&person), Millis::now());
        let begun = match running.output(BEGUN)? {
            Some(begun) => begun,
            None => {
                let quiet = ops
                    .config
                    .get()
                    .settings
                    .alerts
                    .quiet_hours
                    .filter(|_| !alert.is_wanted && alert.severity < Severity::Critical);
                if let Some(end) =
                    quiet.and_then(|hours| hours.end_after(&now.timestamp().to_zoned_datetime(zone.clone())))
                {
                    // It looks again now and then, since the hours may be edited.
                    return Ok(Outcome::Parked(Wait::Time(
                        Millis(end.as_millisecond()).min(now.plus(crate::HOUR / 12)),
                    )));
                }
                running.finish(BEGUN, &now, &run.provenance).await.map(|()| now)?
            }
        };
        let (headline, source, time) =
            (alert.headline.clone(), alert.source.clone(), local_time(stored.created_at, &zone));
        let card = Card { headline, source, severity: alert.severity, time };
        Delivery { ops, running, alert, person, card, age: now.since(begun) }.carry_out().await
    }

    async fn give_up(&self, running: &Running, error: &anyhow::Error) -> Result<()> {
        self.0.store.settle_alert(running.run.id, AlertState::Dead, &error.to_string()).await
    }
}

impl Delivery<'_> {
    async fn carry_out(&self) -> Result<Outcome> {
        let (config, is_wanted) = (self.ops.config.get(), &self.alert.is_wanted);
        let severity = &self.alert.recovers.unwrap_or(self.alert.severity);
        let (pushes, stated) =
            (Push::all(&config)?, config.settings.alerts.routes.iter().find(|it| it.kind == RouteKind::Discord));
        let has_discord = self.ops.discord.is_configured(&config);
        let to_discord =
            *is_wanted || self.person.id != PersonId::OWNER || stated.is_none_or(|route| route.takes(*severity));
        let (chosen, spare): (Vec<_>, Vec<_>) = pushes
            .iter()
            .enumerate()
            .partition(|(_, push)| push.settings.takes(*severity) && self.person.id == PersonId::OWNER);
        if !to_discord && chosen.is_empty() {
            return self.ops.drop_alert(self.running.run.id).await.map(|()| Outcome::Done("no route takes it"));
        }
        let on_discord =
            async { if has_discord && to_discord { self.discord(stated).await.map(Some) } else { Ok(None) } };
        let pushed = futures::future::try_join_all(chosen.iter().map(|(at, push)| self.push(*at, push)));
        let (discord, mut fates) = tokio::try_join!(on_discord, pushed)?;
        let is_early = self.ops.serving && self.age < GRACE && matches!(discord, Some((_, Fate::Pending(_))));
        fates.splice(..0, discord);
        let has_arrived = |fates: &[(String, Fate)]| {
            fates.iter().any(|(_, fate)| matches!(fate, Fate::Delivered(_) | Fate::Withheld))
        };
        if is_early {
            return Ok(self.again());
        } else if has_discord && !to_discord && !has_arrived(&fates) {
            fates.push(self.discord(stated).await?);
        }
        for (at, push) in spare {
            if !has_arrived(&fates) {
                fates.push(self.push(at, push).await?);
            }
        }
        self.settle(&fates).await
    }

    async fn settle(&self, fates: &[(String, Fate)]) -> Result<Outcome> {
        // Word of an incident is enough. What was asked for has to arrive itself.
        let has_arrived =
            |fate: &Fate| matches!(fate, Fate::Delivered(_)) || matches!(fate, Fate::Withheld) && !self.alert.is_wanted;
        let is_pending = |(_, fate): &(String, Fate)| matches!(fate, Fate::Pending(_));
        let state = match fates.iter().any(|(_, fate)| has_arrived(fate)) {
            true => AlertState::Delivered,
            false if fates.iter().any(is_pending) => AlertState::Waiting,
            false => AlertState::Dead,
        };
        // The outbox goes on trying Discord by itself. A push that is still owed is tried from here.
        let is_owed =
            fates.iter().any(|fate| is_pending(fate) && (state == AlertState::Waiting || fate.0 != "discord"));
        let line = |(route, fate): &(String, Fate)| match fate {
            Fate::Delivered(id) => format!("{route} {id}").trim_end().to_owned(),
            Fate::Withheld => say!("alert-only-word", route = route),
            Fate::Pending(cause) | Fate::Failed(cause) => format!("{route}: {cause}"),
        };
        let receipt = Some(fates.iter().map(line).collect::<Vec<_>>().join("; ")).filter(|all| !all.is_empty());
        let receipt = self.ops.redacted(&receipt.unwrap_or_else(|| say!("alert-no-route")));
        self.ops
            .store
            .settle_alert(self.running.run.id, if is_owed { AlertState::Waiting } else { state }, &receipt)
            .await?;
        Ok(match state {
            _ if is_owed => self.again(),
            AlertState::Dead => Outcome::Failed(receipt),
            _ => Outcome::Done("delivered"),
        })
    }

    fn again(&self) -> Outcome {
        Outcome::Parked(Wait::Time(
            Millis::now().plus((self.age / 4).clamp(Duration::from_millis(250), Duration::from_secs(60))),
        ))
    }

    async fn discord(&self, stated: Option<&RouteSettings>) -> Result<(String, Fate)> {
        let (Ops { parts: Parts { store, outbox, .. }, .. }, id) = (self.ops, self.running.run.id);
        let unreached = || Fate::Pending(say!("alert-discord-unreached"));
        if store.letter(id).await?.is_none() {
            let Some((envelope, letter)) = self.addressed(stated).await else {
                return Ok(("discord".to_owned(), unreached()));
            };
            outbox.send(&envelope, &letter).await?;
            let _ = tokio::time::timeout(Duration::from_secs(1), outbox.drained(Some(&envelope.destination))).await;
        }
        let letter = store.letter(id).await?.context("a stored letter is missing")?;
        let fate = match letter.state {
            LetterState::Delivered => Fate::Delivered(
                store.parts(letter.id).await?.into_iter().find_map(|part| part.external_id).unwrap_or_default(),
            ),
            LetterState::Failed => Fate::Failed(letter.error.unwrap_or_default()),
            LetterState::Draft | LetterState::Final => unreached(),
        };
        Ok(("discord".to_owned(), fate))
    }

    /// `None` while it cannot be told where it goes.
    async fn addressed(&self, stated: Option<&RouteSettings>) -> Option<(Envelope, Letter)> {
        let (run, alert, outbox) = (&self.running.run, &self.alert, &self.ops.outbox);
        let (mut letter, mut provenance) =
            (Letter { card: Some(self.card.clone()), ..alert.letter.clone() }, run.provenance.clone());
        let usual = stated.and_then(|route| route.to.as_ref()).filter(|_| {
            (!alert.is_wanted || provenance.audience == Audience::everyone()) && self.person.id == PersonId::OWNER
        });
        let mut destination = self.person.reach.clone();
        if let Some(place) = alert.to.as_ref().or(usual) {
            match outbox.locate(place).await {
                Some((address, readers)) => {
                    destination = Some(address);
                    if alert.is_shared || alert.to.is_none() {
                        provenance.audience = provenance.audience.union(&readers);
                    }
                }
                None => {
                    outbox.locate(destination.as_deref().filter(|_| self.age >= CHANNELS_KNOWN)?).await?;
                    letter.notes.push(say!("alert-no-channel", channel = place.replace(['`', '*', '_', '<'], "")));
                }
            }
        }
        Some((
            Envelope { subject: run.id, writer: run.id, destination: destination?, reply_to: None, provenance },
            letter,
        ))
    }

    async fn push(&self, at: usize, push: &Push) -> Result<(String, Fate)> {
        let (step, provenance) = (format!("{} {at}", push.name), &self.running.run.provenance);
        let (mut fate, tries, due) =
            self.running.output(&step)?.unwrap_or((Fate::Pending(String::new()), 0, Millis::default()));
        if matches!(fate, Fate::Pending(_)) && due <= Millis::now() {
            let mut notice = Notice { card: self.card.clone(), text: self.alert.text() };
            let readers =
                if push.settings.is_private() { Audience::person(PersonId::OWNER) } else { Audience::everyone() };
            let is_withheld =
                !provenance.audience.admits(&readers) && (!notice.text.is_empty() || self.alert.cover.is_some());
            if is_withheld {
                notice.card.headline = self.alert.cover.clone().unwrap_or(notice.card.headline);
                notice.text = say!("alert-withheld");
            }
            fate = match push.send(&notice).await {
                Ok(_) if is_withheld => Fate::Withheld,
                Ok(id) => Fate::Delivered(id),
                Err(RouteError::Unavailable(error)) if tries + 1 < PUSH_TRIES => {
                    Fate::Pending(error.root_cause().to_string())
                }
                Err(error) => Fate::Failed(error.to_string()),
            };
            let due = Millis::now().plus(Duration::from_secs(2 << (2 * tries)));
            self.running.finish(&step, &(&fate, tries + 1, due), provenance).await?;
        }
        Ok((push.name.clone(), fate))
    }
}
