//! Vectors: which embedder makes them, and the index that finds them.
//!
//! Each embedder has a space of its own. After a change of embedder, searches stay in the old space
//! until the new one has caught up.

pub(crate) mod arithmetic;
mod embedder;
mod index;
mod local;
mod space;
mod tidying;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use matins_config::{Config, EmbedderSettings};
use matins_host::Hub;
use matins_store::{ChunkId, SpaceId, Store};
use tokio::sync::watch;

use embedder::Embedder;

pub(crate) use local::LocalModel;
pub(crate) use space::{Nearby, Space};

const MEANINGS_KEPT: usize = 1000;

pub(crate) struct Spaces {
    store: Store,
    meanings: tokio::sync::Mutex<HashMap<(SpaceId, u64), Vec<f32>>>,
    /// `None` if the settings ask for no embedder.
    pub wanted: Option<Arc<Space>>,
    outgoing: watch::Sender<Option<Arc<Space>>>,
}

impl Spaces {
    pub(crate) async fn open(config: &Config, store: Store, hub: Hub) -> Result<Self> {
        let settings = embedder::completed(&config.settings);
        let space = |id: SpaceId, embedder| {
            Arc::new(Space::new(id, embedder, store.clone(), config.home.index().join(id.to_string())))
        };
        let Some(embedder) = Embedder::new(&settings, &config.secrets, &hub)? else {
            return Ok(Self { store, wanted: None, meanings: Default::default(), outgoing: watch::Sender::new(None) });
        };
        let (rows, stored) = (store.spaces().await?, serde_json::to_string(&settings)?);
        let id = match rows.iter().find(|row| row.name == embedder.name && row.settings == stored) {
            Some(row) => row.id,
            None => store.save_space(&embedder.name, &stored).await?,
        };
        let reached = rows.iter().find(|row| row.id == id).map(|row| row.embedded_through).unwrap_or_default();
        let ahead = rows.iter().filter(|row| row.embedded_through > reached).max_by_key(|row| row.embedded_through);
        let outgoing = ahead.and_then(|row| {
            let settings: EmbedderSettings = serde_json::from_str(&row.settings).ok()?;
            Some(space(row.id, Embedder::new(&settings, &config.secrets, &hub).ok()??))
        });
        for row in
            rows.iter().filter(|row| row.id != id && outgoing.as_ref().is_none_or(|outgoing| outgoing.id != row.id))
        {
            space::remove(&store, row.id, &config.home.index().join(row.id.to_string())).await?;
        }
        Ok(Self {
            wanted: Some(space(id, embedder)),
            meanings: Default::default(),
            outgoing: watch::Sender::new(outgoing),
            store,
        })
    }

    /// Where searches go.
    pub(crate) fn serving(&self) -> Option<Arc<Space>> {
        self.outgoing.borrow().clone().or_else(|| self.wanted.clone())
    }

    /// For each text, the label that is closest in meaning. `None` if no embedder is ready.
    pub(crate) async fn closest(&self, texts: &[&str], labels: &[&str]) -> Option<Vec<usize>> {
        let space = self.serving().filter(|space| space.embedder.is_ready())?;
        let (texts, labels) = (space.embedder.queries(texts).await.ok()?, space.embedder.passages(labels).await.ok()?);
        let closest = |text: &Vec<f32>| {
            let likeness = |at: &usize| arithmetic::dot(text, &labels[*at]);
            (0..labels.len()).max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        };
        texts.iter().map(closest).collect()
    }

    /// Unit vectors. Those of recent texts are remembered, since a rule is compared with every question.
    pub(crate) async fn meanings(&self, texts: &[&str]) -> Option<Vec<Vec<f32>>> {
        let (space, mut known) =
            (self.serving().filter(|space| space.embedder.is_ready())?, self.meanings.lock().await);
        if known.len() > MEANINGS_KEPT {
            known.clear();
        }
        let key = |text: &str| {
            (
                space.id,
                std::hash::BuildHasher::hash_one(
                    &std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::new(),
                    text,
                ),
            )
        };
        let new: Vec<_> = texts.iter().copied().filter(|text| !known.contains_key(&key(text))).collect();
        known.extend(new.iter().map(|text| key(text)).zip(space.embedder.queries(&new).await.ok()?));
        texts.iter().map(|text| known.get(&key(text)).cloned()).collect()
    }

    pub(crate) fn all(&self) -> Vec<Arc<Space>> {
        self.outgoing.borrow().iter().chain(&self.wanted).cloned().collect()
    }

    /// Call once the wanted space has every vector.
    pub(crate) async fn finish_change(&self) -> Result<()> {
        let (Some(wanted), true) = (&self.wanted, self.outgoing.borrow().is_some()) else { return Ok(()) };
        wanted.index.update().await?;
        if let Some(old) = self.outgoing.send_replace(None) {
            tracing::info!(embedder = wanted.embedder.name, "search has moved to the new embedder");
            space::remove(&self.store, old.id, old.index.folder()).await?;
        }
        Ok(())
    }

    pub(crate) async fn embedded_through(&self) -> Result<Option<ChunkId>> {
        let Some(space) = &self.wanted else { return Ok(None) };
        Ok(Some(self.store.space(space.id).await?.embedded_through))
    }

    pub(crate) async fn download(&self) -> Result<()> {
        let Some(space) = &self.wanted else { return Ok(()) };
        space.embedder.download().await
    }
}
