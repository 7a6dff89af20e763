//! The model server's HTTP side: picks the step for a call and plays it.

use axum::body::{Body, Bytes};
use axum::extract::State as Shared;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response as Http};
use axum::{Json, Router};
use futures::StreamExt;
use futures::channel::mpsc::{UnboundedSender, unbounded};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::script::{Beat, Response, Step};
use super::stream::{self, Encoder};
use super::{NAME, Prompt, Protocol, State, contract, embeddings};
use crate::text::shortened;
use crate::waiting::Watched;

pub(super) fn routes(state: Watched<State>) -> Router {
    Router::new().fallback(route).with_state(state)
}

async fn route(
    Shared(state): Shared<Watched<State>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Http {
    let chat = |protocol| answer(&state, Prompt::parse(protocol, &body), &headers);
    let found = match (method.as_str(), uri.path()) {
        ("POST", "/v1/messages" | "/v1/responses") if is_search(&body) => return search(&state, &uri, &headers, &body),
        ("HEAD", _) | ("GET", "/api/ps") => json!({ "models": [] }),
        ("POST", "/v1/messages") => return chat(Protocol::Anthropic).await,
        ("POST", "/v1/chat/completions") => return chat(Protocol::OpenAi).await,
        ("POST", "/api/chat") => return chat(Protocol::Ollama).await,
        ("POST", "/api/embed") => return embeddings::answer(&state, Protocol::Ollama, &body).await,
        ("POST", "/v1/embeddings") => return embeddings::answer(&state, Protocol::OpenAi, &body).await,
        ("GET", "/v1/models") => json!({ "object": "list", "data": [{ "id": NAME, "object": "model" }] }),
        ("GET", "/api/version") => json!({ "version": "0.24.0" }),
        ("GET", "/api/tags") => {
            json!({ "models": state.read(|state| state.installed.iter().map(|name| tag(name)).collect::<Value>()) })
        }
        ("POST", "/api/show") => json!({
            "capabilities": ["completion", "tools", "vision"],
            "details": { "family": "llama", "parameter_size": "8.0B" },
            "model_info": { "general.architecture": "llama", "llama.context_length": 131_072 },
        }),
        _ => {
            state.change(|state| state.violations.push(format!("the model server does not serve {method} {uri}")));
            return StatusCode::NOT_FOUND.into_response();
        }
    };
    Json(found).into_response()
}

fn is_search(body: &[u8]) -> bool {
    let body: Value = serde_json::from_slice(body).unwrap_or_default();
    body["tools"][0]["type"].as_str().is_some_and(|kind| kind.starts_with("web_search"))
}

/// Whatever the query, it finds one page.
fn search(state: &Watched<State>, uri: &Uri, headers: &HeaderMap, body: &[u8]) -> Http {
    let protocol = if uri.path() == "/v1/messages" { Protocol::Anthropic } else { Protocol::OpenAi };
    if !contract::is_authorised(protocol, headers) {
        return error(protocol, 401, "Invalid API key");
    }
    state.change(|state| state.prompts.push(Prompt::parse(protocol, body)));
    let (url, title, text) = ("https://tides.example/today", "Tide tables", "High water is at noon.");
    let citation = json!({ "type": "url_citation", "url": url, "title": title, "start_index": text.len(), "end_index": text.len() + 4 });
    Json(json!({
        "content": [
            { "type": "web_search_tool_result", "content": [{ "type": "web_search_result", "url": url, "title": title }] },
            { "type": "text", "text": "It is at noon.", "citations": [{ "url": url, "cited_text": text }] },
        ],
        "output": [{ "type": "message", "content": [{ "type": "output_text", "text": format!("{text} (1)"), "annotations": [citation] }] }],
        "usage": { "input_tokens": 1000, "output_tokens": 100 },
    }))
    .into_response()
}

fn tag(name: &str) -> Value {
    json!({
        "name": name, "model": name, "modified_at": "2026-01-01T00:00:00Z", "size": 4_900_000_000_u64, "digest": "0",
        "details": { "format": "gguf", "family": "llama", "parameter_size": "8.0B" },
    })
}

async fn answer(state: &Watched<State>, prompt: Prompt, headers: &HeaderMap) -> Http {
    let protocol = prompt.protocol;
    if !contract::is_authorised(protocol, headers) {
        return error(protocol, 401, "Invalid API key");
    }
    let (number, mut step) = state.change(|state| {
        state.prompts.push(prompt.clone());
        let step = next_step(state, &prompt, headers).unwrap_or_else(|violation| {
            state.violations.push(format!("model call {}: {violation}", state.prompts.len()));
            Step::error(400, &violation.to_string())
        });
        (state.prompts.len(), step)
    });
    loop {
        return match step.0 {
            Response::Queued(gate, queued) => {
                gate.pass().await;
                step = *queued;
                continue;
            }
            Response::Stream(beats) => respond(state.clone(), Encoder::new(&prompt, number), beats),
            Response::Overflow => (StatusCode::BAD_REQUEST, Json(stream::overflow(protocol))).into_response(),
            Response::Error { status, message, retry_after } => {
                let mut response = error(protocol, status, &message);
                if let Some(seconds) = retry_after {
                    response.headers_mut().insert("retry-after", seconds.into());
                }
                response
            }
        };
    }
}

fn next_step(state: &mut State, prompt: &Prompt, headers: &HeaderMap) -> anyhow::Result<Step> {
    contract::check(prompt, headers)?;
    let step = state.script.pop_front().or_else(|| state.rule.as_ref().map(|rule| rule(prompt)));
    step.ok_or_else(|| anyhow::anyhow!("nothing is scripted for {}", shortened(prompt.words())))
}

fn error(protocol: Protocol, status: u16, message: &str) -> Http {
    let code = StatusCode::from_u16(status).expect("an HTTP status");
    (code, Json(stream::error(protocol, status, message))).into_response()
}

fn respond(state: Watched<State>, encoder: Encoder, beats: Vec<Beat>) -> Http {
    let content_type = encoder.content_type();
    let (pieces, body) = unbounded();
    // The body owns `reading`, so the server drops it when the client goes away.
    let (reading, hung_up) = oneshot::channel::<()>();
    tokio::spawn(async move {
        tokio::select! {
            biased;
            () = play(encoder, beats, pieces) => {}
            _ = hung_up => state.change(|state| state.hang_ups += 1),
        }
    });
    let body = body.filter(|piece: &String| std::future::ready(!piece.is_empty())).map(move |piece| {
        let _ = &reading;
        Ok::<_, !>(piece)
    });
    ([("content-type", content_type)], Body::from_stream(body)).into_response()
}

async fn play(mut encoder: Encoder, beats: Vec<Beat>, pieces: UnboundedSender<String>) {
    let send = |piece| drop(pieces.unbounded_send(piece));
    send(encoder.start(beats.iter().any(|beat| matches!(beat, Beat::Call(..)))));
    for beat in beats {
        match beat {
            Beat::Text(text) => send(encoder.text(&text)),
            Beat::Call(tool, arguments) => send(encoder.call(&tool, &arguments)),
            Beat::Wait(gate) => gate.pass().await,
            Beat::Pause(pause) => tokio::time::sleep(pause).await,
            Beat::Until(time) => tokio::time::sleep_until(time.into()).await,
            Beat::RunOut => encoder.has_run_out = true,
            Beat::Fail => return send(encoder.failure()),
            Beat::Cut => return,
        }
    }
    send(encoder.end());
}
