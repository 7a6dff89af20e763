//! The night shift's records of something that a person wants forgotten.

use std::sync::Arc;

use anyhow::Result;
use matins_store::{Millis, Person, Provenance, RunId};
use serde::{Deserialize, Serialize};

use crate::{Action, Alert, Job, Ops};

/// The records that hold something.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Holdings {
    pub slots: Vec<i64>,
    pub reminders: Vec<i64>,
    pub alerts: Vec<RunId>,
    pub entries: Vec<i64>,
    /// These are the person's to edit.
    #[serde(skip)]
    pub files: Vec<String>,
    #[serde(skip)]
    pub since: Option<Millis>,
}

impl Holdings {
    pub fn count(&self) -> usize {
        self.slots.len() + self.reminders.len() + self.alerts.len() + self.entries.len()
    }
}

impl Ops {
    /// `holds` is given each text with its provenance.
    pub async fn holdings(
        &self,
        person: &Person,
        holds: &(dyn Fn(&str, &Provenance) -> bool + Sync),
    ) -> Result<Holdings> {
        self.reload_jobs().await?;
        let (mut found, mut times, alone) = (Holdings::default(), Vec::new(), person.alone());
        for slot in self.store.slots_with_output().await?.into_iter().filter(|it| holds(&it.output, &it.provenance)) {
            found.slots.push(slot.id);
            times.push(slot.due);
        }
        for reminder in self
            .store
            .reminders()
            .await?
            .into_iter()
            .filter(|it| it.person == person.id && holds(&it.text, &it.provenance))
        {
            found.reminders.push(reminder.id);
            times.push(reminder.created_at);
        }
        for stored in self.store.unsent_alerts().await? {
            if holds(&Alert::read(&stored)?.headline_and_text(), &stored.provenance) {
                found.alerts.push(stored.run);
                times.push(stored.created_at);
            }
        }
        for entry in self.store.all_entries().await? {
            // Its own person may have it removed wherever it was said.
            let provenance = Provenance {
                audience: if entry.person == person.id { alone.clone() } else { entry.provenance.audience },
                ..entry.provenance
            };
            if holds(&format!("{}\n{}", entry.text, entry.detail.to_string().replace("\\n", " ")), &provenance) {
                found.entries.push(entry.id);
                times.push(entry.created_at);
            }
        }
        let is_holder = |job: &Arc<Job>| {
            matches!(job.action, Action::Command(_) | Action::Prompt(_) | Action::Team(..))
                && holds(&job.what().1, &Provenance::household(alone.clone()))
        };
        found.files =
            self.jobs_of(person).into_iter().filter(is_holder).map(|job| format!("jobs/{}.toml", job.name())).collect();
        Ok(Holdings { since: times.into_iter().min(), ..found })
    }

    pub async fn erase(&self, holdings: &Holdings) -> Result<()> {
        self.store.remove_entries(&holdings.entries).await?;
        self.store.erase_outputs(&holdings.slots).await?;
        for id in &holdings.reminders {
            self.store.remove_reminder(*id).await?;
        }
        for run in &holdings.alerts {
            self.drop_alert(*run).await?;
        }
        self.rebuild_jobs().await
    }
}
