//! The routes that a browser uses.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Form, Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use matins_assistant::{Command, SESSION_LASTS};
use matins_store::digest;
use maud::html;
use serde::Deserialize;

use crate::forms::Sent;
use crate::guard::header;
use crate::pages::{Page, View};
use crate::visit::{Visit, Wanted};
use crate::{Console, layout, live};

pub(crate) fn routes() -> Router<Arc<Console>> {
    let file = |media_type: &'static str, text: &'static str| {
        get(move || async move { ([("content-type", media_type)], text) })
    };
    Router::new()
        .route("/", get(async || Redirect::to("/today")))
        .route("/console.css", file("text/css", include_str!("../static/console.css")))
        .route("/console.js", file("text/javascript", include_str!("../static/console.js")))
        .route("/icon.svg", file("image/svg+xml", include_str!("../static/icon.svg")))
        .route("/login", get(login))
        .route("/logout", post(logout))
        .route("/do", post(submit))
        .route("/export", get(export))
        .route("/{page}", get(show))
}

fn stranger() -> Response {
    (StatusCode::UNAUTHORIZED, Html(layout::signed_out().0)).into_response()
}

fn unavailable(error: &anyhow::Error) -> Response {
    (StatusCode::SERVICE_UNAVAILABLE, format!("{error:#}")).into_response()
}

fn with_cookie(console: &Console, value: &str, lasts: Duration) -> Response {
    let secure = if console.url.as_ref().is_some_and(|url| url.scheme() == "https") { "; Secure" } else { "" };
    let cookie =
        format!("{}={value}; Path=/; HttpOnly; SameSite=Lax; Max-Age={}{secure}", console.cookie, lasts.as_secs());
    ([("set-cookie", cookie)], Redirect::to("/today")).into_response()
}

#[derive(Deserialize)]
struct Login {
    #[serde(default)]
    ticket: String,
}

async fn login(State(console): State<Arc<Console>>, Query(login): Query<Login>) -> Response {
    match console.assistant.sign_in(&login.ticket).await {
        Ok(Some(session)) => with_cookie(&console, &session, SESSION_LASTS),
        Ok(None) => stranger(),
        Err(error) => unavailable(&error),
    }
}

/// Only if the form is one that this session was given.
async fn sender(console: &Console, headers: &HeaderMap, sent: &Sent) -> Option<Visit> {
    let visit = console.browser(headers, Wanted::default()).await?;
    (digest(&visit.key) == digest(&sent.key)).then_some(visit)
}

async fn logout(State(console): State<Arc<Console>>, headers: HeaderMap, Form(sent): Form<Sent>) -> Response {
    let Some(visit) = sender(&console, &headers, &sent).await else { return stranger() };
    console.desks.clear(&visit.key);
    match console.assistant.end_pass(console.session(&headers).unwrap_or_default()).await {
        Ok(_) => with_cookie(&console, "", Duration::ZERO),
        Err(error) => unavailable(&error),
    }
}

async fn submit(State(console): State<Arc<Console>>, headers: HeaderMap, Form(sent): Form<Sent>) -> Response {
    let Some(visit) = sender(&console, &headers, &sent).await else { return stranger() };
    let page = Page::named(&sent.back).map_or(visit.page, |page| page.name);
    Visit { page, ..visit }.submit(sent).await;
    Redirect::to(&format!("/{page}")).into_response()
}

async fn export(State(console): State<Arc<Console>>, headers: HeaderMap) -> Response {
    let Some(visit) = console.browser(&headers, Wanted::default()).await else {
        return stranger();
    };
    visit.command(Command::Export).await.map_or_else(|error| crate::api::answer(Err(error)), crate::api::report)
}

async fn show(
    State(console): State<Arc<Console>>,
    Path(name): Path<String>,
    Query(wanted): Query<Wanted>,
    headers: HeaderMap,
) -> Response {
    let Some(visit) = console.browser(&headers, wanted).await else {
        return stranger();
    };
    let Some(page) = Page::named(&name) else { return StatusCode::NOT_FOUND.into_response() };
    let visit = Visit { page: page.name, ..visit };
    if header(&headers, "accept") == Some("text/event-stream") {
        let session = console.session(&headers).unwrap_or_default().to_owned();
        return live::follow(console, session, page, visit.wanted);
    }
    let (status, view) = match page.view(&visit).await {
        Ok(view) => (StatusCode::OK, view),
        Err(error) => {
            let status = if page.admits(&visit) { StatusCode::BAD_REQUEST } else { StatusCode::FORBIDDEN };
            (status, View { above: html! { section.card { p.bad { (format!("{error:#}")) } } }, ..View::default() })
        }
    };
    (status, Html(layout::page(&visit, &(page.title)(), &view).0)).into_response()
}
