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
    let mut plain = text.to_owned();
    for (span, _) in
        markers(text).into_iter().rev().filter(|(_, numbers)| numbers.iter().all(|number| used.contains(number)))
    {
        plain.replace_range(text[..span.start].trim_end_matches(' ').len()..span.end, "");
    }
    plain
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
