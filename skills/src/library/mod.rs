//! The skills in the data folder. Each is read from disk whenever it is needed, and is inert unless its hash is
//! approved.

mod install;
mod skill;
mod tools;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use matins_config::say;
use matins_store::{PersonId, SkillRecord};
use serde::Serialize;
pub use skill::Skill;
pub(crate) use tools::tools;

use crate::Kit;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SkillState {
    Approved,
    New,
    /// Since it was approved.
    Changed,
    Broken,
}

pub struct Installed {
    pub record: SkillRecord,
    /// Or why it cannot be read.
    pub skill: Result<Skill, String>,
}

impl Installed {
    fn read(folder: &Path, name: &str, records: &[SkillRecord]) -> Self {
        let unknown = SkillRecord { name: name.to_owned(), ..SkillRecord::default() };
        let skill = Skill::read(&folder.join(name)).and_then(|skill| {
            ensure!(skill.name == name, say!("skill-other-name", name = skill.name));
            Ok(skill)
        });
        Self {
            record: records.iter().find(|it| it.name == name).cloned().unwrap_or(unknown),
            skill: skill.map_err(|error| format!("{error:#}")),
        }
    }

    pub fn state(&self) -> SkillState {
        match (&self.skill, &self.record.approved) {
            (Err(_), _) => SkillState::Broken,
            (Ok(_), None) => SkillState::New,
            (Ok(skill), Some(hash)) if skill.hash == *hash => SkillState::Approved,
            (Ok(_), Some(_)) => SkillState::Changed,
        }
    }
}

impl Kit {
    /// By name.
    pub async fn skills(&self) -> Result<Vec<Installed>> {
        let (folder, records) = (self.config.get().home.skills(), self.store.skill_records().await?);
        let read = move || {
            let entries =
                std::fs::read_dir(&folder).into_iter().flatten().flatten().filter(|entry| entry.path().is_dir());
            let mut names: Vec<_> = entries
                .filter_map(|entry| entry.file_name().into_string().ok())
                .filter(|name| !name.starts_with('.'))
                .collect();
            names.sort();
            names.iter().map(|name| Installed::read(&folder, name, &records)).collect()
        };
        Ok(tokio::task::spawn_blocking(read).await?)
    }

    pub async fn usable_skills(&self) -> Result<Vec<Skill>> {
        let own =
            self.skills().await?.into_iter().filter(|it| it.state() == SkillState::Approved).flat_map(|it| it.skill);
        Ok(own.chain(self.shipped_skills()).collect())
    }

    /// Unless a folder has the name.
    fn shipped_skills(&self) -> impl Iterator<Item = Skill> {
        Skill::shipped().filter(|skill| !self.config.get().home.skills().join(&skill.name).is_dir())
    }

    pub async fn skill(&self, name: &str) -> Result<Installed> {
        let (folder, records, name) =
            (self.config.get().home.skills(), self.store.skill_records().await?, name.to_owned());
        ensure!(skill::is_name(&name) && folder.join(&name).is_dir(), say!("skill-unknown"));
        Ok(tokio::task::spawn_blocking(move || Installed::read(&folder, &name, &records)).await?)
    }

    /// The error says nothing that comes from the skill's files.
    pub async fn usable_skill(&self, name: &str) -> Result<Skill> {
        if let Some(skill) = self.shipped_skills().find(|skill| skill.name == name) {
            return Ok(skill);
        }
        let installed = self.skill(name).await?;
        match (installed.state(), installed.skill) {
            (SkillState::Approved, Ok(skill)) => Ok(skill),
            (SkillState::Changed, _) => bail!(say!("skill-changed", name = name)),
            _ => bail!(say!("skill-inert", name = name)),
        }
    }

    /// An error if the skill is no longer the one with that hash.
    pub async fn approve_skill(&self, name: &str, hash: &str) -> Result<()> {
        let Installed { record, skill } = self.skill(name).await?;
        skill.ok().filter(|skill| skill.hash == hash).with_context(|| say!("skill-changed", name = name))?;
        self.store.save_skill_record(&SkillRecord { approved: Some(hash.to_owned()), ..record }).await?;
        self.ledger.note(PersonId::OWNER, "approve_skill", hash).await
    }

    /// One that was written here rather than added keeps its files, and only loses its approval. False for such a one.
    pub async fn remove_skill(&self, name: &str) -> Result<bool> {
        let was_added = self.skill(name).await?.record.source.is_some();
        self.store.remove_skill_record(name).await?;
        if was_added {
            std::fs::remove_dir_all(self.config.get().home.skills().join(name))?;
        }
        Ok(was_added)
    }
}
