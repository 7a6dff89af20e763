//! Splits text into messages without losing any, or breaking a code block or a character.
//! Each message is filled in turn, so a text that grows changes only its last one.

use std::ops::Range;

use unicode_segmentation::GraphemeCursor;

/// In code points.
pub(super) const MESSAGE_LIMIT: usize = 2000;
const FENCE: &str = "```";
const LONGEST_FENCE: usize = 8;
const LONGEST_LANGUAGE: usize = 20;

struct Block<'a> {
    /// With its fences.
    whole: Range<usize>,
    code: Range<usize>,
    fence: &'a str,
    language: &'a str,
}

pub(crate) fn split(text: &str) -> Vec<String> {
    split_at(&with_fences_closed(text), MESSAGE_LIMIT)
}

/// A draft often ends in the middle of a code block.
pub(super) fn with_fences_closed(text: &str) -> String {
    match blocks(text).pop().filter(|block| block.whole.end > text.len()) {
        Some(open) => format!("{}\n{}", text.trim_end_matches('\n'), open.fence),
        None => text.to_owned(),
    }
}

pub(super) fn split_at(text: &str, limit: usize) -> Vec<String> {
    let blocks = blocks(text);
    let around = |at: usize| blocks.iter().find(|block| block.whole.start < at && at < block.whole.end);
    let (mut messages, mut start) = (Vec::new(), 0);
    while start < text.len() {
        let mut message = around(start).map_or(String::new(), |block| format!("{}{}\n", block.fence, block.language));
        let room = limit - message.chars().count();
        let mut end = cut(text, start, room);
        if around(end).is_some() {
            end = cut(text, start, room - LONGEST_FENCE - 1);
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
            Some(block) => {
                message.extend([text[start..end].strip_suffix('\n').unwrap_or(&text[start..end]), "\n", block.fence])
            }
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

/// As Discord reads them, which is not as CommonMark does: a fence counts anywhere in a line.
fn blocks(text: &str) -> Vec<Block<'_>> {
    let run_at = |at: usize| text[at..].find(|character| character != '`').unwrap_or(text.len() - at);
    let (mut blocks, mut at) = (Vec::new(), 0);
    while let Some(start) = text[at..].find(FENCE).map(|found| at + found) {
        let after = start + run_at(start);
        let fence = &text[start..after.min(start + LONGEST_FENCE)];
        let (first_line, _) = text[after..].split_once('\n').unwrap_or((&text[after..], ""));
        let language =
            Some(first_line.trim_end()).filter(|name| name.len() <= LONGEST_LANGUAGE && !name.contains([' ', '`']));
        let code = if language.is_some() { text.len().min(after + first_line.len() + 1) } else { after };
        let block = |whole_end, code_end| Block {
            whole: start..whole_end,
            code: code..code_end,
            fence,
            language: language.unwrap_or_default(),
        };
        match text[code..].find(fence).map(|found| code + found) {
            Some(close) => {
                at = close + run_at(close);
                blocks.push(block(at, close));
            }
            None => {
                // In the middle of a sentence, three backticks that nothing closes are only being mentioned.
                let begins_line =
                    text[..start].trim_end_matches(' ').chars().next_back().is_none_or(|last| last == '\n');
                blocks.extend(
                    (begins_line || language.is_some() && after + first_line.len() < text.len())
                        .then(|| block(text.len() + 1, text.len())),
                );
                break;
            }
        }
    }
    blocks
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const FAMILY: &str = "👨‍👩‍👧‍👦";

    fn text() -> impl Strategy<Value = String> {
        let bits = [
            "\n```\n",
            "\n```rust\n",
            "Run this: ```rust\n",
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
        text.replace("rust", "").replace(FENCE, "").split_whitespace().collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, ..crate::render::fuzz::seeded() })]

        #[test]
        fn every_message_fits_and_is_whole_and_nothing_is_lost(text in text(), limit in 50..200usize) {
            let messages = split_at(&with_fences_closed(&text), limit);
            for message in &messages {
                prop_assert!(message.chars().count() <= limit && !message.trim().is_empty());
                prop_assert_eq!(&with_fences_closed(message), message);
            }
            prop_assert_eq!(messages.iter().map(|message| substance(message)).collect::<String>(), substance(&text));
            for character in [FAMILY, "e\u{301}"] {
                let shown: usize = messages.iter().map(|message| message.matches(character).count()).sum();
                prop_assert_eq!(shown, text.matches(character).count());
            }
        }
    }
}
