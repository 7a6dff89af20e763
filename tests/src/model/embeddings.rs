//! An embedder that counts a text's words into buckets, and remembers what it was asked.

use std::hash::{DefaultHasher, Hash, Hasher};

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::{Model, Protocol, State};
use crate::text::{items, string};
use crate::waiting::{Gate, Watched};

const DIMENSIONS: usize = 256;

#[derive(Default)]
pub(super) struct Embeddings {
    asked: Vec<String>,
    gate: Option<Gate>,
    refuses: bool,
}

impl Model {
    /// Every text that has been embedded, in order.
    pub fn embedded(&self) -> Vec<String> {
        self.state.read(|state| state.embeddings.asked.clone())
    }

    pub fn hold_embeddings(&self) -> Gate {
        self.state.change(|state| state.embeddings.gate.insert(Gate::default()).clone())
    }

    pub fn refuse_embeddings(&self) {
        self.state.change(|state| state.embeddings.refuses = true);
    }
}

pub(super) async fn answer(state: &Watched<State>, protocol: Protocol, body: &[u8]) -> Response {
    let (gate, refuses) = state.read(|state| (state.embeddings.gate.clone(), state.embeddings.refuses));
    if refuses {
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    }
    if let Some(gate) = gate {
        gate.pass().await;
    }
    let request: Value = serde_json::from_slice(body).expect("a JSON request");
    let texts: Vec<_> = items(&request["input"]).iter().map(|text| string(text).to_owned()).collect();
    let vectors = texts.iter().map(|text| vector(text));
    let answer = match protocol {
        Protocol::Ollama => json!({ "embeddings": vectors.collect::<Vec<_>>() }),
        // The order of the entries is not promised.
        _ => {
            json!({ "data": vectors.enumerate().rev().map(|(index, embedding)| json!({ "index": index, "embedding": embedding })).collect::<Value>() })
        }
    };
    state.change(|state| state.embeddings.asked.extend(texts));
    Json(answer).into_response()
}

fn vector(text: &str) -> Vec<f32> {
    let mut vector = vec![0.0; DIMENSIONS];
    for word in text.to_lowercase().split_whitespace() {
        let mut hasher = DefaultHasher::new();
        word.hash(&mut hasher);
        vector[hasher.finish() as usize % DIMENSIONS] += 1.0;
    }
    vector
}
