//! Chooses the few passages that are worth a place in a prompt.

use std::collections::HashSet;

use anyhow::Result;
use matins_store::{MessageId, PassageKind};

use super::{Asker, Depth, Hit, Search};
use crate::Memory;
use crate::text::terms::words;

const MAX_PASSAGES: usize = 8;
/// So that talk about a subject cannot crowd out the files and facts on it.
const MAX_FROM_CONVERSATIONS: usize = 6;
const MAX_BYTES: usize = 3600;
const WEAKEST_BESIDE_BEST: f32 = 0.4;

impl Memory {
    /// Best first, bounded, and with nothing said twice: not the question itself either. The standing facts follow.
    pub async fn recall(&self, query: &str, asker: Asker<'_>, except: &HashSet<MessageId>) -> Result<Vec<Hit>> {
        self.precedence.claim();
        let search = self.search(Search { query, asker, except, limit: 3 * MAX_PASSAGES, depth: Depth::Quick });
        let (hits, standing) = tokio::try_join!(search, self.standing_facts(asker))?;
        let asked = words(&query[..query.floor_char_boundary(MAX_BYTES)]);
        let mut hits: Vec<_> = hits.into_iter().map(|hit| (words(&hit.passage.text), hit)).collect();
        hits.retain(|(words, hit)| hit.passage.kind != PassageKind::Said || *words != asked);
        let floor = hits.first().map_or(0.0, |(_, best)| best.score * WEAKEST_BESIDE_BEST);
        // Of two copies, the one in a file or a fact is kept.
        let firsthand: HashSet<_> =
            hits.iter().filter(|(_, hit)| !hit.passage.kind.is_talk()).map(|(words, _)| words.clone()).collect();
        let (mut chosen, mut seen, mut bytes) = (Vec::<Hit>::new(), HashSet::new(), 0);
        for (words, hit) in hits.into_iter().take_while(|(_, hit)| hit.score >= floor) {
            let talk = chosen.iter().filter(|hit| hit.passage.kind.is_talk()).count();
            let surplus = hit.passage.kind.is_talk() && (talk == MAX_FROM_CONVERSATIONS || firsthand.contains(&words));
            if !surplus
                && chosen.len() < MAX_PASSAGES
                && bytes + hit.passage.text.len() <= MAX_BYTES
                && seen.insert(words)
            {
                bytes += hit.passage.text.len();
                chosen.push(hit);
            }
        }
        let standing = standing.into_iter().filter(|passage| seen.insert(words(&passage.text)));
        chosen.extend(standing.map(|passage| Hit { passage, score: 0.0, close: false }));
        Ok(chosen)
    }
}
