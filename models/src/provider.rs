//! What every kind of model offers to the rest of the crate.

use std::time::Duration;

use async_trait::async_trait;

use crate::{Message, Reply, Request};

#[async_trait]
pub trait Provider: Send + Sync {
    /// As `provider/model`.
    fn name(&self) -> String;

    async fn abilities(&self) -> Abilities;

    /// Fetches whatever the first call would have to wait for.
    async fn prepare(&self) -> anyhow::Result<()> {
        Ok(())
    }

    /// One try, with no retries.
    async fn respond(&self, call: Call<'_>) -> Result<Reply, Failure>;
}

/// What is known before calling. A model that claims tools or images may still refuse them.
#[derive(Clone, Copy, Debug)]
pub struct Abilities {
    pub window: usize,
    pub tools: bool,
    pub images: bool,
}

pub struct Call<'a> {
    pub offer: Offer<'a>,
    /// Filled in as soon as it is known, so that it survives a failure.
    pub usage: &'a mut Usage,
    pub on_text: &'a mut (dyn FnMut(String) + Send),
}

/// A request, and which of its parts go to this model.
#[derive(Clone, Copy)]
pub struct Offer<'a> {
    pub request: &'a Request,
    pub tools: bool,
    pub images: bool,
}

impl<'a> Offer<'a> {
    pub fn whole(request: &'a Request) -> Self {
        let has_images = |message: &Message| matches!(message, Message::User { images, .. } if !images.is_empty());
        Self { request, tools: !request.tools.is_empty(), images: request.messages.iter().any(has_images) }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// Neither read from a cache nor written to one.
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

/// Why one try failed, by what can be done about it. Each sentence is safe to log.
#[derive(Debug)]
pub enum Failure {
    Overflow,
    RefusedTools,
    RefusedImages,
    Transient { sentence: String, retry_after: Option<Duration> },
    Lasting { sentence: String },
}
