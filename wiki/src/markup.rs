//! The little Markdown that pages are read by: a line's words, its footnotes and its links.

use std::collections::HashSet;
use std::sync::LazyLock;

use matins_config::text::{one_line, regex};
use matins_store::FactId;
use regex::{Captures, Regex};

/// An escaped character, a footnote, a link, or emphasis.
static INLINE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"\\([[:punct:]])|\[\^f([0-9]{1,18})\]|\[\[([^\[\]|#]*)[^\[\]|]*(?:\|([^\[\]]*))?\]\]|\*\*")
});
static MARKER: LazyLock<Regex> = LazyLock::new(|| regex(r"^\s*(?:(?:[-*+>]|[0-9]{1,3}[.)]|#{1,6})\s+)*"));

fn unmarked(line: &str) -> &str {
    &line[MARKER.find(line).map_or(0, |marker| marker.end())..]
}

/// What a line says, which stays the same when only its markup is changed.
pub(crate) fn words(line: &str) -> String {
    let plain = INLINE.replace_all(unmarked(line), |found: &Captures| {
        let label = found.get(3).map(|target| name_of(target.as_str()));
        found.get(1).or(found.get(4)).map(|text| text.as_str()).or(label).unwrap_or_default().to_owned()
    });
    one_line(&plain)
}

pub(crate) fn cited(line: &str) -> Vec<FactId> {
    INLINE.captures_iter(line).filter_map(|found| found.get(2)?.as_str().parse().ok().map(FactId)).collect()
}

pub(crate) fn links(line: &str) -> Vec<&str> {
    let targets = INLINE.captures_iter(line).filter_map(|found| Some(found.get(3)?.as_str().trim()));
    targets.filter(|target| !target.is_empty()).collect()
}

/// Leaves only the label of each link whose target is not `kept`.
pub(crate) fn unlinked(line: &str, kept: impl Fn(&str) -> bool) -> String {
    let replace = |found: &Captures| match found.get(3).map(|target| target.as_str()) {
        Some(target) if !kept(target) => found.get(4).map_or(name_of(target), |label| label.as_str()).to_owned(),
        _ => found[0].to_owned(),
    };
    INLINE.replace_all(line, replace).into_owned()
}

/// The last part of a page's path.
pub(crate) fn name_of(page: &str) -> &str {
    page.rsplit('/').next().unwrap_or(page)
}

/// Text on one line, in which nothing is read as markup.
pub(crate) fn escaped(text: &str) -> String {
    let line = one_line(text);
    let marker = MARKER.find(&line).and_then(|marker| marker.as_str().find(|it: char| it.is_ascii_punctuation()));
    let mut safe = String::new();
    for (at, character) in line.char_indices() {
        safe.extend(
            ("\\[]<*`".contains(character) || Some(at) == marker).then_some('\\').into_iter().chain([character]),
        );
    }
    safe
}

/// Links the first mention of each page's name.
pub(crate) fn linked(text: &str, pages: &[&str]) -> String {
    let is_edge = |character: Option<char>| !character.is_some_and(|it| it.is_alphanumeric() || it == '\\');
    let mention = |page: &&str| {
        let name = name_of(page);
        let stands_alone =
            |at: &usize| is_edge(text[..*at].chars().next_back()) && is_edge(text[at + name.len()..].chars().next());
        text.match_indices(name)
            .map(|(at, _)| at)
            .find(stands_alone)
            .map(|at| (at, at + name.len(), (*page).to_owned()))
    };
    let mut mentions: Vec<_> = pages.iter().filter_map(mention).collect();
    mentions.sort_by_key(|(start, end, _)| (*start, std::cmp::Reverse(*end)));
    let (mut result, mut done) = (String::new(), 0);
    for (start, end, page) in mentions {
        if start >= done {
            result += &format!("{}[[{page}|{}]]", &text[done..start], &text[start..end]);
            done = end;
        }
    }
    result + &text[done..]
}

pub(crate) fn is_heading(line: &str) -> bool {
    line.starts_with('#') && line.trim_start_matches('#').starts_with(' ')
}

/// One of Matins' own footnotes, which say where a fact came from.
pub(crate) fn is_footnote(line: &str) -> bool {
    line.starts_with("[^f") && line.split_once("]:").is_some_and(|(id, _)| id[3..].parse::<i64>().is_ok())
}

/// Whether the line states something, as opposed to giving the page its shape.
pub(crate) fn is_statement(line: &str) -> bool {
    let rest = INLINE.replace_all(unmarked(line), "");
    !is_heading(line)
        && !is_footnote(line)
        && !line.trim_start().starts_with("```")
        && rest.contains(char::is_alphanumeric)
}

/// The front matter and the rest.
pub(crate) fn split_front(content: &str) -> (&str, &str) {
    let end = content
        .strip_prefix("---\n")
        .and_then(|rest| rest.find("\n---\n").map(|at| at + 9).or(rest.ends_with("\n---").then_some(content.len())))
        .unwrap_or(0);
    content.split_at(end)
}

/// As Obsidian reads it, a link names the end of a page's path, in any case.
pub(crate) fn link_key(link: &str) -> String {
    link.trim_end_matches(".md").to_lowercase()
}

/// The key of each link that leads to a page, given its path in lower case.
pub(crate) fn keys_to(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |&path| Some(path.split_once('/')?.1))
}

pub(crate) fn leads_to(link: &str, page: &str) -> bool {
    let (link, path) = (link_key(link), page.to_lowercase());
    keys_to(&path).any(|key| key == link)
}

/// Tells whether a link leads to one of some pages, without going through them.
pub(crate) struct Targets(HashSet<String>);

impl Targets {
    pub(crate) fn of<'a>(pages: impl IntoIterator<Item = &'a String>) -> Self {
        let paths: Vec<_> = pages.into_iter().map(|page| page.to_lowercase()).collect();
        Self(paths.iter().flat_map(|path| keys_to(path)).map(str::to_owned).collect())
    }

    pub(crate) fn has(&self, link: &str) -> bool {
        self.0.contains(&link_key(link))
    }
}

pub(crate) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_comes_back_from_its_line_and_is_never_markup() {
        let pieces =
            ["[[Ada]]", "[^f3]", "**", "\\", "# ", "- ", "1. ", "> ", "Ada", "é", " ", "\n", "`", "<b>", "|", "]"];
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..3000 {
            let text: String = (0..random.usize(1..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let line = format!("- {} [^f7]", linked(&escaped(&format!("{text} x")), &["people/Ada"]));
            assert_eq!(words(&line), one_line(&format!("{text} x")), "{line}");
            assert_eq!(cited(&line), [FactId(7)], "{line}");
            assert!(links(&line).iter().all(|link| *link == "people/Ada"), "{line}");
        }
    }

    #[test]
    fn a_link_names_whole_parts_at_the_end_of_a_path() {
        let page = "owner/people/Ada".to_owned();
        for (link, leads) in [("ada", true), ("People/Ada.md", true), (&*page, true), ("da", false), ("people", false)]
        {
            assert_eq!([leads_to(link, &page), Targets::of([&page]).has(link)], [leads; 2], "{link}");
        }
    }

    #[test]
    fn shape_is_told_from_statements() {
        for line in ["", "## Work", "- [[people/Ada]]", "|---|", "```sh", "[^f3]: somewhere"] {
            assert!(!is_statement(line), "{line}");
        }
        assert!(is_statement("- [x] Call [[people/Ada]]") && is_statement("#garden needs water"));
    }
}
