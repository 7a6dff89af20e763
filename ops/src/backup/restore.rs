//! Putting a backup in the place of the data, and opening data that another version wrote.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use jiff::tz::TimeZone;
use matins_config::{Config, Home, read_if_present, say};
use matins_outbox::Block;
use matins_scheduler::local_time;
use matins_store::{Age, Inspection, Millis, Store};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::archive::{DATABASE, OWN_FILES};
use super::{archive, backups_in, new_path, retractions};
use crate::{Key, Retraction, Sheet, Snapshot};

pub(super) const SNAPSHOT: &str = "-before-upgrade.tar.gz";
pub(super) const REPLACED: &str = "-before-restore";
const STAGED: &str = "restoring";
/// Once this is in the staged folder, the restore is carried through, by the next start if need be.
const DECIDED: &str = "replaced-files-go-to";
/// They belong to the database that is replaced.
const COMPANIONS: [&str; 4] = ["matins.db-wal", "matins.db-shm", "index", "ledger-head"];

/// What a restored database has yet to do. It is stored under [`Self::MARK`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Restored {
    /// Nothing that was sent before this is answered.
    pub at: Millis,
    pub retractions: Vec<Retraction>,
}

impl Restored {
    pub const MARK: &str = "restored";
}

/// What has happened since the backup.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Since {
    Nothing,
    /// It must not happen a second time.
    Work,
}

fn too_new(path: &Path) -> String {
    say!("data-too-new", path = path.display())
}

/// A snapshot precedes any migration.
pub async fn open_store(config: &Config) -> Result<Store> {
    let path = config.home.database();
    let age = async {
        let Some(mut database) = Inspection::of(&path).await? else { return Ok(Age::Blank) };
        let age = database.age().await?;
        database.close().await.map(|()| age)
    };
    match age.await.with_context(|| say!("data-unreadable", path = path.display()))? {
        Age::Newer => bail!(too_new(&path)),
        Age::Older => drop(Snapshot::take(config).await?),
        Age::Blank | Age::Same => {}
    }
    Store::open(&path).await
}

/// The caller holds the data folder's lock. With no `file`, the latest backup is taken.
pub async fn restore(home: &Home, file: Option<PathBuf>, key: Key) -> Result<Sheet> {
    restore_with(home, file, key, Since::Work).await
}

pub(super) async fn restore_with(home: &Home, file: Option<PathBuf>, mut key: Key, since: Since) -> Result<Sheet> {
    finish_restoring(home)?;
    // The settings may be what is broken.
    let config = Config::load(home.clone()).ok();
    let folders: Vec<_> = config.iter().map(super::folder).chain([home.backups()]).collect();
    let latest = backups_in(&folders).into_iter().find(|backup| backup.path.is_file()).map(|backup| backup.path);
    let file = file.or(latest).with_context(|| say!("dashboard-no-backup"))?;
    key.passphrase = key.passphrase.or(config.as_ref().and_then(|config| Key::of(config).passphrase));
    let staged = home.path().join(STAGED);
    std::fs::create_dir(&staged)?;
    let prepared = prepare(home, &file, &folders, key, since).await;
    let (time, retractions) = prepared.inspect_err(|_| drop(std::fs::remove_dir_all(&staged)))?;
    let kept = new_path(&home.backups(), REPLACED).await;
    let links: Vec<_> = OWN_FILES
        .into_iter()
        .filter(|name| home.path().join(name).is_symlink() && staged.join(name).exists())
        .collect();
    std::fs::create_dir_all(&kept)?;
    std::fs::write(staged.join("decision"), kept.file_name().unwrap_or_default().as_encoded_bytes())?;
    std::fs::rename(staged.join("decision"), staged.join(DECIDED))?;
    finish_restoring(home)?;
    let zone = config.map_or_else(TimeZone::system, |config| config.settings.timezone);
    // The folder can be removed only if nothing was replaced.
    let kept = Some(kept).filter(|kept| std::fs::remove_dir(kept).is_err());
    let mut sheet =
        Sheet::of(json!({ "backup": file, "time": time.timestamp(), "replaced": kept, "retractions": retractions }));
    sheet.say(match kept {
        Some(kept) => say!("restore-done", time = local_time(time, &zone), path = kept.display()),
        None => say!("restore-done-fresh", time = local_time(time, &zone)),
    });
    sheet.blocks.extend((!links.is_empty()).then(|| Block::Sentence(say!("restore-links", names = links.join(", ")))));
    sheet.blocks.extend((retractions > 0).then(|| Block::Sentence(say!("restore-retracted", count = retractions))));
    Ok(sheet)
}

/// Makes the staged copy ready to take over. Gives its time, and how much has been taken back since.
async fn prepare(home: &Home, file: &Path, folders: &[PathBuf], key: Key, since: Since) -> Result<(Millis, usize)> {
    let staged = home.path().join(STAGED);
    let time = archive::unpack(file, &staged, key).await?.time;
    ensure!(archive::inspect(&staged.join(DATABASE)).await?.age().await? != Age::Newer, too_new(file));
    let (store, now) = (Store::open(&staged.join(DATABASE)).await?, Millis::now());
    let issued = async { archive::inspect(&home.database()).await?.issued_ids(&store.identity().await?).await };
    store.skip_ids(issued.await.ok().flatten()).await?;
    let at = if since == Since::Work {
        store.end_unfinished_work(now, &say!("restore-withdrawn")).await?;
        now
    } else {
        store.mark::<Restored>(Restored::MARK).await?.unwrap_or_default().at
    };
    let places: Vec<_> = folders.iter().map(PathBuf::as_path).chain(file.parent()).chain([home.path()]).collect();
    let mut later = retractions::read(&store, &places).await?;
    // One that was removed and then added again is wanted.
    let is_back = |retraction: &Retraction| match retraction {
        Retraction::Job(name) => home.jobs().join(format!("{name}.toml")).exists(),
        Retraction::Watch(name) => home.watches().join(format!("{name}.toml")).exists(),
        _ => false,
    };
    later.retain(|(at, retraction)| *at >= time && !is_back(retraction));
    // A key may have been replaced since, and the old one revoked.
    if home.secrets().exists() {
        let _ = std::fs::remove_file(staged.join(".env"));
    }
    retractions::append(&store, home.path(), &later).await?;
    let retractions: Vec<_> = later.into_iter().map(|(_, retraction)| retraction).collect();
    let count = retractions.len();
    store.set_mark(Restored::MARK, &Restored { at, retractions }).await?;
    store.close().await;
    // Pages and jobs from after the backup would not fit its database.
    ["wiki", "jobs"].iter().try_for_each(|name| std::fs::create_dir_all(staged.join(name)))?;
    Ok((time, count))
}

/// Carries a restore through that was decided, and drops one that was not. Safe to repeat.
pub fn finish_restoring(home: &Home) -> Result<()> {
    let staged = home.path().join(STAGED);
    if let Some(name) = read_if_present(&staged.join(DECIDED))? {
        let set_aside = |item: &str| match home.path().join(item) {
            path if path.symlink_metadata().is_ok() => std::fs::rename(path, home.backups().join(&name).join(item)),
            _ => Ok(()),
        };
        for item in [DATABASE].into_iter().chain(OWN_FILES).filter(|item| staged.join(item).exists()) {
            COMPANIONS.into_iter().filter(|_| item == DATABASE).chain([item]).try_for_each(set_aside)?;
            std::fs::rename(staged.join(item), home.path().join(item))?;
        }
    }
    if staged.exists() {
        std::fs::remove_dir_all(staged)?;
    }
    Ok(())
}
