//! What forgetting has to reach among grants and files.

use std::path::PathBuf;

use anyhow::Result;
use matins_store::{Audience, FileChange, PersonId};

use super::snapshot::Snapshot;
use crate::Kit;

impl Kit {
    /// Drops the person's grants and copies of files that hold something which is being forgotten.
    pub async fn forget(&self, person: PersonId, is_in: &(dyn Fn(&str) -> bool + Sync)) -> Result<()> {
        for grant in
            self.store.grants(person).await?.into_iter().filter(|grant| grant.person == person && is_in(&grant.scope))
        {
            self.store.remove_grant(grant.id).await?;
        }
        for receipt in self.store.undoable(person).await? {
            let holds = |change: &FileChange| {
                is_in(&change.path)
                    || change.before.as_ref().is_some_and(|bytes| is_in(&String::from_utf8_lossy(bytes)))
            };
            if self.store.file_changes(receipt).await?.iter().any(holds) {
                self.store.remove_file_changes(receipt).await?;
            }
        }
        Ok(())
    }

    /// The files of the readers' workspace that hold it.
    pub async fn files_holding(
        &self,
        readers: &Audience,
        is_in: impl Fn(&str) -> bool + Send + 'static,
    ) -> Result<Vec<String>> {
        let root = self.config.get().home.workspaces().join(readers.name());
        let find = move || {
            let holds = |(path, (bytes, _)): &(PathBuf, (Vec<u8>, u32))| {
                is_in(&path.to_string_lossy()) || str::from_utf8(bytes).is_ok_and(&is_in)
            };
            Snapshot::take(root.clone())
                .copies
                .into_iter()
                .filter(holds)
                .map(|(path, _)| root.join(path).display().to_string())
                .collect()
        };
        Ok(tokio::task::spawn_blocking(find).await?)
    }
}
