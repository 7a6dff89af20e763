//! When and how the table of vectors is compacted, and its index trained or extended.

use anyhow::Result;
use arrow_schema::DataType;
use lancedb::Table;
use lancedb::index::Index;
use lancedb::index::vector::{IvfRqIndexBuilder, IvfSqIndexBuilder};
use lancedb::table::{CompactionOptions, OptimizeAction, OptimizeOptions};
use serde::{Deserialize, Serialize};

pub(super) const INDEX_CACHE_BYTES: usize = 64 << 20;
/// Below this, scanning every vector is as quick as an index, and exact.
const TRAIN_FROM: usize = 2048;
/// Rows outside the index cost a search a scan of their own. Merging them in costs more the larger the index is.
const MERGE_FROM: usize = 100;
const COMPACT_AFTER_WRITES: u32 = 8;
const ROWS_PER_FRAGMENT: usize = 32_768;
/// The index has two parts at most, since a search reads each. New rows join the small one, until it has this share.
const RECENT_SHARE: usize = 16;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Wear {
    trained_on: usize,
    writes_since_compaction: u32,
    removed_since_compaction: usize,
    /// Rows that are in neither part of the index.
    pub unindexed: usize,
    /// Rows in its small part.
    recent: usize,
}

impl Wear {
    pub fn note_write(&mut self, added: usize, removed: usize) {
        self.writes_since_compaction += 1;
        self.removed_since_compaction += removed;
        self.unindexed += added;
    }
}

/// Trains the index whenever the table has doubled, and compacts it after several writes. False if nothing was due.
pub(super) async fn tidy(table: &Table, wear: &mut Wear) -> Result<bool> {
    let rows = table.count_rows(None).await?;
    let (unindexed, parts) = match table.index_stats("vector_idx").await? {
        Some(stats) => (stats.num_unindexed_rows, stats.num_indices.unwrap_or(1) as usize),
        None => (0, 0),
    };
    let train = rows >= TRAIN_FROM.max(2 * wear.trained_on);
    let is_littered =
        wear.writes_since_compaction >= COMPACT_AFTER_WRITES || wear.removed_since_compaction > rows / 8 || parts > 2;
    if !train && !is_littered && unindexed < (rows / 100).clamp(MERGE_FROM, TRAIN_FROM / 2) {
        return Ok(false);
    }
    // Bounded, so that neither the memory nor the time that it takes grows with the table.
    let options = CompactionOptions {
        target_rows_per_fragment: ROWS_PER_FRAGMENT,
        num_threads: Some(1),
        batch_size: Some(1024),
        io_buffer_size: Some(8 << 20),
        ..CompactionOptions::default()
    };
    table.optimize(OptimizeAction::Compact { options, remap_options: None }).await?;
    let mut tidied = Wear { trained_on: wear.trained_on, ..Wear::default() };
    if train {
        table.create_index(&["vector"], index_for(table, rows).await?).execute().await?;
        table.create_index(&["audience"], Index::Bitmap(Default::default())).execute().await?;
        tidied.trained_on = rows;
    } else {
        let recent = wear.recent + unindexed;
        let keeps_large_part = parts <= 2 && rows > ROWS_PER_FRAGMENT && recent < rows / RECENT_SHARE;
        let merged = if keeps_large_part { parts.saturating_sub(1) } else { parts };
        table.optimize(OptimizeAction::Index(OptimizeOptions::merge(merged))).await?;
        tidied.recent = if keeps_large_part { recent } else { 0 };
    }
    *wear = tidied;
    Ok(true)
}

/// A byte for each dimension while that fits the cache, and then a bit. A search scores what it finds by the whole
/// vector either way.
async fn index_for(table: &Table, rows: usize) -> Result<Index> {
    const SAMPLES_EACH: u32 = 64;
    const ITERATIONS: u32 = 20;
    let (schema, partitions) = (table.schema().await?, u32::try_from(rows.isqrt() / 2)?);
    Ok(match schema.field_with_name("vector")?.data_type() {
        // LanceDB packs the bits into whole bytes.
        DataType::FixedSizeList(_, size) if size % 8 == 0 && rows * usize::try_from(*size)? > INDEX_CACHE_BYTES => {
            let index = IvfRqIndexBuilder::default().num_bits(1).num_partitions(partitions);
            Index::IvfRq(index.sample_rate(SAMPLES_EACH).max_iterations(ITERATIONS))
        }
        _ => {
            let index = IvfSqIndexBuilder::default().num_partitions(partitions);
            Index::IvfSq(index.sample_rate(SAMPLES_EACH).max_iterations(ITERATIONS))
        }
    })
}

/// Only this process uses the table, and a search that loses its version tries again.
pub(super) async fn drop_old_versions(table: &Table) -> Result<()> {
    let older_than = Some(lancedb::table::Duration::zero());
    let prune = OptimizeAction::Prune { older_than, delete_unverified: Some(true), error_if_tagged_old_versions: None };
    table.optimize(prune).await?;
    Ok(())
}
