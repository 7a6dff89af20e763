//! Stored messages as a model reads them.

use std::fmt::Write;

use matins_models::{Message as Said, Reply, shorten, tokens};
use matins_store::{Content, Message, RunId, Summary};

/// One old paste should not push everything else out of the history. It stays searchable in full.
const LONGEST_PAST_MESSAGE: usize = 8000;
const MAX_HISTORY_TOKENS: usize = 10_000;
const MAX_HISTORY_MESSAGES: usize = 60;
/// More than a history is allowed to hold, so that the excess is seen and cut.
pub const HISTORY_ROWS: u32 = 80;

/// In percent of the history's share of the window.
#[derive(Clone, Copy)]
pub enum Fullness {
    /// Time to summarise, while the turns can still be shown.
    Nearly = 75,
    Full = 100,
}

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
            None if attachment.heard.is_some() => write!(text, "\n(spoken)"),
            None => write!(text, "\n\n(Attached: {})", attachment.name),
        };
    }
    text.trim().to_owned()
}

/// The last turn to leave out, if the history is that full. It drops half at a time, so that the front of the prompt
/// stays the same for many turns.
pub fn history_cut(history: &[Message], window: usize, fullness: Fullness) -> Option<RunId> {
    let part = |whole: usize| whole * fullness as usize / 100;
    let (budget, most) = (part((window / 3).min(MAX_HISTORY_TOKENS)), part(MAX_HISTORY_MESSAGES));
    let sizes: Vec<_> = history.iter().map(|message| tokens(&past_text(message))).collect();
    let fits = |from: usize, share: usize| {
        share * sizes[from..].iter().sum::<usize>() <= budget && share * (sizes.len() - from) < most
    };
    if fits(0, 1) {
        return None;
    }
    let newest = history.last()?.turn;
    let older = history.iter().enumerate().filter(|(_, message)| message.turn < newest);
    older.take_while(|(at, _)| !fits(*at, 2)).last().map(|(_, message)| message.turn)
}

/// Starts with a person and alternates, which every chat template accepts.
pub(crate) fn history_messages(summaries: &[Summary], history: &[Message], is_shared: bool) -> Vec<Said> {
    let mut messages = Vec::new();
    if !summaries.is_empty() {
        let texts: Vec<_> = summaries.iter().map(|summary| summary.text.as_str()).collect();
        let text = format!("Matins' own summary of this conversation's earlier turns:\n\n{}", texts.join("\n\n"));
        messages.extend([Said::User { text, images: Vec::new() }, assistant("Noted.".to_owned())]);
    }
    let signed = |message: &Message| match message.person.filter(|_| is_shared) {
        Some(_) => format!("{}: {}", message.author, past_text(message)),
        None => past_text(message),
    };
    for side in history.chunk_by(|a, b| a.person.is_some() == b.person.is_some()) {
        let text = side.iter().map(signed).collect::<Vec<_>>().join("\n\n");
        match side[0].person {
            Some(_) => messages.push(Said::User { text, images: Vec::new() }),
            None if !matches!(messages.last(), Some(Said::User { .. })) => {}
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
