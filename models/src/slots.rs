//! How many calls may wait for one model to begin, and whose goes next.
//!
//! A server that runs few calls at a time queues the rest in the order of their arrival, and holds back its response
//! until a call's turn has come. So a slot is given back when the response begins: a server gets as many calls as it
//! really runs, and its queue stays short.

use std::sync::{Arc, Mutex};

use matins_host::Shares;
use matins_store::{PersonId, Spender};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub struct Slots {
    all: Arc<Semaphore>,
    /// Half of them, for each person and kind of run.
    shares: Shares<(PersonId, Option<String>)>,
}

/// It is given back by [`Self::release`], or when the last copy is dropped.
#[derive(Clone)]
pub struct Slot(Arc<Mutex<Option<[OwnedSemaphorePermit; 2]>>>);

impl Slots {
    pub fn new(count: usize) -> Self {
        Self { all: Arc::new(Semaphore::new(count)), shares: Shares::new(count.div_ceil(2)) }
    }

    pub async fn take(&self, spender: &Spender) -> Slot {
        let share = self.shares.take((spender.id, spender.kind.clone())).await;
        let slot = self.all.clone().acquire_owned().await.expect("it is never closed");
        Slot(Arc::new(Mutex::new(Some([slot, share]))))
    }
}

impl Slot {
    pub fn release(&self) {
        matins_host::locked(&self.0).take();
    }
}
