//! Where a path leads, and whether a tool may go there.

use std::io::{ErrorKind, Read, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, ensure};
use cap_std::fs::{Dir, Permissions, PermissionsExt};
use matins_host::Sandbox;
use matins_store::{Audience, FileChange, digest};

use crate::Kit;
use crate::tool::Limit;

pub(crate) const LARGEST_FILE: u64 = 20 << 20;
const SECRET_FOLDERS: [&str; 10] =
    [".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".claude", ".codex", ".password-store", "keyrings"];
const SYSTEM_FOLDERS: [&str; 3] = ["/proc", "/sys", "/dev"];
const NEW_FILE_MODE: u32 = 0o644;

/// A path with no link in it. It is opened beneath its root, so that a link which appears later leads no further.
pub(crate) struct Place {
    pub root: PathBuf,
    pub path: PathBuf,
    pub is_workspace: bool,
    pub may_write: bool,
}

impl Kit {
    /// Each set of readers has its own, so that a file made in private is not found in a channel.
    pub fn workspace(&self, readers: &Audience) -> std::io::Result<PathBuf> {
        let folder = self.config.get().home.workspaces().join(readers.name());
        std::fs::create_dir_all(&folder)?;
        folder.canonicalize()
    }

    pub(crate) fn place(&self, typed: &str, readers: &Audience) -> Result<Place> {
        let (config, workspace) = (self.config.get(), self.workspace(readers)?);
        let outside =
            || Limit(format!("{typed} is neither in the workspace nor in a folder that the owner has granted."));
        let within = Path::new(typed).strip_prefix(Sandbox::WORKSPACE).ok().map(|rest| workspace.join(rest));
        let real = resolved(&within.or(matins_config::full_path(typed)).unwrap_or(workspace.join(typed)))
            .ok_or_else(outside)?;
        if let Ok(path) = real.strip_prefix(&workspace) {
            return Ok(Place { path: path.into(), root: workspace, is_workspace: true, may_write: true });
        }
        let tools = &config.settings.tools;
        let granted =
            tools.read.iter().map(|folder| (folder, false)).chain(tools.write.iter().map(|folder| (folder, true)));
        let roots = granted.filter_map(|(folder, may_write)| Some((folder.canonicalize().ok()?, may_write)));
        let nearest =
            roots.filter(|(root, _)| real.starts_with(root)).max_by_key(|(root, _)| root.components().count());
        let (root, may_write) = nearest.ok_or_else(outside)?;
        let is_secret = real.starts_with(config.home.path().canonicalize()?)
            || matins_reader::is_key_file(&real)
            || real.iter().any(|name| SECRET_FOLDERS.iter().any(|folder| name.eq_ignore_ascii_case(folder)))
            || SYSTEM_FOLDERS.iter().any(|folder| real.starts_with(folder));
        ensure!(!is_secret, Limit(format!("{typed} is where keys or Matins' own data are kept.")));
        Ok(Place { path: real.strip_prefix(&root)?.into(), root, is_workspace: false, may_write })
    }
}

/// With every link followed, though its end need not exist. `None` if it goes through a link that leads nowhere.
fn resolved(path: &Path) -> Option<PathBuf> {
    match path.canonicalize() {
        Ok(real) => Some(real),
        Err(_) if path.symlink_metadata().is_ok() => None,
        Err(_) => Some(resolved(path.parent()?)?.join(path.file_name()?)),
    }
}

impl Place {
    pub fn of(change: &FileChange) -> Self {
        Self {
            root: change.root.clone().into(),
            path: change.path.clone().into(),
            is_workspace: false,
            may_write: true,
        }
    }

    pub fn shown(&self) -> String {
        if self.is_workspace { self.path.clone() } else { self.root.join(&self.path) }.display().to_string()
    }

    /// Such files hold settings and tokens, and programs run what is in them.
    pub fn is_hidden(&self) -> bool {
        let is_hidden = |part: Component<'_>| part.as_os_str().as_encoded_bytes().starts_with(b".");
        !self.is_workspace && self.path.components().any(is_hidden)
    }

    pub fn open_root(&self) -> std::io::Result<Dir> {
        Dir::open_ambient_dir(&self.root, cap_std::ambient_authority())
    }

    /// Its content and its mode. `None` if there is no such file.
    pub fn read(&self) -> Result<Option<(Vec<u8>, u32)>> {
        let root = self.open_root()?;
        let metadata = match root.metadata(Path::new(".").join(&self.path)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            metadata => metadata?,
        };
        ensure!(metadata.is_file(), "It is not a file.");
        ensure!(metadata.len() <= LARGEST_FILE, "The file is larger than {} MB.", LARGEST_FILE >> 20);
        let mut bytes = Vec::new();
        root.open(&self.path)?.take(LARGEST_FILE).read_to_end(&mut bytes)?;
        Ok(Some((bytes, metadata.permissions().mode() & 0o777)))
    }

    /// All or nothing. No content removes the file.
    pub fn write(&self, content: Option<&[u8]>, mode: u32) -> Result<()> {
        let root = self.open_root()?;
        let Some(content) = content else { return Ok(root.remove_file(&self.path)?) };
        root.create_dir_all(Path::new(".").join(self.path.parent().unwrap_or(Path::new(""))))?;
        // An empty folder may have taken its place.
        let _ = root.remove_dir(&self.path);
        let scratch = self.path.with_file_name(format!(".matins-{:x}", fastrand::u64(..)));
        let written = root.create(&scratch).and_then(|mut file| {
            file.write_all(content)?;
            file.set_permissions(Permissions::from_mode(mode))?;
            file.sync_data()?;
            root.rename(&scratch, &root, &self.path)
        });
        Ok(written.inspect_err(|_| drop(root.remove_file(&scratch)))?)
    }

    pub fn change(&self, before: Option<(Vec<u8>, u32)>, after: Option<&[u8]>) -> FileChange {
        let (before, mode) = before.unzip();
        let [root, path] = [&self.root, &self.path].map(|path| path.display().to_string());
        FileChange { root, path, before, mode: mode.unwrap_or(NEW_FILE_MODE), after: after.map(digest) }
    }
}
