//! Reading and replacing the small files that people also edit.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::Context;

/// The path with `~` spelled out, if it is absolute then.
pub fn full_path(text: &str) -> Option<PathBuf> {
    let path = match Path::new(text).strip_prefix("~") {
        Ok(rest) => dirs::home_dir()?.join(rest),
        Err(_) => text.into(),
    };
    path.is_absolute().then_some(path)
}

pub fn read_if_present(path: &Path) -> anyhow::Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        // Notepad starts a file with a byte order mark.
        read => read
            .map(|text| Some(text.trim_start_matches('\u{feff}').to_owned()))
            .with_context(|| path.display().to_string()),
    }
}

/// In one step, for its owner alone, and through a link if it is one.
pub fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    fs::create_dir_all(path.parent().unwrap_or(&path))?;
    let draft = path.with_added_extension("new");
    let _ = fs::remove_file(&draft);
    let mut file = File::options().write(true).create_new(true).mode(0o600).open(&draft)?;
    file.write_all(text.as_bytes())?;
    file.sync_all()?;
    fs::rename(draft, path)
}
