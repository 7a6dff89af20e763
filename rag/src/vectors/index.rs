//! The LanceDB table of vectors. It is derived: whatever goes wrong with it, it is built again from SQLite.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Int64Type};
use arrow_array::{ArrayRef, FixedSizeListArray, Float16Array, Int64Array, RecordBatch, StringArray};
use arrow_schema::{DataType, Field};
use futures::TryStreamExt;
use lancedb::query::{ExecutableQuery, QueryBase, Select};
use lancedb::{Connection, Session, Table};
use matins_store::{Audience, ChunkId, SpaceId, Store, StoredVector};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use super::arithmetic::halves;
use super::tidying::{self, INDEX_CACHE_BYTES, Wear};

const TABLE: &str = "vectors";
pub(crate) const WRITE_BATCH: usize = 4096;
/// A search waits for a table of this many rows to be built, or scans as many that its index lacks.
const MANAGEABLE: usize = 8 * WRITE_BATCH;
const PROBES: usize = 20;
const METADATA_CACHE_BYTES: usize = 8 << 20;

/// How far the table had got when it was last known to be whole.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
struct Progress {
    through: ChunkId,
    version: u64,
    #[serde(flatten)]
    wear: Wear,
}

pub(crate) struct VectorIndex {
    store: Store,
    space: SpaceId,
    folder: PathBuf,
    table: Mutex<Option<Table>>,
    writing: Mutex<()>,
}

impl VectorIndex {
    pub(crate) fn new(store: Store, space: SpaceId, folder: PathBuf) -> Self {
        Self { store, space, folder, table: Mutex::default(), writing: Mutex::default() }
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    /// The table holds the vectors of the chunks up to this one.
    pub(crate) async fn through(&self) -> Result<ChunkId> {
        Ok(self.progress().await?.through)
    }

    /// Each with its cosine. `audiences` is `None` when every chunk may be seen.
    pub(crate) async fn nearest(
        &self,
        query: &[f32],
        audiences: Option<&[Audience]>,
        limit: usize,
    ) -> Result<Vec<(f32, ChunkId)>> {
        let attempt = async || self.query(query, audiences, limit).await;
        if let Ok(found) = attempt().await {
            return Ok(found);
        }
        // A rebuild or a compaction may have been under way. Only in a small table is it waited for.
        let is_small = self.store.chunk_turnover().await?.1 <= MANAGEABLE as u64;
        let writing = if is_small { Some(self.writing.lock().await) } else { self.writing.try_lock().ok() };
        match attempt().await {
            Err(error) if writing.is_some() => {
                self.discard(&error).await?;
                ensure!(is_small, error);
                self.write(0).await?;
                attempt().await
            }
            result => result,
        }
    }

    /// Adds the vectors that the table lacks, and drops those that were removed.
    pub(crate) async fn update(&self) -> Result<()> {
        self.update_leaving(0).await
    }

    /// The same while many more are coming. Tidying rewrites much of the index, so it waits as long as searches can bear.
    pub(crate) async fn update_in_bulk(&self) -> Result<()> {
        self.update_leaving(MANAGEABLE - 2 * WRITE_BATCH).await
    }

    async fn update_leaving(&self, unindexed: usize) -> Result<()> {
        let _writing = self.writing.lock().await;
        match self.write(unindexed).await {
            Ok(()) => Ok(()),
            Err(error) => {
                self.discard(&error).await?;
                self.write(0).await
            }
        }
    }

    /// An error unless every row can be read.
    pub(crate) async fn examine(&self) -> Result<()> {
        let _writing = self.writing.lock().await;
        *self.table.lock().await = None;
        let Some(table) = self.table().await? else { return Ok(()) };
        let rows = table.query().select(Select::columns(&["id", "vector"])).execute().await?;
        rows.try_for_each(async |_| Ok(())).await?;
        matins_host::release_memory();
        Ok(())
    }

    /// Deletes the table with all its old versions, and builds another if there was one.
    pub(crate) async fn start_afresh(&self) -> Result<()> {
        let _writing = self.writing.lock().await;
        let was_there = self.folder.exists();
        self.save(&Progress::default()).await?;
        super::space::remove_folder(&self.folder).await?;
        if was_there { self.write(0).await } else { Ok(()) }
    }

    async fn query(&self, query: &[f32], audiences: Option<&[Audience]>, limit: usize) -> Result<Vec<(f32, ChunkId)>> {
        let is_searchable = self.progress().await?.wear.unindexed <= MANAGEABLE;
        let Some(table) = self.table().await?.filter(|_| is_searchable) else { return Ok(Vec::new()) };
        let mut search =
            table.vector_search(query)?.nprobes(PROBES)?.limit(limit).select(Select::columns(&["id", "_distance"]));
        if let Some(audiences) = audiences {
            search = search.only_if(format!(
                "audience IN ({})",
                list(audiences.iter().map(|audience| format!("'{}'", audience.as_str())))
            ));
        }
        let batches: Vec<RecordBatch> = search.execute().await?.try_collect().await?;
        let found = batches.iter().flat_map(|batch| {
            batch["_distance"]
                .as_primitive::<Float32Type>()
                .values()
                .iter()
                .zip(batch["id"].as_primitive::<Int64Type>().values())
        });
        // The distance is the square of the Euclidean one.
        Ok(found.map(|(distance, id)| (1.0 - distance / 2.0, ChunkId(*id))).collect())
    }

    async fn discard(&self, cause: &anyhow::Error) -> Result<()> {
        tracing::warn!("building the vector index again: {cause}");
        self.save(&Progress::default()).await
    }

    /// The table is not tidied while fewer than `tidy_from` rows are outside its index.
    async fn write(&self, tidy_from: usize) -> Result<()> {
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
                self.store.vectors_after(self.space, progress.through, WRITE_BATCH).await?,
                self.store.removed_chunks(WRITE_BATCH).await?,
            );
            let current = match table.take() {
                Some(table) if !added.is_empty() || !removed.is_empty() => table,
                Some(_) if progress.wear.unindexed < tidy_from => return Ok(()),
                Some(table) => return self.tidy(table, progress).await,
                None if added.is_empty() => return self.store.forget_removed_chunks(&removed).await,
                None => self.create(&added[..1]).await?,
            };
            if let Some(last) = added.last() {
                current.add(batch(&added)?).execute().await?;
                progress.through = last.chunk;
            }
            if !removed.is_empty() {
                current.delete(&format!("id IN ({})", list(removed.iter().map(ChunkId::to_string)))).await?;
                self.store.forget_removed_chunks(&removed).await?;
            }
            progress.wear.note_write(added.len(), removed.len());
            self.record(&current, &mut progress).await?;
            table = Some(current);
        }
    }

    async fn tidy(&self, table: Table, mut progress: Progress) -> Result<()> {
        if tidying::tidy(&table, &mut progress.wear).await? {
            self.record(&table, &mut progress).await?;
            tidying::drop_old_versions(&table).await?;
            // Its caches are full of the files that have just been replaced, so it is opened anew.
            drop((table, self.table.lock().await.take()));
            matins_host::release_memory();
        }
        Ok(())
    }

    async fn record(&self, table: &Table, progress: &mut Progress) -> Result<()> {
        progress.version = table.version().await?;
        self.save(progress).await?;
        *self.table.lock().await = Some(table.clone());
        Ok(())
    }

    async fn progress(&self) -> Result<Progress> {
        Ok(serde_json::from_str(&self.store.space(self.space).await?.indexed)?)
    }

    async fn save(&self, progress: &Progress) -> Result<()> {
        self.store.note_space(self.space, None, Some(&serde_json::to_string(progress)?)).await
    }

    /// `None` until something has been written.
    async fn table(&self) -> Result<Option<Table>> {
        let mut held = self.table.lock().await;
        let progress = self.progress().await?;
        if progress.version == 0 {
            *held = None;
        } else if held.is_none() {
            let table = self.connect().await?.open_table(TABLE).execute().await?;
            ensure!(table.version().await? >= progress.version, "it is older than the database");
            *held = Some(table);
        }
        Ok(held.clone())
    }

    async fn create(&self, sample: &[StoredVector]) -> Result<Table> {
        super::space::remove_folder(&self.folder).await?;
        Ok(self.connect().await?.create_empty_table(TABLE, batch(sample)?.schema()).execute().await?)
    }

    async fn connect(&self) -> Result<Connection> {
        let session = Session::new(INDEX_CACHE_BYTES, METADATA_CACHE_BYTES, Arc::default());
        Ok(lancedb::connect(&self.folder.to_string_lossy()).session(Arc::new(session)).execute().await?)
    }
}

fn batch(rows: &[StoredVector]) -> Result<RecordBatch> {
    let values = Float16Array::from_iter_values(rows.iter().flat_map(|row| halves(&row.vector)));
    let dimensions = i32::try_from(rows.first().map_or(0, |row| row.vector.len() / 2))?;
    let item = Arc::new(Field::new_list_field(DataType::Float16, true));
    let columns: [(_, ArrayRef); 3] = [
        ("id", Arc::new(Int64Array::from_iter_values(rows.iter().map(|row| row.chunk.0)))),
        ("audience", Arc::new(StringArray::from_iter_values(rows.iter().map(|row| row.audience.as_str())))),
        ("vector", Arc::new(FixedSizeListArray::try_new(item, dimensions, Arc::new(values), None)?)),
    ];
    Ok(RecordBatch::try_from_iter(columns)?)
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
