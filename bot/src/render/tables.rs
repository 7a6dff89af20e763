//! Discord has no tables. A narrow one is aligned in a code block, and a wide one becomes a list.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use unicode_width::UnicodeWidthStr;

/// Wider code wraps on a phone, and the columns are lost.
const WIDEST: usize = 56;
const GAP: &str = "  ";

#[derive(Default)]
struct Table<'a> {
    rows: Vec<Vec<Cell<'a>>>,
    /// Laying it out would lose some of its text, so it is shown as written.
    is_literal: bool,
    read_to: usize,
}

struct Cell<'a> {
    markdown: &'a str,
    plain: String,
    has_link: bool,
}

pub(super) fn make_readable(text: &str) -> String {
    let (mut readable, mut copied, mut table) = (String::new(), 0, None::<Table<'_>>);
    for (event, span) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        match (event, &mut table) {
            (Event::Start(Tag::Table(_)), _) => table = Some(Table::default()),
            (Event::Start(Tag::TableHead | Tag::TableRow), Some(table)) => table.rows.push(Vec::new()),
            (Event::Start(Tag::TableCell), Some(table)) => table.rows.last_mut().into_iter().for_each(|row| {
                row.push(Cell { markdown: text[span.clone()].trim(), plain: String::new(), has_link: false })
            }),
            (Event::Start(Tag::Link { .. } | Tag::Image { .. }), Some(table)) => {
                table.last_cell().into_iter().for_each(|cell| cell.has_link = true);
            }
            (Event::Text(words) | Event::Code(words) | Event::InlineHtml(words), Some(table)) => {
                table.last_cell().into_iter().for_each(|cell| cell.plain.push_str(&words));
            }
            // In a table these are more often part of a name, as in `__init__`, than emphasis.
            (Event::Start(Tag::Strong | Tag::Emphasis), Some(table)) if text[span.clone()].starts_with('_') => {
                table.is_literal = true
            }
            (Event::End(TagEnd::TableRow), Some(table)) => {
                // The parser drops cells that have no column.
                let rest = text.get(table.read_to..span.end).unwrap_or_default().trim_matches([' ', '|', '\n']);
                table.is_literal |= !rest.is_empty();
            }
            (Event::End(TagEnd::TableCell), Some(table)) => table.read_to = span.end,
            (Event::End(TagEnd::Table), Some(done)) => {
                readable.push_str(&text[copied..span.start]);
                let literal = done.is_literal.then(|| format!("```\n{}\n```\n", text[span.clone()].trim_end()));
                readable.push_str(&literal.or_else(|| done.aligned()).unwrap_or_else(|| done.listed()));
                (copied, table) = (span.end, None);
            }
            _ => {}
        }
    }
    readable + &text[copied..]
}

impl<'a> Table<'a> {
    fn last_cell(&mut self) -> Option<&mut Cell<'a>> {
        self.rows.last_mut()?.last_mut()
    }

    /// `None` if it is too wide, or has links, which a code block would break.
    fn aligned(&self) -> Option<String> {
        let column_width = |column: usize| {
            self.rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.plain.width()).max().unwrap_or(0)
        };
        let widths: Vec<_> = (0..self.rows.first()?.len()).map(column_width).collect();
        let total = widths.iter().map(|width| width + GAP.len()).sum::<usize>().saturating_sub(GAP.len());
        let line = |row: &Vec<Cell<'_>>| {
            let cells: Vec<_> = row
                .iter()
                .zip(&widths)
                .map(|(cell, width)| format!("{}{}", cell.plain, " ".repeat(width - cell.plain.width())))
                .collect();
            cells.join(GAP).trim_end().to_owned()
        };
        let mut lines: Vec<_> = self.rows.iter().map(line).collect();
        lines.insert(1, "-".repeat(total));
        (total <= WIDEST && !self.rows.iter().flatten().any(|cell| cell.has_link))
            .then(|| format!("```\n{}\n```\n", lines.join("\n")))
    }

    fn listed(&self) -> String {
        let Some((head, body)) = self.rows.split_first() else { return String::new() };
        // What the labels of the values would not show: a heading's link, and the heading of an empty column.
        let is_empty = |column: usize| body.iter().filter_map(|row| row.get(column)).all(|it| it.markdown.is_empty());
        let alone =
            head.iter().enumerate().filter(|(at, name)| name.has_link || is_empty(*at) && !name.plain.is_empty());
        let mut list: String = alone.map(|(_, name)| format!("- {}\n", name.markdown)).collect();
        for row in body {
            for (at, (name, cell)) in head.iter().zip(row).filter(|(_, cell)| !cell.markdown.is_empty()).enumerate() {
                let name = if name.plain.is_empty() { String::new() } else { format!("**{}:** ", name.plain) };
                list.push_str(&format!("{}- {name}{}\n", if at == 0 { "" } else { "  " }, cell.markdown));
            }
        }
        list
    }
}
