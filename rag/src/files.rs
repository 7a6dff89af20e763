//! Brings the stored chunks of a file or folder in line with what is on disk.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, bail};
use matins_config::say;
use matins_store::{Millis, NewDocument, Provenance};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::sync::mpsc;

use crate::Memory;
use crate::chunking::{markdown_chunks, text_chunks};

const MAX_FILE_MB: u64 = 20;
/// Chunks per transaction: few enough that a waiting message is not held up.
const BATCH: usize = 200;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct IndexReport {
    /// New or changed.
    pub files: usize,
    pub unchanged: usize,
    pub removed: usize,
    pub chunks: usize,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Skipped {
    pub path: String,
    pub reason: String,
}

enum Found {
    Changed(NewDocument),
    Unchanged,
    Skipped(Skipped),
}

impl Memory {
    /// The files are searchable by keyword when this returns, and their vectors follow.
    pub async fn index(&self, paths: &[PathBuf], provenance: &Provenance) -> Result<IndexReport> {
        let resolve =
            |path: &PathBuf| path.canonicalize().with_context(|| say!("index-no-such-path", path = path.display()));
        let roots = paths.iter().map(resolve).collect::<Result<Vec<_>>>()?;
        let mut report = IndexReport::default();
        for root in roots {
            self.index_root(root, provenance.clone(), &mut report).await?;
        }
        self.notice_changes();
        Ok(report)
    }

    async fn index_root(&self, root: PathBuf, provenance: Provenance, report: &mut IndexReport) -> Result<()> {
        let known = self.store.documents_under(&root.to_string_lossy()).await?;
        let (sender, mut found) = mpsc::channel(16);
        let walking = tokio::task::spawn_blocking(move || walk(&root, known, &provenance, &sender));
        let mut batch: Vec<NewDocument> = Vec::new();
        while let Some(file) = found.recv().await {
            match file {
                Found::Changed(document) => {
                    report.files += 1;
                    report.chunks += document.chunks.len();
                    batch.push(document);
                }
                Found::Unchanged => report.unchanged += 1,
                Found::Skipped(skipped) => report.skipped.push(skipped),
            }
            if batch.iter().map(|document| document.chunks.len()).sum::<usize>() >= BATCH {
                self.store.save_documents(&std::mem::take(&mut batch)).await?;
            }
        }
        self.store.save_documents(&batch).await?;
        let gone = walking.await?;
        report.removed += gone.len();
        self.store.remove_documents(&gone).await
    }
}

/// Sends what it finds, and gives the known paths that no longer have any text.
fn walk(
    root: &Path,
    known: HashMap<String, String>,
    provenance: &Provenance,
    found: &mpsc::Sender<Found>,
) -> Vec<String> {
    let mut emptied = Vec::new();
    for entry in ignore::WalkBuilder::new(root).require_git(false).sort_by_file_path(Path::cmp).build() {
        let skipped =
            |path: &Path, reason: String| Found::Skipped(Skipped { path: path.display().to_string(), reason });
        let file = match entry {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_dir()) => continue,
            Ok(entry) if entry.path_is_symlink() => skipped(entry.path(), say!("index-link")),
            Ok(entry) => match read(entry.path(), &known, provenance) {
                Ok(Found::Changed(document)) if document.chunks.is_empty() => {
                    emptied.push(document.path);
                    skipped(entry.path(), say!("index-no-text"))
                }
                read => read.unwrap_or_else(|error| skipped(entry.path(), error.to_string())),
            },
            Err(error) => skipped(root, error.to_string()),
        };
        if found.blocking_send(file).is_err() {
            return Vec::new();
        }
    }
    known.into_keys().filter(|path| emptied.contains(path) || matches!(fs::exists(path), Ok(false))).collect()
}

fn read(path: &Path, known: &HashMap<String, String>, provenance: &Provenance) -> Result<Found> {
    let metadata = fs::metadata(path)?;
    let is_markdown = match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "md" | "markdown" if metadata.is_file() => true,
        "txt" | "text" if metadata.is_file() => false,
        _ => bail!(say!("index-unsupported")),
    };
    if metadata.len() > MAX_FILE_MB << 20 {
        bail!(say!("index-too-large", limit = MAX_FILE_MB));
    }
    let bytes = fs::read(path)?;
    let (name, digest) = (path.to_string_lossy().into_owned(), format!("{:x}", Sha256::digest(&bytes)));
    if known.get(&name) == Some(&digest) {
        return Ok(Found::Unchanged);
    }
    let text = matins_host::decode_text(&bytes);
    if text.contains('\0') {
        bail!(say!("index-not-text"));
    }
    let title = path.file_stem().unwrap_or_default().to_string_lossy();
    let chunks = if is_markdown { markdown_chunks(&title, &text) } else { text_chunks("", &title, &text) };
    let modified = Millis::default().plus(metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default());
    Ok(Found::Changed(NewDocument { path: name, digest, modified, provenance: provenance.clone(), chunks }))
}
