//! Splits text into messages without losing any, or breaking a code block or a character.
//! Each message is filled in turn, so a text that grows changes only its last one.

use std::ops::Range;

use unicode_segmentation::GraphemeCursor;

/// In code points.
const MESSAGE_LIMIT: usize = 2000;
const FENCE: &str = "```";
const LONGEST_LANGUAGE: usize = 20;

struct Block<'a> {
    /// With its fences.
    whole: Range<usize>,
    code: Range<usize>,
    language: &'a str,
}

pub(crate) fn split(text: &str) -> Vec<String> {
    split_at(&with_fences_closed(text), MESSAGE_LIMIT)
}

/// A draft often ends in the middle of a code block.
pub(super) fn with_fences_closed(text: &str) -> String {
    let is_open = blocks(text).last().is_some_and(|block| block.code.end == text.len());
    if is_open { format!("{}\n{FENCE}", text.trim_end_matches('\n')) } else { text.to_owned() }
}

fn split_at(text: &str, limit: usize) -> Vec<String> {
    let blocks = blocks(text);
    let around = |at: usize| blocks.iter().find(|block| block.whole.start < at && at < block.whole.end);
    let (mut messages, mut start) = (Vec::new(), 0);
    while start < text.len() {
        let mut message = around(start).map_or(String::new(), |block| format!("{FENCE}{}\n", block.language));
        let room = limit - message.chars().count();
        let mut end = cut(text, start, room);
        if around(end).is_some() {
            end = cut(text, start, room - FENCE.len() - 1);
        }
        // No message is to end or begin with an empty block.
        let (end, next) = match around(end) {
            Some(block) if end <= block.code.start && block.whole.start > start => {
                (block.whole.start, block.whole.start)
            }
            Some(block) if end >= block.code.end => (block.code.end.max(start), block.whole.end),
            _ => (end, end),
        };
        match around(end) {
            Some(_) => message.extend([text[start..end].strip_suffix('\n').unwrap_or(&text[start..end]), "\n", FENCE]),
            None => message.push_str(text[start..end].trim_end()),
        }
        if !message.trim().is_empty() {
            messages.push(message.trim_start_matches('\n').to_owned());
        }
        start = next;
    }
    messages
}

/// The best place to end a message of up to `room` characters: a paragraph, a line, a sentence, a word or a character.
fn cut(text: &str, start: usize, room: usize) -> usize {
    let Some((length, _)) = text[start..].char_indices().nth(room) else { return text.len() };
    let (fitting, end) = (&text[start..start + length], start + length);
    let after = |gap: &str, least: usize| {
        fitting.rfind(gap).map(|at| at + gap.len()).filter(|at| *at > least).map(|at| start + at)
    };
    let gaps = [("\n\n", length / 2), ("\n", length / 4), (". ", length / 2), (" ", length / 2)];
    let wanted = gaps.into_iter().find_map(|(gap, least)| after(gap, least)).unwrap_or(end);
    let mut cursor = GraphemeCursor::new(wanted, text.len(), true);
    match cursor.is_boundary(text, 0) {
        Ok(false) => cursor.prev_boundary(text, 0).ok().flatten().filter(|at| *at > start).unwrap_or(wanted),
        _ => wanted,
    }
}

/// As Discord reads them, which is not quite as CommonMark does: a block ends at the next three backticks that end a line.
fn blocks(text: &str) -> Vec<Block<'_>> {
    let (mut blocks, mut open, mut at) = (Vec::new(), None, 0);
    for line in text.split_inclusive('\n') {
        let end = at + line.len();
        match (open.take(), line.trim().strip_prefix(FENCE)) {
            (Some(block), _) if line.trim_end().ends_with(FENCE) => {
                let Block { whole, code, language } = block;
                let code_end = at + line.trim_end().trim_end_matches('`').trim_end_matches([' ', '\t']).len();
                blocks.push(Block { whole: whole.start..end, code: code.start..code_end, language });
            }
            (None, Some(rest)) if !rest.contains(FENCE) => {
                let language = Some(rest.trim_start_matches('`'))
                    .filter(|name| name.len() <= LONGEST_LANGUAGE && !name.contains([' ', '`']));
                open = Some(Block {
                    whole: at..text.len() + 1,
                    code: end..text.len(),
                    language: language.unwrap_or_default(),
                });
            }
            (still, _) => open = still,
        }
        at = end;
    }
    blocks.extend(open);
    blocks
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const FAMILY: &str = "👨‍👩‍👧‍👦";

    fn text() -> impl Strategy<Value = String> {
        let bits = [
            "\n```\n",
            "\n```rust\n",
            "\n",
            "\n\n",
            " ",
            "word",
            "a sentence. ",
            "한글",
            "e\u{301}",
            FAMILY,
            "`code`",
            "    ",
        ];
        let bit = (prop::sample::select(bits.to_vec()), prop_oneof![9 => Just(1), 1 => 1..30usize]);
        prop::collection::vec(bit, 0..120)
            .prop_map(|bits| bits.into_iter().map(|(bit, times)| bit.repeat(times)).collect())
    }

    fn substance(text: &str) -> String {
        text.replace("```rust", "").replace(FENCE, "").split_whitespace().collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn every_message_fits_and_is_whole_and_nothing_is_lost(text in text(), limit in 50..200usize) {
            let messages = split_at(&with_fences_closed(&text), limit);
            for message in &messages {
                prop_assert!(message.chars().count() <= limit && !message.trim().is_empty());
                prop_assert_eq!(&with_fences_closed(message), message);
            }
            prop_assert_eq!(messages.iter().map(|message| substance(message)).collect::<String>(), substance(&text));
            for character in [FAMILY, "e\u{301}"] {
                prop_assert_eq!(messages.iter().map(|message| message.matches(character).count()).sum::<usize>(), text.matches(character).count());
            }
        }
    }
}
