//! `matins browser`.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use matins_assistant::{Command, browser_program, profile_arguments};
use matins_config::{Config, say};
use url::Url;

use crate::session::Session;

/// Returns when the window is closed.
pub async fn open(session: &Session, url: Option<Url>) -> Result<()> {
    let settings = Config::load(session.home.clone())?.settings.browser.with_context(|| say!("browser-unset"))?;
    crate::reports::request(session, Command::CloseBrowser).await?;
    session.close().await;
    // The one without a window has to let go of the profile.
    for _ in (0..50).take_while(|_| session.home.browser_profile().join("SingletonLock").is_symlink()) {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    let mut command = tokio::process::Command::new(browser_program(&settings)?);
    let status = command
        .args(profile_arguments(&session.home))
        .args(url.map(String::from))
        .stderr(std::process::Stdio::null())
        .status()
        .await?;
    ensure!(status.success(), say!("browser-no-window"));
    Ok(())
}
