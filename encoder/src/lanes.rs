//! Spreads independent items over the cores.
//!
//! Every call starts threads of its own. That costs tens of microseconds, and in return a query has no queue to wait
//! in behind bulk work, and an idle encoder holds neither threads nor buffers.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{iter, panic, thread};

use anyhow::Result;
use rayon::ThreadPoolBuilder;

#[derive(Clone, Copy)]
pub struct Lanes(usize);

impl Lanes {
    pub fn one_per_core() -> Self {
        Self(thread::available_parallelism().map_or(1, NonZero::get))
    }

    /// Runs `work` on each lane. It draws indices below `count` until none is left and returns one result for each, in
    /// the order drawn. The results of all lanes come back in the order of their indices.
    pub fn share<T: Send>(
        self,
        count: usize,
        work: impl Fn(&mut dyn Iterator<Item = usize>) -> Result<Vec<T>> + Sync,
    ) -> Result<Vec<T>> {
        let next = AtomicUsize::new(0);
        // rten-gemm splits each product over the current rayon pool. A pool of one keeps a lane's data in one core's
        // cache, and stays out of the global pool, which others may have filled.
        let lane = || -> Result<Vec<(usize, T)>> {
            ThreadPoolBuilder::new().num_threads(1).build()?.install(|| {
                let mut drawn = Vec::new();
                let draw = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < count);
                let results = work(&mut iter::from_fn(draw).inspect(|&index| drawn.push(index)))?;
                Ok(drawn.into_iter().zip(results).collect())
            })
        };
        let mut results = thread::scope(|scope| -> Result<_> {
            let others: Vec<_> =
                (1..self.0.min(count)).map(|_| thread::Builder::new().spawn_scoped(scope, lane)).collect();
            let mut results = lane()?;
            for other in others {
                results.extend(other?.join().unwrap_or_else(|payload| panic::resume_unwind(payload))?);
            }
            Ok(results)
        })?;
        results.sort_unstable_by_key(|(index, _)| *index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_back_in_order() {
        for count in [0, 1, 500] {
            let results = Lanes(3).share(count, |indices| Ok(indices.inspect(|_| thread::yield_now()).collect()));
            assert_eq!(results.unwrap(), Vec::from_iter(0..count));
        }
    }
}
