//! Claude Code's output, a line at a time.

use std::time::Duration;

use matins_config::say;
use serde_json::Value;

use super::PREFIX;
use crate::provider::{Call, Failure, Usage};
use crate::{Reply, ToolCall};

/// A reply that was not streamed has no event for its end.
const AFTER_WHOLE_REPLY: Duration = Duration::from_secs(1);

pub(super) struct Heard<'a> {
    model: String,
    call: Call<'a>,
    reply: Reply,
    is_streaming: bool,
    /// Until the plan's limit is lifted.
    wait: Option<Duration>,
}

impl<'a> Heard<'a> {
    pub fn new(model: String, call: Call<'a>) -> Self {
        Self { model, call, reply: Reply::default(), is_streaming: false, wait: None }
    }

    pub fn patience(&self, idle: Duration) -> Duration {
        if self.reply.calls.is_empty() || self.is_streaming { idle } else { AFTER_WHOLE_REPLY }
    }

    pub fn silence(&mut self, idle: Duration) -> Result<Reply, Failure> {
        if self.patience(idle) < idle {
            return Ok(std::mem::take(&mut self.reply));
        }
        Err(Failure::Transient {
            sentence: say!("model-timed-out", model = self.model, count = idle.as_secs()),
            retry_after: None,
        })
    }

    /// Gives how the call ended, once it has. A line of an unknown kind is passed over.
    pub fn line(&mut self, line: &str) -> Option<Result<Reply, Failure>> {
        let line: Value = serde_json::from_str(line).ok()?;
        match line["type"].as_str()? {
            "system" if line["subtype"] == "init" => {
                let tools = line["tools"].as_array()?;
                let is_ours = |tool: &Value| tool.as_str().is_some_and(|name| name.starts_with(PREFIX));
                let as_asked = tools.iter().all(is_ours) && tools.is_empty() != self.call.offer.tools;
                return (!as_asked).then(|| Err(Failure::Lasting { sentence: say!("model-cli-tools") }));
            }
            "stream_event" => return self.event(&line["event"]),
            // A failure comes first as a message that looks like an answer.
            "assistant" if line["error"].is_null() => {
                line["message"]["content"].as_array()?.iter().for_each(|block| self.block(block))
            }
            "rate_limit_event" if line["rate_limit_info"]["status"] == "rejected" => {
                let seconds = line["rate_limit_info"]["resetsAt"].as_i64()? - jiff::Timestamp::now().as_second();
                self.wait = Some(Duration::from_secs(seconds.clamp(0, 7 * 24 * 60 * 60).unsigned_abs()));
            }
            "result" if line["is_error"] == true => return Some(Err(self.failure(&line))),
            "result" => {
                self.count(&line["usage"]);
                return Some(Ok(std::mem::take(&mut self.reply)));
            }
            _ => {}
        }
        None
    }

    fn event(&mut self, event: &Value) -> Option<Result<Reply, Failure>> {
        match event["type"].as_str()? {
            "message_start" => {
                self.is_streaming = true;
                self.count(&event["message"]["usage"]);
            }
            "content_block_delta" => (self.call.on_text)(event["delta"]["text"].as_str()?.to_owned()),
            "message_delta" => {
                self.count(&event["usage"]);
                self.reply.cut_short = event["delta"]["stop_reason"] == "max_tokens";
            }
            "message_stop" => {
                if self.reply.cut_short {
                    self.reply.calls.clear();
                }
                return Some(Ok(std::mem::take(&mut self.reply)));
            }
            _ => {}
        }
        None
    }

    fn block(&mut self, block: &Value) {
        self.reply.text += block["text"].as_str().unwrap_or_default();
        if let (true, Some(name)) = (block["type"] == "tool_use", block["name"].as_str()) {
            let id = format!("call{:03}{:02}", self.call.offer.request.messages.len(), self.reply.calls.len());
            self.reply.calls.push(ToolCall {
                id,
                name: name.trim_start_matches(PREFIX).to_owned(),
                arguments: block["input"].clone(),
            });
        }
    }

    fn count(&mut self, counts: &Value) {
        let Usage { input, cache_read, cache_write, output } = &mut *self.call.usage;
        for (count, key) in [
            (input, "input_tokens"),
            (cache_read, "cache_read_input_tokens"),
            (cache_write, "cache_creation_input_tokens"),
            (output, "output_tokens"),
        ] {
            *count = counts[key].as_u64().unwrap_or_default().max(*count);
        }
    }

    /// Its own words are searched but never passed on: they can quote the prompt.
    fn failure(&self, result: &Value) -> Failure {
        let (model, said) = (&self.model, result["result"].as_str().unwrap_or_default().to_lowercase());
        let transient = |sentence| Failure::Transient { sentence, retry_after: self.wait };
        match result["api_error_status"].as_u64() {
            _ if said.contains("prompt is too long") => Failure::Overflow,
            Some(429) => transient(say!("model-rate-limited", model = model)),
            Some(500..) => transient(say!("model-overloaded", model = model)),
            status if matches!(status, Some(401 | 403)) || said.contains("/login") => {
                Failure::Lasting { sentence: say!("model-cli-login") }
            }
            Some(status) => Failure::Lasting { sentence: say!("model-rejected", model = model, status = status) },
            None => transient(say!("model-cut", model = model)),
        }
    }
}
