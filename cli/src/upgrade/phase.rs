//! How an upgrade and the supervisor talk: through a file, which counts only while the upgrade holds its lock.
//! They may be of different versions, so the file's format must stay as it is.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use matins_config::{Home, say};
use serde::{Deserialize, Serialize};
use serde_json::json;

pub const BETWEEN_LOOKS: Duration = Duration::from_millis(500);

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    /// The supervisor goes on as usual.
    Prepare,
    /// No worker may run.
    Pause,
    /// A worker is started from the installed program, once.
    Try,
    /// The supervisor's answer, if that worker has ended.
    Failed(String),
    /// The supervisor becomes the installed program, and answers with `Try`.
    Renew,
}

fn path(home: &Home) -> PathBuf {
    home.path().join("upgrade.lock")
}

impl Phase {
    /// The upgrade lasts as long as the file is open.
    pub async fn begin(home: &Home) -> Result<File> {
        let lock = File::options().create(true).append(true).open(path(home))?;
        // The supervisor has the lock for an instant whenever it looks.
        for _ in 0..20 {
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) => tokio::time::sleep(BETWEEN_LOOKS / 7).await,
                locked => {
                    locked?;
                    return Ok(Self::Prepare.set(home).map(|()| lock)?);
                }
            }
        }
        bail!(say!("upgrade-under-way"))
    }

    /// `None` if no upgrade is under way.
    pub fn of(home: &Home) -> Option<Self> {
        let file = File::open(path(home)).ok()?;
        let is_locked = matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
        is_locked.then(|| {
            let first = serde_json::Deserializer::from_reader(&file).into_iter().next();
            first.and_then(Result::ok).unwrap_or(Self::Prepare)
        })
    }

    /// It is written over the last, so the file is never empty, and a full disk is no hindrance.
    pub fn set(&self, home: &Home) -> std::io::Result<()> {
        let mut file = File::options().write(true).open(path(home))?;
        std::io::Write::write_all(&mut file, format!("{}\n", json!(self)).as_bytes())
    }

    pub fn stops_worker(&self) -> bool {
        !matches!(self, Self::Prepare | Self::Try)
    }
}
