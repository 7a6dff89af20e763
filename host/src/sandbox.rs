//! A command that sees the system's programs and the folders that it is given, and nothing else.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;
use tokio::sync::OnceCell;

use crate::process::{Ending, Limits, USUAL_PATH, find_program, run};

const SYSTEM: &str = "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store /etc/alternatives /etc/ld.so.cache \
                      /etc/localtime /etc/fonts /etc/magic /etc/mime.types";
const MACOS_SYSTEM: &str = "\
    /usr/bin /usr/lib /usr/libexec /usr/share /usr/sbin /bin /sbin /System/Library /System/Volumes/Preboot \
    /Library/Developer /Library/Frameworks /Applications/Xcode.app /opt/homebrew/bin /opt/homebrew/lib \
    /opt/homebrew/opt /opt/homebrew/Cellar /usr/local/bin /usr/local/lib /usr/local/opt /usr/local/Cellar \
    /private/var/db/timezone /private/var/db/dyld /private/var/select";
const NETWORK: &str =
    "/etc/resolv.conf /etc/hosts /etc/nsswitch.conf /etc/ssl/certs /etc/pki/tls/certs /etc/pki/ca-trust";
const SEATBELT: &str = "/usr/bin/sandbox-exec";
const TEMPORARY_BYTES: &str = "268435456";
/// No core dumps, and no file over 1 GB, in blocks of 512 bytes. It then becomes the command.
const PRELUDE: &str = r#"ulimit -c 0; ulimit -f 2097152; exec "$@""#;

/// What a command gets to see.
pub struct View<'a> {
    /// The command starts here.
    pub workspace: &'a Path,
    pub may_write: bool,
    /// It may be read, at [`Sandbox::place_of_extra`].
    pub extra: Option<&'a Path>,
    /// It is not seen even if it lies among the system's files.
    pub hidden: &'a Path,
    /// A later one covers an earlier one.
    pub mounts: &'a [Mount],
    pub has_network: bool,
}

#[derive(Clone, Debug)]
pub enum Mount {
    Readable(PathBuf),
    Writable(PathBuf),
    /// The file at `place` cannot be changed, and shows what `with` holds. Under Seatbelt it cannot be read.
    Covered {
        place: PathBuf,
        with: PathBuf,
    },
}

#[derive(Clone, Debug)]
pub enum Sandbox {
    Bubblewrap(PathBuf),
    Seatbelt,
}

impl Sandbox {
    /// Where the workspace is under bubblewrap.
    pub const WORKSPACE: &str = "/workspace";

    /// `None` unless a command has been seen to work in it. Only success is remembered, since one may be installed
    /// later.
    pub async fn find() -> Option<Self> {
        static FOUND: OnceCell<Sandbox> = OnceCell::const_new();
        let try_out = async || {
            let sandbox = if cfg!(target_os = "macos") {
                Self::Seatbelt
            } else {
                Self::Bubblewrap(find_program("bwrap").ok_or(())?)
            };
            let view = View {
                workspace: Path::new("/usr/bin"),
                may_write: false,
                extra: None,
                hidden: Path::new("/home"),
                mounts: &[],
                has_network: false,
            };
            let limits = Limits { time: Duration::from_secs(20), memory: u64::MAX };
            let finished = run(sandbox.command(&view, &["true"]), limits).await.map_err(drop)?;
            if finished.ending == Ending::Exited(0) { Ok(sandbox) } else { Err(()) }
        };
        FOUND.get_or_try_init(try_out).await.ok().cloned()
    }

    pub fn place_of_extra(&self, extra: &Path) -> PathBuf {
        match self {
            Self::Bubblewrap(_) => "/skill".into(),
            Self::Seatbelt => extra.into(),
        }
    }

    pub fn command(&self, view: &View<'_>, words: &[&str]) -> Command {
        let (mut command, home) = match self {
            Self::Bubblewrap(program) => (self.bubblewrap(program, view), Path::new(Self::WORKSPACE)),
            Self::Seatbelt => (seatbelt(view), view.workspace),
        };
        let temporary = if matches!(self, Self::Seatbelt) { home } else { Path::new("/tmp") };
        command.env_clear().env("PATH", USUAL_PATH).env("LANG", "C.UTF-8").env("HOME", home).env("TMPDIR", temporary);
        command.env("PYTHONDONTWRITEBYTECODE", "1").stdin(Stdio::null());
        command.args(["/bin/sh", "-c", PRELUDE, "sh"]).args(words);
        command
    }

    fn bubblewrap(&self, program: &Path, view: &View<'_>) -> Command {
        let mut command = Command::new(program);
        command.args([
            "--unshare-all",
            "--die-with-parent",
            "--new-session",
            "--cap-drop",
            "ALL",
            "--hostname",
            "sandbox",
        ]);
        for folder in SYSTEM.split_whitespace() {
            command.args(["--ro-bind-try", folder, folder]);
            if view.hidden.starts_with(folder) {
                command.arg("--tmpfs").arg(view.hidden).arg("--remount-ro").arg(view.hidden);
            }
        }
        command.args(["--proc", "/proc", "--dev", "/dev"]);
        for folder in ["/tmp", "/dev/shm"] {
            command.args(["--size", TEMPORARY_BYTES, "--tmpfs", folder]);
        }
        command.arg(if view.may_write { "--bind" } else { "--ro-bind" }).arg(view.workspace).arg(Self::WORKSPACE);
        if let Some(extra) = view.extra {
            command.arg("--ro-bind").arg(extra).arg(self.place_of_extra(extra));
        }
        for mount in view.mounts {
            match mount {
                Mount::Readable(path) => command.arg("--ro-bind").args([path, path]),
                Mount::Writable(path) => command.arg("--bind").args([path, path]),
                Mount::Covered { place, with } => command.arg("--ro-bind").args([with, place]),
            };
        }
        if view.has_network {
            command.arg("--share-net").args(NETWORK.split_whitespace().flat_map(|path| ["--ro-bind-try", path, path]));
        }
        command.args(["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", Self::WORKSPACE, "--"]);
        command
    }
}

/// Paths are passed as parameters, so that none is read as a rule. A later rule wins over an earlier one.
fn seatbelt(view: &View<'_>) -> Command {
    let system: String = MACOS_SYSTEM.split_whitespace().map(|folder| format!(r#"(subpath "{folder}")"#)).collect();
    let access = if view.may_write { "file-read* file-write*" } else { "file-read*" };
    let mut profile = format!(
        r#"(version 1) (deny default) (allow process-exec process-fork file-read-metadata)
           (allow signal process-info* (target same-sandbox))
           (allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "kern.os") (sysctl-name "kern.version"))
           (allow file-read* (literal "/") (literal "/dev/urandom") (literal "/dev/random") {system})
           (allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
           (deny file-read-data (subpath (param "HIDDEN")))
           (allow file-read* (subpath (param "EXTRA")))
           (allow {access} (subpath (param "WORKSPACE")))"#
    );
    let mut command = Command::new(SEATBELT);
    for (name, path) in
        [("HIDDEN", view.hidden), ("EXTRA", view.extra.unwrap_or(view.workspace)), ("WORKSPACE", view.workspace)]
    {
        command.arg("-D").arg(format!("{name}={}", path.display()));
    }
    for (number, mount) in view.mounts.iter().enumerate() {
        let (rule, path) = match mount {
            Mount::Readable(path) => ("allow file-read*", path),
            Mount::Writable(path) => ("allow file-read* file-write*", path),
            Mount::Covered { place, .. } => ("deny file-read-data file-write*", place),
        };
        profile += &format!(r#"({rule} (subpath (param "MOUNT{number}")))"#);
        command.arg("-D").arg(format!("MOUNT{number}={}", path.display()));
    }
    if view.has_network {
        profile += r#"(allow network* system-socket mach-lookup) (allow file-read* (subpath "/private/etc"))"#;
    }
    command.args(["-p", &profile]).current_dir(view.workspace);
    command
}
