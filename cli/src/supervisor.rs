//! `matins serve`: starts the worker, and another when it crashes, hangs, loses Discord or outgrows its memory.

use std::io::IsTerminal;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus};
use std::time::Duration;

use anyhow::{Context, Result};
use matins_assistant::{Letter, Link};
use matins_config::{Config, Home, Severity, say, span_text};
use matins_outbox::{Card, Notice, Push};
use matins_scheduler::local_time;
use matins_store::Millis;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use sd_notify::NotifyState;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::UnixStream;
use tokio::process::{Child, Command};
use tokio::signal::unix::{SignalKind, signal};

use crate::backoff::Starts;
use crate::upgrade::phase::{BETWEEN_LOOKS, Phase};
use crate::worker::{BETWEEN_BEATS, Beat};

/// They are counted rather than timed, so that a suspend is no hang.
const MISSED_BEATS: u32 = 15;
const USUAL_SILENCE: Duration = Duration::from_secs(5 * 60);
/// A restart that did not bring Discord back is likely not to: the network is down.
const SILENCE_AGAIN: u32 = 12;
const MOST_MEMORY: u64 = 8 << 30;
const BEATS_PER_HEARTBEAT: u32 = 60;
const LEAVING_TIME: Duration = Duration::from_secs(20);
/// The failure in a row from which the worker is no longer trusted to report for itself.
const ESCALATE_AT: u32 = 3;
/// At the longest wait, that is about twice a day.
const ESCALATE_EVERY: u32 = 150;
/// The worker has printed a fault that a person has to fix.
const FAULT: i32 = 1;

struct Supervisor {
    home: Home,
    /// The last that could be read.
    config: Option<Config>,
    starts: Starts,
    was_silent: bool,
    /// Where an upgrade has put the program that workers are started from.
    upgraded: Option<PathBuf>,
}

pub async fn supervise(home: Home) -> Result<ExitCode> {
    let _alone = crate::holder::try_lock(&home.supervisor_lock())?.with_context(|| say!("already-serving"))?;
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let (mut supervisor, mut worker) =
        (Supervisor { starts: Starts::load(&home), home, config: None, was_silent: false, upgraded: None }, None);
    let _ = sd_notify::notify(&[NotifyState::Ready]);
    let reassure = async {
        loop {
            let _ = sd_notify::notify(&[NotifyState::Watchdog]);
            tokio::time::sleep(5 * BETWEEN_BEATS).await;
        }
    };
    tokio::select! {
        ended = supervisor.follow_upgrades(&mut worker) => return ended,
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
        () = reassure => {}
    }
    let _ = sd_notify::notify(&[NotifyState::Stopping]);
    if let Some((worker, _line)) = &mut worker {
        dismiss(worker).await?;
    }
    Ok(ExitCode::SUCCESS)
}

/// It is given time to finish what it has under way.
async fn dismiss(worker: &mut Child) -> Result<()> {
    if let Some(id) = worker.id() {
        let _ = kill(Pid::from_raw(id.cast_signed()), Signal::SIGTERM);
    }
    if tokio::time::timeout(LEAVING_TIME, worker.wait()).await.is_err() {
        worker.kill().await?;
    }
    Ok(())
}

impl Supervisor {
    /// Keeps a worker running, except while an upgrade needs it stopped.
    async fn follow_upgrades(&mut self, worker: &mut Option<(Child, BufReader<UnixStream>)>) -> Result<ExitCode> {
        // Once the file has been replaced, Linux no longer gives its path.
        let (home, program) = (self.home.clone(), std::env::current_exe()?.canonicalize()?);
        let must_stop = || Phase::of(&home).is_some_and(|phase| phase.stops_worker());
        loop {
            let stop = async {
                while !must_stop() {
                    tokio::time::sleep(BETWEEN_BEATS).await;
                }
            };
            tokio::select! {
                biased;
                () = stop => {}
                ended = self.keep_running(worker) => if let Some(code) = ended? { return Ok(code) },
            }
            tracing::info!("pausing for an upgrade");
            if let Some((worker, _line)) = worker {
                dismiss(worker).await?;
            }
            (self.upgraded, self.starts.failures) = (Some(program.clone()), 0);
            while must_stop() {
                if Phase::of(&home) == Some(Phase::Renew) {
                    Phase::Try.set(&home)?;
                    let error = std::process::Command::new(&program).args(std::env::args_os().skip(1)).exec();
                    Phase::Failed(error.to_string()).set(&home)?;
                }
                tokio::time::sleep(BETWEEN_LOOKS).await;
            }
        }
    }

    /// `None` if a worker has ended that an upgrade was trying.
    async fn keep_running(&mut self, worker: &mut Option<(Child, BufReader<UnixStream>)>) -> Result<Option<ExitCode>> {
        let mut cause = None::<String>;
        loop {
            // Someone who starts it by hand has dealt with whatever it was.
            let wait = if cause.is_none() && std::io::stderr().is_terminal() {
                Duration::ZERO
            } else {
                self.starts.wait(Millis::now())
            };
            if !wait.is_zero() {
                tracing::warn!(wait_ms = wait.as_millis(), "the next start is held back");
                tokio::time::sleep(wait).await;
            }
            self.starts.note_start(Millis::now());
            self.starts.save(&self.home);
            let (child, line) = worker.insert(start(self.upgraded.as_deref(), cause.as_deref())?);
            let (mut failure, status) = self.watch(child, line).await?;
            if status.and_then(|status| status.code()) == Some(FAULT) && Config::load(self.home.clone()).is_err() {
                failure = say!("worker-bad-settings");
            }
            if Phase::of(&self.home) == Some(Phase::Try) {
                return Ok(Phase::Failed(failure).set(&self.home).map(|()| None)?);
            }
            self.starts.note_failure(Millis::now());
            self.starts.save(&self.home);
            let is_fatal = cause.is_none() && status.and_then(|status| status.code()) == Some(FAULT);
            if is_fatal {
                if self.starts.failures == 1 {
                    self.alert(say!("supervisor-gives-up"), &failure, false).await;
                }
                return Ok(Some(ExitCode::FAILURE));
            }
            tracing::error!("{failure}");
            if self.starts.failures % ESCALATE_EVERY == ESCALATE_AT {
                self.alert(say!("supervisor-struggles"), &failure, true).await;
            }
            cause = Some(failure);
        }
    }

    /// Until the worker is gone. Gives why, and its status if it ended by itself.
    async fn watch(
        &mut self,
        worker: &mut Child,
        line: &mut BufReader<UnixStream>,
    ) -> Result<(String, Option<ExitStatus>)> {
        let (mut lines, mut ticks, id) =
            (line.lines(), tokio::time::interval(BETWEEN_BEATS), worker.id().unwrap_or_default());
        ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        let (mut missed, mut silent, mut healthy, mut age, mut is_open) = (0, 0, 0_u32, 0_u32, true);
        loop {
            tokio::select! {
                status = worker.wait() => {
                    let status = status?;
                    return Ok((say!("worker-ended", status = status), Some(status)));
                }
                line = lines.next_line(), if is_open => {
                    let Ok(Some(line)) = line else { is_open = false; continue };
                    let Beat { discord, reach } = serde_json::from_str(&line).unwrap_or_default();
                    let is_well = matches!(discord, Some(Link::Connected | Link::Off));
                    (missed, silent) = (0, if is_well || discord.is_none() { 0 } else { silent + 1 });
                    self.was_silent &= discord != Some(Link::Connected);
                    self.starts.reach = reach.or(self.starts.reach.take());
                    if is_well && healthy.is_multiple_of(BEATS_PER_HEARTBEAT) {
                        self.send_heartbeat();
                    }
                    healthy += u32::from(is_well);
                }
                _ = ticks.tick() => {
                    if age.is_multiple_of(10) {
                        let config = Config::load(self.home.clone()).or_else(|_| Config::last_good(self.home.clone()));
                        self.config = config.ok().or(self.config.take());
                    }
                    (missed, age) = (missed + 1, age + 1);
                    if let Some(failure) = self.judge(worker, id, missed, silent).await? {
                        return Ok((failure, None));
                    }
                }
            }
        }
    }

    /// Ends a worker that is past helping, and says why.
    async fn judge(&mut self, worker: &mut Child, id: u32, missed: u32, silent: u32) -> Result<Option<String>> {
        let settings = self.config.as_ref().map(|config| config.settings.supervisor.clone()).unwrap_or_default();
        let most = settings.memory_mb.map_or_else(
            || MOST_MEMORY.min(matins_host::total_memory() / 4 * 3),
            |megabytes| megabytes.get().saturating_mul(1_000_000),
        );
        let silence =
            settings.silence.map_or(USUAL_SILENCE, |it| it.0) * if self.was_silent { SILENCE_AGAIN } else { 1 };
        Ok(Some(if missed > MISSED_BEATS {
            worker.kill().await?;
            say!("worker-hung", count = MISSED_BEATS)
        } else if matins_host::memory_of(id) > most {
            worker.kill().await?;
            say!("worker-too-large", megabytes = most / 1_000_000)
        } else if silent * BETWEEN_BEATS > silence {
            self.was_silent = true;
            dismiss(worker).await?;
            say!("worker-silent", length = span_text(silence))
        } else {
            return Ok(None);
        }))
    }

    fn send_heartbeat(&self) {
        let url = self
            .config
            .as_ref()
            .and_then(|config| config.secrets.expanded(config.settings.supervisor.heartbeat_url.as_ref()?).ok());
        let Some(url) = url else { return };
        tokio::spawn(async move {
            if let Err(error) =
                matins_host::http().get(url).timeout(LEAVING_TIME).send().await.and_then(|it| it.error_for_status())
            {
                tracing::warn!("the heartbeat was not taken: {}", error.without_url());
            }
        });
    }

    /// On every route at once, since nothing here can try again.
    async fn alert(&self, headline: String, cause: &str, on_discord: bool) {
        let Some(config) = &self.config else { return };
        let time = local_time(Millis::now(), &config.settings.timezone);
        let card = Card { headline, source: say!("author-matins"), severity: Severity::Critical, time };
        let (notice, mut sending) =
            (Notice { card: card.clone(), text: cause.to_owned() }, tokio::task::JoinSet::new());
        for push in Push::all(config).unwrap_or_default() {
            let notice = notice.clone();
            sending.spawn(async move { push.send(&notice).await.map(drop).map_err(anyhow::Error::from) });
        }
        if let Some(reach) = self.starts.reach.clone().filter(|_| on_discord) {
            let (config, letter) = (config.clone(), Letter { card: Some(card), ..Letter::plain(cause) });
            sending.spawn(async move { matins_bot::send_unstored(&config, &reach, &letter).await });
        }
        for error in sending.join_all().await.into_iter().filter_map(Result::err) {
            tracing::error!("an alert could not be sent: {error}");
        }
    }
}

fn start(upgraded: Option<&Path>, after: Option<&str>) -> Result<(Child, BufReader<UnixStream>)> {
    let (line, theirs) = std::os::unix::net::UnixStream::pair()?;
    let program = upgraded.map(Path::to_owned).or_else(|| std::env::current_exe().ok());
    let program = program.filter(|path| path.exists()).map_or_else(matins_host::own_program, Ok)?;
    let mut command = Command::new(program);
    command
        .arg(crate::arguments::WORKER)
        .args(after.iter().flat_map(|cause| ["--after", cause]))
        .stdin(OwnedFd::from(theirs));
    line.set_nonblocking(true)?;
    Ok((command.env_remove("NOTIFY_SOCKET").spawn()?, BufReader::new(UnixStream::from_std(line)?)))
}
