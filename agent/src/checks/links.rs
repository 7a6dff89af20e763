//! Whether the pages that a text links to were read, and say what it says they do.

use std::sync::LazyLock;

use matins_config::say;
use regex::Regex;

use super::{Grounds, Rigour};
use crate::Flaw;

static LINK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"https?://[^ \n\t<>"`\])]*[^ \n\t<>"`\]).,;:!?*']"#).expect("a fixed pattern"));
/// A quotation, or a figure of several digits.
static CHECKABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"["“]([^"”]{12,})["”]|([0-9][0-9,.]*[0-9])"#).expect("a fixed pattern"));

pub(super) fn flaws(text: &str, grounds: &Grounds<'_>) -> Vec<Flaw> {
    let mut flaws = Vec::new();
    for line in text.split("```").step_by(2).flat_map(str::lines) {
        let (mut pages, mut last) = (String::new(), "");
        for link in LINK.find_iter(line).map(|link| link.as_str()) {
            let is_it = |page: &String| matins_skills::places_in(link).any(|place| place == *page);
            let opened: String = grounds
                .outputs
                .iter()
                .filter(|it| it.page.as_ref().is_some_and(is_it))
                .map(|it| it.text.as_str())
                .collect();
            let was_shown = grounds.rigour < Rigour::Research
                && LINK
                    .find_iter(grounds.shown)
                    .any(|shown| shown.as_str().trim_end_matches('/') == link.trim_end_matches('/'));
            if opened.is_empty() && !was_shown {
                flaws.push(Flaw::UnknownLink(link.to_owned()));
            } else {
                (pages, last) = (pages + &opened, link);
            }
        }
        if grounds.rigour == Rigour::Research && !pages.is_empty() {
            let (pages, words) = (plain(&pages), crate::citations::renumbered(&LINK.replace_all(line, ""), |_| None));
            let words = words.trim_start_matches(|it: char| it.is_ascii_digit());
            let missing = CHECKABLE
                .captures_iter(words)
                .filter_map(|found| found.get(1).or(found.get(2)))
                .filter(|it| !pages.contains(&plain(it.as_str())));
            flaws.extend(
                missing.map(|words| Flaw::Unsupported { link: last.to_owned(), words: words.as_str().to_owned() }),
            );
        }
    }
    flaws.dedup();
    flaws
}

fn plain(text: &str) -> String {
    text.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub(super) fn without(text: &str, link: &str) -> String {
    let gone = say!("flaw-link-removed");
    let text = text.replace(&format!("]({link})"), &format!("] ({gone})"));
    LINK.replace_all(
        &text,
        |found: &regex::Captures<'_>| if &found[0] == link { gone.clone() } else { found[0].to_owned() },
    )
    .into_owned()
}
