//! What of a reply is said aloud.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::Regex;
use text_splitter::TextSplitter;
use unicode_segmentation::UnicodeSegmentation;

/// In characters. Nothing is heard until a whole one has been made.
const LONGEST: usize = 200;
const LONGEST_NAME: usize = 20;

/// Without code, addresses, citations and emoji. While the text grows, only the last one changes.
pub fn sentences(markdown: &str) -> Vec<String> {
    static UNSPOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"\s*\[\d+(?:,\s*\d+)*\]|(?:https?://|www\.)\S*[^\s.,;:!?)]|<[#@][!&]?\d+>|[\u{2190}-\u{2bff}\u{fe0f}\u{200d}\u{1f000}-\u{1faff}]";
        Regex::new(pattern).expect("a fixed pattern")
    });
    let (mut prose, mut is_code) = (String::new(), false);
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::End(TagEnd::CodeBlock) => is_code = false,
            Event::Text(text) if !is_code => prose += &text,
            // A word or two that are set as code are part of their sentence.
            Event::Code(code)
                if code.len() <= LONGEST_NAME && code.chars().all(|it| it.is_alphanumeric() || " _".contains(it)) =>
            {
                prose += &code
            }
            Event::End(TagEnd::TableCell) => prose += ", ",
            Event::SoftBreak
            | Event::HardBreak
            | Event::Start(Tag::Item)
            | Event::End(
                TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item | TagEnd::TableHead | TagEnd::TableRow,
            ) => prose += "\n",
            _ => {}
        }
    }
    let mut sentences = Vec::<String>::new();
    for sentence in UNSPOKEN.replace_all(&prose, "").unicode_sentences() {
        let words = Vec::from_iter(sentence.split_whitespace()).join(" ");
        match sentences.last_mut().filter(|last| ends_in_a_title(last)) {
            Some(last) => last.extend([" ", &words]),
            None => sentences.push(words),
        }
    }
    let splitter = TextSplitter::new(LONGEST);
    sentences.iter().flat_map(|sentence| splitter.chunks(sentence)).map(str::to_owned).collect()
}

fn ends_in_a_title(sentence: &str) -> bool {
    sentence.rsplit(' ').next().is_some_and(|word| ["Dr.", "Mr.", "Mrs.", "Ms.", "St.", "Prof."].contains(&word))
}
