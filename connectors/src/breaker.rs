//! Every call to a service has a time limit, and a service that keeps failing is left alone for a while.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use futures::future::BoxFuture;
use matins_config::say;
use matins_host::locked;

const TIME: Duration = Duration::from_secs(40);
const FAILURES: u32 = 3;
const REST: Duration = Duration::from_secs(60);

/// The service works, and has turned this one request down.
#[derive(Debug)]
pub(crate) struct Declined(pub String);

impl std::fmt::Display for Declined {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Declined {}

struct Streak {
    failures: u32,
    last: Instant,
    cause: String,
}

#[derive(Default)]
pub(crate) struct Breakers(Mutex<HashMap<String, Streak>>);

impl Breakers {
    /// An error begins with the service's name.
    pub async fn guard<T>(&self, service: &str, work: BoxFuture<'_, Result<T>>) -> Result<T> {
        self.guard_as(service, service, work).await
    }

    /// Its failures are counted under `key`.
    pub async fn guard_as<T>(&self, key: &str, service: &str, work: BoxFuture<'_, Result<T>>) -> Result<T> {
        if let Some(streak) = locked(&self.0).get(key).filter(|it| it.failures >= FAILURES && it.last.elapsed() < REST)
        {
            bail!(say!("service-rests", service = service, cause = streak.cause));
        }
        let result = tokio::time::timeout(TIME, work).await.unwrap_or_else(|_| Err(anyhow!(say!("service-silent"))));
        let mut streaks = locked(&self.0);
        let failures = streaks.remove(key).map_or(0, |streak| streak.failures) + 1;
        if let Some(error) = result.as_ref().err().filter(|error| !error.is::<Declined>()) {
            streaks.insert(key.to_owned(), Streak { failures, last: Instant::now(), cause: format!("{error:#}") });
        }
        result.context(service.to_owned())
    }

    pub fn reset(&self) {
        locked(&self.0).clear();
    }
}
