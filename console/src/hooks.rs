//! Incoming webhooks. Each proves itself with its own secret, and opens nothing else.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use matins_assistant::{Assistant, Knock, Rebuff};
use matins_config::say;

const LARGEST: usize = 32 << 10;

pub(crate) fn routes() -> Router<Arc<Assistant>> {
    Router::new().route("/hooks/{name}", post(receive)).layer(DefaultBodyLimit::max(LARGEST))
}

async fn receive(
    State(assistant): State<Arc<Assistant>>,
    Path(name): Path<String>,
    headers: HeaderMap,
    body: Bytes,
) -> (StatusCode, String) {
    let (header, token) = (|name| crate::guard::header(&headers, name), crate::guard::bearer(&headers));
    let knock = Knock {
        name: &name,
        token,
        signature: header("x-hub-signature-256"),
        id: header("idempotency-key"),
        body: &body,
    };
    match assistant.knock(&knock).await {
        Ok(Ok(count)) => (StatusCode::ACCEPTED, say!("hook-taken", count = count)),
        Ok(Err(Rebuff::Unproven)) => (StatusCode::UNAUTHORIZED, say!("hook-unproven")),
        Ok(Err(Rebuff::TooOften)) => (StatusCode::TOO_MANY_REQUESTS, say!("hook-too-often")),
        Ok(Err(Rebuff::Repeated)) => (StatusCode::CONFLICT, say!("hook-repeated")),
        Ok(Err(Rebuff::Unheard)) => (StatusCode::NOT_FOUND, say!("event-unheard", event = format!("hook.{name}"))),
        Err(error) => {
            tracing::error!("a webhook could not be stored: {error:#}");
            (StatusCode::SERVICE_UNAVAILABLE, say!("hook-not-stored"))
        }
    }
}
