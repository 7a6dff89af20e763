//! Chooses the few passages that are worth a place in a prompt.

use std::collections::HashSet;

use anyhow::Result;
use matins_store::{Audience, MessageId, PassageKind};

use crate::terms::terms;
use crate::{Hit, Memory};

const MAX_PASSAGES: usize = 6;
/// So that talk about a subject cannot crowd out the files and notes on it.
const MAX_FROM_CONVERSATIONS: usize = 4;
const MAX_BYTES: usize = 3600;
const WEAKEST_BESIDE_BEST: f32 = 0.4;

impl Memory {
    /// Best first, bounded, and with nothing said twice: not the question itself either.
    pub async fn recall(&self, question: &str, readers: &Audience, except: &HashSet<MessageId>) -> Result<Vec<Hit>> {
        let mut hits = self.search(question, readers, except, 4 * MAX_PASSAGES).await?;
        let asked = terms(question);
        hits.retain(|hit| hit.passage.kind != PassageKind::Said || terms(&hit.passage.text) != asked);
        let floor = hits.first().map_or(0.0, |best| best.score * WEAKEST_BESIDE_BEST);
        // Of two copies, the one in a file or a note is kept.
        let firsthand: HashSet<_> =
            hits.iter().filter(|hit| hit.passage.message.is_none()).map(|hit| terms(&hit.passage.text)).collect();
        let (mut chosen, mut seen, mut bytes) = (Vec::<Hit>::new(), HashSet::new(), 0);
        for hit in hits.into_iter().take_while(|hit| hit.score >= floor) {
            let (words, size) = (terms(&hit.passage.text), hit.passage.text.len());
            let talk = chosen.iter().filter(|hit| hit.passage.message.is_some()).count();
            let surplus =
                hit.passage.message.is_some() && (talk == MAX_FROM_CONVERSATIONS || firsthand.contains(&words));
            if !surplus && chosen.len() < MAX_PASSAGES && bytes + size <= MAX_BYTES && seen.insert(words) {
                bytes += size;
                chosen.push(hit);
            }
        }
        Ok(chosen)
    }
}
