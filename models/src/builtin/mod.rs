//! The starter model, which runs in this process and needs no account.

mod network;
mod prompt;
mod size;
mod writer;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use matins_config::{ModelSettings, say};
use matins_host::{Hub, OnDemand};
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;

use crate::Reply;
use crate::provider::{Abilities, Call, Failure, Load, Provider, Terms};
use size::Shelf;
use writer::{Event, Writer};

const UNLOAD_AFTER: Duration = Duration::from_secs(300);
/// SmolLM2's own. It bounds only what the caller assembles, since the model reads nothing but the brief.
const WINDOW: usize = 8192;

pub struct Builtin {
    shelf: Arc<Shelf>,
    writer: OnDemand<Writer>,
}

impl Builtin {
    pub fn new(settings: &ModelSettings, hub: Hub) -> anyhow::Result<Self> {
        Ok(Self { shelf: Arc::new(Shelf::new(settings.model.as_deref(), hub)?), writer: OnDemand::new(UNLOAD_AFTER) })
    }

    async fn write(&self, call: Call<'_>) -> anyhow::Result<Reply> {
        let shelf = self.shelf.clone();
        let load = || async move {
            let files = shelf.fetch().await?;
            spawn_blocking(move || Writer::load(&files)).await?
        };
        let writer = self.writer.get(load).await?;
        let brief = call.offer.request.brief.clone();
        // Dropping the receiver is what stops the thread.
        let (sender, mut events) = mpsc::unbounded_channel();
        let writing = spawn_blocking(move || writer.write(&brief, &sender));
        while let Some(event) = events.recv().await {
            match event {
                Event::Read(tokens) => call.usage.input += tokens as u64,
                Event::Wrote(text) => {
                    call.usage.output += 1;
                    text.into_iter().for_each(&mut *call.on_text);
                }
            }
        }
        writing.await?
    }
}

#[async_trait]
impl Provider for Builtin {
    fn name(&self) -> String {
        format!("builtin/{}", self.shelf.current())
    }

    async fn abilities(&self) -> Abilities {
        Abilities { window: WINDOW, tools: false, images: false }
    }

    fn terms(&self) -> Terms {
        Terms { local: true, price: Some(Default::default()) }
    }

    async fn load(&self) -> Option<Load> {
        (!self.writer.loaded()).then(|| Load { bytes: self.shelf.bytes(), freed: 0 })
    }

    async fn prepare(&self) -> anyhow::Result<()> {
        self.shelf.fetch().await.map(drop)
    }

    async fn respond(&self, call: Call<'_>) -> Result<Reply, Failure> {
        let failure =
            |error| Failure::Lasting { sentence: say!("model-builtin-failed", reason = format!("{error:#}")) };
        self.write(call).await.map_err(failure)
    }
}
