//! How long to wait before starting a worker. It is kept in a file, and so holds across the supervisor's restarts.

use std::time::Duration;

use matins_config::{DAY, Home};
use matins_store::Millis;
use serde::{Deserialize, Serialize};
use serde_json::json;

/// A worker that has lasted this long clears the record.
const STREAK: Duration = Duration::from_secs(10 * 60);
const LONGEST_WAIT: Duration = Duration::from_secs(5 * 60);
/// Each start is one of the 1,000 sessions that Discord allows in a day. After this many, 288 more can follow at most.
const FREE_STARTS: usize = 300;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Starts {
    /// In the last day.
    starts: Vec<Millis>,
    /// In a row.
    pub failures: u32,
    failed_at: Millis,
    /// The owner's DMs, as a worker last gave them.
    pub reach: Option<String>,
}

impl Starts {
    pub fn load(home: &Home) -> Self {
        std::fs::read(home.starts()).ok().and_then(|text| serde_json::from_slice(&text).ok()).unwrap_or_default()
    }

    /// A full disk must not keep Matins from starting.
    pub fn save(&self, home: &Home) {
        let draft = home.starts().with_extension("new");
        let _ = std::fs::write(&draft, json!(self).to_string()).and_then(|()| std::fs::rename(draft, home.starts()));
    }

    pub fn note_start(&mut self, now: Millis) {
        self.starts.retain(|start| now.since(*start) < DAY && *start <= now);
        self.starts.push(now);
    }

    pub fn note_failure(&mut self, now: Millis) {
        let has_lasted = self.starts.last().is_some_and(|start| now.since(*start) > STREAK)
            || now.since(self.failed_at) > LONGEST_WAIT + STREAK;
        (self.failures, self.failed_at) = (if has_lasted { 1 } else { self.failures + 1 }, now);
    }

    /// None after one failure, then from a second on, doubling.
    pub fn wait(&self, now: Millis) -> Duration {
        let pause = self.failures.checked_sub(2).map_or(Duration::ZERO, |more| Duration::from_secs(1 << more.min(16)));
        // A time that is still to come, since the clock has been put back, counts as now.
        let left_of = |pause: Duration, from: Millis| pause.min(LONGEST_WAIT).saturating_sub(now.since(from));
        let recent = self.starts.iter().filter(|start| now.since(**start) < DAY).count();
        let rationed = self.starts.last().filter(|_| recent >= FREE_STARTS).map(|last| left_of(LONGEST_WAIT, *last));
        left_of(pause, self.failed_at).max(rationed.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_that_was_put_back_holds_no_start_back() {
        let (mut starts, now) = (Starts::default(), Millis(1 << 40));
        starts.note_failure(now.plus(DAY));
        assert_eq!(starts.wait(now), Duration::ZERO);
    }

    #[test]
    fn however_workers_die_a_day_has_fewer_than_a_thousand_starts() {
        for seed in 0..40 {
            let (mut random, mut starts, mut now, mut all) =
                (fastrand::Rng::with_seed(seed), Starts::default(), Millis(1 << 40), Vec::new());
            let (longest_life, unseen) = (1 << random.u32(4..21), random.f32());
            while all.len() < 2000 {
                now = now.plus(starts.wait(now));
                starts.note_start(now);
                all.push(now);
                now = now.plus(Duration::from_millis(random.u64(..longest_life)));
                // The supervisor may be killed along with it.
                if random.f32() > unseen {
                    starts.note_failure(now);
                }
            }
            assert!(all.windows(700).all(|starts| starts[699].since(starts[0]) > DAY), "seed {seed}");
        }
    }
}
