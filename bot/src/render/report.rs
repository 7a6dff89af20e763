//! What Matins shows without a model, in which nobody's words may act as markup.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use matins_assistant::{Block, Report};
use matins_config::say;
use matins_outbox::Piece;
use serde_json::Value;
use serenity::all::CreateAttachment;

use super::{body, with_buttons};
use crate::buttons::answers_to;

/// More than this is sent as a file.
const MOST_MESSAGES: usize = 3;
/// Within the least that Discord allows.
const LARGEST_FILE: usize = 9_000_000;

/// One message.
pub(crate) struct View {
    pub body: Value,
    pub files: Vec<CreateAttachment>,
}

pub(crate) fn views(report: &Report) -> Vec<View> {
    let failure = report.failure.iter().cloned().map(Block::Sentence);
    let blocks: Vec<_> = report.blocks.iter().cloned().chain(failure).collect();
    let buttons = report.actions.iter().map(matins_assistant::Action::button).collect();
    let plain = |piece: &Piece| View { body: body(piece), files: Vec::new() };
    let mut views = match (&report.file, with_buttons(&text(&blocks), buttons)) {
        (Some((name, json)), _) => attached(&text(&blocks), name, json.as_bytes()),
        (None, pieces) if pieces.len() > MOST_MESSAGES => {
            let lines: Vec<_> = blocks.iter().map(Block::plain).collect();
            attached(&say!("report-attached"), "matins.md", lines.join("\n").as_bytes())
        }
        (None, pieces) => pieces.iter().map(plain).collect(),
    };
    for (number, png) in (1..).zip(report.charts.iter().filter_map(|chart| chart.png().ok())) {
        let file = CreateAttachment::bytes(
            png,
            if number == 1 { super::CHART.to_owned() } else { format!("chart-{number}.png") },
        );
        match views.last_mut() {
            Some(View { files, .. }) => files.push(file),
            None => views.push(View { body: body(&Piece::default()), files: vec![file] }),
        }
    }
    for question in &report.questions {
        views.extend(with_buttons(&text(&question.blocks), answers_to(question)).iter().map(plain));
    }
    views
}

/// A file that is too large is compressed, and then cut into numbered parts.
fn attached(sentence: &str, name: &str, bytes: &[u8]) -> Vec<View> {
    let (mut name, mut bytes) = (name.to_owned(), std::borrow::Cow::from(bytes));
    if bytes.len() > LARGEST_FILE {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        bytes = encoder.write_all(&bytes).and_then(|()| encoder.finish()).expect("writing to memory").into();
        name += ".gz";
    }
    let part = |(number, part): (usize, &[u8])| {
        let name = if part.len() == bytes.len() { name.clone() } else { format!("{name}.{number:03}") };
        View {
            body: body(&Piece { text: sentence.to_owned(), ..Piece::default() }),
            files: vec![CreateAttachment::bytes(part, name)],
        }
    };
    (1..).zip(bytes.chunks(LARGEST_FILE)).map(part).collect()
}

pub(super) fn text(blocks: &[Block]) -> String {
    let line = |block: &Block| match block {
        // Matins' own wording sets commands as code.
        Block::Sentence(sentence) => {
            let parts = sentence
                .split('`')
                .enumerate()
                .map(|(at, part)| if at % 2 == 1 { part.to_owned() } else { escaped(part) });
            if sentence.matches('`').count() % 2 == 0 { parts.collect::<Vec<_>>().join("`") } else { escaped(sentence) }
        }
        Block::Quote(words) => quote(words),
        Block::Link { text, url } => format!("{} <{url}>", escaped(text)),
        // Nothing escapes a fence within a fence, so its marks are kept apart by a character of no width.
        Block::Code(code) => format!("```\n{}\n```", code.trim_end_matches('\n').replace("``", "`\u{200b}`\u{200b}")),
        Block::Page(page) => page.lines().map(without_footnote_marks).collect::<Vec<_>>().join("\n"),
    };
    blocks.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub(super) fn quote(text: &str) -> String {
    format!("> {}", escaped(&text.split_whitespace().collect::<Vec<_>>().join(" ")))
}

pub(super) fn escaped(text: &str) -> String {
    let mut safe = String::new();
    for character in text.chars() {
        safe.extend("\\`*_~|#[<>".contains(character).then_some('\\').into_iter().chain([character]));
    }
    // An address in a private passage must not be fetched for a preview.
    safe.replace("://", "\\://")
}

/// Discord has no footnotes, so they become numbers and small print.
fn without_footnote_marks(line: &str) -> String {
    format!("{}{}", if line.starts_with("[^f") { "-# " } else { "" }, line.replace("[^f", "["))
}
