//! Bulk work gives way to people who are waiting for an answer.

use std::time::Duration;

use matins_config::Live;
use tokio::time::{Instant, sleep_until};

/// After a recall, the rest of its turn's own work is done within this.
const LULL: Duration = Duration::from_millis(400);
/// So that bulk work never stands still.
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// Beside people, a batch is this many times smaller, since whoever comes during one waits for it.
const SHRINKAGE: usize = 4;

#[derive(Default)]
pub(crate) struct Precedence {
    busy_until: Live<Option<Instant>>,
}

impl Precedence {
    pub(crate) fn claim(&self) {
        self.busy_until.set(Some(Instant::now() + LULL));
    }

    /// How large the next batch may be.
    pub(crate) fn batch(&self, usual: usize) -> usize {
        if *self.busy_until.get() > Some(Instant::now()) { usual / SHRINKAGE } else { usual }
    }

    /// Call between batches. False if there was nobody to wait for.
    pub(crate) async fn give_way(&self) -> bool {
        let (latest, mut has_waited) = (Instant::now() + LONGEST_PAUSE, false);
        while let Some(until) = self.busy_until.get().map(|it| it.min(latest)).filter(|it| *it > Instant::now()) {
            sleep_until(until).await;
            has_waited = true;
        }
        has_waited
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn bulk_work_waits_for_people_but_never_stands_still() {
        let (precedence, began) = (Precedence::default(), Instant::now());
        assert!(!precedence.give_way().await);
        precedence.claim();
        assert_eq!(precedence.batch(16), 4);
        assert!(precedence.give_way().await);
        assert!(began.elapsed() >= LULL);
        assert_eq!(precedence.batch(16), 16);

        let questions = async {
            loop {
                precedence.claim();
                tokio::time::sleep(LULL / 2).await;
            }
        };
        tokio::select! {
            biased;
            () = questions => {}
            _ = precedence.give_way() => {}
        }
        assert!(began.elapsed() >= 2 * LULL);
    }
}
