//! What an utterance's words say about the turn.

use unicode_segmentation::UnicodeSegmentation;

/// Whisper spells a name as it likes: "Martins" is 0.86 like "Matins", and "Mattens" 0.71.
const ALIKE: f64 = 0.7;
/// Words such as "hey" may come first.
const LEADING_WORDS: usize = 2;

/// What follows the wake word, if that is among the first words of a sentence. Where it is the last, what stands before it.
pub fn after_wake_word(text: &str, wake_word: &str) -> Option<String> {
    // Some scripts have no spaces.
    let written = text.split_once(wake_word).filter(|_| !wake_word.is_ascii()).map(|(_, rest)| rest.trim().to_owned());
    written.or_else(|| text.split_sentence_bound_indices().find_map(|(at, _)| addressed(&text[at..], wake_word)))
}

fn addressed(text: &str, wake_word: &str) -> Option<String> {
    let folded = |text: &str| text.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "");
    let (words, length, wanted) =
        (Vec::from_iter(text.split_whitespace()), wake_word.split_whitespace().count(), folded(wake_word));
    let is_at = |at: &usize| words.get(*at..at + length).is_some_and(|it| is_alike(&folded(&it.concat()), &wanted));
    let after = (0..=LEADING_WORDS).find(is_at).map(|at| words[at + length..].join(" "));
    after.or_else(|| words.len().checked_sub(length).filter(is_at).map(|at| words[..at].join(" ")))
}

/// Whether the speaker has most likely only paused. Whisper ends what sounds finished with a stop.
pub fn is_unfinished(text: &str) -> bool {
    let last = text.trim_end_matches('.').rsplit(' ').next().unwrap_or_default().to_lowercase();
    text.ends_with("...")
        || !text.ends_with(['.', '?', '!', '。', '？', '！'])
        || ["and", "but", "or", "because", "the", "um", "uh"].contains(&&*last)
}

fn is_alike(heard: &str, wanted: &str) -> bool {
    heard.len() >= wanted.len()
        && heard.chars().next() == wanted.chars().next()
        && strsim::normalized_levenshtein(heard, wanted) >= ALIKE
}
