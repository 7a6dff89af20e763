//! Makes a request smaller after the model has refused it as too long.

use matins_models::{Message, Request};

use crate::transcript::shorten;

const TRIMMED_TOOL_OUTPUT: usize = 400;
const SHORTEST_QUESTION: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shrunk {
    ToolOutput,
    History,
    Question,
}

/// Gives up the least valuable text that is left. A tool call always keeps its result.
pub(crate) fn shrink(request: &mut Request) -> Option<Shrunk> {
    let mut trimmed = false;
    for message in &mut request.messages {
        match message {
            Message::Tool(result) => trimmed |= shorten(&mut result.text, TRIMMED_TOOL_OUTPUT),
            // Signed thinking is bound to the exact text before it.
            Message::Assistant(reply) => reply.native = None,
            Message::User { .. } => {}
        }
    }
    if trimmed {
        return Some(Shrunk::ToolOutput);
    }
    if request.stable > 0 {
        // The history is made of question and answer pairs: drop the older half of them.
        let dropped = 2 * (request.stable / 2).div_ceil(2);
        request.messages.drain(..dropped);
        request.stable -= dropped;
        return Some(Shrunk::History);
    }
    let Some(Message::User { text, .. }) = request.messages.first_mut() else { return None };
    let half = (text.len() / 2).max(SHORTEST_QUESTION);
    shorten(text, half).then_some(Shrunk::Question)
}
