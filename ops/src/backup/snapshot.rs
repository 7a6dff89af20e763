//! The snapshot that precedes an upgrade, and going back to it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use matins_config::{Config, Home, say};
use matins_store::Age;

use super::archive::Lock;
use super::restore::{SNAPSHOT, Since, restore_with};
use super::{archive, backups_in, new_path};
use crate::Key;

/// The caller of everything here holds the data folder's lock.
pub struct Snapshot(pub PathBuf);

impl Snapshot {
    /// It is proved by unpacking it.
    pub async fn take(config: &Config) -> Result<Self> {
        let home = &config.home;
        let take = async {
            std::fs::create_dir_all(home.backups())?;
            let scratch = tempfile::tempdir_in(home.backups())?;
            let (draft, proof) = (scratch.path().join("snapshot"), tempfile::tempdir_in(scratch.path())?);
            archive::pack(home, &draft, scratch.path(), Lock::None, super::secret_files(config)).await?;
            archive::unpack(&draft, proof.path(), Key::default()).await?;
            let path = new_path(&home.backups(), SNAPSHOT).await;
            std::fs::rename(draft, &path)?;
            anyhow::Ok(Self(path))
        };
        take.await.with_context(|| say!("snapshot-failed"))
    }

    /// Unlike one before a migration, it may find no database yet, or half a restore.
    pub async fn before_upgrade(config: &Config) -> Result<Self> {
        super::finish_restoring(&config.home)?;
        super::open_store(config).await?.close().await;
        Self::take(config).await
    }

    pub fn latest(home: &Home) -> Option<Self> {
        let mut paths = backups_in(&[home.backups()]).into_iter().map(|backup| backup.path);
        paths.find(|path| path.to_string_lossy().ends_with(SNAPSHOT)).map(Self)
    }

    /// For when nothing has been served since. Waiting work goes on, and missed messages are answered.
    pub async fn rewind(&self, home: &Home) -> Result<String> {
        restore_with(home, Some(self.0.clone()), Key::default(), Since::Nothing).await?;
        Ok(say!("upgrade-data-rewound"))
    }

    /// For when the other version has served. What it stored is kept, unless this version cannot use the database.
    pub async fn restore_if_needed(snapshot: Option<Self>, home: &Home) -> Result<String> {
        super::finish_restoring(home)?;
        if is_usable(&home.database()).await.unwrap_or(false) {
            return Ok(say!("upgrade-data-kept"));
        }
        let Self(path) = snapshot.with_context(|| say!("upgrade-no-snapshot"))?;
        Ok(super::restore(home, Some(path), Key::default()).await?.text())
    }
}

async fn is_usable(database: &Path) -> Result<bool> {
    let mut database = archive::inspect(database).await?;
    let is_usable = database.flaw().await.is_none() && database.age().await? != Age::Newer;
    database.close().await.map(|()| is_usable)
}
