//! Cuts text into pieces that fit the embedder's window.

use matins_store::NewChunk;
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use text_splitter::{ChunkConfig, ChunkSizer, MarkdownSplitter, TextSplitter};

use crate::terms::terms;

/// In quarters of a token. It leaves room in the window of 256 for the heading.
const CAPACITY: usize = 4 * 200;
const LONGEST_HEADING: usize = 160;

/// An estimate, so that a message can be cut and stored without loading the embedder.
struct Quarters;

impl ChunkSizer for Quarters {
    fn size(&self, chunk: &str) -> usize {
        let weight = |character: char| match character {
            'a'..='z' | 'A'..='Z' | ' ' => 1,
            '0'..='9' => 2,
            _ => 4,
        };
        chunk.chars().map(weight).sum()
    }
}

/// `heading` is shown with each chunk; only the text is searched.
pub fn plain_chunks(heading: &str, text: &str) -> Vec<NewChunk> {
    text_chunks(heading, "", text)
}

/// `context` holds further words that each chunk is found by.
pub(crate) fn text_chunks(heading: &str, context: &str, text: &str) -> Vec<NewChunk> {
    let splitter = TextSplitter::new(ChunkConfig::new(CAPACITY).with_sizer(Quarters));
    splitter.chunks(text).map(|text| chunk(heading, context, text)).collect()
}

pub(crate) fn markdown_chunks(context: &str, text: &str) -> Vec<NewChunk> {
    let splitter = MarkdownSplitter::new(ChunkConfig::new(CAPACITY).with_sizer(Quarters));
    let mut chunks = Vec::new();
    for (heading, body) in sections(text) {
        let context = format!("{context} {heading}");
        chunks.extend(splitter.chunks(body).map(|text| chunk(&heading, &context, text)));
    }
    chunks
}

fn chunk(heading: &str, context: &str, text: &str) -> NewChunk {
    let terms = [terms(context), terms(text)].concat().join(" ");
    NewChunk { heading: heading.chars().take(LONGEST_HEADING).collect(), text: text.to_owned(), terms }
}

struct Heading {
    level: HeadingLevel,
    title: String,
    span: std::ops::Range<usize>,
}

/// Each section's heading path and text.
fn sections(text: &str) -> Vec<(String, &str)> {
    let headings = headings(text);
    let mut sections = vec![(String::new(), &text[..headings.first().map_or(text.len(), |first| first.span.start)])];
    let mut path: Vec<&Heading> = Vec::new();
    for (at, heading) in headings.iter().enumerate() {
        path.retain(|above| above.level < heading.level);
        path.push(heading);
        let next = headings.get(at + 1);
        let end = next.map_or(text.len(), |next| next.span.start);
        let body = &text[heading.span.end..end];
        // A heading's words would be lost if it had nothing below it, or were too long for the path.
        let childless = body.trim().is_empty() && next.is_none_or(|next| next.level <= heading.level);
        let titles = path.iter().map(|heading| heading.title.as_str()).collect::<Vec<_>>().join(" > ");
        let body = if childless || titles.len() > LONGEST_HEADING { &text[heading.span.start..end] } else { body };
        sections.push((titles.chars().take(LONGEST_HEADING).collect(), body));
    }
    sections
}

fn headings(text: &str) -> Vec<Heading> {
    let (mut headings, mut open) = (Vec::new(), None);
    for (event, span) in Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter() {
        match (event, &mut open) {
            (Event::Start(Tag::Heading { level, .. }), _) => open = Some(Heading { level, title: String::new(), span }),
            (Event::Text(words) | Event::Code(words), Some(heading)) => heading.title.push_str(&words),
            (Event::SoftBreak, Some(heading)) => heading.title.push(' '),
            (Event::End(TagEnd::Heading(_)), _) => headings.extend(open.take()),
            _ => {}
        }
    }
    headings
}
