//! Markdown, with Obsidian's links. The text stays as it was written, apart from links, headings and tables.

use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};

use super::front_matter;
use crate::Form;
use crate::draft::Draft;
use crate::table::Header;

pub(super) fn read(note: &str, draft: &mut Draft) {
    let mut body = note;
    if let Some((front_matter, rest)) = front_matter::split(note) {
        draft.title(&front_matter.title.unwrap_or_default());
        let properties = spell_out_links(&front_matter.text, draft);
        draft.text(Form::Plain, &properties);
        body = rest;
    }
    let body = spell_out_links(body, draft);
    add_blocks(&body, draft);
}

/// Records each `[[target|label]]` and rewrites it as "label (target)". Coming first, this keeps its bar out of tables.
fn spell_out_links(text: &str, draft: &mut Draft) -> String {
    let (mut spelled, mut copied) = (String::new(), 0);
    let events = text.contains("[[").then(|| Parser::new_ext(text, Options::ENABLE_WIKILINKS).into_offset_iter());
    for (event, span) in events.into_iter().flatten() {
        let Event::Start(Tag::Link { link_type, .. } | Tag::Image { link_type, .. }) = event else { continue };
        if !matches!(link_type, LinkType::WikiLink { .. }) || span.start < copied {
            continue;
        }
        let inside = text[span.clone()].trim_start_matches(['!', '[']).trim_end_matches(']');
        let (target, label) = inside.split_once('|').unwrap_or((inside, ""));
        let (target, label) = (target.trim_end_matches('\\').trim(), label.trim());
        draft.link(target.split('#').next().unwrap_or_default().trim());
        let target = target.trim_start_matches('#').replace('#', " > ");
        // After an embedded picture, the label is its size.
        let is_size = text[span.clone()].starts_with('!') && label.split('x').all(|side| side.parse::<u32>().is_ok());
        spelled += &text[copied..span.start];
        spelled += &if label.is_empty() || is_size { target } else { format!("{label} ({target})") };
        copied = span.end;
    }
    spelled + &text[copied..]
}

fn add_blocks(text: &str, draft: &mut Draft) {
    let mut events = Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter();
    let (mut copied, mut depth) = (0, 0);
    while let Some((event, span)) = events.next() {
        let mut inside = events.by_ref().map(|(event, _)| event);
        match event {
            Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                draft.text(Form::Markdown, &text[copied..span.start]);
                let title = words(&mut inside, TagEnd::Heading(level));
                if level == HeadingLevel::H1 {
                    draft.title(&title);
                }
                draft.heading(level as usize, &title);
                copied = span.end;
            }
            Event::Start(Tag::Table(_)) => {
                draft.text(Form::Markdown, text[copied..span.start].trim_end_matches([' ', '>']));
                draft.table(rows(&mut inside), Header::Rows(1));
                copied = span.end;
            }
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    draft.text(Form::Markdown, &text[copied..]);
}

fn rows<'a>(events: &mut impl Iterator<Item = Event<'a>>) -> Vec<Vec<String>> {
    let (mut rows, mut row) = (Vec::new(), Vec::new());
    while let Some(event) = events.next() {
        match event {
            Event::Start(Tag::TableCell) => row.push(words(events, TagEnd::TableCell)),
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => rows.push(std::mem::take(&mut row)),
            Event::End(TagEnd::Table) => break,
            _ => {}
        }
    }
    rows
}

fn words<'a>(events: &mut impl Iterator<Item = Event<'a>>, end: TagEnd) -> String {
    let (mut words, mut address) = (String::new(), None);
    for event in events.take_while(|event| *event != Event::End(end)) {
        match event {
            Event::Text(text) | Event::Code(text) => words += &text,
            Event::InlineHtml(tag) if tag.starts_with("<br") => words.push(' '),
            Event::SoftBreak | Event::HardBreak => words.push(' '),
            Event::Start(Tag::Link { link_type: LinkType::Inline, dest_url, .. }) if end == TagEnd::TableCell => {
                address = Some(dest_url);
            }
            Event::End(TagEnd::Link) => words.extend(address.take().map(|address| format!(" ({address})"))),
            _ => {}
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_keeps_its_properties_links_and_column_names() {
        let note = "---\ntags: [a, b]\nup: [[Home]]\n---\nPlan\n====\nSee [[Beds#North|beds]] and `[[code]]`.\n\n\
                    ## Seeds\n|Name|From|\n|-|-|\n|Kale|[[Shop\\|here]]|\n## Later\n";
        let mut draft = Draft::default();
        read(note, &mut draft);
        let document = draft.finish();
        let sections: Vec<_> = document
            .sections
            .iter()
            .map(|section| format!("{}> {}", section.heading.join("/"), section.text))
            .collect();
        let expected = [
            "> tags: a, b\nup: Home",
            "Plan> See beds (Beds > North) and `[[code]]`.",
            "Plan/Seeds> Name: Kale; From: here (Shop)",
            "Plan/Later> Later",
        ];
        assert_eq!(sections, expected);
        assert_eq!(document.links, ["Home", "Beds", "Shop"]);
        assert_eq!(document.title.as_deref(), Some("Plan"));
    }
}
