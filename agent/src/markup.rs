//! Some models write a tool call, or their thinking, into their text. Nobody should have to read it.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};
use serde_json::{Map, Value};

const OPENERS: [&str; 11] = [
    "<tool_call",
    "<tool_use",
    "<toolcall",
    "<function_call",
    "<function=",
    "<invoke ",
    "<|tool_call",
    "<|python_tag|>",
    "<｜tool▁call",
    "[TOOL_CALL",
    "[TOOL_REQUEST]",
];
/// How a reply that is nothing but a call begins, without its white space and fence.
const BARE_OPENERS: [&str; 4] = ["{\"name\":", "{\"tool", "{\"function", "{\"type\":\"function\""];

#[derive(Debug, PartialEq)]
pub(crate) struct Reading<'a> {
    pub text: &'a str,
    /// `Some` if the text went on with markup: the calls in it, or none if it could not be understood.
    pub calls: Option<Vec<(String, Value)>>,
}

/// The part of an unfinished reply that is safe to show.
pub(crate) fn safe_prefix(text: &str) -> &str {
    let text = after_thinking(text);
    let opening = bare_opening(text);
    let may_be_bare = BARE_OPENERS.iter().any(|opener| opener.starts_with(&opening) || opening.starts_with(opener));
    if may_be_bare || "<thinking>".starts_with(text) || "```tool_call".starts_with(text) || "```json".starts_with(text)
    {
        return "";
    }
    let partial = || {
        let tail = text.ceil_char_boundary(text.len().saturating_sub(20));
        text[tail..]
            .char_indices()
            .map(|(at, _)| tail + at)
            .find(|at| OPENERS.iter().any(|opener| opener.starts_with(&text[*at..])))
    };
    text[..find_opener(text).or_else(partial).unwrap_or(text.len())].trim_end()
}

/// Separates a finished reply from its markup. Bare JSON counts as a call only if it names one of `tools`.
pub(crate) fn read<'a>(text: &'a str, tools: &[&str]) -> Reading<'a> {
    let text = after_thinking(text).trim_end();
    if let Some(at) = find_opener(text) {
        let markup = &text[at..];
        let calls = Some(tagged_calls(markup)).filter(|calls| !calls.is_empty()).unwrap_or_else(|| json_calls(markup));
        return Reading { text: text[..at].trim_end(), calls: Some(calls) };
    }
    if BARE_OPENERS.iter().any(|opener| bare_opening(text).starts_with(opener)) {
        let calls = json_calls(text);
        let is_broken_call = calls.is_empty() && tools.iter().any(|tool| text.contains(&format!("\"{tool}\"")));
        if is_broken_call || calls.iter().any(|(name, _)| tools.contains(&name.as_str())) {
            return Reading { text: "", calls: Some(calls) };
        }
    }
    Reading { text, calls: None }
}

pub(crate) fn code_spans(text: &str) -> Vec<Range<usize>> {
    if !text.contains(['`', '~']) {
        return Vec::new();
    }
    let is_code = |event: &Event<'_>| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    Parser::new(text).into_offset_iter().filter(|(event, _)| is_code(event)).map(|(_, span)| span).collect()
}

fn after_thinking(text: &str) -> &str {
    let text = text.trim_start();
    let thought =
        [("<think>", "</think>"), ("<thinking>", "</thinking>")].into_iter().find(|(open, _)| text.starts_with(open));
    thought.map_or(text, |(_, close)| text.split_once(close).map_or("", |(_, rest)| rest.trim_start()))
}

/// Markup inside code is being talked about, not used.
fn find_opener(text: &str) -> Option<usize> {
    let found: Vec<_> = OPENERS.iter().flat_map(|opener| text.match_indices(opener)).map(|(at, _)| at).collect();
    let code = if found.is_empty() { Vec::new() } else { code_spans(text) };
    found.into_iter().filter(|at| !code.iter().any(|span| span.contains(at))).min()
}

fn bare_opening(text: &str) -> String {
    let body = ["```json", "```tool_call", "```"].iter().find_map(|fence| text.strip_prefix(fence)).unwrap_or(text);
    body.chars()
        .filter(|character| !character.is_whitespace())
        .skip_while(|character| *character == '[')
        .take(24)
        .collect()
}

/// Every JSON object in `markup` that has the shape of a call.
fn json_calls(mut markup: &str) -> Vec<(String, Value)> {
    let mut calls = Vec::new();
    while let Some((value, rest)) = first_object(markup) {
        let listed = value["tool_calls"].as_array().cloned();
        calls.extend(listed.unwrap_or_else(|| vec![value]).iter().filter_map(json_call));
        markup = rest;
    }
    calls
}

fn json_call(value: &Value) -> Option<(String, Value)> {
    let call = value.get("function").filter(|function| function.is_object()).unwrap_or(value);
    let name = ["name", "tool", "function"].iter().find_map(|key| call[key].as_str())?;
    let arguments = match ["arguments", "parameters", "args", "input"].iter().find_map(|key| call.get(key))? {
        Value::String(encoded) => serde_json::from_str(encoded).ok()?,
        arguments => arguments.clone(),
    };
    Some((name.to_owned(), arguments))
}

fn first_object(text: &str) -> Option<(Value, &str)> {
    let text = &text[text.find('{')?..];
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = values.next()?.ok()?;
    Some((value, &text[values.byte_offset()..]))
}

/// `<function=NAME>` or `<invoke name="NAME">`, holding JSON or `parameter` tags.
fn tagged_calls(markup: &str) -> Vec<(String, Value)> {
    let call = |(name, body): (&str, &str)| {
        let parameters = tags(body, ["<parameter=", "<parameter name="], ["</parameter>"; 2]);
        let arguments = match parameters.is_empty() {
            true => first_object(body)?.0,
            false => Value::Object(
                parameters
                    .into_iter()
                    .map(|(name, value)| (name.to_owned(), value.trim().into()))
                    .collect::<Map<_, _>>(),
            ),
        };
        Some((name.to_owned(), arguments))
    };
    tags(markup, ["<function=", "<invoke name="], ["</function>", "</invoke>"]).into_iter().filter_map(call).collect()
}

/// The name and the body of each tag, in either of two spellings.
fn tags<'a>(text: &'a str, open: [&str; 2], close: [&str; 2]) -> Vec<(&'a str, &'a str)> {
    let mut tags = Vec::new();
    for (open, close) in open.into_iter().zip(close) {
        for (name, rest) in text.split(open).skip(1).filter_map(|tag| tag.split_once('>')) {
            tags.extend(rest.split_once(close).map(|(body, _)| (name.trim_matches(['"', '\'', ' ']), body)));
        }
    }
    tags
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const DIALECTS: [&str; 8] = [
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
                assert_eq!(safe_prefix(&markup[..end]), "", "{}", &markup[..end]);
            }
        }
    }

    #[test]
    fn talk_about_markup_is_left_alone() {
        for text in [
            "Qwen writes `<tool_call>` first.",
            "```\n<function=find>\n```",
            r#"{"name": "Rex", "input": "bone"}"#,
            "1 < 2 [3]",
        ] {
            assert_eq!(read(text, &["find"]), Reading { text, calls: None });
        }
    }
}
