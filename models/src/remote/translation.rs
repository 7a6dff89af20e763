//! Between our conversation types and rig's. rig then mends any tool call or result that has lost its partner.

use std::collections::{HashMap, HashSet};

use rig_core::completion::{self, CompletionRequest, CompletionResponse, FinishReason, ToolDefinition};
use rig_core::message::{
    self as rig, AssistantContent, AssistantMessage, CallId, ImageMediaType, MimeType, ToolName, ToolResultContent,
    UserContent,
};
use serde::Deserialize;
use serde_json::Value;

use crate::provider::{Offer, Usage};
use crate::{Image, Message, Reply, Request, ToolCall, ToolResult};

const IMAGE_LEFT_OUT: &str = "[An image was attached, which you cannot see.]";
/// Providers reject blank text.
const BLANK: &str = "(empty)";

/// `label` names the model that the request goes to.
pub fn request(offer: Offer<'_>, label: &str) -> CompletionRequest {
    let Request { system, tools, messages, .. } = offer.request;
    let system = Some(system).filter(|text| !text.trim().is_empty()).map(rig::Message::system);
    let history: Vec<_> = system.into_iter().chain(history(messages, offer.images, label)).collect();
    let tools = tools.iter().filter(|_| offer.tools).filter_map(|tool| {
        Some(ToolDefinition::new(ToolName::new(&tool.name).ok()?, &tool.description, tool.parameters.clone()))
    });
    CompletionRequest::from(history)
        .tools(tools.collect::<Vec<_>>())
        .max_tokens(offer.most_output)
        .accept_unknown_finish_reasons(true)
}

pub fn history(messages: &[Message], with_images: bool, label: &str) -> Vec<rig::Message> {
    // A native reply keeps the provider's call ids, which need not be the ones our results carry.
    let mut native_ids = HashMap::new();
    let translate = |message: &Message| match message {
        Message::User { text, images } => Some(user(text, images, with_images)),
        Message::Assistant(reply) => match native(reply, label) {
            Some(turn) => {
                native_ids.extend(
                    reply.calls.iter().zip(turn.tool_calls()).map(|(ours, its)| (ours.id.clone(), its.id.clone())),
                );
                Some(turn.into())
            }
            None => rebuilt(reply),
        },
        Message::Tool(result) => {
            tool(result, native_ids.remove(&result.call_id).unwrap_or_else(|| CallId::from_wire(&result.call_id)))
        }
    };
    messages.iter().filter_map(translate).collect()
}

fn user(text: &str, images: &[Image], with_images: bool) -> rig::Message {
    let image = |image: &Image| match with_images {
        true => UserContent::image_base64(&image.base64, ImageMediaType::from_mime_type(&image.media_type), None),
        false => UserContent::text(IMAGE_LEFT_OUT),
    };
    let mut content: Vec<_> = images.iter().map(image).collect();
    if content.is_empty() || !text.trim().is_empty() {
        content.push(UserContent::text(never_blank(text)));
    }
    content.into()
}

/// Only the model that wrote a reply gets it back whole: another would read its thinking as words it had said.
fn native(reply: &Reply, label: &str) -> Option<AssistantMessage> {
    AssistantMessage::deserialize(reply.native.as_ref().filter(|_| reply.model == label)?).ok()
}

fn rebuilt(reply: &Reply) -> Option<rig::Message> {
    let text = Some(&reply.text).filter(|text| !text.trim().is_empty()).map(AssistantContent::text);
    let calls = reply.calls.iter().filter_map(|call| {
        Some(AssistantContent::tool_call(&call.id, ToolName::new(&call.name).ok()?, call.arguments.clone()))
    });
    let content: Vec<_> = text.into_iter().chain(calls).collect();
    (!content.is_empty()).then(|| content.into())
}

fn tool(result: &ToolResult, call: CallId) -> Option<rig::Message> {
    let content = vec![ToolResultContent::text(never_blank(&result.text))];
    Some(rig::ToolResult { call, name: ToolName::new(&result.name).ok()?, content, is_error: result.is_error }.into())
}

fn never_blank(text: &str) -> &str {
    if text.trim().is_empty() { BLANK } else { text }
}

pub fn reply(response: &CompletionResponse, request: &Request) -> Reply {
    let cut_short = response.finish_reason() == Some(FinishReason::Length);
    let calls = if cut_short { Vec::new() } else { calls(response, request) };
    // Without calls the tool loop ends, and with it the use for signed thinking.
    let native = (!calls.is_empty()).then(|| response.head().with_content(response.choice.clone()));
    let native = native.and_then(|turn| serde_json::to_value(turn).ok());
    Reply { text: response.text(), calls, cut_short, native, ..Reply::default() }
}

fn calls(response: &CompletionResponse, request: &Request) -> Vec<ToolCall> {
    let earlier = request.messages.iter().flat_map(|message| match message {
        Message::Assistant(reply) => reply.calls.as_slice(),
        _ => &[],
    });
    let mut taken: HashSet<_> = earlier.map(|call| call.id.clone()).collect();
    let call = |call: &rig::ToolCall| {
        // Some servers number their calls from zero in every reply.
        let (mut id, mut repeat) = (call.id.to_string(), 1);
        while !taken.insert(id.clone()) {
            repeat += 1;
            id = format!("{}_{repeat}", call.id);
        }
        let arguments = call.function.invalid_arguments.clone().map_or(call.function.arguments_value(), Value::String);
        ToolCall { id, name: call.function.name.to_string(), arguments }
    };
    response.tool_calls().map(call).collect()
}

pub fn usage(usage: &completion::Usage) -> Usage {
    let cache_read = usage.cached_input_tokens.unwrap_or(0);
    let cache_write = usage.cache_creation_input_tokens.unwrap_or(0);
    let input = usage.input_tokens.unwrap_or(0).saturating_sub(cache_read).saturating_sub(cache_write);
    Usage { input, cache_read, cache_write, output: usage.output_tokens.unwrap_or(0) }
}
