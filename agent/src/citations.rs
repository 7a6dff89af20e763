//! The `[1]` and `[2, 3]` that a model cites passages by.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::markup::code_spans;

/// The numbers cited, of the `count` passages that there were.
pub(crate) fn cited(text: &str, count: usize) -> BTreeSet<usize> {
    markers(text).into_iter().flat_map(|(_, numbers)| numbers).filter(|number| (1..=count).contains(number)).collect()
}

/// The numbers mean nothing in a later prompt, so a reply is remembered without those that it `used`.
pub fn without_citations(text: &str, used: &[usize]) -> String {
    renumbered(text, |number| Some(number).filter(|number| !used.contains(number)))
}

/// Those that stand for nothing. An index, a year, or a list of the text's own notes is no citation.
pub(crate) fn unknown(text: &str, count: usize) -> BTreeSet<usize> {
    let follows_a_space = |(span, _): &(Range<usize>, _)| text[..span.start].ends_with([' ', ']', '.']);
    let has_note = |number: &usize| text.lines().any(|line| line.trim_start().starts_with(&format!("[{number}]")));
    let numbers = markers(text)
        .into_iter()
        .filter(follows_a_space)
        .filter(|(_, numbers)| numbers.len() == 1)
        .flat_map(|(_, numbers)| numbers);
    numbers.filter(|number| (count + 1..100).contains(number) && !has_note(number)).collect()
}

/// A number that is given no new one is taken out.
pub(crate) fn renumbered(text: &str, new: impl Fn(usize) -> Option<usize>) -> String {
    let mut changed = text.to_owned();
    for (span, numbers) in markers(text).into_iter().rev() {
        let kept: Vec<_> = numbers.iter().filter_map(|number| new(*number)).collect();
        if kept.is_empty() {
            changed.replace_range(text[..span.start].trim_end_matches(' ').len()..span.end, "");
        } else if kept != numbers {
            changed.replace_range(span, &format!("{kept:?}"));
        }
    }
    changed
}

fn markers(text: &str) -> Vec<(Range<usize>, Vec<usize>)> {
    let code = code_spans(text);
    let marker = |(start, _)| {
        let rest: &str = &text[start + 1..];
        let length = rest.find(|character: char| !character.is_ascii_digit() && !", ".contains(character))?;
        let is_link = rest[length..].starts_with("](");
        let numbers = rest[..length].split(',').map(|number| number.trim().parse().ok()).collect::<Option<_>>()?;
        (rest[length..].starts_with(']') && !is_link && !code.iter().any(|span| span.contains(&start)))
            .then_some((start..start + length + 2, numbers))
    };
    text.match_indices('[').filter_map(marker).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_in_code_and_links_are_not_citations() {
        let text = "Use `rows[3]` [1], see [4](https://example.org) and both [2, 5][1]. Not [9].";
        assert_eq!(cited(text, 5), [1, 2, 5].into());
        assert_eq!(
            without_citations(text, &[1, 2, 5]),
            "Use `rows[3]`, see [4](https://example.org) and both. Not [9]."
        );
    }
}
