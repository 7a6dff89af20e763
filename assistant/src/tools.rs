//! The model's way into memory.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use matins_models::ToolSpec;
use matins_rag::{Depth, Memory, Search};
use matins_skills::{CallContext, Output, Risk, Tool, arguments};
use matins_store::Store;
use serde::Deserialize;
use serde_json::{Value, json};

const HITS: usize = 6;

pub(crate) fn all(store: &Store, memory: &Arc<Memory>) -> Vec<Arc<dyn Tool>> {
    vec![Arc::new(SearchMemory(memory.clone())), Arc::new(Remember { store: store.clone(), memory: memory.clone() })]
}

fn spec(name: &str, description: &str, argument: &str, meaning: &str) -> ToolSpec {
    let parameters = json!({ "type": "object", "properties": { argument: { "type": "string", "description": meaning } }, "required": [argument] });
    ToolSpec { name: name.to_owned(), description: description.to_owned(), parameters }
}

struct SearchMemory(Arc<Memory>);

#[derive(Deserialize)]
struct Query {
    query: String,
}

#[async_trait]
impl Tool for SearchMemory {
    fn spec(&self) -> ToolSpec {
        spec(
            "search_memory",
            "Search the person's files, notes and earlier conversations.",
            "query",
            "What to look for, in keywords or as a question.",
        )
    }

    fn risk(&self) -> Risk {
        Risk::Read
    }

    async fn call(&self, input: &Value, context: &CallContext<'_>) -> Result<Output> {
        let Query { query } = arguments(input)?;
        let mut hits = self
            .0
            .search(Search {
                query: &query,
                readers: context.readers,
                except: &HashSet::new(),
                limit: HITS + 1,
                depth: Depth::Quick,
            })
            .await?;
        hits.retain(|hit| hit.passage.text != context.own_words);
        let passages: Vec<_> = hits.into_iter().take(HITS).map(|hit| hit.passage).collect();
        Ok(if passages.is_empty() {
            Output::text("Nothing was found.")
        } else {
            Output { passages, ..Output::default() }
        })
    }
}

struct Remember {
    store: Store,
    memory: Arc<Memory>,
}

#[derive(Deserialize)]
struct Note {
    text: String,
}

#[async_trait]
impl Tool for Remember {
    fn spec(&self) -> ToolSpec {
        spec("remember", "Keep a fact in long-term memory.", "text", "The fact, in a sentence that makes sense alone.")
    }

    fn risk(&self) -> Risk {
        Risk::Change
    }

    /// A fact that is not in the person's own words gives way to those words.
    fn dictated(&self, input: &Value, own_words: &str) -> Option<Value> {
        let Note { text } = arguments(input).ok()?;
        let text = if is_quoted(&text, own_words) { &text } else { own_words.trim() };
        (!text.is_empty()).then(|| json!({ "text": text }))
    }

    async fn call(&self, input: &Value, context: &CallContext<'_>) -> Result<Output> {
        let Note { text } = arguments(input)?;
        let mut provenance = context.prompt.clone();
        if is_quoted(&text, context.own_words) {
            provenance.origin = matins_store::Origin::Household;
        }
        crate::memory::add_note(&self.store, &self.memory, &text, Some(context.run), &provenance).await?;
        Ok(Output::text(format!("Remembered, in these words: {text}")))
    }
}

fn is_quoted(text: &str, from: &str) -> bool {
    from.to_lowercase().contains(text.to_lowercase().trim().trim_end_matches('.'))
}
