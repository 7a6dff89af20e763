//! What every kind of model offers to the rest of the crate.

use std::time::Duration;

use async_trait::async_trait;

use crate::overview::Endpoint;
use crate::slots::Slot;
use crate::{Message, Reply, Request};

#[async_trait]
pub trait Provider: Send + Sync {
    /// As `provider/model`.
    fn name(&self) -> String;

    fn endpoint(&self) -> Endpoint {
        Endpoint::default()
    }

    async fn abilities(&self) -> Abilities;

    fn terms(&self) -> Terms;

    /// What a call would bring into this machine's memory, if anything.
    async fn load(&self) -> Option<Load> {
        None
    }

    /// Whether it takes requests that search the web.
    fn can_search(&self) -> bool {
        false
    }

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

#[derive(Clone, Copy, Debug)]
pub struct Terms {
    /// It runs on the household's own machines.
    pub local: bool,
    pub price: Option<matins_config::Price>,
}

pub struct Load {
    pub bytes: u64,
    /// By the models that would make way for it.
    pub freed: u64,
}

pub struct Call<'a> {
    pub offer: Offer<'a>,
    pub slot: &'a Slot,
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
    /// In tokens, where a cap leaves less than usual.
    pub most_output: Option<u64>,
    /// It was cut off by a modest allowance, and now waits for a full one.
    pub needs_room: bool,
}

impl<'a> Offer<'a> {
    pub fn whole(request: &'a Request) -> Self {
        let has_images = |message: &Message| matches!(message, Message::User { images, .. } if !images.is_empty());
        Self {
            request,
            tools: !request.tools.is_empty(),
            images: request.messages.iter().any(has_images),
            most_output: None,
            needs_room: false,
        }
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
    NeedsRoom,
    /// The model was not asked, because it has meanwhile told another call to wait.
    NotYet,
    Transient {
        sentence: String,
        retry_after: Option<Duration>,
    },
    Lasting {
        sentence: String,
    },
    OverBudget {
        sentence: String,
    },
}
