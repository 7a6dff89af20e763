//! Some models write a tool call, or their thinking, into their text. Nobody should have to read it.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};
use serde_json::Value;

use crate::dialects::calls;

/// Tags that open a call when a body follows, and special tokens that always do.
const TAGS: [&str; 6] = ["<tool_call", "<tool_use", "<toolcall", "<function_call", "<function=", "<invoke "];
const TOKENS: [&str; 6] =
    ["<|tool_call", "<|python_tag|>", "<|channel|>commentary", "<｜tool▁call", "[TOOL_CALL", "[TOOL_REQUEST]"];
/// A call that has no opener names its tool within this many bytes.
const NAMED_WITHIN: usize = 80;

#[derive(Debug, PartialEq)]
pub(crate) struct Reading<'a> {
    pub text: &'a str,
    /// `Some` if the text went on with markup: the calls in it, or none if it could not be understood.
    pub calls: Option<Vec<(String, Value)>>,
}

/// The part of an unfinished reply that is safe to show.
pub(crate) fn safe_prefix<'a>(text: &'a str, tools: &[&str]) -> &'a str {
    let text = after_thinking(text);
    let tail = text.ceil_char_boundary(text.len().saturating_sub(24));
    let is_partial = |at: &usize| TAGS.iter().chain(&TOKENS).any(|opener| opener.starts_with(&text[*at..]));
    let partial = text[tail..].char_indices().map(|(at, _)| tail + at).find(is_partial);
    let suspect = suspect_lines(text, tools)
        .find(|(_, body)| body.len() < NAMED_WITHIN || names_a_tool(body, tools))
        .map(|(at, _)| at);
    text[..[find_opener(text), partial, suspect].into_iter().flatten().min().unwrap_or(text.len())].trim_end()
}

/// Separates a finished reply from its markup. Without an opener, text counts as a call only if it names one of
/// `tools`.
pub(crate) fn read<'a>(text: &'a str, tools: &[&str]) -> Reading<'a> {
    let text = after_thinking(text).trim_end();
    let bare = suspect_lines(text, tools).filter(|(_, body)| names_a_tool(body, tools)).find(|(at, body)| {
        let is_broken_call = text[*at..].starts_with('{');
        is_broken_call || calls(body).iter().any(|(name, _)| tools.contains(&name.as_str()))
    });
    match find_opener(text).into_iter().chain(bare.map(|(at, _)| at)).min() {
        Some(at) => Reading { text: text[..at].trim_end(), calls: Some(calls(&text[at..])) },
        None => Reading { text, calls: None },
    }
}

pub(crate) fn code_spans(text: &str) -> Vec<Range<usize>> {
    if !text.contains(['`', '~']) {
        return Vec::new();
    }
    let is_code = |event: &Event<'_>| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    Parser::new(text).into_offset_iter().filter(|(event, _)| is_code(event)).map(|(_, span)| span).collect()
}

/// Some chat templates open the thought themselves, so that only its end is in the text.
fn after_thinking(text: &str) -> &str {
    let text = text.trim_start();
    let thought =
        [("<think>", "</think>"), ("<thinking>", "</thinking>")].into_iter().find(|(open, _)| text.starts_with(open));
    match thought {
        Some((_, close)) => text.split_once(close).map_or("", |(_, rest)| rest.trim_start()),
        None => text
            .split_once("</think>\n")
            .filter(|(before, _)| !before.contains("<think>"))
            .map_or(text, |(_, rest)| rest.trim_start()),
    }
}

/// Markup inside code, or with no body after it, is being talked about and not used.
fn find_opener(text: &str) -> Option<usize> {
    let has_body = |at: &usize| {
        text[*at..].split_once('>').is_none_or(|(_, body)| {
            body.trim_start().chars().next().is_none_or(|first| "{[<".contains(first))
                || body.starts_with('\n')
                || body.contains("</")
        })
    };
    let starts =
        |openers: &'static [&str]| openers.iter().flat_map(|opener| text.match_indices(opener)).map(|(at, _)| at);
    let found: Vec<_> = starts(&TAGS).filter(has_body).chain(starts(&TOKENS)).collect();
    let code = if found.is_empty() { Vec::new() } else { code_spans(text) };
    found.into_iter().filter(|at| !code.iter().any(|span| span.contains(at))).min()
}

/// Where a line or a fenced block begins as a call might, and the text from there, without the fence.
fn suspect_lines<'a>(text: &'a str, tools: &[&str]) -> impl Iterator<Item = (usize, &'a str)> {
    let (mut next, mut in_fence) = (0, false);
    text.split_inclusive('\n').filter_map(move |line| {
        let (at, is_fence, was_in_fence) = (next, line.starts_with("```"), in_fence);
        (next, in_fence) = (next + line.len(), in_fence != is_fence);
        let body = text[if is_fence { next } else { at }..].trim_start_matches(' ');
        let may_begin = |start: &str| body.starts_with(start) || start.starts_with(body);
        let is_suspect = ["{", "[", "<", "```", "print("].into_iter().any(may_begin)
            || tools.iter().any(|tool| may_begin(&format!("{tool}(")));
        (!was_in_fence && is_suspect).then_some((at, body))
    })
}

fn names_a_tool(body: &str, tools: &[&str]) -> bool {
    let opening = &body[..body.floor_char_boundary(NAMED_WITHIN)];
    tools.iter().any(|tool| {
        [format!("\"{tool}\""), format!("{tool}("), format!("={tool}")].iter().any(|named| opening.contains(named))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const DIALECTS: [&str; 12] = [
        r#"[find(query="tea")]"#,
        "```tool_code\nprint(default_api.find(query='tea'))\n```",
        "```xml\n<tool_call>{\"name\": \"find\", \"arguments\": {\"query\": \"tea\"}}</tool_call>\n```",
        r#"<|channel|>commentary to=functions.find <|message|>{"query": "tea"}"#,
        r#"<tool_call>{"name": "find", "arguments": {"query": "tea"}}</tool_call>"#,
        r#"[TOOL_CALLS][{"name": "find", "arguments": "{\"query\": \"tea\"}"}]"#,
        r#"<|python_tag|>{"name": "find", "parameters": {"query": "tea"}}"#,
        r#"<function=find>{"query": "tea"}</function>"#,
        "<tool_call>\n<function=find>\n<parameter=query>\ntea\n</parameter>\n</function>\n</tool_call>",
        r#"<function_calls><invoke name="find"><parameter name="query">tea</parameter></invoke></function_calls>"#,
        r#"<think>Hm.</think> {"name": "find", "arguments": {"query": "tea"}}"#,
        "```json\n{\n  \"tool\": \"find\", \"args\": {\"query\": \"tea\"}\n}\n```",
    ];

    #[test]
    fn each_dialect_is_understood_and_no_prefix_of_it_is_shown() {
        for markup in DIALECTS {
            assert_eq!(
                read(markup, &["find"]),
                Reading { text: "", calls: Some(vec![("find".into(), json!({"query": "tea"}))]) }
            );
            for end in 0..markup.len() {
                assert_eq!(safe_prefix(&markup[..end], &["find"]), "", "{}", &markup[..end]);
            }
        }
    }

    #[test]
    fn the_words_before_a_call_are_kept() {
        for markup in DIALECTS.iter().filter(|markup| !markup.contains("think")) {
            let text = format!("Let me look.\n{markup}");
            assert_eq!(
                (read(&text, &["find"]).text, safe_prefix(&text, &["find"])),
                ("Let me look.", "Let me look."),
                "{markup}"
            );
        }
    }

    #[test]
    fn talk_about_markup_is_left_alone() {
        for text in [
            "Qwen writes `<tool_call>` first.",
            "```\n<function=find>\n```",
            r#"{"name": "Rex", "input": "bone"}"#,
            "1 < 2 [3]",
            "Qwen uses a <tool_call> tag for that.",
            "```kotlin\nfind(key) { load() }\n```",
        ] {
            assert_eq!(read(text, &["find"]), Reading { text, calls: None });
        }
    }
}
