//! What is left of each rate limit, as Discord's headers last said.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use reqwest::Method;
use reqwest::header::HeaderMap;
use tokio::time::{Instant, sleep};

/// Just under the global limit of 50.
const REQUESTS_PER_SECOND: u32 = 45;
/// No limit of Discord's is counted over more than a day.
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

/// A request's shape, and the channel or server that its limit is counted for.
pub(super) struct Route {
    shape: String,
    resource: String,
}

impl Route {
    pub(super) fn of(method: &Method, path: &str) -> Self {
        let segments: Vec<_> = path.split('?').next().unwrap_or_default().split('/').collect();
        let is_id = |segment: &str| segment.parse::<u64>().is_ok();
        let shape: Vec<_> = segments.iter().map(|segment| if is_id(segment) { "ID" } else { segment }).collect();
        Self {
            shape: format!("{method} {}", shape.join("/")),
            resource: segments.into_iter().find(|segment| is_id(segment)).unwrap_or_default().to_owned(),
        }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shape.fmt(f)
    }
}

#[derive(Default)]
pub(super) struct Limits(Mutex<State>);

#[derive(Default)]
struct State {
    /// Several shapes can share one bucket.
    buckets: HashMap<String, String>,
    windows: HashMap<(String, String), Window>,
    global: Option<Window>,
}

#[derive(Clone, Copy)]
struct Window {
    remaining: u32,
    ends: Instant,
}

impl Limits {
    pub(super) async fn acquire(&self, route: &Route) {
        loop {
            let wait = self.state().try_acquire(route);
            if wait.is_zero() {
                return;
            }
            sleep(wait).await;
        }
    }

    pub(super) fn wait(&self, route: &Route, requests: u32) -> Duration {
        self.state().wait(route, requests)
    }

    pub(super) fn is_crowded(&self) -> bool {
        self.state().global.is_some_and(|it| it.ends > Instant::now() && it.remaining < 2 * REQUESTS_PER_SECOND / 3)
    }

    /// Gives the `Retry-After`, if there is one.
    pub(super) fn learn(&self, route: &Route, headers: &HeaderMap) -> Option<f64> {
        let text = |name| headers.get(name)?.to_str().ok();
        let mut state = self.state();
        state.buckets.extend(text("x-ratelimit-bucket").map(|bucket| (route.shape.clone(), bucket.to_owned())));
        let remaining = text("x-ratelimit-remaining").and_then(|count| count.parse().ok());
        if let Some((remaining, seconds)) =
            remaining.zip(text("x-ratelimit-reset-after").and_then(|seconds| seconds.parse().ok()))
        {
            let key = state.key(route);
            state.windows.insert(key, Window { remaining, ends: after(seconds) });
        }
        text("retry-after")?.parse().ok()
    }

    pub(super) fn block(&self, route: &Route, seconds: Option<f64>, is_global: bool) {
        let (mut state, closed) = (self.state(), Window { remaining: 0, ends: after(seconds.unwrap_or(1.0)) });
        if is_global {
            state.global = Some(closed);
        } else {
            let key = state.key(route);
            state.windows.insert(key, closed);
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        matins_host::locked(&self.0)
    }
}

impl State {
    fn key(&self, route: &Route) -> (String, String) {
        (self.buckets.get(&route.shape).unwrap_or(&route.shape).clone(), route.resource.clone())
    }

    fn wait(&self, route: &Route, requests: u32) -> Duration {
        let spent = self
            .windows
            .get(&self.key(route))
            .into_iter()
            .chain(&self.global)
            .filter(|window| window.remaining < requests);
        spent.map(|window| window.ends.saturating_duration_since(Instant::now())).max().unwrap_or_default()
    }

    fn try_acquire(&mut self, route: &Route) -> Duration {
        let (now, key) = (Instant::now(), self.key(route));
        self.windows.retain(|_, window| window.ends > now);
        self.global = self
            .global
            .filter(|window| window.ends > now)
            .or(Some(Window { remaining: REQUESTS_PER_SECOND, ends: after(1.0) }));
        let wait = self.wait(route, 1);
        if wait.is_zero() {
            for window in self.windows.get_mut(&key).into_iter().chain(&mut self.global) {
                window.remaining = window.remaining.saturating_sub(1);
            }
        }
        wait
    }
}

fn after(seconds: f64) -> Instant {
    Instant::now() + Duration::try_from_secs_f64(seconds).unwrap_or_default().min(LONGEST_WAIT)
}
