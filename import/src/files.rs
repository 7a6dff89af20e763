//! Reading a source's files. One that is missing is passed over, and one that cannot be read is listed.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use matins_config::say;
use serde_json::Value;

use crate::Belongings;

const LARGEST_MB: u64 = 256;
const DEEPEST: usize = 4;

pub fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn read(path: &Path) -> Result<Option<String>> {
    let file = match path.metadata() {
        Err(error) if is_absence(&error) => return Ok(None),
        file => file?,
    };
    ensure!(file.is_file() && file.len() <= LARGEST_MB << 20, say!("import-bad-file", limit = LARGEST_MB));
    Ok(Some(matins_host::decode_text(&std::fs::read(path)?).replace("\r\n", "\n")))
}

fn is_absence(error: &std::io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

impl Belongings {
    pub(crate) fn label(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).display().to_string()
    }

    pub(crate) fn text(&mut self, path: &Path) -> Option<String> {
        self.attempt(&self.label(path), read(path)).flatten()
    }

    /// JSON or JSON5. Null if there is none.
    pub(crate) fn json(&mut self, path: &Path) -> Value {
        let Some(text) = self.text(path) else { return Value::Null };
        // A parser's own error can quote a secret.
        let parsed = serde_json::from_str(&text).or_else(|_| json5::from_str(&text));
        self.attempt(&self.label(path), parsed.map_err(|_| anyhow!(say!("import-bad-json")))).unwrap_or_default()
    }

    /// In order, without the hidden ones.
    pub(crate) fn list(&mut self, folder: &Path) -> Vec<PathBuf> {
        let entries = match std::fs::read_dir(folder) {
            Err(error) if is_absence(&error) => return Vec::new(),
            entries => entries.and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect()),
        };
        let mut paths: Vec<PathBuf> =
            self.attempt(&self.label(folder), entries.map_err(Into::into)).unwrap_or_default();
        paths.retain(|path| !name(path).starts_with('.'));
        paths.sort();
        paths
    }

    /// The Markdown files in and below the folder.
    pub(crate) fn pages(&mut self, folder: &Path) -> Vec<PathBuf> {
        let (mut pages, mut level) = (Vec::new(), vec![folder.to_owned()]);
        for _ in 0..DEEPEST {
            level = level.iter().flat_map(|folder| self.list(folder)).collect();
            pages.extend(level.iter().filter(|path| name(path).ends_with(".md")).cloned());
        }
        pages
    }
}
