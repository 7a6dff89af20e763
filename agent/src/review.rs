//! Holds a finished reply against the checks, and has it revised.

use anyhow::Result;
use matins_models::Message;
use matins_skills::Output;

use crate::answer::TOOL_STEP;
use crate::checks::Grounds;
use crate::{Agent, Answering, Flaw, Prompt, Rigour, checks};

/// One that is being read is revised once, so that it settles soon.
const REVISIONS: usize = 2;

impl Agent {
    pub(crate) async fn review(&self, answering: Answering<'_>, text: &str, prompt: &Prompt) -> Result<Vec<Flaw>> {
        let said = |message: &Message| match message {
            Message::User { text, .. } if !text.starts_with(REVISE) => text.clone(),
            Message::Tool(result) => result.text.clone(),
            _ => String::new(),
        };
        let (shown, outputs) =
            (prompt.request.messages.iter().map(said).collect::<String>(), answering.run.outputs::<Output>(TOOL_STEP));
        let grounds = Grounds {
            request: &prompt.own_words,
            shown: &shown,
            passages: prompt.shelf.len(),
            outputs: &outputs,
            earlier: &[],
            rigour: prompt.rigour,
        };
        let flaws = checks::flaws(text, &grounds);
        if !flaws.iter().any(|flaw| matches!(flaw, Flaw::Unproven(_))) {
            return Ok(flaws);
        }
        Ok(checks::flaws(text, &Grounds { earlier: &self.store.tools_done_for(answering.person.id).await?, ..grounds }))
    }
}

const REVISE: &str = "Matins checked that reply and held it back.";

/// What the model is told, if it is to try again.
pub(crate) fn objection(flaws: &[Flaw], rigour: Rigour, revisions: usize) -> Option<Message> {
    let is_watched = rigour == Rigour::Watched;
    let needs_a_model = |flaw: &Flaw| !is_watched || !matches!(flaw, Flaw::UnknownNumber(_));
    let complaints: String = flaws.iter().take(10).map(|flaw| format!("\n- {}", flaw.complaint())).collect();
    let text = format!("{REVISE}{complaints}\nWrite the whole reply again, and do not mention this check.");
    (revisions + usize::from(is_watched) < REVISIONS && flaws.iter().any(needs_a_model))
        .then_some(Message::User { text, images: Vec::new() })
}
