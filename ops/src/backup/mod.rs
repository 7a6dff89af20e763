//! Making backups, proving each by restoring it, and thinning them out.

mod archive;
mod restore;
mod retractions;
mod snapshot;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use age::secrecy::ExposeSecret;
use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use matins_config::{Config, say, span_text};
use matins_outbox::Block;
use matins_scheduler::local_time;
use matins_store::{Millis, Person};
use serde_json::json;
use tokio::task::spawn_blocking;

use crate::backup::archive::Lock;
use crate::{Check, DAY, Ops, Sheet};

pub use archive::Key;
pub use restore::{Restored, finish_restoring, open_store, restore};
pub use retractions::Retraction;
pub use snapshot::Snapshot;

const PASSPHRASE: &str = "MATINS_BACKUP_PASSPHRASE";
const DAILY: usize = 7;
const WEEKLY: usize = 4;
/// For a snapshot from before an upgrade.
const SNAPSHOT_DAYS: u32 = 30;
const STAMP: &str = "%Y%m%dT%H%M%SZ";
const VERIFIED_MARK: &str = "last-backup";

#[derive(Clone, Debug)]
pub(crate) struct Backup {
    pub path: PathBuf,
    pub time: Millis,
    /// It is neither a snapshot from before an upgrade, nor what a restore replaced.
    pub is_regular: bool,
}

/// The owner's own key is not on this machine. So a second one of its kind, which is never stored, proves the file.
#[allow(deprecated, reason = "X25519 keys are the ones that most people have")]
pub(crate) fn recipients(config: &Config) -> Result<Option<(Lock, String)>> {
    macro_rules! of_kind {
        ($kind:ident, $text:expr) => {
            $text.trim().parse::<age::$kind::Recipient>().ok().map(|own| {
                let passing = age::$kind::Identity::generate();
                let lock = Lock::Recipients(vec![Box::new(own), Box::new(passing.to_public())]);
                (lock, passing.to_string().expose_secret().to_owned())
            })
        };
    }
    let parsed =
        config.settings.backup.recipient.as_ref().map(|text| of_kind!(x25519, text).or_else(|| of_kind!(pq, text)));
    parsed.map(|it| it.with_context(|| say!("backup-bad-recipient"))).transpose()
}

fn folder(config: &Config) -> PathBuf {
    config.settings.backup.folder.clone().unwrap_or_else(|| config.home.backups())
}

/// A name that no backup in the folder has.
async fn new_path(folder: &Path, ending: &str) -> PathBuf {
    loop {
        let path = folder.join(format!("matins-{}{ending}", Timestamp::now().strftime(STAMP)));
        if !path.exists() {
            return path;
        }
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
}

/// Newest first. Nothing that is named otherwise is ever touched.
fn backups_in(folders: &[PathBuf]) -> Vec<Backup> {
    let backup = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let (stamp, ending) = name.strip_prefix("matins-")?.split_at_checked(16)?;
        let time =
            jiff::civil::DateTime::strptime(STAMP, stamp).ok()?.to_zoned_datetime(TimeZone::UTC).ok()?.timestamp();
        let is_regular = [".tar.gz", ".tar.gz.age"].contains(&ending);
        (is_regular || [restore::SNAPSHOT, restore::REPLACED].contains(&ending)).then(|| Backup {
            path: entry.path(),
            time: Millis(time.as_millisecond()),
            is_regular,
        })
    };
    let mut backups: Vec<_> =
        folders.iter().flat_map(std::fs::read_dir).flatten().flatten().filter_map(backup).collect();
    backups.sort_by_key(|backup| std::cmp::Reverse((backup.time, backup.path.clone())));
    backups.dedup_by_key(|backup| backup.path.clone());
    backups
}

/// All but the newest of each of seven days and of four weeks before those, and the newest seven of the last day.
fn surplus(backups: Vec<Backup>, now: Millis, zone: &TimeZone) -> Vec<Backup> {
    let (mut days, mut weeks, mut recent) = (BTreeSet::new(), BTreeSet::new(), 0);
    let goes = |backup: &Backup| {
        if !backup.is_regular {
            return backup.path.is_file() && now.since(backup.time) > SNAPSHOT_DAYS * DAY;
        }
        let (date, week) = (backup.time.date(zone), backup.time.date(zone).iso_week_date());
        recent += 1;
        let is_daily = days.len() < DAILY && days.insert(date);
        let is_weekly = !days.contains(&date) && weeks.len() < WEEKLY && weeks.insert((week.year(), week.week()));
        !(is_daily || is_weekly || recent <= DAILY && now.since(backup.time) < DAY - crate::HOUR)
    };
    backups.into_iter().filter(goes).collect()
}

impl Key {
    pub fn of(config: &Config) -> Self {
        Self { passphrase: config.secrets.get(PASSPHRASE).map(|secret| secret.expose().to_owned()), identities: None }
    }
}

impl Ops {
    pub(crate) fn backups(&self) -> Vec<Backup> {
        let config = self.config.get();
        backups_in(&[folder(&config), config.home.backups()])
    }

    /// The names of those that hold what was stored at that time.
    pub fn backups_since(&self, time: Millis) -> Vec<String> {
        let made_since = self.backups().into_iter().filter(|backup| backup.time.0 + 1000 > time.0);
        made_since.filter_map(|backup| Some(backup.path.file_name()?.to_string_lossy().into_owned())).collect()
    }

    fn scratch(&self) -> Result<tempfile::TempDir> {
        let scratch = self.config.get().home.scratch();
        Ok(std::fs::create_dir_all(&scratch).and_then(|()| tempfile::tempdir_in(scratch))?)
    }

    pub async fn back_up(&self) -> Result<Sheet> {
        let (_alone, config) = (self.backing_up.lock().await, self.config.get());
        let (folder, mut key) = (folder(&config), Key::of(&config));
        // Its parent is not made, since that may be a disk which is not mounted.
        if !folder.is_dir() {
            std::fs::create_dir(&folder).with_context(|| say!("backup-no-folder", path = folder.display()))?;
        }
        let lock = match (recipients(&config)?, &key.passphrase) {
            (Some((lock, identity)), _) => {
                key.identities = Some(identity);
                lock
            }
            (None, Some(passphrase)) => Lock::Passphrase(passphrase.clone()),
            (None, None) => Lock::None,
        };
        let is_sealed = !matches!(lock, Lock::None);
        let secret = if is_sealed { Vec::new() } else { secret_files(&config) };
        let (path, scratch) =
            (new_path(&folder, if is_sealed { ".tar.gz.age" } else { ".tar.gz" }).await, self.scratch()?);
        let draft = tempfile::TempPath::try_from_path(folder.join(".matins-unfinished"))?;
        archive::pack(&config.home, &draft, scratch.path(), lock, secret).await?;
        let manifest = archive::unpack(&draft, scratch.path(), key).await?;
        draft.persist(&path)?;
        self.copy_retractions().await?;
        self.store.set_mark(VERIFIED_MARK, &(&path, checksum(&path).await?)).await?;
        for old in surplus(self.backups(), Millis::now(), &config.settings.timezone) {
            std::fs::remove_file(old.path)?;
        }
        let bytes = path.metadata()?.len();
        let mut sheet = Sheet::of(json!({
            "path": path, "bytes": bytes, "encrypted": is_sealed, "verified": true, "files": manifest.files.len(),
        }));
        sheet.say(say!("backup-done", path = path.display(), size = crate::bytes_text(bytes)));
        sheet.blocks.extend((!is_sealed).then(|| Block::Sentence(say!("backup-plain"))));
        Ok(sheet)
    }

    pub(crate) fn list_backups(&self, owner: &Person) -> Result<Sheet> {
        let backups = self.backups();
        let mut sheet =
            Sheet::of(backups.iter().map(|it| json!({ "path": it.path, "time": it.time.timestamp() })).collect());
        backups.iter().for_each(|backup| {
            sheet.say(format!("{} · {}", local_time(backup.time, &self.zone(owner)), backup.path.display()))
        });
        Ok(sheet.or(say!("dashboard-no-backup")))
    }

    /// The latest must be recent, and be the very bytes that were verified. In `depth`, it is restored once more.
    pub(crate) async fn check_backup(&self, in_depth: bool) -> Check {
        let examine = async {
            let Some((path, sum)) = self.store.mark::<(PathBuf, u32)>(VERIFIED_MARK).await? else { return Ok(None) };
            let latest = self.backups().into_iter().find(|backup| backup.path == path);
            let age = Millis::now().since(latest.with_context(|| say!("backup-gone", path = path.display()))?.time);
            ensure!(checksum(&path).await? == sum, say!("backup-damaged", path = path.display()));
            ensure!(age < 2 * DAY || !self.serving, say!("backup-old", age = span_text(age)));
            if in_depth && path.extension().is_some_and(|ending| ending == "gz") {
                archive::unpack(&path, self.scratch()?.path(), Key::default()).await?;
            }
            Ok(Some(say!("check-backup", age = span_text(age.max(Duration::from_secs(1))))))
        };
        examine
            .await
            .transpose()
            .map_or_else(|| Check::note("backup", say!("check-no-backup")), |result| Check::of("backup", result))
    }
}

/// They are backed up only under encryption.
fn secret_files(config: &Config) -> Vec<&'static str> {
    let holds_keys = |name: &&str| {
        std::fs::read_to_string(config.home.path().join(name)).is_ok_and(|text| config.secrets.is_in(&text))
    };
    [".env"].into_iter().chain(["mcp.json", "matins.toml"].into_iter().filter(holds_keys)).collect()
}

async fn checksum(path: &Path) -> Result<u32> {
    let mut file = flate2::CrcReader::new(std::fs::File::open(path)?);
    Ok(spawn_blocking(move || std::io::copy(&mut file, &mut std::io::sink()).map(|_| file.crc().sum())).await??)
}
