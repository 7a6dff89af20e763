//! Checks on text that leave the exact wording free to change, and lenient access to JSON.

use serde_json::Value;

/// Ignores case.
#[track_caller]
pub fn assert_has(text: &str, wanted: &str) {
    assert!(text.to_lowercase().contains(&wanted.to_lowercase()), "expected {wanted:?} in:\n{text}");
}

/// Ignores case.
#[track_caller]
pub fn assert_lacks(text: &str, unwanted: &str) {
    assert!(!text.to_lowercase().contains(&unwanted.to_lowercase()), "did not expect {unwanted:?} in:\n{text}");
}

/// One line names every key word, and it is prose, not a dump of an error value.
#[track_caller]
pub fn assert_one_sentence(text: &str, key_words: &[&str]) {
    let names_all = |line: &&str| key_words.iter().all(|word| line.to_lowercase().contains(&word.to_lowercase()));
    let Some(line) = text.lines().find(names_all) else { panic!("no line names all of {key_words:?} in:\n{text}") };
    assert!(line.chars().count() < 500 && !line.contains('{'), "not a plain sentence: {line}");
    assert_lacks(text, "backtrace");
}

/// For comparing texts whose white space may differ where a reply was split.
pub fn words(text: &str) -> Vec<&str> {
    text.split_whitespace().collect()
}

/// A missing list reads as an empty one.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A missing string reads as an empty one.
pub(crate) fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Keeps transcripts readable when a test sends pages of text.
pub(crate) fn shortened(text: &str) -> String {
    match text.char_indices().nth(300) {
        Some((end, _)) => format!("{:?}… ({} characters)", &text[..end], text.chars().count()),
        None => format!("{text:?}"),
    }
}
