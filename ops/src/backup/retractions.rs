//! What has been taken back, kept outside the database so that restoring an older one does not undo it.
//! It holds ids and names, and nobody's text.

use std::collections::{BTreeSet, HashSet};
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use matins_config::read_if_present;
use matins_store::{ChunkId, FactId, MessageId, Millis, PersonId, Standing, Store};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Holdings, Ops};

/// It is stored, so a change needs a migration.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Retraction {
    Forget {
        person: PersonId,
        facts: Vec<FactId>,
        messages: Vec<MessageId>,
        chunks: Vec<ChunkId>,
        records: Holdings,
    },
    /// A message was deleted where it was written.
    Deleted {
        conversation: String,
        id: String,
    },
    Unshare(PersonId, FactId),
    Role(PersonId, Option<Standing>),
    Grant(i64),
    Skill(String),
    Lockdown(bool),
    Reminder(i64),
    Job(String),
    Watch(String),
    Rules(String),
    Pause(String, bool),
    Close(i64, String),
    /// Until when.
    Maintenance(String, Millis),
}

/// Each database has a file of its own, since its ids mean nothing in another.
async fn file_name(store: &Store) -> Result<String> {
    Ok(format!("retractions-{}.jsonl", store.identity().await?))
}

/// From the files in all of those folders, in order, each once.
pub(super) async fn read(store: &Store, folders: &[&Path]) -> Result<Vec<(Millis, Retraction)>> {
    let (name, mut lines) = (file_name(store).await?, BTreeSet::new());
    for folder in folders {
        lines.extend(read_if_present(&folder.join(&name))?.unwrap_or_default().lines().map(str::to_owned));
    }
    // A line that a crash cut short stands for something that had not been done.
    Ok(lines.iter().filter_map(|line| serde_json::from_str(line).ok()).collect())
}

pub(super) async fn append(store: &Store, folder: &Path, entries: &[(Millis, Retraction)]) -> Result<()> {
    let mut file = std::fs::File::options().create(true).append(true).open(folder.join(file_name(store).await?))?;
    entries.iter().try_for_each(|entry| file.write_all(format!("\n{}", json!(entry)).as_bytes()))?;
    Ok(file.sync_data()?)
}

impl Ops {
    pub async fn retract(&self, retraction: Retraction) -> Result<()> {
        self.retract_all(vec![retraction]).await
    }

    pub async fn retract_all(&self, retractions: Vec<Retraction>) -> Result<()> {
        if retractions.is_empty() {
            return Ok(());
        }
        let (config, entries) =
            (self.config.get(), Vec::from_iter(retractions.into_iter().map(|it| (Millis::now(), it))));
        append(&self.store, config.home.path(), &entries).await?;
        // The backups may outlive this disk. If their folder is away just now, the next backup makes up for it.
        if let Some(folder) = &config.settings.backup.folder {
            let _ = append(&self.store, folder, &entries).await;
        }
        Ok(())
    }

    pub(super) async fn copy_retractions(&self) -> Result<()> {
        let config = self.config.get();
        let Some(folder) = &config.settings.backup.folder else { return Ok(()) };
        let there: HashSet<_> =
            read(&self.store, &[folder]).await?.iter().map(|entry| json!(entry).to_string()).collect();
        let mut own = read(&self.store, &[config.home.path()]).await?;
        own.retain(|entry| !there.contains(&json!(entry).to_string()));
        if own.is_empty() { Ok(()) } else { append(&self.store, folder, &own).await }
    }

    /// Applies one again, if it is the night shift's own.
    pub async fn retract_again(&self, retraction: &Retraction) -> Result<()> {
        self.reload_jobs().await?;
        self.all_watches().await?;
        match retraction {
            Retraction::Forget { records, .. } => self.erase(records).await?,
            Retraction::Reminder(id) => self.store.remove_reminder(*id).await?,
            Retraction::Job(name) => drop(self.roster.files.lock().await.0.remove(name)?),
            Retraction::Watch(name) => drop(self.watches.lock().await.remove(name)?),
            Retraction::Pause(name, paused) => self.store.pause_job(name, *paused).await?,
            Retraction::Maintenance(name, until) => self.set_maintenance(name, *until).await?,
            Retraction::Close(id, outcome) => drop(self.store.close_entry(*id, outcome).await?),
            Retraction::Rules(subject) => self.store.remove_rules(subject).await?,
            _ => {}
        }
        self.rebuild_jobs().await
    }
}
