//! `matins restore`, which needs the data folder to itself.

use std::path::PathBuf;

use anyhow::{Context, Result};
use matins_assistant::{Key, Request};
use matins_config::{Home, say};

use crate::screen::{print_json, print_line};
use crate::session::Session;

pub async fn restore(home: Home, file: Option<PathBuf>, identity: Option<PathBuf>, json: bool) -> Result<()> {
    let lock = |path: PathBuf| crate::holder::try_lock(&path)?.with_context(|| say!("restore-busy"));
    let locks = (lock(home.supervisor_lock())?, lock(home.lock())?);
    let identities =
        identity.map(|path| std::fs::read_to_string(&path).with_context(|| path.display().to_string())).transpose()?;
    let key = Key { passphrase: std::env::var("MATINS_BACKUP_PASSPHRASE").ok(), identities };
    let sheet = matins_assistant::restore(&home, file.map(std::path::absolute).transpose()?, key).await?;
    drop(locks);
    if json { print_json(&sheet.data) } else { print_line(&sheet.text()) }?;
    // Opening it is what removes again whatever was forgotten since.
    let opened = Session::with(home, async |session| session.request(Request::Status, drop).await).await;
    opened.map(drop).with_context(|| say!("restore-unopened"))
}
