//! How letters and search results look on Discord.

mod split;
mod tables;

use std::path::{Path, PathBuf};

use matins_assistant::{Citation, Found, PassageKind, excerpt, source_label};
use matins_config::say;
use matins_outbox::{Letter, Piece};
use serde_json::{Value, json};

pub(crate) use split::split;

use crate::buttons;

const EXCERPT: usize = 240;
/// A preview would make Discord fetch any address that a model was led to write.
const SUPPRESS_EMBEDS: u32 = 4;

pub(crate) fn pieces(letter: &Letter) -> Vec<Piece> {
    let mut lines = vec![split::with_fences_closed(&tables::make_readable(&letter.text))];
    lines.extend(source_lines(&letter.sources));
    // Small print is for remarks beside an answer, not for what stands in place of one.
    lines.extend(
        letter.notes.iter().map(|note| if letter.text.is_empty() { note.clone() } else { format!("-# {note}") }),
    );
    let texts = split(lines.join("\n").trim());
    let last = texts.len().saturating_sub(1);
    texts
        .into_iter()
        .enumerate()
        .map(|(at, text)| Piece { text, controls: (at == last).then_some(letter.kind) })
        .collect()
}

/// The body of every post and edit. Discord forgets `allowed_mentions` unless each one repeats it.
pub(crate) fn body(piece: &Piece) -> Value {
    json!({
        "content": piece.text,
        "components": buttons::rows(piece.controls),
        "allowed_mentions": { "parse": [], "replied_user": false },
        "flags": SUPPRESS_EMBEDS,
    })
}

pub(crate) fn hits(hits: &[Found]) -> String {
    let hit = |hit: &Found| format!("{}\n{}", label(hit.kind, &hit.source, &hit.detail), quote(&hit.text));
    if hits.is_empty() { say!("search-nothing") } else { hits.iter().map(hit).collect::<Vec<_>>().join("\n") }
}

fn source_lines(sources: &[Citation]) -> Vec<String> {
    let mut lines = Vec::new();
    for source in sources {
        let lead =
            source.number.map_or_else(|| format!("{}:", say!("sources-consulted")), |number| format!("[{number}]"));
        lines.push(format!("-# {lead} {}", label(source.kind, &source.source, &source.detail)));
        lines.extend(source.quoted.then(|| quote(&source.text)));
    }
    lines
}

/// A file is named with its folder only. The label is set as code, so that nothing in it is taken for markup.
fn label(kind: PassageKind, source: &str, detail: &str) -> String {
    let components: Vec<_> = Path::new(source).components().collect();
    let short = PathBuf::from_iter(&components[components.len().saturating_sub(2)..]);
    format!("`{}`", excerpt(&source_label(kind, &short.to_string_lossy(), detail), EXCERPT).replace('`', "'"))
}

fn quote(text: &str) -> String {
    let mut quoted = "> ".to_owned();
    for character in excerpt(text, EXCERPT).chars() {
        quoted.extend("\\`*_~|#[<>".contains(character).then_some('\\').into_iter().chain([character]));
    }
    // An address in a private passage must not be fetched for a preview.
    quoted.replace("://", "\\://")
}
