//! What a real provider would refuse with 400, or accept and then get silently wrong.

use anyhow::{Context, Result, ensure};
use axum::http::HeaderMap;

use super::{KEY, Prompt, Protocol, Role};
use crate::text::{items, string};

pub(super) fn is_authorised(protocol: Protocol, headers: &HeaderMap) -> bool {
    match protocol {
        Protocol::Anthropic => header(headers, "x-api-key").trim_start_matches("sk-ant-") == KEY,
        Protocol::OpenAi => header(headers, "authorization") == format!("Bearer {KEY}"),
        Protocol::Ollama => true,
    }
}

pub(super) fn check(prompt: &Prompt, headers: &HeaderMap) -> Result<()> {
    ensure!(header(headers, "content-type").starts_with("application/json"), "the body is not declared as JSON");
    ensure!(!string(&prompt.body["model"]).is_empty(), "no model is named");
    let last = prompt.turns.last().context("there are no messages")?;
    ensure!(last.role != Role::Assistant, "the last message is the assistant's");
    check_tool_pairs(prompt)?;
    match prompt.protocol {
        Protocol::Anthropic => check_anthropic(prompt, headers),
        Protocol::OpenAi => check_openai(prompt),
        Protocol::Ollama => check_ollama(prompt),
    }
}

fn check_tool_pairs(prompt: &Prompt) -> Result<()> {
    let mut open: Vec<String> = Vec::new();
    for turn in &prompt.turns {
        if turn.role == Role::Tool {
            let call = open.iter().position(|call| turn.calls.contains(call));
            open.remove(call.with_context(|| format!("the tool result {:?} follows no such call", turn.calls))?);
        } else {
            ensure!(open.is_empty(), "the tool calls {open:?} have no results");
            open.clone_from(&turn.calls);
        }
    }
    ensure!(open.is_empty(), "the tool calls {open:?} have no results");
    Ok(())
}

fn check_anthropic(prompt: &Prompt, headers: &HeaderMap) -> Result<()> {
    let body = &prompt.body;
    ensure!(header(headers, "anthropic-version") == "2023-06-01", "anthropic-version is missing");
    ensure!(body["stream"] == true, "the request does not stream");
    ensure!(body["max_tokens"].as_u64() > Some(0), "max_tokens is missing");
    for path in ["/temperature", "/top_p", "/top_k", "/thinking/budget_tokens"] {
        ensure!(body.pointer(path).is_none(), "recent models refuse {path}");
    }
    ensure!(!matches!(string(&body["tool_choice"]["type"]), "any" | "tool"), "recent models refuse a forced tool");
    ensure!(body.to_string().matches("\"cache_control\":").count() <= 4, "there are more than four cache markers");
    ensure!(items(&body["tools"]).iter().all(|tool| tool["input_schema"].is_object()), "a tool has no input_schema");
    for block in items(&body["messages"]).iter().flat_map(|message| items(&message["content"])) {
        ensure!(block["type"] != "text" || !string(&block["text"]).trim().is_empty(), "a text block is blank");
        ensure!(block["type"] != "tool_use" || block["input"].is_object(), "a tool's input is not an object");
    }
    for (at, turn) in prompt.turns.iter().enumerate() {
        let intact = turn.signature.as_ref().is_none_or(|signature| *signature == prompt.signature_after(at));
        ensure!(intact, "a thinking block came back after its prefix had changed");
    }
    Ok(())
}

fn check_openai(prompt: &Prompt) -> Result<()> {
    ensure!(prompt.body["stream"] == true, "the request does not stream");
    ensure!(arguments(prompt).all(|arguments| arguments.is_string()), "a call's arguments are not a string");
    Ok(())
}

fn check_ollama(prompt: &Prompt) -> Result<()> {
    ensure!(prompt.body["stream"] != false, "the request does not stream");
    ensure!(prompt.body["options"]["num_ctx"].is_u64(), "without num_ctx, Ollama drops old messages unannounced");
    ensure!(arguments(prompt).all(|arguments| arguments.is_object()), "a call's arguments are not an object");
    Ok(())
}

fn arguments(prompt: &Prompt) -> impl Iterator<Item = &serde_json::Value> {
    let calls = items(&prompt.body["messages"]).iter().flat_map(|message| items(&message["tool_calls"]));
    calls.map(|call| &call["function"]["arguments"])
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}
