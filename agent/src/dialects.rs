//! The ways in which models write a tool call as text.

use serde_json::{Map, Value};

/// Each call's tool and arguments.
pub(crate) fn calls(markup: &str) -> Vec<(String, Value)> {
    let dialects = [tagged_calls, json_calls, addressed_call, written_call];
    dialects.iter().map(|read| read(markup)).find(|calls| !calls.is_empty()).unwrap_or_default()
}

/// `to=functions.NAME`, followed by its arguments.
fn addressed_call(markup: &str) -> Vec<(String, Value)> {
    let call = |(_, rest): (_, &str)| {
        Some((rest.split(|character| !is_in_name(character)).next()?.to_owned(), first_object(rest)?.0))
    };
    markup.split_once("to=functions.").and_then(call).into_iter().collect()
}

/// `NAME(key="value", …)`, as Python has it.
fn written_call(markup: &str) -> Vec<(String, Value)> {
    let call = || {
        let (head, _) = markup.split_once('=')?;
        let (name, _) = head.rsplit_once('(')?;
        let (mut rest, mut arguments) = (&markup[name.len() + 1..], Map::new());
        while let Some((key, after)) = rest.split_once('=').filter(|_| !rest.starts_with(')')) {
            let (value, after) = match after.strip_prefix('\'') {
                Some(quoted) => quoted.split_once('\'').map(|(value, after)| (value.into(), after))?,
                None => first_value(after)?,
            };
            arguments.insert(key.trim_matches([',', ' ']).to_owned(), value);
            rest = after;
        }
        Some((name.rsplit(|character| !is_in_name(character)).next()?.to_owned(), Value::Object(arguments)))
    };
    call().into_iter().collect()
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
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
    first_value(&text[text.find('{')?..])
}

fn first_value(text: &str) -> Option<(Value, &str)> {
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
