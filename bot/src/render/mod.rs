//! How letters, reports and search results look on Discord.

#[cfg(test)]
mod fuzz;
mod report;
mod split;
mod tables;

use std::path::{Path, PathBuf};

use matins_assistant::{Block, Citation, Found, PassageKind, Report, excerpt, source_label};
use matins_config::say;
use matins_outbox::{Card, Choice, Letter, Piece};
use serde_json::{Value, json};

use crate::buttons;
use split::split;

pub(crate) use report::{View, views};

const EXCERPT: usize = 240;
const LONGEST_HEARD: usize = 1200;
const LONGEST_LABEL: usize = 70;
const BUTTONS_IN_A_ROW: usize = 5;
const ROWS: usize = 5;
pub(crate) const CHART: &str = "chart.png";
/// Blue, amber and red, by severity.
const COLOURS: [u32; 3] = [0x0042_78c8, 0x00e6_aa32, 0x00e0_5a46];
/// A preview would make Discord fetch any address that a model was led to write.
const SUPPRESS_EMBEDS: u32 = 4;

pub(crate) fn pieces(letter: &Letter) -> Vec<Piece> {
    if letter.speech.is_some() {
        return vec![Piece { speech: letter.speech.clone(), ..Piece::default() }];
    }
    let mut lines = Vec::from_iter(
        letter.heard.iter().map(|words| report::quote(&format!("🎙️ {}", excerpt(words, LONGEST_HEARD)))),
    );
    lines.extend(Some(split::with_fences_closed(&tables::make_readable(&letter.text))).filter(|text| !text.is_empty()));
    lines.extend(letter.question.iter().map(|question| report::text(&question.blocks)));
    lines.extend(source_lines(&letter.sources));
    // Small print is for remarks beside an answer, not for what stands in place of one.
    lines.extend(
        letter.notes.iter().map(|note| if letter.text.is_empty() { note.clone() } else { format!("-# {note}") }),
    );
    let mut pieces = with_buttons(lines.join("\n").trim(), [buttons::under(letter), letter.buttons.clone()].concat());
    if pieces.is_empty() && letter.card.is_some() {
        pieces.push(Piece { buttons: letter.buttons.clone(), ..Piece::default() });
    }
    for (at, piece) in pieces.iter_mut().enumerate() {
        let headline =
            |card: &Card| if at == 0 { report::escaped(&excerpt(&card.headline, EXCERPT)) } else { String::new() };
        piece.card = letter.card.as_ref().map(|card| Card { headline: headline(card), ..card.clone() });
    }
    pieces
        .last_mut()
        .into_iter()
        .for_each(|last| (last.chart, last.file) = (letter.chart.clone(), letter.file.clone()));
    // An edit cannot add a file to a draft, so it gets a message of its own.
    pieces.extend(letter.picture.clone().map(|png| Piece {
        text: say!("picture-caption"),
        picture: Some(png),
        ..Piece::default()
    }));
    pieces
}

/// The buttons go under the last message.
fn with_buttons(text: &str, buttons: Vec<Choice>) -> Vec<Piece> {
    let mut pieces: Vec<_> = split(text).into_iter().map(|text| Piece { text, ..Piece::default() }).collect();
    pieces.last_mut().into_iter().for_each(|last| last.buttons.clone_from(&buttons));
    pieces
}

/// The body of every post and edit. Discord forgets `allowed_mentions` unless each one repeats it.
pub(crate) fn body(piece: &Piece) -> Value {
    let button =
        |it: &Choice| json!({ "type": 2, "style": 2, "custom_id": it.key, "label": excerpt(&it.label, LONGEST_LABEL) });
    let row = |buttons: &[Choice]| json!({ "type": 1, "components": buttons.iter().map(button).collect::<Value>() });
    let mut body = json!({
        "content": piece.text,
        "components": piece.buttons.chunks(BUTTONS_IN_A_ROW).take(ROWS).map(row).collect::<Value>(),
        "allowed_mentions": { "parse": [], "replied_user": false },
        "flags": SUPPRESS_EMBEDS,
    });
    // An address within an embed gets no preview, so all text but the headline goes there.
    if let Some(Card { headline, source, severity, time }) = &piece.card {
        let mut embed = json!({
            "title": source, "description": piece.text, "color": COLOURS[*severity as usize],
            "footer": { "text": time },
        });
        if piece.chart.is_some() {
            embed["image"] = json!({ "url": format!("attachment://{CHART}") });
        }
        (body["content"], body["embeds"], body["flags"]) = (json!(headline), json!([embed]), json!(0));
    }
    body
}

/// For a channel where Matins may not use embeds, which Discord would drop without a word.
pub(crate) fn without_embed(piece: &Piece) -> Piece {
    let text = Some(piece.words()).filter(|text| text.chars().count() <= split::MESSAGE_LIMIT);
    Piece { text: text.unwrap_or_else(|| piece.text.clone()), card: None, ..piece.clone() }
}

pub(crate) fn hits(hits: &[Found]) -> Report {
    let hit = |hit: &Found| {
        [Block::Sentence(label(hit.kind, &hit.source, &hit.detail)), Block::Quote(excerpt(&hit.text, EXCERPT))]
    };
    if hits.is_empty() {
        Report::saying(say!("search-nothing"))
    } else {
        Report { blocks: hits.iter().flat_map(hit).collect(), ..Report::default() }
    }
}

fn source_lines(sources: &[Citation]) -> Vec<String> {
    let mut lines = Vec::new();
    for source in sources {
        let lead =
            source.number.map_or_else(|| format!("{}:", say!("sources-consulted")), |number| format!("[{number}]"));
        lines.push(format!("-# {lead} {}", label(source.kind, &source.source, &source.detail)));
        lines.extend(source.quoted.then(|| report::quote(&excerpt(&source.text, EXCERPT))));
    }
    lines
}

/// A file is named with its folder only. The label is set as code, so that nothing in it is taken for markup.
fn label(kind: PassageKind, source: &str, detail: &str) -> String {
    if url::Url::parse(source).is_ok_and(|url| url.scheme().starts_with("http") && url.as_str() == source) {
        return format!("<{source}>");
    }
    let components: Vec<_> = Path::new(source).components().collect();
    let short = PathBuf::from_iter(&components[components.len().saturating_sub(2)..]);
    format!("`{}`", excerpt(&source_label(kind, &short.to_string_lossy(), detail), EXCERPT).replace('`', "'"))
}
