//! The names in a text: the nodes of the entity graph. Two chunks are linked when they share one.

use super::terms::words;

const LONGEST_NAME: usize = 4;

/// Each as its folded words: the targets of its `links`, runs of capitalised words, and codes such as `XR-7`.
/// No word list decides what a name is. One that is really a common word is in too many chunks to be followed.
pub(crate) fn names(text: &str, links: &[String]) -> Vec<Vec<String>> {
    let mut names: Vec<_> =
        links.iter().map(|target| words(target.rsplit('/').next().unwrap_or(target).trim_end_matches(".md"))).collect();
    names.extend(proper_names(text).iter().map(|name| words(name)));
    names.retain(|name| name.concat().chars().count() > 2);
    names
}

/// The runs of capitalised words, as they are written.
pub fn proper_names(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    for clause in
        text.split(['\n', ',', ';', ':', '!', '?', '(', ')', '[', ']', '"']).flat_map(|clause| clause.split(". "))
    {
        let tokens: Vec<_> =
            clause.split_whitespace().map(|token| token.trim_end_matches("'s").trim_end_matches("’s")).collect();
        let mut at = 0;
        for run in tokens.chunk_by(|a, b| is_name(a) == is_name(b)) {
            // The first word of a sentence has a capital anyway.
            if is_name(run[0]) && (at > 0 || run.len() > 1) && run.len() <= LONGEST_NAME {
                names.push(run.join(" ").trim_end_matches('.').to_owned());
            }
            at += run.len();
        }
    }
    names
}

fn is_name(token: &str) -> bool {
    let mut letters = token.chars().filter(|character| character.is_alphabetic());
    letters.next().is_some_and(char::is_uppercase) && !token.starts_with("I'") && token != "I"
}
