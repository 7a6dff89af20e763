//! The same for programs, which prove themselves with a token and never with a cookie.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use axum::extract::rejection::JsonRejection;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use matins_assistant::{Command, PassKind, Report, Request};
use matins_config::say;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::guard::bearer;
use crate::pages::Page;
use crate::visit::{Visit, Wanted};
use crate::{Console, offered};

pub(crate) fn routes() -> Router<Arc<Console>> {
    Router::new()
        .route("/health", get(health))
        .route("/metrics", get(metrics))
        .route("/api/openapi.json", get(async || Json(crate::openapi::description())))
        .route("/api/ask", post(ask))
        .route("/api/commands", post(command))
        .route("/api/{page}", get(read))
}

fn refusal(status: StatusCode, sentence: &str) -> Response {
    (status, Json(json!({ "error": sentence }))).into_response()
}

pub(crate) fn answer(result: Result<Value>) -> Response {
    result
        .map_or_else(|error| refusal(StatusCode::BAD_REQUEST, &format!("{error:#}")), |data| Json(data).into_response())
}

async fn admit(console: &Console, headers: &HeaderMap, wanted: Wanted) -> Result<Visit, Response> {
    let visit = console.visit(PassKind::Token, bearer(headers), wanted).await;
    visit.ok_or_else(|| refusal(StatusCode::UNAUTHORIZED, &say!("console-no-token")))
}

async fn health(State(console): State<Arc<Console>>) -> Response {
    let (status, word) = if console.assistant.is_healthy() {
        (StatusCode::OK, "ok")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "failing")
    };
    (status, Json(json!({ "status": word }))).into_response()
}

async fn metrics(State(console): State<Arc<Console>>, headers: HeaderMap) -> Result<Response, Response> {
    let visit = admit(&console, &headers, Wanted::default()).await?;
    if !visit.is_owner() {
        return Err(refusal(StatusCode::FORBIDDEN, &say!("owner-only")));
    }
    let text = crate::metrics::text(&visit).await.map_err(|error| answer(Err(error)))?;
    Ok(([("content-type", "text/plain; version=0.0.4")], text).into_response())
}

async fn read(
    State(console): State<Arc<Console>>,
    Path(name): Path<String>,
    Query(wanted): Query<Wanted>,
    headers: HeaderMap,
) -> Result<Response, Response> {
    let visit = admit(&console, &headers, wanted).await?;
    Ok(match Page::named(&name) {
        Some(page) if page.admits(&visit) => answer(page.view(&visit).await.map(|view| view.data)),
        Some(_) => refusal(StatusCode::FORBIDDEN, &say!("owner-only")),
        None => refusal(StatusCode::NOT_FOUND, &say!("console-not-offered")),
    })
}

#[derive(Deserialize)]
struct Asked {
    text: String,
}

async fn ask(
    State(console): State<Arc<Console>>,
    headers: HeaderMap,
    body: Result<Json<Asked>, JsonRejection>,
) -> Result<Response, Response> {
    respond(&console, &headers, body.map(|asked| offered::question(asked.0.text)).map_err(|it| anyhow!(it.body_text())))
        .await
}

async fn command(
    State(console): State<Arc<Console>>,
    headers: HeaderMap,
    body: Result<Json<Command>, JsonRejection>,
) -> Result<Response, Response> {
    respond(
        &console,
        &headers,
        body.map_err(|it| anyhow!(it.body_text())).and_then(|command| offered::request(command.0)),
    )
    .await
}

async fn respond(console: &Console, headers: &HeaderMap, request: Result<Request>) -> Result<Response, Response> {
    let visit = admit(console, headers, Wanted::default()).await?;
    let done = async { Box::pin(visit.assistant.handle(visit.caller(), request?, &drop)).await };
    Ok(match done.await {
        Ok(matins_assistant::Response::Report(it)) => report(it),
        Ok(matins_assistant::Response::Letter(letter)) => answer(Ok(json!(letter))),
        other => answer(other.map(|it| json!(it))),
    })
}

pub(crate) fn report(it: Report) -> Response {
    let Some((name, text)) = it.file else {
        return answer(Ok(json!({ "data": it.data, "questions": it.questions, "failure": it.failure })));
    };
    let disposition = format!("attachment; filename={name}");
    ([("content-type", "application/json"), ("content-disposition", &disposition)], text).into_response()
}
