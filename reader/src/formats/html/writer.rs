//! A page's elements as headings, paragraphs and tables.

use super::tree::Node;
use crate::Form;
use crate::draft::{Draft, one_line};
use crate::table::{Header, Merged, unmerge};

const BLOCKS: &str = "p div section article main header footer aside address figure figcaption details summary form \
                      fieldset blockquote ul ol dl dt dd li table caption tr td th hr center";

pub(super) fn write(root: &Node, draft: &mut Draft) {
    let mut writer = Writer { draft, paragraph: String::new(), marker: String::new(), quotes: 0 };
    writer.children(root);
    writer.end_paragraph();
}

struct Writer<'a> {
    draft: &'a mut Draft,
    paragraph: String,
    /// The list marker that the next paragraph starts with.
    marker: String,
    quotes: usize,
}

impl Writer<'_> {
    fn children(&mut self, parent: &Node) {
        let mut number = parent.attribute("start").and_then(|start| start.parse::<u32>().ok()).unwrap_or(1);
        for node in parent.children() {
            if node.name() == "li" {
                self.end_paragraph();
                self.marker = if parent.name() == "ol" { format!("{number}. ") } else { "- ".to_owned() };
                number = number.saturating_add(1);
                self.node(&node);
                self.marker.clear();
            } else {
                self.node(&node);
            }
        }
    }

    fn node(&mut self, node: &Node) {
        let name = node.name();
        match name {
            "" => self.paragraph += &node.text().unwrap_or_default().replace(['\n', '\r'], " "),
            "br" => self.paragraph.push('\n'),
            "img" => self.paragraph += &picture_words(node),
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                self.end_paragraph();
                self.draft.heading(name[1..].parse().unwrap_or(1), words(node).trim_end().trim_end_matches('¶'));
            }
            "pre" => {
                self.end_paragraph();
                self.draft.text(Form::Markdown, &format!("```\n{}\n```", preformatted(node).trim_matches('\n')));
            }
            "table" if holds_data(node) => {
                self.end_paragraph();
                self.table(node);
            }
            _ if is_block(name) => {
                let quotes = usize::from(name == "blockquote");
                self.end_paragraph();
                self.quotes += quotes;
                self.children(node);
                self.end_paragraph();
                self.quotes -= quotes;
            }
            _ => self.children(node),
        }
    }

    fn end_paragraph(&mut self) {
        let lines: Vec<_> = self.paragraph.lines().map(one_line).filter(|line| !line.is_empty()).collect();
        self.paragraph.clear();
        if !lines.is_empty() {
            let marker = std::mem::take(&mut self.marker);
            self.draft.text(Form::Markdown, &format!("{}{marker}{}", "> ".repeat(self.quotes), lines.join("\n")));
        }
    }

    fn table(&mut self, table: &Node) {
        table.named("caption").for_each(|caption| self.node(&caption));
        let rows: Vec<_> = table.named("tr").map(|row| cells(&row)).collect();
        let is_th = |cell: &Node| cell.name() == "th";
        let is_header =
            |row: &&Vec<Node>| row.len() > 1 && row.iter().all(|cell| is_th(cell) || words(cell).trim().is_empty());
        let header_rows = rows.iter().take_while(is_header).count();
        // With a heading at the start of each row, as in a box of facts, there are no column names to look for.
        let is_sideways = rows.iter().filter(|row| row.len() == 2 && is_th(&row[0])).count() * 2 > rows.len();
        let header = if header_rows > 0 || is_sideways { Header::Rows(header_rows) } else { Header::Unmarked };
        let merged = |cell: &Node| {
            let span = |name| cell.attribute(name).and_then(|span| span.trim().parse().ok()).unwrap_or(1);
            Merged { text: words(cell), columns: span("colspan"), rows: span("rowspan") }
        };
        let rows = rows.iter().map(|row| row.iter().map(merged).collect()).collect();
        self.draft.table(unmerge(rows, header_rows), header);
    }
}

/// Old pages and mails use tables for layout.
fn holds_data(table: &Node) -> bool {
    let is_layout = |node: Node| matches!(node.name(), "table" | "h1" | "h2" | "h3" | "pre");
    table.attribute("role").as_deref() != Some("presentation") && !table.all().skip(1).any(is_layout)
}

fn cells(row: &Node) -> Vec<Node> {
    row.children().into_iter().filter(|cell| matches!(cell.name(), "td" | "th")).collect()
}

fn is_block(name: &str) -> bool {
    BLOCKS.split(' ').any(|block| block == name)
}

fn picture_words(picture: &Node) -> String {
    picture.attribute("alt").map(|alt| format!(" {alt} ")).unwrap_or_default()
}

pub(super) fn words(node: &Node) -> String {
    flatten(node, " ")
}

fn preformatted(node: &Node) -> String {
    flatten(node, "")
}

/// All the text inside, with `padding` around each block.
fn flatten(parent: &Node, padding: &str) -> String {
    let piece = |node: Node| match node.name() {
        "" => node.text().unwrap_or_default(),
        "br" => "\n".to_owned(),
        "img" => picture_words(&node),
        name if is_block(name) => format!("{padding}{}{padding}", flatten(&node, padding)),
        _ => flatten(&node, padding),
    };
    parent.children().into_iter().map(piece).collect()
}
