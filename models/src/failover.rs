//! Going down the list until a model answers. Every model gets its first try before any gets a second.

use std::collections::BTreeMap;
use std::time::Duration;

use matins_config::say;
use tokio::time::{Instant, sleep};

use crate::member::Member;
use crate::meter::Meter;
use crate::provider::{Failure, Offer};
use crate::{Delta, ModelError, Reply, Request};

/// The pause before each retry of one model.
const BACK_OFF: [Duration; 2] = [Duration::from_millis(300), Duration::from_millis(1200)];
/// All the waiting that one call does itself. Longer waits are the caller's to arrange.
const PATIENCE: Duration = Duration::from_secs(10);
/// No retry is planned later than this, so that a silent server costs one time-out and not three.
const RETRY_WITHIN: Duration = Duration::from_secs(60);

/// A model's place in the queue.
struct Turn<'a> {
    rank: usize,
    member: &'a Member,
    offer: Offer<'a>,
    retries: usize,
    not_before: Instant,
}

impl Turn<'_> {
    fn wait(&self, now: Instant) -> Duration {
        self.not_before.max(self.member.ready_at()).saturating_duration_since(now)
    }
}

pub async fn respond(
    members: Vec<&Member>,
    request: &Request,
    meter: &Meter<'_>,
    on: &mut (dyn FnMut(Delta) + Send),
) -> Result<Reply, ModelError> {
    let (started, whole) = (Instant::now(), Offer::whole(request));
    let first_turn = |(rank, member)| Turn { rank, member, offer: whole, retries: 0, not_before: started };
    let mut queue: Vec<Turn<'_>> = members.into_iter().enumerate().map(first_turn).collect();
    queue.sort_by_key(|turn| turn.member.is_resting());
    let mut patience = PATIENCE;
    let (mut sentences, mut capped) = (BTreeMap::new(), None);

    while let Some(turn) = next(&mut queue, &mut patience).await? {
        let sentence = match turn.member.attempt(turn.offer, meter, on).await {
            Ok(reply) => return Ok(Reply { images_unseen: whole.images && !turn.offer.images, capped, ..reply }),
            // A shorter request to this model beats the same request to a lesser one.
            Err(Failure::Overflow) => return Err(ModelError::Overflow),
            Err(Failure::RefusedTools) => {
                queue.insert(0, Turn { offer: Offer { tools: false, ..turn.offer }, ..turn });
                continue;
            }
            Err(Failure::NotYet) => {
                queue.insert(0, turn);
                continue;
            }
            Err(Failure::NeedsRoom) => {
                queue.insert(0, Turn { offer: Offer { needs_room: true, ..turn.offer }, ..turn });
                continue;
            }
            Err(Failure::RefusedImages) => {
                queue.push(Turn { offer: Offer { images: false, ..turn.offer }, ..turn });
                continue;
            }
            Err(Failure::Transient { sentence, retry_after }) => {
                let pause = BACK_OFF.get(turn.retries).copied().filter(|_| started.elapsed() < RETRY_WITHIN);
                // A long wait stays in the queue even after the last retry, to come out as `Busy`.
                if let Some(pause) = pause.or(retry_after.filter(|wait| *wait > PATIENCE)) {
                    queue.push(Turn { retries: turn.retries + 1, not_before: Instant::now() + pause, ..turn });
                }
                sentence
            }
            Err(Failure::Lasting { sentence }) => sentence,
            Err(Failure::OverBudget { sentence }) => capped.insert(sentence).clone(),
        };
        tracing::warn!(model = turn.member.provider.name(), retries = turn.retries, "{sentence}");
        sentences.insert(turn.rank, sentence);
    }
    // The preferred model's trouble is the one most worth fixing.
    Err(ModelError::Failed { sentence: sentences.into_values().next().unwrap_or_default() })
}

/// Takes the first turn that is due, waiting for one while patience lasts.
async fn next<'a>(queue: &mut Vec<Turn<'a>>, patience: &mut Duration) -> Result<Option<Turn<'a>>, ModelError> {
    let now = Instant::now();
    let Some((wait, at)) = queue.iter().enumerate().map(|(at, turn)| (turn.wait(now), at)).min() else {
        return Ok(None);
    };
    if wait > *patience {
        let (model, seconds) = (queue[at].member.provider.name(), wait.as_secs_f64().ceil());
        return Err(ModelError::Busy {
            retry_after: wait,
            sentence: say!("model-busy", model = model, count = seconds),
        });
    }
    if !wait.is_zero() {
        *patience -= wait;
        sleep(wait).await;
    }
    Ok(Some(queue.remove(at)))
}
