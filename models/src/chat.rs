//! A conversation as any provider sees it. These types are stored in steps, so they serialise.

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Request {
    pub system: String,
    pub tools: Vec<ToolSpec>,
    pub messages: Vec<Message>,
    /// How many leading messages the next turn will send unchanged: where a cache marker belongs.
    pub stable: usize,
    /// The same question in the only form that the built-in model can use.
    pub brief: Brief,
    /// The model to try first, whatever the role.
    #[serde(default)]
    pub model: Option<String>,
    /// The asker has agreed that it may go to a cloud model, since the local ones failed.
    #[serde(default)]
    pub may_leave: bool,
    /// In tokens. A call that may write less has less set aside for it, so more fit side by side.
    #[serde(default)]
    pub most_output: Option<u64>,
    /// Its one message is a query for the provider's own web search, and the reply's text is a list of [`WebHit`] as
    /// JSON.
    #[serde(skip)]
    pub searches: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WebHit {
    pub title: String,
    pub url: String,
    pub text: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Brief {
    pub question: String,
    /// Best first.
    pub passages: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    User { text: String, images: Vec<Image> },
    Assistant(Reply),
    Tool(ToolResult),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Image {
    /// `image/png`, `image/jpeg`, `image/gif` or `image/webp`.
    pub media_type: String,
    pub base64: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON Schema.
    pub parameters: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Never empty, and unique within the request.
    pub id: String,
    pub name: String,
    /// An object, or the raw text as a string when the model wrote invalid JSON.
    pub arguments: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolResult {
    pub call_id: String,
    pub name: String,
    pub text: String,
    pub is_error: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// The model reached its output limit. Such a reply has no calls.
    pub cut_short: bool,
    /// The model that answered, as `provider/model`.
    pub model: String,
    /// Set by the built-in model: how many of the brief's passages it read.
    pub passages_read: Option<usize>,
    /// The request had images, and the model that answered could not see them.
    pub images_unseen: bool,
    /// Says which cap kept a better model from answering.
    #[serde(default)]
    pub capped: Option<String>,
    /// The provider's own form of this reply, with any signed thinking, to send back within one tool loop.
    /// A caller that changes this reply or anything before it sets this to `None`.
    pub native: Option<Value>,
}

/// What a caller hears while a reply is being written.
#[derive(Clone, Debug)]
pub enum Delta {
    /// That model begins a try. Any text so far is void.
    Start(String),
    Text(String),
}

/// Models put words and fences around what they were asked for.
pub fn json_in<T: DeserializeOwned>(text: &str) -> Result<T> {
    let start = text.find('{').context("it holds no JSON object")?;
    Ok(T::deserialize(&mut serde_json::Deserializer::from_str(&text[start..]))?)
}
