//! Models behind HTTP. rig writes each protocol's requests and reads its streams, and is seen nowhere else.

mod anthropic;
mod diagnosis;
mod embeddings;
mod exchange;
mod ollama;
mod openai;
mod search;
mod server;
mod translation;
mod transport;

use tokio::sync::OnceCell;

pub use anthropic::{ANTHROPIC, Anthropic};
pub use embeddings::EmbeddingServer;
pub use ollama::Ollama;
pub use openai::{OPENAI, OpenAi};
pub use server::is_local;

/// Reads the system's certificates and rig's model catalogue, once and off the async threads.
pub async fn warm_up() {
    static DONE: OnceCell<()> = OnceCell::const_new();
    DONE.get_or_init(async || {
        let client = tokio::task::spawn_blocking(matins_host::http);
        let catalogue = tokio::task::spawn_blocking(rig_core::catalog::Catalog::builtin);
        let _ = tokio::join!(client, catalogue);
    })
    .await;
}
