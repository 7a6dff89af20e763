//! A document in the making: keeps track of the heading path and the page while a format adds its text.

use crate::table::{Header, Table};
use crate::{Document, Form, Scan, Section};

#[derive(Default)]
pub(crate) struct Draft {
    document: Document,
    headings: Vec<(usize, String)>,
    page: Option<u32>,
    /// The innermost heading has nothing under it yet.
    bare: bool,
}

impl Draft {
    /// The first title that is not blank stays.
    pub fn title(&mut self, title: &str) {
        if self.document.title.is_none() {
            self.document.title = Some(one_line(title)).filter(|title| !title.is_empty());
        }
    }

    pub fn page(&mut self, page: u32) {
        self.keep_bare_heading();
        self.page = Some(page);
    }

    /// Level 1 is the outermost.
    pub fn heading(&mut self, level: usize, title: &str) {
        let title = one_line(title);
        if !title.is_empty() {
            self.close(level);
            self.headings.push((level, title));
            self.bare = true;
        }
    }

    /// Ends the headings of this level and below.
    pub fn close(&mut self, level: usize) {
        if self.headings.last().is_some_and(|(open, _)| *open >= level) {
            self.keep_bare_heading();
        }
        self.headings.retain(|(open, _)| *open < level);
    }

    /// Only sections are indexed, so a heading with nothing under it becomes its own text.
    fn keep_bare_heading(&mut self) {
        if let Some((_, title)) = self.headings.last().filter(|_| self.bare).cloned() {
            self.text(Form::Plain, &title);
        }
    }

    /// Adds paragraphs, to the last section if nothing has changed since.
    pub fn text(&mut self, form: Form, text: &str) {
        let text = text.trim_end().trim_start_matches('\n');
        if text.is_empty() {
            return;
        }
        self.bare = false;
        let path = self.headings.iter().map(|(_, title)| title);
        match self.document.sections.last_mut() {
            Some(last) if (last.form, last.page) == (form, self.page) && last.heading.iter().eq(path.clone()) => {
                last.text.push_str(if form == Form::Rows { "\n" } else { "\n\n" });
                last.text.push_str(text);
            }
            _ => {
                let section = Section { heading: path.cloned().collect(), page: self.page, form, text: text.into() };
                self.document.sections.push(section);
            }
        }
    }

    pub fn table(&mut self, rows: Vec<Vec<String>>, header: Header) {
        let table = Table::new(rows, header);
        self.text(Form::Plain, &table.caption());
        self.text(Form::Rows, &table.lines());
    }

    pub fn link(&mut self, target: &str) {
        if !target.is_empty() && !self.document.links.iter().any(|known| known == target) {
            self.document.links.push(target.to_owned());
        }
    }

    pub fn scan(&mut self, scan: Scan) {
        self.document.scans.push(Scan { page: self.page, ..scan });
    }

    pub fn finish(mut self) -> Document {
        self.close(0);
        self.document
    }
}

pub(crate) fn one_line(text: &str) -> String {
    let words = text.split(|character: char| character.is_whitespace() || character == '\u{200b}');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
