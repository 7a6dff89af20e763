//! One run of the `matins` binary.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use nix::pty::{Winsize, openpty};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use tokio::process::{Child, Command};

use crate::waiting::{Watched, deadline};

/// Everything written to one stream so far, and whether it has ended.
#[derive(Clone, Default)]
pub(crate) struct Capture(Watched<(Vec<u8>, bool)>);

impl Capture {
    /// Reads on a thread of its own, so that a busy test never blocks the product on a full pipe.
    fn of(stream: OwnedFd) -> Self {
        let capture = Self::default();
        let (state, mut stream) = (capture.0.clone(), File::from(stream));
        std::thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(length @ 1..) = stream.read(&mut buffer) {
                state.change(|(bytes, _)| bytes.extend_from_slice(&buffer[..length]));
            }
            state.change(|(_, ended)| *ended = true);
        });
        capture
    }

    fn of_nothing() -> Self {
        Self(Watched::new((Vec::new(), true)))
    }

    pub fn text(&self) -> String {
        self.0.read(|(bytes, _)| String::from_utf8_lossy(bytes).into_owned())
    }

    async fn shows(&self, text: &str, times: usize) {
        let what = format!("matins to print {text:?} {times} time(s)");
        let seen = self.0.until(&what, |(bytes, ended)| {
            let seen = String::from_utf8_lossy(bytes).matches(text).count() >= times;
            (seen || *ended).then_some(seen)
        });
        assert!(seen.await, "matins ended before it printed {text:?} {times} time(s)");
    }

    /// A worker process may hold the pipe a little longer than its parent did.
    async fn drain(&self) -> String {
        let _ = tokio::time::timeout(Duration::from_secs(5), self.0.when(|(_, ended)| ended.then_some(()))).await;
        self.text()
    }
}

/// Killed when dropped.
pub struct Process {
    child: Child,
    input: Option<File>,
    pub(crate) stdout: Capture,
    pub(crate) stderr: Capture,
}

impl Process {
    pub(crate) fn piped(mut command: Command) -> Self {
        let pipe = || std::io::pipe().expect("a pipe");
        let ((stdin, input), (output, stdout), (errors, stderr)) = (pipe(), pipe(), pipe());
        command.stdin(stdin).stdout(stdout).stderr(stderr);
        Self::spawn(command, input.into(), Capture::of(output.into()), Capture::of(errors.into()))
    }

    /// All three streams share a pseudo-terminal, whose screen is read as standard output.
    pub(crate) fn on_terminal(mut command: Command) -> Self {
        let size = Winsize { ws_row: 40, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 };
        let terminal = openpty(&size, None).expect("a pseudo-terminal");
        let copy = |end: &OwnedFd| end.try_clone().expect("a spare file descriptor");
        let side = || Stdio::from(copy(&terminal.slave));
        command.env("TERM", "xterm").stdin(side()).stdout(side()).stderr(side());
        Self::spawn(command, copy(&terminal.master), Capture::of(copy(&terminal.master)), Capture::of_nothing())
    }

    fn spawn(mut command: Command, input: OwnedFd, stdout: Capture, stderr: Capture) -> Self {
        let child = command.kill_on_drop(true).spawn().expect("the matins binary starts");
        Self { child, input: Some(input.into()), stdout, stderr }
    }

    pub fn types(&mut self, text: &str) {
        let input = self.input.as_mut().expect("standard input is open");
        input.write_all(text.as_bytes()).expect("matins reads its standard input");
    }

    /// All of standard input, from a thread of its own, since the stand-ins must answer while a long one is read.
    pub(crate) fn pipes(&mut self, text: &str) {
        let (mut input, text) = (self.input.take().expect("standard input is open"), text.to_owned());
        std::thread::spawn(move || input.write_all(text.as_bytes()));
    }

    pub async fn prints(&self, text: &str, times: usize) {
        self.stdout.shows(text, times).await;
    }

    pub async fn logs(&self, text: &str, times: usize) {
        self.stderr.shows(text, times).await;
    }

    pub fn output(&self) -> String {
        self.stdout.text()
    }

    pub fn log(&self) -> String {
        self.stderr.text()
    }

    /// The proportional set size of the process and its children. It is 0 where there is no `/proc`.
    pub fn memory_mb(&self) -> u64 {
        self.child.id().map_or(0, |id| memory_kb(&id.to_string())) * 1024 / 1_000_000
    }

    /// The id of the worker that it supervises.
    pub fn worker(&self) -> Option<Pid> {
        let listed = std::process::Command::new("pgrep").args(["-P", &self.child.id()?.to_string()]).output().ok()?;
        String::from_utf8_lossy(&listed.stdout).trim().parse().ok().map(Pid::from_raw)
    }

    pub fn signal_worker(&self, signal: &str) {
        kill(self.worker().expect("a worker"), signal.parse::<Signal>().expect("a signal's name"))
            .expect("it can be signalled");
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// Ends the process with SIGKILL.
    pub async fn kill(mut self) {
        assert!(self.is_running(), "matins had already exited");
        self.child.kill().await.expect("matins can be killed");
    }

    /// Asks the process to end with SIGTERM, as a service manager does.
    pub async fn terminate(self) -> Outcome {
        let id = self.child.id().and_then(|id| i32::try_from(id).ok()).expect("matins is running");
        kill(Pid::from_raw(id), Signal::SIGTERM).expect("matins can be signalled");
        self.finish().await
    }

    /// Closes standard input and waits for the exit.
    pub async fn finish(mut self) -> Outcome {
        self.input = None;
        // A command may embed a folder or run the built-in model, which takes longer than any one event.
        let exit = tokio::time::timeout(deadline() * 3, self.child.wait()).await;
        let status = exit.expect("matins exits").expect("an exit status");
        Outcome { status, stdout: self.stdout.drain().await, stderr: self.stderr.drain().await }
    }
}

#[derive(Debug)]
#[must_use = "say whether the command should have succeeded"]
pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Asserts success and gives standard output.
    #[track_caller]
    pub fn ok(&self) -> String {
        assert!(self.status.success(), "{self:#?}");
        self.stdout.clone()
    }

    /// Asserts an orderly failure and gives standard error.
    #[track_caller]
    pub fn failed(&self) -> String {
        assert!(matches!(self.status.code(), Some(1..)), "{self:#?}");
        self.stderr.clone()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.ok()).unwrap_or_else(|error| panic!("not JSON ({error}): {self:#?}"))
    }
}

fn memory_kb(id: &str) -> u64 {
    let read = |path| std::fs::read_to_string(path).unwrap_or_default();
    let own = read(format!("/proc/{id}/smaps_rollup").into());
    let own = own.lines().find_map(|line| line.strip_prefix("Pss:")?.split_whitespace().next()?.parse().ok());
    let threads = std::fs::read_dir(format!("/proc/{id}/task")).into_iter().flatten().flatten();
    let children: String = threads.map(|thread| read(thread.path().join("children"))).collect();
    own.unwrap_or(0) + children.split_whitespace().map(memory_kb).sum::<u64>()
}
