//! `matins restore`, which needs the data folder to itself.

use std::path::PathBuf;

use anyhow::{Context, Result};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use matins_assistant::{Block, Key, Request};
use matins_config::{Config, Home, say};
use matins_scheduler::local_time;
use matins_store::Millis;

use crate::screen::{print_json, print_line};
use crate::session::Session;

pub async fn restore(home: Home, file: Option<PathBuf>, identity: Option<PathBuf>, json: bool) -> Result<()> {
    let lock = |path: PathBuf| crate::holder::try_lock(&path)?.with_context(|| say!("restore-busy"));
    let locks = (lock(home.supervisor_lock())?, lock(home.lock())?);
    let identities =
        identity.map(|path| std::fs::read_to_string(&path).with_context(|| path.display().to_string())).transpose()?;
    let key = Key { passphrase: std::env::var("MATINS_BACKUP_PASSPHRASE").ok(), identities };
    let mut sheet = matins_assistant::restore(&home, file.map(std::path::absolute).transpose()?, key).await?;
    // The folder for what was replaced can be removed only if it is empty.
    if sheet.data["replaced"].as_str().is_some_and(|kept| std::fs::remove_dir(kept).is_ok()) {
        let time = Millis(serde_json::from_value::<Timestamp>(sheet.data["time"].clone())?.as_millisecond());
        let zone = Config::load(home.clone()).map_or_else(|_| TimeZone::system(), |config| config.settings.timezone);
        sheet.blocks[0] = Block::Sentence(say!("restore-done-fresh", time = local_time(time, &zone)));
        sheet.data["replaced"] = serde_json::Value::Null;
    }
    drop(locks);
    if json { print_json(&sheet.data) } else { print_line(&sheet.text()) }?;
    // Opening it is what removes again whatever was forgotten since.
    let opened = Session::with(home, async |session| session.request(Request::Status, drop).await).await;
    opened.map(drop).with_context(|| say!("restore-unopened"))
}
