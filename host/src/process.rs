//! Child processes that inherit no secret, stay within limits, and end with everything that they started.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};

pub(crate) const USUAL_PATH: &str = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin:/opt/homebrew/bin";
const INHERITED: &str = "HOME USER LOGNAME SHELL LANG LC_ALL TZ TMPDIR XDG_RUNTIME_DIR XDG_CONFIG_HOME XDG_CACHE_HOME \
                         XDG_DATA_HOME DBUS_SESSION_BUS_ADDRESS SSH_AUTH_SOCK SSL_CERT_FILE SSL_CERT_DIR \
                         NODE_EXTRA_CA_CERTS HTTPS_PROXY HTTP_PROXY NO_PROXY https_proxy http_proxy no_proxy";
/// Of each end of the output.
const KEPT_BYTES: usize = 8000;
const MOST_OUTPUT: usize = 16 << 20;
const MOST_PROCESSES: usize = 256;
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub time: Duration,
    /// In bytes, of all its processes together.
    pub memory: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// With the shell's number for a signal.
    Exited(i32),
    OutOfTime,
    OutOfMemory,
    TooMuchOutput,
}

#[derive(Clone, Debug)]
pub struct Finished {
    /// Both streams as they were written, without the middle if it is long.
    pub output: String,
    pub ending: Ending,
}

fn search_path() -> OsString {
    std::env::var_os("PATH").unwrap_or(USUAL_PATH.into())
}

pub fn find_program(name: &str) -> Option<PathBuf> {
    which::which_in(name, Some(search_path()), "/").ok()
}

/// This program. On Linux it can be started again even after an upgrade has replaced its file.
pub fn own_program() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") {
        Ok(format!("/proc/{}/exe", std::process::id()).into())
    } else {
        std::env::current_exe()
    }
}

/// A command with only those variables that programs need in order to work.
pub fn plain_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    let inherited = INHERITED.split_whitespace().filter_map(|name| Some((name, std::env::var_os(name)?)));
    command.env_clear().envs(inherited).env("PATH", search_path()).stdin(Stdio::null());
    command
}

/// The shell that commands are written for.
pub fn shell() -> &'static str {
    if std::path::Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" }
}

/// A process and its descendants, which are killed when this is dropped.
pub struct Group {
    pub child: Child,
    leader: u32,
}

impl Group {
    pub fn start(mut command: Command) -> io::Result<Self> {
        let child = command.process_group(0).spawn()?;
        Ok(Self { leader: child.id().unwrap_or_default(), child })
    }

    /// Lets them live on, even after Matins has ended.
    pub fn release(mut self) {
        self.leader = 0;
    }

    fn kill(&mut self) {
        if self.leader != 0 {
            let _ = killpg(Pid::from_raw(std::mem::take(&mut self.leader).cast_signed()), Signal::SIGKILL);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Whatever it leaves running in the background ends with it.
pub async fn run(mut command: Command, limits: Limits) -> io::Result<Finished> {
    let (reader, writer) = io::pipe()?;
    command.stdout(writer.try_clone()?).stderr(writer);
    let (mut group, mut reader) = (Group::start(command)?, pipe::Receiver::from_owned_fd(reader.into())?);
    let (leader, mut output) = (group.leader, Ends::default());
    let flood = async {
        output.read(&mut reader).await;
        if output.total <= MOST_OUTPUT {
            std::future::pending().await
        }
    };
    let ending = tokio::select! {
        status = group.child.wait() => {
            let status = status?;
            Ending::Exited(status.code().unwrap_or(128 + status.signal().unwrap_or(0)))
        }
        () = flood => Ending::TooMuchOutput,
        () = tokio::time::sleep(limits.time) => Ending::OutOfTime,
        () = outgrows(leader, limits.memory), if limits.memory < u64::MAX => Ending::OutOfMemory,
    };
    group.kill();
    // A process that left the group may hold the pipe open.
    let _ = tokio::time::timeout(BETWEEN_LOOKS, output.read(&mut reader)).await;
    Ok(Finished { output: output.text(), ending })
}

#[derive(Default)]
struct Ends {
    kept: Vec<u8>,
    total: usize,
}

impl Ends {
    async fn read(&mut self, reader: &mut pipe::Receiver) {
        let mut buffer = vec![0; 1 << 16];
        while self.total <= MOST_OUTPUT
            && let Ok(length @ 1..) = reader.read(&mut buffer).await
        {
            self.total += length;
            self.kept.extend_from_slice(&buffer[..length]);
            if self.kept.len() > 2 * KEPT_BYTES {
                self.kept.drain(KEPT_BYTES..self.kept.len() - KEPT_BYTES);
            }
        }
    }

    fn text(mut self) -> String {
        if let left_out @ 1.. = self.total - self.kept.len() {
            self.kept.splice(KEPT_BYTES..KEPT_BYTES, format!("\n[… {left_out} bytes left out …]\n").into_bytes());
        }
        String::from_utf8_lossy(&self.kept).into_owned()
    }
}

async fn outgrows(leader: u32, memory: u64) {
    loop {
        tokio::time::sleep(BETWEEN_LOOKS).await;
        let (processes, bytes) = tokio::task::spawn_blocking(move || family_size(leader)).await.unwrap_or_default();
        if processes > MOST_PROCESSES || bytes > memory {
            return;
        }
    }
}

/// How many processes descend from one, itself included, and the bytes that they hold.
pub fn family_size(ancestor: u32) -> (usize, u64) {
    let mut system = crate::vitals::system();
    system.refresh_processes_specifics(
        ProcessesToUpdate::All,
        true,
        ProcessRefreshKind::nothing().without_tasks().with_memory(),
    );
    let (mut family, mut before) = (HashSet::from([sysinfo::Pid::from_u32(ancestor)]), 0);
    while std::mem::replace(&mut before, family.len()) < family.len() {
        let children =
            system.processes().values().filter(|it| it.parent().is_some_and(|parent| family.contains(&parent)));
        family.extend(children.map(sysinfo::Process::pid).collect::<Vec<_>>());
    }
    (family.len(), family.iter().filter_map(|id| system.process(*id)).map(sysinfo::Process::memory).sum())
}
