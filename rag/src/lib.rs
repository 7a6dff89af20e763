//! Memory: keeps files and messages indexed, and finds them again. Never knows Discord or a chat model.
//!
//! SQLite holds the chunks, their keywords and their vectors. LanceDB indexes the vectors, in batches.

mod checkup;
mod precedence;
mod repair;
mod search;
mod sources;
mod text;
mod upkeep;
mod vectors;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use matins_config::{Config, Live};
use matins_host::Hub;
use matins_reader::Reader;
use matins_store::{ChunkId, MemoryCounts, Store};
use tokio::sync::{Mutex, Notify};

use search::Reranker;
use sources::Watching;
use vectors::Spaces;

pub use search::{Asker, Depth, Hit, Search};
pub use sources::{ImportReport, IndexReport, Reading, Senses, Skipped, Upload};
pub use text::{Chunker, is_code, proper_names};

pub struct Memory {
    store: Store,
    chunker: Chunker,
    spaces: Spaces,
    reranker: Reranker,
    reader: Reader,
    senses: Arc<dyn Senses>,
    watching: Watching,
    config: Live<Config>,
    language: String,
    data_folder: PathBuf,
    disk_bytes: Mutex<Option<(u64, Instant)>>,
    /// Held while the files of a root are brought up to date.
    syncing: Mutex<()>,
    /// Held while the keyword index is rebuilt or the database compacted. It says how far a rebuild has got.
    repairing: Mutex<Option<ChunkId>>,
    precedence: precedence::Precedence,
    changed: Notify,
    /// The keyword index has been emptied.
    cleared: Notify,
}

impl Memory {
    /// Loads no model until it is needed.
    pub async fn open(
        live: Live<Config>,
        store: Store,
        hub: Hub,
        reader: Reader,
        senses: Arc<dyn Senses>,
    ) -> Result<Arc<Self>> {
        let config = &live.get();
        let language = config.settings.language.language.to_string();
        let memory = Arc::new(Self {
            spaces: Spaces::open(config, store.clone(), hub.clone()).await?,
            chunker: Chunker::new(&language),
            reranker: Reranker::new(hub),
            watching: Watching::default(),
            config: live,
            data_folder: config.home.path().canonicalize()?,
            disk_bytes: Mutex::default(),
            syncing: Mutex::default(),
            repairing: Mutex::default(),
            precedence: precedence::Precedence::default(),
            changed: Notify::new(),
            cleared: Notify::new(),
            language,
            store,
            reader,
            senses,
        });
        memory.mend_keywords().await?;
        Ok(memory)
    }

    pub fn chunker(&self) -> Chunker {
        self.chunker
    }

    /// Embeds new text and keeps the indexes in shape, until dropped. If `watch`, it also follows every root.
    pub async fn work(self: Arc<Self>, watch: bool) -> ! {
        tokio::select! {
            never = self.keep_up() => never,
            never = self.keep_refilling() => never,
            never = self.watch(), if watch => never,
        }
    }

    /// Downloads the embedder, and with `deep` the cross-encoder.
    pub async fn prepare(&self, deep: bool) -> Result<()> {
        self.spaces.download().await?;
        if deep {
            self.reranker.download().await?;
        }
        Ok(())
    }

    /// For each text, the label that is closest in meaning. `None` if no embedder is ready.
    pub async fn closest(&self, texts: &[&str], labels: &[&str]) -> Option<Vec<usize>> {
        self.spaces.closest(texts, labels).await
    }

    /// How alike each text is to each of the others, from 0 to 1: in meaning, or with no embedder in its words.
    pub async fn likeness(&self, texts: &[&str], others: &[&str]) -> Vec<Vec<f32>> {
        let all = [texts, others].concat();
        let table = |of: &dyn Fn(usize, usize) -> f32| {
            (0..texts.len()).map(|a| (texts.len()..all.len()).map(|b| of(a, b)).collect()).collect()
        };
        if let Some(vectors) = self.spaces.meanings(&all).await {
            return table(&|a, b| vectors::arithmetic::dot(&vectors[a], &vectors[b]));
        }
        let stems = |text: &&str| self.chunker.telling_words(text).iter().map(|word| self.chunker.stem(word)).collect();
        let words: Vec<HashSet<_>> = all.iter().map(stems).collect();
        table(&|a, b| {
            words[a].intersection(&words[b]).count() as f32 / ((words[a].len() * words[b].len()).max(1) as f32).sqrt()
        })
    }

    pub async fn counts(&self) -> Result<MemoryCounts> {
        self.store.memory_counts(self.spaces.embedded_through().await?).await
    }

    /// The one that searches use, then the one that is taking over from it, if any.
    pub fn embedder_names(&self) -> Vec<String> {
        let mut names: Vec<_> =
            self.spaces.serving().iter().chain(&self.spaces.wanted).map(|space| space.embedder.name.clone()).collect();
        names.dedup();
        names
    }

    /// Of the whole data folder. The figure is kept for a hundred times as long as it took to find.
    pub async fn disk_bytes(&self) -> Result<u64> {
        let mut known = self.disk_bytes.lock().await;
        if let Some((bytes, _)) = known.filter(|(_, until)| *until > Instant::now()) {
            return Ok(bytes);
        }
        let (files, began) =
            (ignore::WalkBuilder::new(&self.data_folder).standard_filters(false).build(), Instant::now());
        let sizes = files.filter_map(|entry| entry.ok()?.metadata().ok()).map(|file| file.len());
        let bytes = tokio::task::spawn_blocking(|| sizes.sum()).await?;
        *known = Some((bytes, began + 100 * began.elapsed()));
        Ok(bytes)
    }
}
