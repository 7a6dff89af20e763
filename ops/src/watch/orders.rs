//! Listing, adding and removing watches, maintenance, logs and restarts by hand.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use matins_config::{Span, say, span_text};
use matins_outbox::Block;
use matins_store::Millis;
use serde_json::json;

use crate::incidents::incident_line;
use crate::watch::Watch;
use crate::watch::definition::Target;
use crate::watch::guard::well_mark;
use crate::{Ops, Order, Retraction, Sheet, Subject};

impl Ops {
    pub async fn watch_names(&self) -> Vec<String> {
        self.watches.lock().await.items.keys().cloned().collect()
    }

    /// By its name, or by words that hold just one's name, such as "the media server".
    pub(crate) async fn watch(&self, named: &str) -> Result<(String, Arc<Watch>)> {
        let watches = self.all_watches().await?;
        let words = |text: &str| format!(" {} ", text.to_lowercase().replace(['-', '_'], " "));
        let meant: Vec<_> = watches.iter().filter(|(name, _)| words(named).contains(&words(name))).collect();
        let found =
            watches.get_key_value(named).or(Some(&meant).filter(|meant| meant.len() == 1).map(|meant| meant[0]));
        let unknown =
            || say!("watch-unknown", name = named, names = Vec::from_iter(watches.keys().cloned()).join(", "));
        found.map(|(name, watch)| (name.clone(), watch.clone())).with_context(unknown)
    }

    /// Probes one, or all of them, now.
    pub async fn list_watches(&self, named: Option<&str>) -> Result<Sheet> {
        let watches = match named {
            Some(named) => [self.watch(named).await?].into(),
            None => self.all_watches().await?,
        };
        let probe = async |watch: &Arc<Watch>| match watch.kind() {
            Target::Command(_) if self.kit.is_locked() => Err(say!("slot-lockdown")),
            _ => watch.probe().await,
        };
        let mut probes = Vec::new();
        watches.values().for_each(|watch| probes.push(probe(watch)));
        let (seen, mut sheet, mut data) = (futures::future::join_all(probes).await, Sheet::default(), Vec::new());
        for ((name, watch), seen) in watches.iter().zip(seen) {
            let (is_well, maintenance) = (seen.is_ok(), self.maintenance(name).await?);
            let (detail, target) = (self.redacted(&seen.unwrap_or_else(|error| error)), self.redacted(&watch.target()));
            let state = if is_well { say!("watch-is-well") } else { say!("watch-is-failing") };
            let maintained = maintenance.map(|_| format!(" · {}", say!("watch-in-maintenance"))).unwrap_or_default();
            sheet.say(format!("{name} · {state}{maintained} · {target}"));
            sheet.blocks.push(Block::Quote(detail.replace('\n', "; ")));
            let incident = self
                .store
                .latest_incident(&Subject::Watch(name.clone()).to_string())
                .await?
                .filter(|it| it.closed_at.is_none());
            sheet.blocks.extend(incident.as_ref().map(incident_line).map(Block::Quote));
            if maintenance.is_some() {
                sheet.offer(say!("button-resume", name = name), Order::Maintain(name.clone(), None));
            } else if !is_well && watch.restart_by_hand().is_some() {
                sheet.offer(say!("button-restart", name = name), Order::Restart(name.clone()));
            }
            data.push(json!({
                "name": name, "target": target, "well": is_well, "detail": detail, "maintenance": maintenance.is_some(),
            }));
        }
        for (name, problem) in self.watches.lock().await.problems.iter().filter(|_| named.is_none()) {
            sheet.say(problem.clone());
            data.push(json!({ "name": name, "problem": problem }));
        }
        Ok(Sheet { data: data.into(), ..sheet }.or(say!("watches-none")))
    }

    pub(crate) async fn add_watch(&self, name: &str, fields: BTreeMap<String, String>) -> Result<Sheet> {
        let typed = |(key, text): (String, String)| {
            let value = text.parse::<u64>().ok().filter(|_| key == "tries").map_or(json!(text), |number| json!(number));
            (key, value)
        };
        self.watches.lock().await.add(name, &fields.into_iter().map(typed).collect::<BTreeMap<_, _>>())?;
        let mut sheet = self.list_watches(Some(name)).await?;
        sheet.blocks.insert(0, Block::Sentence(say!("watch-added", name = name) + &self.unless_serving()));
        Ok(Sheet { data: sheet.data[0].clone(), ..sheet })
    }

    pub(crate) async fn remove_watch(&self, name: &str) -> Result<Sheet> {
        let names = Vec::from_iter(self.all_watches().await?.into_keys()).join(", ");
        let kept = self
            .watches
            .lock()
            .await
            .remove(name)?
            .with_context(|| say!("watch-unknown", name = name, names = names))?;
        let subject = Subject::Watch(name.to_owned());
        self.abandon_incident(&subject).await?;
        self.store.remove_rules(&subject.to_string()).await?;
        self.set_maintenance(name, Millis::default()).await?;
        self.retract(Retraction::Watch(name.to_owned())).await?;
        Ok(Sheet::saying(say!("removed-file", name = name, path = kept.display())))
    }

    pub(crate) async fn maintain(&self, named: &str, length: Option<&str>) -> Result<Sheet> {
        let (name, _) = self.watch(named).await?;
        let (until, sentence) = match length {
            None => (Millis::default(), say!("maintenance-over", name = name)),
            Some("") => (Millis(i64::MAX), say!("maintenance-open", name = name)),
            Some(length) => {
                let Span(length) = length.parse().map_err(anyhow::Error::msg)?;
                (Millis::now().plus(length), say!("maintenance-timed", name = name, length = span_text(length)))
            }
        };
        self.retract(Retraction::Maintenance(name.clone(), until)).await?;
        self.set_maintenance(&name, until).await.map(|()| Sheet::saying(sentence))
    }

    /// Its name, and the command that would restart it.
    pub async fn restart_of(&self, named: &str) -> Result<(String, String)> {
        let (name, watch) = self.watch(named).await?;
        let command = watch.restart_by_hand().with_context(|| say!("watch-no-remedy", name = name))?;
        Ok((name, command))
    }

    pub async fn restart(&self, named: &str) -> Result<Sheet> {
        ensure!(!self.kit.is_locked(), say!("lockdown-on"));
        let ((name, command), (_, watch)) = (self.restart_of(named).await?, self.watch(named).await?);
        let subject = Subject::Watch(name.clone());
        let _alone = self.turn_of(&subject).await.lock_owned().await;
        let was_well = watch.probe().await.is_ok();
        let repair = self.begin_repair(&subject, "", &command).await?;
        let worked = self.apply_remedy(&name, &watch, &command, was_well).await?;
        self.store.end_repair(repair, worked, false).await?;
        if worked || was_well {
            self.store.set_mark(&well_mark(&subject), &Millis(Millis::now().0 + 1)).await?;
        }
        if worked {
            return self.note_well(&subject).await.map(|()| Sheet::saying(say!("watch-restarted", name = name)));
        }
        let failure =
            if was_well { say!("watch-restart-failed", name = name) } else { say!("watch-not-restarted", name = name) };
        Ok(Sheet { failure: Some(failure), ..self.show_logs(&name).await? })
    }

    pub async fn show_logs(&self, named: &str) -> Result<Sheet> {
        let (name, watch) = self.watch(named).await?;
        let text = self.logs_of(&name, &watch).await;
        let mut sheet = Sheet::of(json!({ "name": name, "log": text }));
        sheet.show(&text);
        Ok(sheet.or(say!("watch-no-log", name = name)))
    }
}
