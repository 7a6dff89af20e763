//! Free-form Markdown, as facts or as notes.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use matins_config::text::regex;
use matins_reader::ChatMessage;
use regex::Regex;

use crate::{Belongings, Statement, Thing, files};

/// What comes before the words of an entry: its bullet, its date and its source.
static ENTRY: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^(?:[-*+]|[0-9]+\.) +(?:\[([0-9]{4}-[0-9-]{5})[^\]]*\] *)?(?:\[source:[^\]]*\] *)?"));
static COMMENT: LazyLock<Regex> = LazyLock::new(|| regex(r"(?s)<!--.*?-->"));
/// An entry under a comment that says that it no longer holds.
static SUPERSEDED: LazyLock<Regex> = LazyLock::new(|| regex(r"<!--[^>]*status: *superseded[^>]*-->\s*[-*] [^\n]*"));

/// Noon of the date that the text begins with, which is that date in nearly every zone.
pub fn day(text: &str) -> Option<Timestamp> {
    let date: jiff::civil::Date = text.get(..10)?.parse().ok()?;
    Some(date.at(12, 0, 0, 0).to_zoned_datetime(TimeZone::UTC).ok()?.timestamp())
}

/// Without front matter and comments.
pub fn body(text: &str) -> String {
    let text = text.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---")).map_or(text, |(_, rest)| rest);
    COMMENT.replace_all(&SUPERSEDED.replace_all(text, ""), "").trim().to_owned()
}

pub struct Entry {
    /// The nearest heading below the title.
    pub heading: String,
    pub is_bullet: bool,
    pub statement: Statement,
}

/// Each bullet with what is indented under it, each paragraph, and each block of code.
pub fn entries(text: &str) -> Vec<Entry> {
    let (mut entries, mut heading, mut is_open, mut in_code) = (Vec::<Entry>::new(), "", false, false);
    let text = body(text);
    for line in text.lines() {
        let (is_fence, was_in_code) = (line.trim_start().starts_with("```"), in_code);
        in_code ^= is_fence;
        let bullet = ENTRY.captures(line).filter(|_| !was_in_code);
        if !was_in_code && !is_fence && !line.contains(char::is_alphanumeric) {
            is_open &= line.contains('|');
        } else if let Some((marks, words)) = line
            .split_once(' ')
            .filter(|(marks, _)| !was_in_code && !marks.is_empty() && marks.chars().all(|it| it == '#'))
        {
            (heading, is_open) = (if marks.len() > 1 { words.trim() } else { "" }, false);
        } else if let Some(last) = entries.last_mut().filter(|_| is_open && bullet.is_none()) {
            last.statement.text += &format!(" {}", line.trim());
        } else {
            let words = &line[bullet.as_ref().map_or(0, |bullet| bullet[0].len())..];
            let since = bullet.as_ref().and_then(|bullet| day(bullet.get(1)?.as_str()));
            let statement = Statement { text: words.trim().to_owned(), since, ..Statement::default() };
            entries.push(Entry { heading: heading.to_owned(), is_bullet: bullet.is_some(), statement });
            is_open = true;
        }
    }
    entries
}

impl Entry {
    /// Away from its page, it has to say what it is about.
    pub fn under_heading(self) -> Statement {
        let Statement { text, .. } = &self.statement;
        let text = if text.contains(&self.heading) { text.clone() } else { format!("{}: {text}", self.heading) };
        Statement { text, ..self.statement }
    }

    /// False for a line of a form that nobody has filled in.
    pub fn is_filled_in(&self) -> bool {
        let text = &self.statement.text;
        let value = text.split_once(":**").map_or(text.as_str(), |(_, value)| value).trim_matches([' ', '_', '*']);
        let is_hint = value.starts_with('(') && value.ends_with(')');
        self.is_bullet && !value.is_empty() && !is_hint && !value.ends_with(" ...") && self.heading != "Related"
    }
}

impl Belongings {
    /// Each section of each page is a passage, dated by its heading, its file's name or its file's age.
    pub(crate) fn notes(&mut self, folder: &Path, pages: &[PathBuf], author: &str) {
        let mut notes = Vec::new();
        for page in pages {
            let (text, label) = (body(&self.text(page).unwrap_or_default()), self.label(page));
            let modified = || page.metadata().ok()?.modified().ok()?.try_into().ok();
            let written = day(&files::name(page)).or_else(modified).unwrap_or_default();
            let sections = text.split("\n## ").enumerate();
            notes.extend(
                sections
                    .filter(|(_, text)| text.trim().contains('\n') || !text.starts_with("# "))
                    .filter(|(_, text)| !text.is_empty())
                    .map(|(number, text)| ChatMessage {
                        id: format!("{label}#{}", number + 1),
                        conversation: format!("{author} {label}"),
                        author: author.to_owned(),
                        time: day(text).unwrap_or(written),
                        text: text.trim().to_owned(),
                    }),
            );
        }
        self.add(&self.label(folder), Thing::Notes(notes));
    }
}
