//! Makes a request smaller: before it is sent, and again if the model refuses it as too long.

use matins_models::{Message, Request, shorten};

const TRIMMED_TOOL_OUTPUT: usize = 400;
const SHORTEST_QUESTION: usize = 1000;
const ROOM_TO_ANSWER: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shrunk {
    ToolOutput,
    History,
    Question,
}

/// Leaves room in the window for an answer. True if the question itself had to be cut.
pub(crate) fn fit(request: &mut Request, window: usize) -> bool {
    let budget = window - (window / 5).min(ROOM_TO_ANSWER);
    let (mut longest_output, mut cut_question) = (2 * window, false);
    while request.tokens() > budget {
        if longest_output > window / 4 {
            longest_output /= 2;
            trim_tool_output(request, longest_output);
        } else if !drop_history(request) {
            let Some(shrunk) = shrink(request) else { break };
            cut_question |= shrunk == Shrunk::Question;
        }
    }
    cut_question
}

/// Gives up the least valuable text that is left. A tool call always keeps its result.
pub(crate) fn shrink(request: &mut Request) -> Option<Shrunk> {
    if trim_tool_output(request, TRIMMED_TOOL_OUTPUT) {
        return Some(Shrunk::ToolOutput);
    }
    if drop_history(request) {
        return Some(Shrunk::History);
    }
    let Some(Message::User { text, .. }) = request.messages.first_mut() else { return None };
    let half = (text.len() / 2).max(SHORTEST_QUESTION);
    shorten(text, half).then_some(Shrunk::Question)
}

fn trim_tool_output(request: &mut Request, bytes: usize) -> bool {
    let mut trimmed = false;
    for message in &mut request.messages {
        match message {
            Message::Tool(result) => trimmed |= shorten(&mut result.text, bytes),
            // Signed thinking is bound to the exact text before it.
            Message::Assistant(reply) => reply.native = None,
            Message::User { .. } => {}
        }
    }
    trimmed
}

/// The history is made of question and answer pairs: this drops the older half of them.
fn drop_history(request: &mut Request) -> bool {
    let dropped = 2 * (request.stable / 2).div_ceil(2);
    request.messages.drain(..dropped);
    request.stable -= dropped;
    dropped > 0
}
