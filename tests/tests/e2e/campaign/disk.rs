//! A disk that can be filled: a small tmpfs, or else a limit on the size of the worker's files.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use matins_tests::Scene;

/// Set for the test runner that is started again: to [`MOUNTS`] if it has mounts of its own.
const CONFINED: &str = "MATINS_TEST_CONFINED";
const MOUNTS: &str = "mounts";
const UNSHARE: [&str; 4] = ["unshare", "--user", "--map-root-user", "--mount"];

/// This test runner, with mounts that nothing else sees if the machine allows that. `None` if it is that one already.
pub fn confined_test_runner() -> Option<Command> {
    if std::env::var_os(CONFINED).is_some() {
        return None;
    }
    let scratch = tempfile::tempdir().expect("a scratch folder");
    let has_mounts = succeeds(Command::new(UNSHARE[0]).args(&UNSHARE[1..]).args(mounting(scratch.path())));
    let mut command = Command::new("sh");
    // With the signal ignored, a write beyond the limit fails instead of ending the process.
    command.args(["-c", "trap '' XFSZ; exec \"$@\"", "sh"]).args(UNSHARE.iter().filter(|_| has_mounts));
    command.arg(std::env::current_exe().expect("the test executable's path")).stderr(Stdio::inherit());
    command.env(CONFINED, if has_mounts { MOUNTS } else { "limits" });
    Some(command)
}

pub enum Disk {
    Small(PathBuf),
    Limited,
}

impl Disk {
    /// Hides what the folder holds. `None` on a machine that has neither way.
    pub fn under(folder: &Path) -> Option<Self> {
        if !std::env::var(CONFINED).is_ok_and(|how| how == MOUNTS) {
            return succeeds(Command::new("prlimit").arg("--version")).then_some(Self::Limited);
        }
        let [program, arguments @ ..] = mounting(folder);
        assert!(succeeds(Command::new(program).args(arguments)), "a tmpfs could not be mounted");
        Some(Self::Small(folder.to_owned()))
    }

    pub fn fill(&self, s: &Scene, bytes_left: u64) {
        let Self::Small(folder) = self else { return limit(s, "0") };
        let mut filler = File::create(folder.join("filler")).expect("a file");
        let error = std::io::copy(&mut std::io::repeat(1), &mut filler).expect_err("the disk has an end");
        assert_eq!(error.kind(), std::io::ErrorKind::StorageFull);
        filler.metadata().and_then(|file| filler.set_len(file.len() - bytes_left)).expect("a shorter file");
    }

    pub fn free(&self, s: &Scene) {
        let Self::Small(folder) = self else { return limit(s, "unlimited") };
        fs::remove_file(folder.join("filler")).expect("the filler");
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        if let Self::Small(folder) = self {
            succeeds(Command::new("umount").arg("--lazy").arg(folder));
        }
    }
}

fn mounting(folder: &Path) -> [&str; 7] {
    ["mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", folder.to_str().expect("a plain path")]
}

/// A new worker has no limit.
fn limit(s: &Scene, bytes: &str) {
    if let Some(worker) = s.server().worker() {
        let is_set = succeeds(Command::new("prlimit").args([format!("--pid={worker}"), format!("--fsize={bytes}:")]));
        assert!(is_set, "the worker's limit could not be changed");
    }
}

fn succeeds(command: &mut Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}
