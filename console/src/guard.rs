//! What every request must pass, whoever sends it. Loopback earns no trust, and no forwarding header is read.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use matins_config::say;
use url::{Host, Url};

use crate::Console;

const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    ),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub(crate) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

pub(crate) fn bearer(headers: &HeaderMap) -> Option<&str> {
    header(headers, "authorization")?.strip_prefix("Bearer ")
}

pub(crate) async fn guard(State(console): State<Arc<Console>>, request: Request, next: Next) -> Response {
    let mut response = match is_meant_for(&console, request.headers()) {
        true => next.run(request).await,
        false => (StatusCode::FORBIDDEN, say!("console-foreign")).into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn is_meant_for(console: &Console, headers: &HeaderMap) -> bool {
    let Some(named) = header(headers, "host").and_then(|host| Url::parse(&format!("http://{host}")).ok()) else {
        return false;
    };
    // Another site can point a name of its own at this machine, but not a number.
    let is_own = match named.host() {
        Some(Host::Domain(name)) => name == "localhost" || console.url.as_ref().and_then(Url::host_str) == Some(name),
        number => number.is_some(),
    };
    let is_own_origin = |origin: &HeaderValue| {
        console.url.iter().chain([&named]).any(|url| *origin == *url.origin().ascii_serialization())
    };
    is_own && headers.get("origin").is_none_or(is_own_origin)
}
