//! Tools, and the one gate that every call to them passes. Never knows Discord or LanceDB.

mod gate;

use std::sync::Arc;

use async_trait::async_trait;
use jiff::tz::TimeZone;
use matins_models::ToolSpec;
use matins_store::{Audience, MessageId, Passage, Person, Provenance, RunId};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Risk {
    Read,
    /// Changes something that Matins keeps.
    Change,
}

/// The situation that a call is made in.
pub struct CallContext<'a> {
    pub run: RunId,
    pub caller: &'a Person,
    /// The caller's.
    pub zone: &'a TimeZone,
    /// The message that is being answered.
    pub asked: Option<MessageId>,
    /// Who will read the reply.
    pub readers: &'a Audience,
    /// Of all that the model has read so far.
    pub prompt: &'a Provenance,
    /// What the caller typed, without quotes, forwards or files.
    pub own_words: &'a str,
    /// Called just before the first effect. It returns false if the run may no longer have one.
    pub commit: &'a (dyn Fn() -> bool + Sync),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Output {
    pub text: String,
    /// Shown to the model with numbers that it can cite.
    pub passages: Vec<Passage>,
    pub is_error: bool,
}

impl Output {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn error(text: impl Into<String>) -> Self {
        Self { is_error: true, ..Self::text(text) }
    }
}

#[async_trait]
pub trait Tool: Send + Sync {
    fn spec(&self) -> ToolSpec;

    fn risk(&self) -> Risk;

    /// The nearest arguments that hold nothing but the caller's literal words, so that no outside text can have shaped them.
    fn dictated(&self, _arguments: &Value, _own_words: &str) -> Option<Value> {
        None
    }

    async fn call(&self, arguments: &Value, context: &CallContext<'_>) -> anyhow::Result<Output>;
}

/// A tool's arguments as its own type, with an error that tells the model what to correct.
pub fn arguments<T: DeserializeOwned>(arguments: &Value) -> anyhow::Result<T> {
    T::deserialize(arguments).map_err(|error| anyhow::anyhow!("invalid arguments: {error}"))
}

/// The tools that a run may use. They can be called only through [`Toolbox::gate`].
pub struct Toolbox {
    tools: Vec<(ToolSpec, Arc<dyn Tool>)>,
}

impl Toolbox {
    pub fn new(tools: Vec<Arc<dyn Tool>>) -> Self {
        Self { tools: tools.into_iter().map(|tool| (tool.spec(), tool)).collect() }
    }

    pub fn specs(&self) -> Vec<ToolSpec> {
        self.tools.iter().map(|(spec, _)| spec.clone()).collect()
    }
}
