//! Cuts text into pieces that fit the embedder's window, and gives each its terms.

use std::collections::HashSet;

use matins_reader::{Form, Section};
use matins_store::{NewChunk, Passage, PassageKind};
use sha2::{Digest, Sha256};
use text_splitter::{ChunkConfig, ChunkSizer, MarkdownSplitter, TextSplitter};

use super::language::Language;
use super::names::names;
use super::terms::{author_term, hash, is_code, stem, words};

/// In tokens, with the heading. It leaves a margin in the window of 256, since sizes are estimates.
const CAPACITY: usize = 236;
const LONGEST_HEADING: usize = 48;
const MAX_LINKS: usize = 1000;
const WORDS_FOR_LANGUAGE: usize = 200;
/// About one row in this many starts a chunk, whatever comes before it, so that a new row does not shift all the rest.
const ROWS_PER_ANCHOR: u32 = 64;

/// Estimates tokens, so that text can be cut and stored without loading the embedder.
struct Tokens;

impl ChunkSizer for Tokens {
    fn size(&self, chunk: &str) -> usize {
        let (mut tenths, mut length, mut previous) = (0, 0, b' ');
        for &byte in chunk.as_bytes() {
            length = if byte.is_ascii_alphanumeric() { length + 1 } else { 0 };
            tenths += match byte {
                b' ' | b'\n' | b'\t' | 0x80..=0xBF => 0,
                _ if length <= 1 => 10,
                _ if byte.is_ascii_digit() != previous.is_ascii_digit() => 10,
                _ if !byte.is_ascii_lowercase() || length > 12 => 5,
                _ if length > 6 => 2,
                _ => 0,
            };
            previous = byte;
        }
        usize::div_ceil(tenths, 10)
    }
}

#[derive(Clone, Copy)]
pub struct Chunker {
    /// What a text is taken to be in when it is too short to tell.
    pub(crate) usual: Language,
}

impl Chunker {
    pub(crate) fn new(language: &str) -> Self {
        Self { usual: Language::of_code(language) }
    }

    /// For a message, or with no author a fact.
    pub fn said(self, author: &str, text: &str) -> Vec<NewChunk> {
        pieces(Form::Plain, text, CAPACITY)
            .into_iter()
            .map(|text| self.chunk(PassageKind::Said, "", author, None, text))
            .collect()
    }

    /// The text's words as search reads them, without those that say nothing by themselves.
    pub fn telling_words(self, text: &str) -> Vec<String> {
        let all = words(text);
        let language = Language::of_words(all.iter().map(String::as_str).take(WORDS_FOR_LANGUAGE), self.usual);
        all.into_iter().filter(|word| !language.is_function_word(word)).collect()
    }

    /// The same for a word in any of its forms.
    pub fn stem(self, word: &str) -> String {
        stem(word, self.usual)
    }

    /// Every word of the text, stemmed.
    pub fn stems(self, text: &str) -> HashSet<String> {
        words(text).iter().map(|word| self.stem(word)).collect()
    }

    /// The words of the names and codes in the text, which no rewording changes.
    pub fn marks(self, text: &str) -> HashSet<String> {
        let named = names(text, &[]).into_iter().flatten().filter(|word| !self.usual.is_function_word(word));
        named.chain(words(text).into_iter().filter(|word| is_code(word))).collect()
    }

    /// Every chunk is also found by the words of the file's name.
    pub(crate) fn document(self, source: &str, sections: &[Section], links: &[String]) -> Vec<NewChunk> {
        let mut chunks = Vec::new();
        for section in sections {
            let path = section.heading.join(" > ");
            // The innermost headings say the most. One that is too long is kept whole, in the text.
            let heading = (0..section.heading.len())
                .map(|from| section.heading[from..].join(" > "))
                .find(|path| Tokens.size(path) <= LONGEST_HEADING);
            let text = if heading.is_none() || section.text.trim().is_empty() {
                format!("{path}\n{}", section.text)
            } else {
                section.text.clone()
            };
            let heading = heading.unwrap_or_else(|| {
                pieces(Form::Plain, &path, LONGEST_HEADING).first().map(|start| (*start).to_owned()).unwrap_or_default()
            });
            let pieces = pieces(section.form, &text, CAPACITY - Tokens.size(&heading));
            chunks.extend(
                pieces.into_iter().map(|text| self.chunk(PassageKind::File, source, &heading, section.page, text)),
            );
        }
        for chunk in &mut chunks {
            chunk.links = links
                .iter()
                .take(MAX_LINKS)
                .filter(|link| !link.is_empty() && chunk.text.contains(*link))
                .cloned()
                .collect();
        }
        chunks
    }

    /// The terms that a stored chunk was given.
    pub(crate) fn terms_of(self, passage: &Passage) -> String {
        self.chunk(passage.kind, &passage.source, &passage.heading, None, &passage.text).terms
    }

    fn chunk(self, kind: PassageKind, source: &str, heading: &str, page: Option<u32>, text: &str) -> NewChunk {
        let own = words(text);
        let language = Language::of_words(own.iter().map(String::as_str).take(WORDS_FOR_LANGUAGE), self.usual);
        let mut terms: Vec<_> = match kind {
            PassageKind::File => {
                let name = std::path::Path::new(source).file_stem().unwrap_or_default().to_string_lossy();
                words(&name).iter().chain(&words(heading)).map(|word| stem(word, language)).collect()
            }
            _ => words(heading).iter().map(|word| author_term(word)).collect(),
        };
        terms.extend(own.iter().map(|word| stem(word, language)));
        let digest = Sha256::digest(embedded_text(kind, heading, text));
        NewChunk {
            heading: heading.to_owned(),
            page,
            links: Vec::new(),
            text: text.to_owned(),
            digest: digest.iter().take(8).fold(0, |digest, byte| digest << 8 | i64::from(*byte)),
            language: language.code(),
            hashes: terms.iter().flat_map(|term| hash(term).to_le_bytes()).collect(),
            terms: terms.join(" "),
        }
    }
}

/// A file's name is left out, so that renaming it embeds nothing again.
pub(crate) fn embedded_text(kind: PassageKind, heading: &str, text: &str) -> String {
    if kind == PassageKind::File && !heading.is_empty() { format!("{heading}\n{text}") } else { text.to_owned() }
}

fn pieces(form: Form, text: &str, capacity: usize) -> Vec<&str> {
    if Tokens.size(text) <= capacity {
        return Some(text.trim()).filter(|text| !text.is_empty()).into_iter().collect();
    }
    let config = ChunkConfig::new(capacity).with_sizer(Tokens);
    match form {
        Form::Markdown => MarkdownSplitter::new(config).chunks(text).collect(),
        Form::Plain => TextSplitter::new(config).chunks(text).collect(),
        Form::Code | Form::Rows => {
            let splitter = TextSplitter::new(config);
            anchored_runs(text).into_iter().flat_map(|run| splitter.chunks(run).collect::<Vec<_>>()).collect()
        }
    }
}

fn anchored_runs(text: &str) -> Vec<&str> {
    let (mut runs, mut start, mut at) = (Vec::new(), 0, 0);
    for line in text.split_inclusive('\n') {
        // An indented line is inside a block of code.
        if at > start && line.starts_with(char::is_alphanumeric) && (hash(line) >> 16).is_multiple_of(ROWS_PER_ANCHOR) {
            runs.push(&text[start..at]);
            start = at;
        }
        at += line.len();
    }
    runs.push(&text[start..]);
    runs
}
