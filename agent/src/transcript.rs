//! Stored messages as a model reads them.

use std::fmt::Write;

use matins_models::{Message as Said, Reply};
use matins_store::{Content, Message, RunId};

/// One old paste should not push everything else out of the history. It stays searchable in full.
const LONGEST_PAST_MESSAGE: usize = 8000;
const MAX_HISTORY_BYTES: usize = 32_000;
const MAX_HISTORY_MESSAGES: usize = 60;

/// The author's words, with what they quoted and attached.
pub fn render_content(content: &Content) -> String {
    let mut text = String::new();
    for quote in &content.quotes {
        let _ = match &quote.author {
            Some(author) => writeln!(text, "In reply to {author}, who wrote:"),
            None => writeln!(text, "Forwarded message:"),
        };
        text.extend(quote.text.lines().flat_map(|line| ["> ", line, "\n"]));
        text.push('\n');
    }
    text.push_str(&content.text);
    for attachment in &content.attachments {
        let _ = match &attachment.text {
            Some(pasted) => write!(text, "\n\nAttached file {}:\n{pasted}", attachment.name),
            None => write!(text, "\n\n(Attached: {})", attachment.name),
        };
    }
    text.trim().to_owned()
}

/// The last turn to leave out, if the history has outgrown its share of the window.
/// It drops half at a time, so that the front of the prompt stays the same for many turns.
pub fn history_cut(history: &[Message], window: usize) -> Option<RunId> {
    // About a third of the window, at three bytes a token.
    let budget = window.min(MAX_HISTORY_BYTES);
    let sizes: Vec<_> = history.iter().map(|message| past_text(message).len()).collect();
    let fits = |from: usize, share: usize| {
        share * sizes[from..].iter().sum::<usize>() <= budget && share * (sizes.len() - from) < MAX_HISTORY_MESSAGES
    };
    if fits(0, 1) {
        return None;
    }
    let newest = history.last()?.turn;
    let older = history.iter().enumerate().filter(|(_, message)| message.turn < newest);
    older.take_while(|(at, _)| !fits(*at, 2)).last().map(|(_, message)| message.turn)
}

/// Starts with a person and alternates, which every chat template accepts.
pub(crate) fn history_messages(history: &[Message]) -> Vec<Said> {
    let mut messages = Vec::new();
    for side in history.chunk_by(|a, b| a.person.is_some() == b.person.is_some()) {
        let text = side.iter().map(past_text).collect::<Vec<_>>().join("\n\n");
        match side[0].person {
            Some(_) => messages.push(Said::User { text, images: Vec::new() }),
            None if messages.is_empty() => {}
            None => messages.push(assistant(text)),
        }
    }
    if matches!(messages.last(), Some(Said::User { .. })) {
        messages.push(assistant("(No answer was given.)".to_owned()));
    }
    messages
}

fn assistant(text: String) -> Said {
    Said::Assistant(Reply { text, ..Reply::default() })
}

fn past_text(message: &Message) -> String {
    let mut text = render_content(&message.content);
    shorten(&mut text, LONGEST_PAST_MESSAGE);
    text
}

/// Cuts out the middle, since both how a text begins and how it ends matter. False if it was short enough.
pub(crate) fn shorten(text: &mut String, bytes: usize) -> bool {
    const GAP: &str = "\n[… left out; search_memory finds the rest …]\n";
    if text.len() <= bytes + GAP.len() {
        return false;
    }
    text.replace_range(text.floor_char_boundary(bytes / 2)..text.ceil_char_boundary(text.len() - bytes / 2), GAP);
    true
}
