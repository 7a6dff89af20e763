//! `matins upgrade`: installs a release, and goes back unless it comes up healthy.

pub mod phase;

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use matins_assistant::{Installation, Link, Request, Response, Snapshot};
use matins_config::{Config, Home, say, span_text};
use serde_json::{Value, json};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{sleep, timeout};

use crate::holder::try_lock;
use crate::screen::{print_json, print_line};
use crate::session::try_call;
use crate::socket::Call;
use phase::{BETWEEN_LOOKS, Phase};

/// For a worker to leave, or to come up.
const PATIENCE: Duration = Duration::from_secs(2 * 60);
const MIGRATION_TIME: Duration = Duration::from_secs(15 * 60);
/// For how long a worker must have served to count as healthy.
const STEADY_SECONDS: u64 = 10;

#[derive(clap::Args)]
pub struct Options {
    /// A release's .tar.gz, with its .sha256 file beside it
    #[arg(required_unless_present = "undo")]
    archive: Option<PathBuf>,
    /// Go back to the version from before the last upgrade
    #[arg(long, conflicts_with = "archive")]
    undo: bool,
}

struct Upgrade {
    home: Home,
    installation: Installation,
    is_supervised: bool,
    /// Then it must be so afterwards.
    was_connected: bool,
    _alone: File,
}

pub async fn run(home: Home, options: Options, json: bool) -> Result<()> {
    let installation = Installation::own()?;
    if options.undo && !installation.is_previous {
        // Only that version knows which data it can use.
        ensure!(
            installation.previous.exists(),
            say!("upgrade-nothing-to-undo", path = installation.previous.display())
        );
        return Err(std::process::Command::new(&installation.previous).args(std::env::args_os().skip(1)).exec().into());
    }
    ensure!(options.undo || !installation.is_previous, say!("upgrade-undo-first"));
    let upgrade = Upgrade::begin(home, installation).await?;
    let (sentence, mut data) = match options.archive {
        Some(archive) => upgrade.install(&archive).await.inspect_err(|_| upgrade.installation.unstage())?,
        None => {
            let _deaf = ignore_signals()?;
            let data = Snapshot::restore_if_needed(Snapshot::latest(&upgrade.home), &upgrade.home);
            (upgrade.go_back(data).await?, json!({ "version": env!("CARGO_PKG_VERSION") }))
        }
    };
    data["result"] = sentence.as_str().into();
    data["serving"] = upgrade.is_supervised.into();
    if json { print_json(&data) } else { print_line(&sentence) }
}

/// Neither Ctrl-C nor a lost terminal leaves it half done.
fn ignore_signals() -> Result<impl Sized> {
    Ok((signal(SignalKind::interrupt())?, signal(SignalKind::hangup())?, signal(SignalKind::terminate())?))
}

impl Upgrade {
    async fn begin(home: Home, installation: Installation) -> Result<Self> {
        let (alone, is_supervised) = (Phase::begin(&home).await?, try_lock(&home.supervisor_lock())?.is_none());
        let presence = match timeout(PATIENCE, try_call(&home, &Call::Request(Request::Status), &mut drop)).await {
            Ok(Ok(Some(Response::Status(status)))) => Some(status.presence),
            _ => None,
        };
        ensure!(is_supervised || !presence.is_some_and(|it| it.serving), say!("upgrade-prompt-open"));
        let was_connected = presence.is_some_and(|it| it.discord == Link::Connected);
        Ok(Self { home, installation, is_supervised, was_connected, _alone: alone })
    }

    async fn install(&self, archive: &Path) -> Result<(String, Value)> {
        let (home, config) = (&self.home, Config::load(self.home.clone())?);
        self.installation.stage(archive)?;
        let named = output(&self.installation.staged, &["--version"], PATIENCE).await;
        let named = named.with_context(|| say!("upgrade-does-not-run"))?;
        let version = named
            .trim()
            .strip_prefix("matins ")
            .with_context(|| say!("upgrade-no-release", path = archive.display()))?;
        eprintln!("{}", say!("upgrade-begins", version = version));
        let (_deaf, lock) = (ignore_signals()?, self.pause().await?);
        let snapshot = Snapshot::before_upgrade(&config).await?;
        self.installation.replace()?;
        drop(lock);
        let (cause, back) = if let Err(cause) = self.status(MIGRATION_TIME).await {
            (cause, self.go_back(snapshot.rewind(home)).await)
        } else if let Err(cause) = self.resume(version).await {
            (cause, self.go_back(Snapshot::restore_if_needed(Some(snapshot), home)).await)
        } else {
            let sentence = say!("upgrade-done", version = version, path = snapshot.0.display());
            return Ok((sentence, json!({ "version": version, "snapshot": snapshot.0 })));
        };
        let back = back.unwrap_or_else(|error| format!("{error:#}"));
        bail!("{}\n{back}", say!("upgrade-failed", version = version, cause = format!("{cause:#}")))
    }

    /// Gives the data folder's lock, once the worker and any command have let go of it.
    async fn pause(&self) -> Result<File> {
        Phase::Pause.set(&self.home)?;
        let free = async {
            loop {
                if let Some(lock) = try_lock(&self.home.lock())? {
                    return Ok(lock);
                }
                sleep(BETWEEN_LOOKS).await;
            }
        };
        timeout(PATIENCE, free).await.map_err(|_| anyhow!(say!("upgrade-busy")))?
    }

    /// To the version that this process is. `data` puts the data in order, and says how.
    async fn go_back(&self, data: impl Future<Output = Result<String>>) -> Result<String> {
        let version = env!("CARGO_PKG_VERSION");
        let back = async {
            let (_lock, data) = (self.pause().await?, data.await?);
            self.installation.put_back().map(|()| data)
        };
        let data = back.await.with_context(|| say!("upgrade-stuck", path = self.installation.previous.display()))?;
        let sentence = format!("{} {data}", say!("upgrade-undone", version = version));
        self.resume(version).await.with_context(|| format!("{sentence}\n{}", say!("upgrade-not-serving")))?;
        Ok(sentence)
    }

    /// The supervisor is replaced only after a worker has proved itself, so that it outlives one that does not.
    async fn resume(&self, version: &str) -> Result<()> {
        if self.is_supervised {
            for (phase, seconds) in [(Phase::Try, STEADY_SECONDS), (Phase::Renew, 0)] {
                phase.set(&self.home)?;
                self.until_healthy(version, seconds).await?;
            }
        }
        Ok(())
    }

    async fn until_healthy(&self, version: &str, seconds: u64) -> Result<()> {
        let mut lack = say!("upgrade-lacks-worker");
        let wait = async {
            loop {
                sleep(BETWEEN_LOOKS).await;
                match Phase::of(&self.home) {
                    Some(Phase::Failed(cause)) => bail!(cause),
                    // With no worker, the question would itself open the data folder.
                    Some(Phase::Try) if crate::socket::connect(&self.home).await.is_ok() => {}
                    _ => continue,
                }
                match self.status(PATIENCE).await {
                    Err(error) => lack = format!("{error:#}"),
                    Ok(status) if status["serving"] != true => {}
                    Ok(status) if status["version"] != version => bail!(say!("upgrade-other-program")),
                    Ok(status) if self.was_connected && status["discord"] != "connected" => {
                        lack = say!("upgrade-lacks-discord");
                    }
                    Ok(status) if status["uptime_seconds"].as_u64() >= Some(seconds) => return Ok(()),
                    Ok(_) => {}
                }
            }
        };
        let waited = timeout(PATIENCE, wait).await;
        waited.unwrap_or_else(|_| Err(anyhow!(lack).context(say!("upgrade-too-slow", length = span_text(PATIENCE)))))
    }

    /// It is asked of the installed program, since the socket's format belongs to one version. If nothing is serving,
    /// that opens and migrates the data.
    async fn status(&self, patience: Duration) -> Result<Value> {
        let text = output(&self.installation.program, &["status", "--json"], patience).await?;
        let status: Value = serde_json::from_str(&text)?;
        match status["database_fault"].as_str() {
            Some(cause) => bail!(say!("status-database-fault", cause = cause)),
            None => Ok(status),
        }
    }
}

async fn output(program: &Path, arguments: &[&str], patience: Duration) -> Result<String> {
    let mut command = tokio::process::Command::new(program);
    // In a group of its own, it is out of the reach of Ctrl-C.
    command.args(arguments).stdin(Stdio::null()).process_group(0).kill_on_drop(true);
    let ended = timeout(patience, command.output()).await;
    let ended = ended.map_err(|_| anyhow!(say!("upgrade-too-slow", length = span_text(patience))))??;
    ensure!(ended.status.success(), "{} ({})", String::from_utf8_lossy(&ended.stderr).trim(), ended.status);
    Ok(String::from_utf8_lossy(&ended.stdout).into_owned())
}
