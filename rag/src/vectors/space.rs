//! One embedder, with its vectors and their index.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use matins_store::{Audience, ChunkId, SpaceId, Store};
use tokio::sync::Mutex;

use super::arithmetic::{decode, dot, encode};
use super::embedder::Embedder;
use super::index::{VectorIndex, WRITE_BATCH};
use crate::text::embedded_text;

const SCANNED_AT_ONCE: usize = 256;
/// A search goes on by keyword rather than wait longer for a server.
const QUERY_TIMEOUT: Duration = Duration::from_secs(5);
/// No query here has anything to do with any passage, so their cosines show what "unrelated" looks like to an embedder.
const UNRELATED_QUERIES: [&str; 3] =
    ["When does the last train leave?", "a recipe for lentil soup", "Who won the chess final?"];
const UNRELATED_PASSAGES: [&str; 3] = [
    "The compiler rejects a function whose return type is missing.",
    "Moss grows on the shaded side of old stone walls.",
    "The tenant pays the deposit within ten days of signing.",
];

pub(crate) struct Space {
    pub id: SpaceId,
    pub embedder: Embedder,
    pub index: VectorIndex,
    store: Store,
    embedding: Mutex<()>,
}

pub(crate) struct Nearby {
    /// One for each wording.
    pub queries: Vec<Vec<f32>>,
    pub baseline: f32,
    pub ids: Vec<ChunkId>,
}

impl Space {
    pub(super) fn new(id: SpaceId, embedder: Embedder, store: Store, folder: PathBuf) -> Self {
        Self { id, embedder, index: VectorIndex::new(store.clone(), id, folder), store, embedding: Mutex::default() }
    }

    /// The neighbours of the first of `wordings`. `None` while the space is empty.
    /// With `audiences` as `None`, every chunk may be seen.
    pub(crate) async fn nearby(
        &self,
        wordings: &[&str],
        audiences: Option<&[Audience]>,
        limit: usize,
    ) -> Result<Option<Nearby>> {
        let row = self.store.space(self.id).await?;
        let Some(baseline) = row.baseline else { return Ok(None) };
        let patience = if self.embedder.is_local() { Duration::MAX } else { QUERY_TIMEOUT };
        let embed = async {
            tokio::time::timeout(patience, self.embedder.queries(wordings)).await.context("the embedder is slow")?
        };
        let (queries, unindexed) = tokio::try_join!(embed, self.unindexed(2 * WRITE_BATCH))?;
        let query = queries.first().context("the embedder gave no vector")?;

        let visible =
            unindexed.iter().filter(|row| audiences.is_none_or(|audiences| audiences.contains(&row.audience)));
        let mut recent: Vec<_> = visible.map(|row| (dot(query, &decode(&row.vector)), row.chunk)).collect();
        recent.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let mut found = self.index.nearest(query, audiences, limit).await?;
        found.extend(recent.into_iter().take(limit));
        found.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        Ok(Some(Nearby { queries, baseline, ids: found.into_iter().take(limit).map(|(_, chunk)| chunk).collect() }))
    }

    pub(crate) async fn unindexed(&self, limit: usize) -> Result<Vec<matins_store::StoredVector>> {
        self.store.vectors_after(self.id, self.index.through().await?, limit).await
    }

    /// Gives how many chunks it got through: 0 when none waits.
    pub(crate) async fn embed_batch(&self, size: usize) -> Result<usize> {
        let _embedding = self.embedding.lock().await;
        let mut waiting = self.store.unembedded(self.id, size).await?;
        if waiting.len() == size && waiting.iter().all(|chunk| chunk.is_known) {
            waiting = self
                .store
                .unembedded(self.id, SCANNED_AT_ONCE)
                .await?
                .into_iter()
                .take_while(|chunk| chunk.is_known)
                .collect();
        }
        let Some(last) = waiting.last() else { return Ok(0) };
        self.calibrate().await?;
        let mut seen = HashSet::new();
        let new: Vec<_> = waiting.iter().filter(|chunk| !chunk.is_known && seen.insert(chunk.digest)).collect();
        let texts: Vec<_> = new.iter().map(|chunk| embedded_text(chunk.kind, &chunk.heading, &chunk.text)).collect();
        let vectors = self.embedder.passages(&texts.iter().map(String::as_str).collect::<Vec<_>>()).await?;
        let rows: Vec<_> = new.iter().zip(vectors).map(|(chunk, vector)| (chunk.digest, encode(&vector))).collect();
        self.store.save_vectors(self.id, last.id, &rows).await?;
        Ok(waiting.len())
    }

    async fn calibrate(&self) -> Result<()> {
        if self.store.space(self.id).await?.baseline.is_some() {
            return Ok(());
        }
        let (queries, passages) =
            (self.embedder.queries(&UNRELATED_QUERIES).await?, self.embedder.passages(&UNRELATED_PASSAGES).await?);
        let cosines: Vec<_> =
            queries.iter().flat_map(|query| passages.iter().map(|passage| dot(query, passage))).collect();
        let baseline = cosines.iter().sum::<f32>() / cosines.len() as f32;
        self.store.note_space(self.id, Some(baseline.clamp(0.0, 0.9)), None).await
    }
}

pub(super) async fn remove(store: &Store, id: SpaceId, folder: &Path) -> Result<()> {
    remove_folder(folder).await?;
    store.remove_space(id).await
}

pub(super) async fn remove_folder(folder: &Path) -> Result<()> {
    match tokio::fs::remove_dir_all(folder).await {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => Ok(removed?),
    }
}
