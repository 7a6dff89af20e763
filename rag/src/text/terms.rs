//! The words that keyword search matches on, in any script.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;

use frostem::Stemmer;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::language::Language;

/// Longer runs are data, not words.
const LONGEST_WORD: usize = 96;
const STEMS_KEPT: usize = 16_000;
const JOINERS: [char; 3] = ['_', '-', '.'];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Script {
    Spaced,
    Han,
    Hangul,
    /// Kana, Thai, Lao, Khmer and Burmese.
    Unspaced,
}

/// The folded, unstemmed words of a text.
///
/// A script without spaces, or with particles attached, gives overlapping pairs of characters. An identifier gives
/// its parts and itself whole, so that `max_retry`, `maxRetry` and "max retry" find one another.
pub(crate) fn words(text: &str) -> Vec<String> {
    let text: Cow<'_, str> = if text.is_ascii() { text.into() } else { text.nfkc().collect::<String>().into() };
    let (mut words, mut rest) = (Vec::new(), text.as_ref());
    while let Some((start, kind)) = rest.char_indices().find_map(|(at, character)| Some((at, script(character)?))) {
        rest = &rest[start..];
        let continues = |character: char| {
            script(character) == Some(kind)
                || is_combining_mark(character)
                || kind == Script::Spaced && JOINERS.contains(&character)
        };
        let (run, after) = rest.split_at(rest.find(|character| !continues(character)).unwrap_or(rest.len()));
        match kind {
            Script::Spaced => add_identifier(run, &mut words),
            _ => add_pairs(run, kind, &mut words),
        }
        rest = after;
    }
    words
}

fn add_identifier(run: &str, words: &mut Vec<String>) {
    let first = words.len();
    for piece in run.split(JOINERS).filter(|piece| !piece.is_empty() && piece.len() <= LONGEST_WORD) {
        let (mut start, mut previous) = (0, ' ');
        for (at, character) in piece.char_indices() {
            // The last capital of an acronym begins the next word, as in `XMLFile`, unless that is only a plural's s.
            let begins_word = || piece[at..].chars().skip(1).take_while(|next| next.is_lowercase()).count() > 1;
            let ends_hex_prefix = at == 2 && piece.starts_with("0x");
            if ends_hex_prefix
                || character.is_uppercase() && (previous.is_lowercase() || previous.is_uppercase() && begins_word())
            {
                words.push(fold(&piece[start..at]));
                start = at;
            }
            previous = character;
        }
        words.push(fold(&piece[start..]));
    }
    if words.len() > first + 1 && run.len() <= LONGEST_WORD {
        words.push(words[first..].concat());
    }
}

fn add_pairs(run: &str, script: Script, words: &mut Vec<String>) {
    let characters: Vec<char> = run.chars().collect();
    words.extend(characters.windows(2).map(String::from_iter));
    // One Han character can be a word, and so can the first syllable of a Korean one, before its particle.
    let singles = match script {
        Script::Han => characters.len(),
        _ => usize::from(script == Script::Hangul || characters.len() == 1),
    };
    words.extend(characters[..singles].iter().map(char::to_string));
}

/// Whether a word is a number or an identifier long enough to stand for one thing.
pub fn is_code(word: &str) -> bool {
    word.len() > 3 && word.contains(|character: char| character.is_ascii_digit())
}

/// Whether the word is one of the overlapping pieces that a script without spaces is cut into.
pub(crate) fn is_fragment(word: &str) -> bool {
    word.chars().next().and_then(script).is_some_and(|script| script != Script::Spaced)
}

fn script(character: char) -> Option<Script> {
    match character {
        _ if !character.is_alphanumeric() => None,
        '\u{3400}'..='\u{9FFF}' | '\u{20000}'..='\u{323AF}' => Some(Script::Han),
        '\u{AC00}'..='\u{D7AF}' => Some(Script::Hangul),
        '\u{0E00}'..='\u{0EFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17FF}' | '\u{3040}'..='\u{30FF}' => {
            Some(Script::Unspaced)
        }
        _ => Some(Script::Spaced),
    }
}

/// Lower case, without the accents that people leave off: Latin and Greek ones, and Hebrew and Arabic vowel points.
pub(crate) fn fold(word: &str) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    let mut folded = String::new();
    for character in word.chars().flat_map(char::to_lowercase) {
        match character {
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            'ı' => folded.push('i'),
            'ς' => folded.push('σ'),
            'ё' => folded.push('е'),
            '\u{0300}'..='\u{036F}' | '\u{0591}'..='\u{05C7}' | '\u{064B}'..='\u{0652}' => {}
            '\u{00C0}'..='\u{03FF}' | '\u{1E00}'..='\u{1FFF}' => folded.extend([character].into_iter().nfd().next()),
            _ => folded.push(character),
        }
    }
    folded
}

pub(crate) fn stem(word: &str, language: Language) -> String {
    thread_local! {
        static STEMS: RefCell<(Language, HashMap<String, String>)> = RefCell::default();
    }
    let Some(algorithm) = language
        .stemmer_for(word)
        .filter(|_| word.len() > 3 && !word.contains(|character: char| character.is_ascii_digit()))
    else {
        return word.to_owned();
    };
    STEMS.with_borrow_mut(|(of, stems)| {
        if *of != language || stems.len() == STEMS_KEPT {
            (*of, *stems) = (language, HashMap::new());
        }
        stems.get(word).cloned().unwrap_or_else(|| {
            let stem = Stemmer::new(algorithm).stem(word).into_owned();
            stems.insert(word.to_owned(), stem.clone());
            stem
        })
    })
}

/// FNV-1a. It is stored, so it must never change.
pub(crate) fn hash(term: &str) -> u32 {
    term.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// The term that marks a word of an author's name. No word of a text can look like it.
pub(crate) fn author_term(word: &str) -> String {
    format!("§{word}")
}
