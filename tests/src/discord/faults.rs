//! Rate limits, and the faults that a test injects.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use axum::Json;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::Id;
use crate::waiting::Gate;

const BUCKET_SIZE: u32 = 5;
const BUCKET_WINDOW: Duration = Duration::from_secs(5);

/// The REST calls that a test can count or disturb.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Call {
    Post,
    Edit,
    History,
    Typing,
    SyncCommands,
}

#[derive(Clone)]
pub enum Fault {
    /// 429 for this many seconds. Coming back sooner is a violation.
    Throttle(u64),
    /// This status, and no effect.
    Status(u16),
    /// The call takes effect, and the connection breaks before the response.
    LoseResponse,
    /// The call waits at the gate before it takes effect.
    Hold(Gate),
    /// The call takes effect, and its response waits at the gate.
    HoldResponse(Gate),
}

#[derive(Default)]
pub(super) struct Faults {
    pub planned: Vec<(Call, Fault)>,
    pub overruns: usize,
    pub unlimited: bool,
    counts: HashMap<Call, usize>,
    buckets: HashMap<(Call, Id), Bucket>,
    /// When each injected 429 ends.
    embargoes: HashMap<(Call, Id), Instant>,
}

struct Bucket {
    resets: Instant,
    used: u32,
}

impl Faults {
    pub fn count(&self, call: Call) -> usize {
        self.counts.get(&call).copied().unwrap_or_default()
    }

    /// Counts the call, and gives the fault planned for it.
    pub fn arrive(&mut self, call: Call, scope: Id) -> Option<Fault> {
        *self.counts.entry(call).or_default() += 1;
        let (_, fault) = self.planned.remove(self.planned.iter().position(|(planned, _)| *planned == call)?);
        if let Fault::Throttle(seconds) = fault {
            self.embargoes.insert((call, scope), Instant::now() + Duration::from_secs(seconds));
        }
        Some(fault)
    }

    pub fn embargo(&self, call: Call, scope: Id) -> Option<Duration> {
        self.embargoes.get(&(call, scope))?.checked_duration_since(Instant::now())
    }

    /// Takes one request from the channel's bucket. Gives the limit headers, or how long to wait.
    pub fn draw(&mut self, call: Call, channel: Id) -> Result<HeaderMap, Duration> {
        if self.unlimited || !matches!(call, Call::Post | Call::Edit) {
            return Ok(HeaderMap::new());
        }
        let now = Instant::now();
        let bucket = self.buckets.entry((call, channel)).or_insert(Bucket { resets: now, used: 0 });
        if bucket.resets <= now {
            *bucket = Bucket { resets: now + BUCKET_WINDOW, used: 0 };
        }
        if bucket.used == BUCKET_SIZE {
            self.overruns += 1;
            return Err(bucket.resets - now);
        }
        bucket.used += 1;
        Ok(limit_headers(call, BUCKET_SIZE - bucket.used, bucket.resets - now))
    }
}

pub(super) fn too_many_requests(call: Call, wait: Duration) -> Response {
    let seconds = seconds(wait);
    let more = [("retry-after", seconds.ceil().to_string()), ("x-ratelimit-scope", "user".to_owned())];
    let body = json!({ "message": "You are being rate limited.", "retry_after": seconds, "global": false });
    (StatusCode::TOO_MANY_REQUESTS, limit_headers(call, 0, wait), more, Json(body)).into_response()
}

fn limit_headers(call: Call, remaining: u32, reset_after: Duration) -> HeaderMap {
    let reset = jiff::Timestamp::now().as_duration().unsigned_abs() + reset_after;
    let headers = [
        ("limit", BUCKET_SIZE.to_string()),
        ("remaining", remaining.to_string()),
        ("reset", seconds(reset).to_string()),
        ("reset-after", seconds(reset_after).to_string()),
        ("bucket", format!("{call:?}")),
    ];
    let header =
        |(name, value): (&str, String)| Some((format!("x-ratelimit-{name}").parse().ok()?, value.parse().ok()?));
    headers.into_iter().filter_map(header).collect()
}

/// Rounded up to a millisecond, so that a client that waits this long is never early.
fn seconds(time: Duration) -> f64 {
    (time.as_secs_f64() * 1000.0).ceil() / 1000.0
}
