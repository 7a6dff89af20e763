//! Keeps one party from filling a queue that others use too.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// The same number of places for each party. Whoever wants more waits behind their own earlier requests only.
pub struct Shares<Party> {
    each: usize,
    parties: Mutex<BTreeMap<Party, Weak<Semaphore>>>,
}

impl<Party: Ord> Shares<Party> {
    pub fn new(each: usize) -> Self {
        Self { each, parties: Mutex::default() }
    }

    pub async fn take(&self, party: Party) -> OwnedSemaphorePermit {
        self.places_of(party).acquire_owned().await.expect("it is never closed")
    }

    fn places_of(&self, party: Party) -> Arc<Semaphore> {
        let mut parties = crate::locked(&self.parties);
        parties.get(&party).and_then(Weak::upgrade).unwrap_or_else(|| {
            let places = Arc::new(Semaphore::new(self.each));
            parties.retain(|_, places| places.strong_count() > 0);
            parties.insert(party, Arc::downgrade(&places));
            places
        })
    }
}
