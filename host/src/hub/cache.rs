//! The hub cache's layout: contents in `blobs/`, named by links in `snapshots/COMMIT/`, the commit in `refs/main`.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Listing, variable};

pub(super) fn root() -> PathBuf {
    let home = || dirs::home_dir().unwrap_or_else(std::env::temp_dir);
    // A service file or a container's settings pass a tilde on unexpanded.
    let folder = |name| {
        variable(name).map(|path| path.strip_prefix("~/").map_or(PathBuf::from(&path), |rest| home().join(rest)))
    };
    let caches = || folder("XDG_CACHE_HOME").unwrap_or_else(|| home().join(".cache"));
    folder("HF_HUB_CACHE")
        .unwrap_or_else(|| folder("HF_HOME").unwrap_or_else(|| caches().join("huggingface")).join("hub"))
}

/// Whether the text can be one step of a path and of a URL without leading anywhere else.
pub(super) fn is_plain_name(text: &str) -> bool {
    !matches!(text, "" | "." | "..") && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

pub(super) struct RepoCache {
    folder: PathBuf,
    locks: PathBuf,
}

impl RepoCache {
    pub fn new(root: &Path, repo: &str) -> Self {
        let name = format!("models--{}", repo.replace('/', "--"));
        Self { folder: root.join(&name), locks: root.join(".locks").join(name) }
    }

    pub fn find(&self, name: &str) -> Option<PathBuf> {
        let commit = fs::read_to_string(self.folder.join("refs/main")).ok()?;
        Some(self.snapshot(commit.trim(), name)).filter(|path| path.is_file())
    }

    pub fn blob(&self, etag: &str) -> PathBuf {
        self.folder.join("blobs").join(etag)
    }

    /// Waits for the sole right to write one blob. It is the Python client's lock, and ends with its process.
    pub async fn lock(&self, etag: &str) -> io::Result<File> {
        fs::create_dir_all(&self.locks)?;
        fs::create_dir_all(self.folder.join("blobs"))?;
        let file = File::options().create(true).append(true).open(self.locks.join(format!("{etag}.lock")))?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(100)).await,
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
    }

    /// Gives a whole blob its name. The caller holds that blob's lock.
    pub fn publish(&self, listing: &Listing, name: &str) -> io::Result<PathBuf> {
        let link = self.snapshot(&listing.commit, name);
        fs::create_dir_all(link.parent().unwrap_or(&self.folder))?;
        let up = "../".repeat(1 + name.split('/').count());
        match symlink(format!("{up}blobs/{}", listing.etag), &link) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            linked => linked?,
        }
        // Written aside, so that no reader sees half a commit.
        let draft = self.folder.join(format!("blobs/{}.ref", listing.etag));
        fs::write(&draft, &listing.commit)?;
        fs::create_dir_all(self.folder.join("refs"))?;
        fs::rename(draft, self.folder.join("refs/main"))?;
        Ok(link)
    }

    fn snapshot(&self, commit: &str, name: &str) -> PathBuf {
        self.folder.join("snapshots").join(commit).join(name)
    }
}
