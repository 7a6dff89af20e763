//! From a server's error to a cause, and from the cause to a sentence.
//! An error's own text is searched but never passed on: it can quote the prompt or the key.

use std::time::Duration;

use matins_config::say;
use reqwest::header::HeaderMap;
use rig_core::{ProviderError, http_client};
use serde_json::Value;

use super::server::Server;
use super::transport::Fault;
use crate::provider::{Failure, Offer};

const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

const OVERFLOW: &[&str] = &[
    "prompt is too long",
    "prompt too long",
    "input is too long",
    "exceed context limit",
    "context_length_exceeded",
    "maximum context length",
    "maximum prompt length",
    "exceeds the context",
    "exceed_context_size",
    "exceeds the available context",
    "exceeds maximum context",
    "longer than the context",
    "context size has been exceeded",
    "greater than the context length",
    "exceeds the maximum number of tokens",
    "reduce the length of the messages",
];
const NO_TOOLS: &[&str] =
    &["does not support tools", "tools param requires --jinja", "support tool use", "--enable-auto-tool-choice"];
const IMAGES: &[&str] = &["image", "vision", "multimodal", "multi-modal"];
const NO_CREDIT: &[&str] = &["insufficient_quota", "credit balance", "billing_error", "insufficient credit"];
const BAD_KEY: &[&str] = &["authentication_error", "invalid_api_key", "api key not valid", "valid api key"];
const UNKNOWN_MODEL: &[&str] = &["model_not_found", "not a valid model", "invalid model"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    Overflow,
    NoTools,
    NoImages,
    NoKey,
    BadKey,
    Forbidden,
    NoCredit,
    UnknownModel,
    WrongAddress,
    Rejected(u16),
    Unsendable,
    Declined,
    Certificate,
    RateLimited,
    Overloaded,
    ServerError,
    Unreachable,
    Silent,
    Cut,
}

pub struct Diagnosis {
    cause: Cause,
    retry_after: Option<Duration>,
    /// The server's own word on whether to try again.
    should_retry: Option<bool>,
}

impl From<Cause> for Diagnosis {
    fn from(cause: Cause) -> Self {
        Self { cause, retry_after: None, should_retry: None }
    }
}

impl Diagnosis {
    pub fn of(error: &ProviderError, offer: Offer<'_>) -> Self {
        let Some(response) = error.provider_response() else { return unanswered(error).into() };
        let status = response.status.map(|status| status.as_u16()).or_else(|| status_in(&response.body));
        let headers = response.headers.as_ref();
        Self {
            cause: answered(status, &response.body, offer),
            retry_after: headers.and_then(retry_after),
            should_retry: headers.and_then(|headers| header(headers, "x-should-retry")?.parse().ok()),
        }
    }

    pub fn of_response(status: u16, headers: &HeaderMap, body: &str, offer: Offer<'_>) -> Self {
        Self { cause: answered(Some(status), body, offer), retry_after: retry_after(headers), should_retry: None }
    }

    pub fn failure(self, server: &Server, id: &str) -> Failure {
        let (model, address) = (server.label(id), server.address());
        let key = server.key_env.as_deref().unwrap_or_default();
        let (transient, sentence) = match self.cause {
            Cause::Overflow => return Failure::Overflow,
            Cause::NoTools => return Failure::RefusedTools,
            Cause::NoImages => return Failure::RefusedImages,
            Cause::BadKey if server.key.is_some() => (false, say!("model-bad-key", model = model, key = key)),
            Cause::BadKey if key.is_empty() => (false, say!("model-wants-key", model = model, address = address)),
            Cause::BadKey | Cause::NoKey => (false, say!("model-no-key", model = model, key = key)),
            Cause::Forbidden => (false, say!("model-forbidden", model = model)),
            Cause::NoCredit => (false, say!("model-no-credit", model = model)),
            Cause::UnknownModel => {
                (false, say!("model-unknown", provider = server.vendor.name, id = id, address = address))
            }
            Cause::WrongAddress => (false, say!("model-wrong-address", model = model, address = address)),
            Cause::Rejected(status) => (false, say!("model-rejected", model = model, status = status)),
            Cause::Unsendable => (false, say!("model-unsendable", model = model)),
            Cause::Declined => (false, say!("model-declined", model = model)),
            Cause::Certificate => (false, say!("model-certificate", model = model, address = address)),
            Cause::RateLimited => (true, say!("model-rate-limited", model = model)),
            Cause::Overloaded => (true, say!("model-overloaded", model = model)),
            Cause::ServerError => (true, say!("model-server-error", model = model, address = address)),
            Cause::Unreachable => (true, say!("model-unreachable", model = model, address = address)),
            Cause::Silent => (true, say!("model-timed-out", model = model, count = server.idle.as_secs())),
            Cause::Cut => (true, say!("model-cut", model = model)),
        };
        match self.should_retry.unwrap_or(transient) {
            true => Failure::Transient { sentence, retry_after: self.retry_after },
            false => Failure::Lasting { sentence },
        }
    }
}

fn unanswered(error: &ProviderError) -> Cause {
    match error {
        ProviderError::Http(error) => match &**error {
            http_client::Error::InvalidContentType(_) => Cause::WrongAddress,
            http_client::Error::Transient(error) => match error.downcast_ref() {
                Some(Fault::Unreachable) => Cause::Unreachable,
                Some(Fault::Certificate) => Cause::Certificate,
                Some(Fault::Silent) => Cause::Silent,
                Some(Fault::Broken) | None => Cause::Cut,
            },
            _ => Cause::Cut,
        },
        ProviderError::Request(_) | ProviderError::Url(_) | ProviderError::UnsupportedOption(_) => Cause::Unsendable,
        _ => Cause::Cut,
    }
}

/// Words count for more than the status, which servers choose freely: llama.cpp reports an overflow under several.
fn answered(status: Option<u16>, body: &str, offer: Offer<'_>) -> Cause {
    let body = body.to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| body.contains(phrase));
    match status {
        Some(401) => Cause::BadKey,
        Some(402) => Cause::NoCredit,
        _ if says(NO_CREDIT) => Cause::NoCredit,
        Some(429) => Cause::RateLimited,
        _ if says(OVERFLOW) => Cause::Overflow,
        _ if says(BAD_KEY) => Cause::BadKey,
        _ if offer.tools && says(NO_TOOLS) => Cause::NoTools,
        Some(403) => Cause::Forbidden,
        Some(503 | 529) => Cause::Overloaded,
        _ if says(UNKNOWN_MODEL) => Cause::UnknownModel,
        _ if offer.images && (status == Some(413) || says(IMAGES)) => Cause::NoImages,
        Some(413) => Cause::Overflow,
        Some(404) if says(&["model"]) => Cause::UnknownModel,
        Some(200..=399 | 404 | 405) => Cause::WrongAddress,
        Some(408 | 409 | 425 | 500..) => Cause::ServerError,
        Some(status) => Cause::Rejected(status),
        None if says(&["overloaded"]) => Cause::Overloaded,
        None if says(&["rate_limit"]) => Cause::RateLimited,
        None => Cause::ServerError,
    }
}

/// An error inside a stream has no status of its own, but gateways put one in its body.
fn status_in(body: &str) -> Option<u16> {
    let code = serde_json::from_str::<Value>(body).ok()?.pointer("/error/code")?.as_u64()?;
    u16::try_from(code).ok().filter(|code| (400..600).contains(code))
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let number = |name| header(headers, name)?.parse::<f64>().ok().filter(|number| number.is_finite());
    let date = || {
        let until = jiff::fmt::rfc2822::parse(header(headers, "retry-after")?).ok()?.timestamp();
        Some(until.duration_since(jiff::Timestamp::now()).as_secs_f64())
    };
    let seconds = number("retry-after-ms").map(|millis| millis / 1000.0).or(number("retry-after")).or_else(date)?;
    Some(Duration::from_secs_f64(seconds.clamp(0.0, LONGEST_WAIT.as_secs_f64())))
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Request;

    #[track_caller]
    fn check(status: impl Into<Option<u16>>, body: &str, cause: Cause) {
        let offer =
            Offer { request: &Request::default(), tools: true, images: true, most_output: None, needs_room: false };
        assert_eq!(answered(status.into().or(status_in(body)), body, offer), cause);
    }

    #[test]
    fn each_servers_overflow_is_recognised() {
        check(400, "prompt is too long: 210000 tokens > 200000 maximum", Cause::Overflow);
        check(400, r#"{"error":{"code":"context_length_exceeded"}}"#, Cause::Overflow);
        check(500, r#"{"error":{"type":"exceed_context_size_error","n_ctx":4096}}"#, Cause::Overflow);
        check(None, r#"{"error":"the input length exceeds the context length"}"#, Cause::Overflow);
    }

    #[test]
    fn words_refine_the_status() {
        check(429, r#"{"error":{"code":"insufficient_quota"}}"#, Cause::NoCredit);
        check(429, "too many image tokens per minute", Cause::RateLimited);
        check(400, r#"[{"error":{"message":"API key not valid."}}]"#, Cause::BadKey);
        check(400, "smol:latest does not support tools", Cause::NoTools);
        check(500, "image input is not supported", Cause::NoImages);
        check(404, "model 'smol' not found", Cause::UnknownModel);
        check(404, "404 page not found", Cause::WrongAddress);
        check(None, r#"{"error":{"type":"overloaded_error"}}"#, Cause::Overloaded);
        check(None, r#"{"error":{"code":402}}"#, Cause::NoCredit);
    }

    #[test]
    fn every_form_of_retry_after_is_read() {
        let wait = |name: &str, value: &str| {
            retry_after(&HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]))
        };
        assert_eq!(wait("retry-after", "1.5"), Some(Duration::from_millis(1500)));
        assert_eq!(wait("retry-after-ms", "250"), Some(Duration::from_millis(250)));
        assert_eq!(wait("retry-after", "Wed, 21 Oct 2015 07:28:00 GMT"), Some(Duration::ZERO));
        assert_eq!(wait("retry-after", "1e300"), Some(LONGEST_WAIT));
        assert_eq!(wait("retry-after", "NaN"), None);
    }
}
