//! A web server on loopback that serves what it is told to, and notes every request.

use std::collections::HashMap;

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};

use crate::waiting::Watched;

/// The status, one header, and the body.
type Page = (u16, [(&'static str, String); 1], Vec<u8>);

#[derive(Default)]
struct Pages {
    pages: HashMap<String, Page>,
    requests: Vec<String>,
    queued: std::collections::VecDeque<Page>,
}

#[derive(Clone)]
pub struct Site {
    pub origin: String,
    state: Watched<Pages>,
}

impl Site {
    pub async fn start() -> Self {
        let state = Watched::default();
        Self { origin: crate::server::serve(Router::new().fallback(serve).with_state(state.clone())).await, state }
    }

    /// Gives its address.
    pub fn page(&self, path: &str, media_type: &str, body: &str) -> String {
        self.file(path, media_type, body.as_bytes())
    }

    /// Answers one request that no page does.
    pub fn then(&self, media_type: &str, body: &str) {
        self.state
            .change(|state| state.queued.push_back((200, [("content-type", media_type.to_owned())], body.into())));
    }

    pub fn file(&self, path: &str, media_type: &str, body: &[u8]) -> String {
        self.set(path, 200, ("content-type", media_type.to_owned()), body)
    }

    pub fn redirect(&self, path: &str, to: &str) -> String {
        self.set(path, 302, ("location", to.to_owned()), "")
    }

    pub fn set(&self, path: &str, status: u16, header: (&'static str, String), body: impl Into<Vec<u8>>) -> String {
        self.state.change(|state| state.pages.insert(path.to_owned(), (status, [header], body.into())));
        format!("{}{path}", self.origin)
    }

    /// Each as its address, its headers and its body.
    pub fn requests(&self) -> Vec<String> {
        self.state.read(|state| state.requests.clone())
    }

    /// Waits for a request with this text, and gives it.
    pub async fn receives(&self, text: &str) -> String {
        self.state
            .until(&format!("a request with {text:?}"), |state| {
                state.requests.iter().find(|it| it.contains(text)).cloned()
            })
            .await
    }
}

async fn serve(State(state): State<Watched<Pages>>, uri: Uri, headers: HeaderMap, body: String) -> Response {
    state.change(|state| {
        state.requests.push(format!("{uri} {headers:?} {body}"));
        match state
            .pages
            .get(uri.path())
            .cloned()
            .or_else(|| if body.is_empty() { None } else { state.queued.pop_front() })
        {
            Some((status, header, body)) => {
                (StatusCode::from_u16(status).expect("a status"), header, body).into_response()
            }
            None => StatusCode::NOT_FOUND.into_response(),
        }
    })
}
