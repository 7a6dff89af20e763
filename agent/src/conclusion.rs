//! A finished answer: its text, its sources, and what the reader is to be told beside it.

use std::collections::BTreeSet;

use matins_config::say;
use matins_models::{Reply, Role};
use matins_outbox::Letter;
use matins_scheduler::Running;
use matins_skills::Output;
use matins_store::{Passage, Provenance};
use serde::{Deserialize, Serialize};

use crate::answer::TOOL_STEP;
use crate::{Flaw, Prompt, Recalled, citations};

/// How many sources are named when the model cites none.
const MAX_CONSULTED: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    pub text: String,
    /// Each with its number if the model cited it.
    pub sources: Vec<(Option<usize>, Passage)>,
    pub model: String,
    pub by_starter: bool,
    pub notes: Vec<String>,
    /// What the checks found in its first draft.
    pub flaws: Vec<Flaw>,
    pub provenance: Provenance,
}

pub(crate) fn conclude(mut text: String, reply: Reply, prompt: &Prompt, flaws: Vec<Flaw>) -> Answer {
    let remarks: BTreeSet<_> = flaws.iter().filter_map(|flaw| flaw.mend(&mut text)).collect();
    let numbered = |number: usize| (Some(number), prompt.shelf[number - 1].passage.clone());
    let mut sources: Vec<_> = match reply.passages_read {
        Some(read) => prompt.briefed.iter().take(read).map(|at| (None, prompt.shelf[*at].passage.clone())).collect(),
        None => citations::cited(&text, prompt.shelf.len()).into_iter().map(numbered).collect(),
    };
    if sources.is_empty() && reply.passages_read.is_none() {
        for Recalled { passage, .. } in
            prompt.shelf.iter().filter(|recalled| recalled.close && !recalled.passage.kind.is_talk())
        {
            if sources.len() < MAX_CONSULTED && sources.iter().all(|(_, named)| named.source != passage.source) {
                sources.push((None, passage.clone()));
            }
        }
    }
    let notes = [
        prompt.shortened.then(|| say!("answer-question-shortened")),
        (reply.images_unseen && prompt.role == Role::Vision).then(|| say!("answer-images-unseen")),
        reply.cut_short.then(|| say!("answer-cut-short")),
        reply.capped.map(|cause| say!("answer-capped", model = reply.model, cause = cause)),
    ];
    let notes = notes.into_iter().flatten().chain(remarks).collect();
    Answer {
        text,
        sources,
        model: reply.model,
        by_starter: reply.passages_read.is_some(),
        notes,
        flaws,
        provenance: prompt.provenance.clone(),
    }
}

/// What the run's tools have done so far, in order.
pub fn receipts(run: &Running) -> Vec<String> {
    let mut receipts: Vec<_> =
        run.outputs::<Output>(TOOL_STEP).into_iter().filter_map(|output| output.receipt).collect();
    receipts.sort_by_key(|receipt| {
        receipt.split(|it: char| !it.is_ascii_digit()).find_map(|number| number.parse::<i64>().ok())
    });
    receipts
}

/// It then also tells what the run's tools have done, and shows the picture that one of them has taken.
pub fn with_receipts(letter: Letter, run: &Running) -> Letter {
    let picture = run
        .outputs::<Output>(TOOL_STEP)
        .into_iter()
        .filter(|output| output.picture.is_some())
        .max_by_key(|output| output.text.clone());
    receipts(run)
        .into_iter()
        .fold(Letter { picture: picture.and_then(|output| output.picture), ..letter }, Letter::with_note)
}
