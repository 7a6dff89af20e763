//! Detect, apply a remedy, verify, and escalate.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use matins_config::{Severity, say};
use matins_store::{Millis, PersonId};
use tokio::task::{AbortHandle, JoinSet};

use crate::watch::Watch;
use crate::watch::definition::Target;
use crate::{Alert, Ops, Order, Sheet, Subject};

/// One failed probe may be chance.
const SECOND_LOOK: Duration = Duration::from_millis(500);
const USUAL_SETTLE: Duration = Duration::from_secs(30);
/// Even remedies that work are no cure if they are needed more often than this.
const MOST_IN_AN_HOUR: usize = 10;

/// Only the repairs after that time count as tries.
pub(super) fn well_mark(subject: &Subject) -> String {
    format!("{subject} was well at")
}

impl Ops {
    pub(crate) async fn all_watches(&self) -> Result<BTreeMap<String, Arc<Watch>>> {
        let mut folder = self.watches.lock().await;
        if folder.reload()? && self.serving {
            self.report_files("watch-file", &folder.problems).await?;
        }
        Ok(folder.items.clone())
    }

    /// Each has a task of its own, which ends when its file changes.
    pub(crate) async fn keep_watching(self: &Arc<Self>) -> ! {
        let guards = tokio::sync::Mutex::new((JoinSet::new(), HashMap::<String, (Arc<Watch>, AbortHandle)>::new()));
        self.repeat("the watches", crate::BETWEEN_LOOKS, || async {
            let (watches, (tasks, guards)) = (self.all_watches().await?, &mut *guards.lock().await);
            for (name, (_, task)) in guards
                .extract_if(|name, (old, _)| watches.get(name).is_none_or(|new| !Arc::ptr_eq(old, new)))
                .collect::<Vec<_>>()
            {
                task.abort();
                if !watches.contains_key(&name) {
                    self.abandon_incident(&Subject::Watch(name)).await?;
                }
            }
            while tasks.try_join_next().is_some() {}
            for (name, watch) in watches {
                let (ops, own_name, own) = (self.clone(), name.clone(), watch.clone());
                let guard = async move { ops.repeat(&own_name, own.every(), || ops.guard(&own_name, &own)).await };
                guards.entry(name).or_insert_with(|| (watch, tasks.spawn(guard)));
            }
            Ok(())
        })
        .await
    }

    pub(crate) async fn set_maintenance(&self, name: &str, until: Millis) -> Result<()> {
        self.store.set_mark(&format!("maintenance of {name}"), &until).await
    }

    /// When it ends, if it is in force.
    pub(super) async fn maintenance(&self, name: &str) -> Result<Option<Millis>> {
        Ok(self.store.mark(&format!("maintenance of {name}")).await?.filter(|until| *until > Millis::now()))
    }

    async fn guard(&self, name: &str, watch: &Watch) -> Result<()> {
        let runs_a_command = matches!(watch.kind(), Target::Command(_));
        if self.maintenance(name).await?.is_some() || runs_a_command && self.kit.is_locked() {
            return Ok(());
        }
        let subject = Subject::Watch(name.to_owned());
        let _alone = self.turn_of(&subject).await.lock_owned().await;
        let mut seen = watch.probe().await;
        if seen.is_err() {
            tokio::time::sleep(SECOND_LOOK).await;
            seen = watch.probe().await;
        }
        if let Err(error) = seen
            && (self.maintenance(name).await?.is_some() || !self.heal(&subject, watch, &self.redacted(&error)).await?)
        {
            return Ok(());
        }
        self.note_well(&subject).await
    }

    pub(super) async fn note_well(&self, subject: &Subject) -> Result<()> {
        if self.resolve(&subject.to_string(), false).await? {
            self.store.set_mark(&well_mark(subject), &Millis::now()).await?;
            self.emit("watch.up", subject.name()).await?;
        }
        Ok(())
    }

    /// Makes at most one try. True if that repaired it.
    async fn heal(&self, subject: &Subject, watch: &Watch, error: &str) -> Result<bool> {
        let (key, name, now) = (subject.to_string(), subject.name(), Millis::now());
        let was_well = self.store.mark(&well_mark(subject)).await?.unwrap_or_default();
        let (tries, recent) = tokio::try_join!(
            self.store.repairs_since(Some(&key), was_well),
            self.store.repairs_since(Some(&key), now.minus(crate::HOUR))
        )?;
        let is_spent = tries.len() >= watch.tries() || recent.len() >= MOST_IN_AN_HOUR.max(watch.tries());
        let incident = self.failing(&key).await?;
        let escalated = format!("{key} was escalated at");
        let is_escalated = incident.is_some() && self.store.mark::<Millis>(&escalated).await? >= Some(was_well);
        if is_escalated && is_spent {
            return Ok(false);
        }
        let rules =
            self.rules_for(subject, &watch.rules, &format!("{error}\n{}", self.logs_of(name, watch).await)).await?;
        let rule = rules
            .into_iter()
            .find(|rule| tries.iter().all(|tried| tried.remedy != rule.remedy))
            .map(|rule| (rule.pattern, rule.remedy));
        let remedy = rule
            .or(watch.remedy().map(|remedy| (String::new(), remedy)))
            .filter(|_| !is_spent && !self.kit.is_locked());
        let mut sheet = Sheet::default();
        sheet.show(error);
        let Some((pattern, remedy)) = remedy else {
            if !is_escalated {
                self.escalate(
                    subject,
                    watch,
                    sheet,
                    if is_spent { recent.len().max(tries.len()) } else { tries.len() },
                )
                .await?;
                self.store.set_mark(&escalated, &now).await?;
            }
            return Ok(false);
        };
        if incident.is_none() {
            sheet.say(say!("watch-repairing"));
            self.raise_watch(subject, Severity::Warning.min(watch.severity()), say!("watch-down", name = name), &sheet)
                .await?;
        }
        tokio::time::sleep(Duration::from_secs((1 << tries.len().min(6)) - 1)).await;
        let repair = self.begin_repair(subject, &pattern, &remedy).await?;
        let worked = self.apply_remedy(name, watch, &remedy, false).await?;
        self.store.end_repair(repair, worked, false).await.map(|()| worked)
    }

    async fn escalate(&self, subject: &Subject, watch: &Watch, mut sheet: Sheet, tries: usize) -> Result<()> {
        let name = subject.name();
        if watch.restart_by_hand().is_some() {
            sheet.offer(say!("button-restart", name = name), Order::Restart(name.to_owned()));
        }
        sheet.offer(say!("button-logs"), Order::Logs(name.to_owned()));
        sheet.offer(say!("button-diagnose"), Order::Diagnose(name.to_owned()));
        sheet.offer(say!("button-maintenance"), Order::Maintain(name.to_owned(), Some(String::new())));
        if tries == 0 {
            return self.raise_watch(subject, watch.severity(), say!("watch-down", name = name), &sheet).await;
        }
        let headline = say!("watch-given-up", name = name, count = tries);
        self.raise_watch(subject, watch.severity().max(Severity::Warning), headline, &sheet).await?;
        if watch.diagnose != Some(false) && self.models.is_capable(matins_models::Role::Reasoning).await {
            let incident = self.store.latest_incident(&subject.to_string()).await?.unwrap_or_default();
            self.start_diagnosis(format!("diagnosis of incident {}", incident.id), subject).await?;
        }
        Ok(())
    }

    async fn raise_watch(&self, subject: &Subject, severity: Severity, headline: String, sheet: &Sheet) -> Result<()> {
        if self
            .raise(
                &subject.to_string(),
                Alert::new(PersonId::OWNER, severity, subject.name(), headline, sheet.letter()),
            )
            .await?
        {
            self.emit("watch.down", subject.name()).await?;
        }
        Ok(())
    }

    /// True once the watch is well. What the remedy has started then lives on, and otherwise it is ended.
    ///
    /// For one that `was_well`, a good probe proves nothing until the remedy has ended or a probe has failed.
    pub(crate) async fn apply_remedy(&self, name: &str, watch: &Watch, remedy: &str, was_well: bool) -> Result<bool> {
        let Ok(mut started) = matins_host::start_script(remedy, watch.folder().as_deref(), &self.log_of(name)) else {
            return Ok(false);
        };
        let (deadline, mut was_down) = (Instant::now() + watch.settle.map_or(USUAL_SETTLE, |it| it.0), !was_well);
        loop {
            let ended = tokio::time::timeout(SECOND_LOOK, started.child.wait()).await.ok().transpose()?;
            let (is_well, is_late) = (watch.probe().await.is_ok(), Instant::now() > deadline);
            was_down |= !is_well;
            // One that is still running in the end is taken for the service itself.
            if is_well && (was_down || ended.map_or(is_late, |status| status.success())) {
                started.release();
                return Ok(true);
            } else if ended.is_some_and(|status| !status.success()) || is_late {
                return Ok(false);
            } else if ended.is_some() {
                tokio::time::sleep(SECOND_LOOK / 4).await;
            }
        }
    }
}
