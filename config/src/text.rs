//! What every crate does to text.

use regex::Regex;

/// For a pattern that is written in the code.
pub fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a fixed pattern")
}

/// With one space between its words.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Its end, in at most that many bytes.
pub fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// 32 random hex digits.
pub fn unique_key() -> String {
    format!("{:032x}", fastrand::u128(..))
}
