//! Brings what is stored of a root in line with what is on disk.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use futures::{StreamExt, stream};
use matins_config::say;
use matins_store::{KnownFile, NewDocument, Owner, Provenance, Root};
use serde::{Deserialize, Serialize};
use tokio::task::spawn_blocking;

use super::survey::{self, Found, Survey};
use crate::Memory;

/// Chunks per transaction: few enough that a waiting message is not held up.
const BATCH: usize = 256;
const READ_AHEAD: usize = 8;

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

/// Whether files that could not be read are tried again although they have not changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Retry {
    Failures,
    Nothing,
}

impl Memory {
    /// `scope` holds the paths under the root that may have changed.
    pub(super) async fn sync(
        &self,
        root: &Root,
        scope: &[PathBuf],
        retry: Retry,
        report: &mut IndexReport,
    ) -> Result<()> {
        let _syncing = self.syncing.lock().await;
        // Its audience may have changed while this waited.
        let roots = self.store.roots().await?;
        let Some(root) = roots.iter().find(|current| current.id == root.id) else { return Ok(()) };
        let mut known = HashMap::new();
        for path in scope {
            known.extend(
                self.store
                    .files_under(root.id, &path.to_string_lossy())
                    .await?
                    .into_iter()
                    .map(|file| (file.path.clone(), file)),
            );
        }
        let (path, identity) = (Path::new(&root.path), survey::identity(Path::new(&root.path)));
        let is_file = known.contains_key(&root.path) || path.is_file();
        let has_files = !known.is_empty() || root.problem.is_some();
        if !is_file && (identity.is_empty() || has_files && identity != root.identity && survey::is_empty_folder(path))
        {
            return self.note_problem(root, &root.identity, Some(say!("index-unavailable")), report).await;
        }

        let others = roots.iter().filter(|other| other.id != root.id).map(|other| PathBuf::from(&other.path));
        let mut elsewhere: Vec<_> = others.chain([self.data_folder.clone()]).collect();
        let mut survey = self.survey(path, scope, &elsewhere).await?;
        let moved = self.follow_renamed_roots(root, &roots, &survey).await?;
        if !moved.is_empty() {
            elsewhere.extend(moved);
            survey = self.survey(path, scope, &elsewhere).await?;
        }
        let mut problem = None;
        if self.watching.is_on() && (is_file || !survey.folders.is_empty()) {
            let parent = path.parent().filter(|_| is_file).map(Path::to_owned);
            problem = self
                .watching
                .follow(path, survey.folders.into_iter().chain(parent).collect())
                .await
                .err()
                .map(|error| say!("index-unwatched", cause = error));
            // What was written before the watch began has raised no event.
            survey = self.survey(path, scope, &elsewhere).await?;
        }
        report.skipped.append(&mut survey.skipped);

        let mut stale = Vec::new();
        for found in survey.files {
            match known.remove(found.path.to_string_lossy().as_ref()) {
                Some(KnownFile { stamp, problem, .. })
                    if survey::same_stamp(&stamp, &found.stamp) && (problem.is_none() || retry == Retry::Nothing) =>
                {
                    report.unchanged += 1
                }
                _ => stale.push(found),
            }
        }
        self.read_files(root, stale, report).await?;

        let missing = known
            .into_values()
            .filter(|file| !survey.closed.iter().any(|closed| Path::new(&file.path).starts_with(closed)));
        let missing: Vec<_> = missing.collect();
        let (unmounted, gone): (Vec<_>, Vec<_>) = spawn_blocking(move || {
            missing.into_iter().partition(|file| survey::is_unmounted(Path::new(&file.path), &file.stamp))
        })
        .await?;
        let gone: Vec<_> = gone.into_iter().map(|file| file.path).collect();
        self.mending(|| self.store.remove_documents(&gone)).await?;
        report.removed += gone.len();
        self.notice_changes();

        // A look at part of the root says nothing of a problem elsewhere in it.
        let earlier = root.problem.clone().filter(|_| !scope.iter().any(|scope| scope == path));
        let problem =
            unmounted.first().map(|file| say!("index-partly-unavailable", path = file.path)).or(problem).or(earlier);
        self.note_problem(root, &identity, problem, report).await
    }

    async fn survey(&self, root: &Path, scope: &[PathBuf], elsewhere: &[PathBuf]) -> Result<Survey> {
        let (root, scope, elsewhere) = (root.to_owned(), scope.to_vec(), elsewhere.to_vec());
        Ok(spawn_blocking(move || survey::survey(&root, &scope, elsewhere)).await?)
    }

    async fn read_files(&self, root: &Root, files: Vec<Found>, report: &mut IndexReport) -> Result<()> {
        let (sender, mut documents) = tokio::sync::mpsc::channel(BATCH);
        let read = async move {
            let mut read = stream::iter(files).map(|found| self.document(root, found)).buffered(READ_AHEAD);
            while let Some(document) = read.next().await {
                sender.send(document).await?;
            }
            anyhow::Ok(())
        };
        let save = async {
            while let Some(first) = documents.recv().await {
                let (mut size, mut batch) = (first.chunks.len(), vec![first]);
                let full = self.precedence.batch(BATCH);
                while size < full
                    && let Ok(document) = documents.try_recv()
                {
                    size += document.chunks.len().max(1);
                    batch.push(document);
                }
                let changes = self.mending(|| self.store.save_documents(&batch)).await?;
                batch.into_iter().zip(changes).for_each(|(document, changed)| report.count(document, changed));
                if size >= full {
                    self.precedence.give_way().await;
                }
            }
            Ok(())
        };
        tokio::try_join!(read, save).map(drop)
    }

    /// A file that cannot be read is stored with the reason and no text, so that nothing outdated stays.
    async fn document(&self, root: &Root, found: Found) -> NewDocument {
        let path = found.path.to_string_lossy().into_owned();
        let read = async {
            let reading = self.read(&found.path).await?;
            let gap = reading.gap.clone();
            anyhow::Ok((self.chunks(&path, reading).await?, gap))
        };
        let (chunks, problem) = read.await.unwrap_or_else(|error| (Vec::new(), Some(error.to_string())));
        NewDocument {
            key: path.clone(),
            source: path,
            owner: Owner::Root(root.id),
            stamp: if found.is_settled { found.stamp } else { found.stamp + "?" },
            problem,
            modified: found.modified,
            provenance: Provenance::household(root.audience.clone()),
            chunks,
        }
    }

    async fn note_problem(
        &self,
        root: &Root,
        identity: &str,
        problem: Option<String>,
        report: &mut IndexReport,
    ) -> Result<()> {
        if problem != root.problem || identity != root.identity {
            self.store.note_root(root.id, identity, problem.as_deref()).await?;
            problem.iter().for_each(|problem| tracing::warn!(root = root.path, "{problem}"));
        }
        report.skipped.extend(problem.map(|reason| Skipped { path: root.path.clone(), reason }));
        Ok(())
    }
}

impl IndexReport {
    fn count(&mut self, document: NewDocument, changed: bool) {
        match (document.chunks.len(), changed) {
            (0, _) => {}
            (_, false) => self.unchanged += 1,
            (chunks, true) => (self.files, self.chunks) = (self.files + 1, self.chunks + chunks),
        }
        self.skipped.extend(document.problem.map(|reason| Skipped { path: document.key, reason }));
    }
}
