//! The LanceDB table of vectors. It is derived: whatever goes wrong with it, it is built again from SQLite.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, FixedSizeListArray, Float32Array, Int64Array, RecordBatch, StringArray};
use arrow_schema::{DataType, Field};
use futures::TryStreamExt;
use lancedb::index::Index;
use lancedb::index::vector::IvfSqIndexBuilder;
use lancedb::query::{ExecutableQuery, QueryBase, Select};
use lancedb::table::OptimizeAction;
use lancedb::{Connection, Session, Table};
use matins_store::{Audience, ChunkId, Store, StoredVector};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use crate::vector::{self, DIMENSIONS};

const TABLE: &str = "vectors";
const MARK: &str = "vector-index";
pub(crate) const WRITE_BATCH: usize = 4096;
/// Below this, scanning every vector is as quick as an index, and exact.
const TRAIN_FROM: usize = 2048;
const COMPACT_AFTER_WRITES: u32 = 8;
const PROBES: usize = 24;
const INDEX_CACHE_BYTES: usize = 64 << 20;
const METADATA_CACHE_BYTES: usize = 8 << 20;

/// How far the table had got when it was last known to be whole.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Progress {
    through: ChunkId,
    version: u64,
    trained_on: usize,
    writes_since_compaction: u32,
}

pub(crate) struct VectorIndex {
    store: Store,
    folder: PathBuf,
    table: Mutex<Option<Table>>,
    writing: Mutex<()>,
}

impl VectorIndex {
    pub(crate) fn new(store: Store, folder: PathBuf) -> Self {
        Self { store, folder, table: Mutex::default(), writing: Mutex::default() }
    }

    /// The table holds the vectors of the chunks up to this one.
    pub(crate) async fn through(&self) -> Result<ChunkId> {
        Ok(self.progress().await?.through)
    }

    /// `audiences` is `None` when every chunk may be seen.
    pub(crate) async fn nearest(
        &self,
        query: &[f32],
        audiences: Option<&[Audience]>,
        limit: usize,
    ) -> Result<Vec<ChunkId>> {
        match self.query(query, audiences, limit).await {
            Ok(found) => Ok(found),
            Err(error) => {
                let writing = self.writing.lock().await;
                // A rebuild or a compaction may have been under way.
                if self.query(query, audiences, limit).await.is_err() {
                    self.rebuild(&error).await?;
                }
                drop(writing);
                self.query(query, audiences, limit).await
            }
        }
    }

    /// Adds the vectors that the table lacks, and drops those that were removed.
    pub(crate) async fn update(&self) -> Result<()> {
        let _writing = self.writing.lock().await;
        match self.write().await {
            Ok(()) => Ok(()),
            Err(error) => self.rebuild(&error).await,
        }
    }

    async fn query(&self, query: &[f32], audiences: Option<&[Audience]>, limit: usize) -> Result<Vec<ChunkId>> {
        let Some(table) = self.table().await? else { return Ok(Vec::new()) };
        let mut search =
            table.vector_search(query)?.nprobes(PROBES)?.limit(limit).select(Select::columns(&["id", "_distance"]));
        if let Some(audiences) = audiences {
            search = search.only_if(format!(
                "audience IN ({})",
                list(audiences.iter().map(|audience| format!("'{}'", audience.as_str())))
            ));
        }
        let batches: Vec<RecordBatch> = search.execute().await?.try_collect().await?;
        Ok(batches
            .iter()
            .flat_map(|batch| batch["id"].as_primitive::<Int64Type>().values())
            .map(|id| ChunkId(*id))
            .collect())
    }

    async fn rebuild(&self, cause: &anyhow::Error) -> Result<()> {
        tracing::warn!("building the vector index again: {cause}");
        self.store.set_mark(MARK, &Progress::default()).await?;
        *self.table.lock().await = None;
        self.write().await
    }

    async fn write(&self) -> Result<()> {
        let mut progress = self.progress().await?;
        let mut table = self.table().await?;
        if let Some(table) = &table
            && table.version().await? != progress.version
        {
            // A write was cut off before it was recorded.
            table.delete(&format!("id > {}", progress.through)).await?;
            self.record(table, &mut progress).await?;
        }
        loop {
            let (added, removed) = (
                self.store.vectors_after(progress.through, WRITE_BATCH).await?,
                self.store.removed_vectors(WRITE_BATCH).await?,
            );
            let current = match table.take() {
                Some(table) if !added.is_empty() || !removed.is_empty() => table,
                Some(table) => return self.tidy(&table, progress).await,
                None if added.is_empty() => return self.store.forget_removed_vectors(&removed).await,
                None => self.create().await?,
            };
            if let Some(last) = added.last() {
                current.add(batch(&added)?).execute().await?;
                progress.through = last.chunk;
            }
            if !removed.is_empty() {
                current.delete(&format!("id IN ({})", list(removed.iter().map(ChunkId::to_string)))).await?;
                self.store.forget_removed_vectors(&removed).await?;
            }
            progress.writes_since_compaction += 1;
            self.record(&current, &mut progress).await?;
            table = Some(current);
        }
    }

    /// Trains the index whenever the table has doubled, and compacts it after several writes.
    async fn tidy(&self, table: &Table, mut progress: Progress) -> Result<()> {
        let rows = table.count_rows(None).await?;
        let unindexed = match table.list_indices().await?.iter().find(|index| index.columns == ["vector"]) {
            Some(index) => table.index_stats(&index.name).await?.map_or(0, |stats| stats.num_unindexed_rows),
            None => 0,
        };
        let train = rows >= TRAIN_FROM.max(2 * progress.trained_on);
        if !train && unindexed < TRAIN_FROM && progress.writes_since_compaction < COMPACT_AFTER_WRITES {
            return Ok(());
        }
        table.optimize(OptimizeAction::All).await?;
        if train {
            let index = IvfSqIndexBuilder::default()
                .num_partitions(u32::try_from(rows.isqrt() / 2)?)
                .sample_rate(64)
                .max_iterations(20);
            table.create_index(&["vector"], Index::IvfSq(index)).execute().await?;
            table.create_index(&["audience"], Index::Bitmap(Default::default())).execute().await?;
            progress.trained_on = rows;
        }
        progress.writes_since_compaction = 0;
        self.record(table, &mut progress).await?;
        // Only this process uses the table, and a search that loses its version tries again.
        let older_than = Some(lancedb::table::Duration::zero());
        table
            .optimize(OptimizeAction::Prune {
                older_than,
                delete_unverified: Some(true),
                error_if_tagged_old_versions: None,
            })
            .await?;
        matins_host::release_memory();
        Ok(())
    }

    async fn record(&self, table: &Table, progress: &mut Progress) -> Result<()> {
        progress.version = table.version().await?;
        self.store.set_mark(MARK, progress).await
    }

    async fn progress(&self) -> Result<Progress> {
        Ok(self.store.mark(MARK).await?.unwrap_or_default())
    }

    /// `None` until something has been written.
    async fn table(&self) -> Result<Option<Table>> {
        let mut held = self.table.lock().await;
        let progress = self.progress().await?;
        if held.is_none() && progress.version > 0 {
            let table = self.connect().await?.open_table(TABLE).execute().await?;
            ensure!(table.version().await? >= progress.version, "it is older than the database");
            *held = Some(table);
        }
        Ok(held.clone())
    }

    async fn create(&self) -> Result<Table> {
        if tokio::fs::try_exists(&self.folder).await? {
            tokio::fs::remove_dir_all(&self.folder).await?;
        }
        let table = self.connect().await?.create_empty_table(TABLE, batch(&[])?.schema()).execute().await?;
        *self.table.lock().await = Some(table.clone());
        Ok(table)
    }

    async fn connect(&self) -> Result<Connection> {
        let session = Session::new(INDEX_CACHE_BYTES, METADATA_CACHE_BYTES, Arc::default());
        Ok(lancedb::connect(&self.folder.to_string_lossy()).session(Arc::new(session)).execute().await?)
    }
}

fn batch(rows: &[StoredVector]) -> Result<RecordBatch> {
    let values = Float32Array::from(rows.iter().map(|row| vector::decode(&row.vector)).collect::<Vec<_>>().concat());
    let item = Arc::new(Field::new_list_field(DataType::Float32, true));
    let columns: [(_, ArrayRef); 3] = [
        ("id", Arc::new(Int64Array::from_iter_values(rows.iter().map(|row| row.chunk.0)))),
        ("audience", Arc::new(StringArray::from_iter_values(rows.iter().map(|row| row.audience.as_str())))),
        ("vector", Arc::new(FixedSizeListArray::try_new(item, DIMENSIONS as i32, Arc::new(values), None)?)),
    ];
    Ok(RecordBatch::try_from_iter(columns)?)
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
