//! Memory: reads files, cuts text into chunks, embeds and indexes them, and finds them again.
//! Never knows Discord or a chat model.
//!
//! SQLite holds the chunks, their keywords and their vectors. LanceDB indexes the vectors, in batches.

mod chunking;
mod embedder;
mod files;
mod recall;
mod search;
mod terms;
mod upkeep;
mod vector;
mod vector_index;

use std::path::PathBuf;
use std::sync::Arc;

use matins_host::Hub;
use matins_store::Store;
use tokio::sync::{Mutex, Notify};

pub use chunking::plain_chunks;
pub use files::{IndexReport, Skipped};
pub use search::Hit;

use embedder::Embedder;
use vector_index::VectorIndex;

pub struct Memory {
    store: Store,
    embedder: Embedder,
    index: VectorIndex,
    /// Held while chunks are embedded.
    embedding: Mutex<()>,
    changed: Notify,
}

impl Memory {
    /// Loads nothing until it is needed.
    pub fn new(store: Store, hub: Hub, index_folder: PathBuf) -> Arc<Self> {
        let index = VectorIndex::new(store.clone(), index_folder);
        Arc::new(Self {
            store,
            embedder: Embedder::new(hub),
            index,
            embedding: Mutex::default(),
            changed: Notify::new(),
        })
    }

    /// Downloads the embedder.
    pub async fn prepare(&self) -> anyhow::Result<()> {
        self.embedder.download().await.map(drop)
    }
}
