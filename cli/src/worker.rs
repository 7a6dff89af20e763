//! The process that serves under the supervisor. Its standard input is their line to each other.

use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Result;
use matins_assistant::{Assistant, Link};
use matins_config::Home;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::holder::Purpose;

pub const BETWEEN_BEATS: Duration = Duration::from_secs(1);

/// Its runtime is turning.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Beat {
    /// `None` until the data folder is open.
    pub discord: Option<Link>,
    /// The address of the owner's DMs.
    pub reach: Option<String>,
}

pub async fn work(home: Home, after: Option<String>) -> Result<()> {
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_pdeathsig(nix::sys::signal::Signal::SIGKILL)?;
    let mut line = UnixStream::from(std::io::stdin().as_fd().try_clone_to_owned()?);
    let mut listening = line.try_clone()?;
    // The line closes when the supervisor dies.
    std::thread::Builder::new().stack_size(64 << 10).spawn(move || {
        let _ = listening.read_to_end(&mut Vec::new());
        std::process::exit(1)
    })?;
    let opened = Arc::new(OnceLock::<Arc<Assistant>>::new());
    let seen = opened.clone();
    tokio::spawn(async move {
        loop {
            let beat = seen
                .get()
                .map(|it| Beat { discord: Some(it.presence().discord), reach: it.paired().swap_remove(0).reach });
            let _ = line.write_all(format!("{}\n", json!(beat.unwrap_or_default())).as_bytes());
            tokio::time::sleep(BETWEEN_BEATS).await;
        }
    });
    let holder =
        crate::serve::take_over(&home, if after.is_some() { Purpose::ServeAgain } else { Purpose::Serve }).await?;
    opened.get_or_init(|| holder.assistant.clone());
    if let Some(cause) = after {
        let assistant = holder.assistant.clone();
        tokio::spawn(async move { assistant.note_restart(&cause).await });
    }
    crate::serve::until_signalled(holder).await
}
