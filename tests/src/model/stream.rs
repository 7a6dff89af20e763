//! A reply in each protocol's wire format.

use serde_json::{Value, json};

use super::{CACHE_READ_TOKENS, CACHE_WRITE_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, Prompt, Protocol};

pub(super) struct Encoder {
    protocol: Protocol,
    model: Value,
    /// Of this call among all, which keeps ids unique.
    number: usize,
    signature: String,
    wants_usage: bool,
    calls: usize,
    /// Anthropic's content blocks that have ended, and so the index of the current one.
    blocks: usize,
    in_text: bool,
    pub has_run_out: bool,
}

impl Encoder {
    pub fn new(prompt: &Prompt, number: usize) -> Self {
        Self {
            protocol: prompt.protocol,
            model: prompt.body["model"].clone(),
            number,
            signature: prompt.signature_after(prompt.turns.len()),
            wants_usage: prompt.body["stream_options"]["include_usage"] == true,
            calls: 0,
            blocks: 0,
            in_text: false,
            has_run_out: false,
        }
    }

    pub fn content_type(&self) -> &'static str {
        if self.protocol == Protocol::Ollama { "application/x-ndjson" } else { "text/event-stream" }
    }

    /// Anthropic's models think before they call a tool, in a block that is blank but signed.
    pub fn start(&mut self, thinks: bool) -> String {
        match self.protocol {
            Protocol::Anthropic => {
                let mut events = event(json!({ "type": "message_start", "message": {
                    "id": format!("msg_{}", self.number), "type": "message", "role": "assistant", "model": self.model,
                    "content": [], "stop_reason": null, "stop_sequence": null,
                    "usage": {
                        "input_tokens": INPUT_TOKENS, "output_tokens": 1,
                        "cache_read_input_tokens": CACHE_READ_TOKENS, "cache_creation_input_tokens": CACHE_WRITE_TOKENS,
                    },
                }}));
                events += &event(json!({ "type": "ping" }));
                if thinks {
                    events += &self.open(json!({ "type": "thinking", "thinking": "", "signature": "" }));
                    events += &self.delta(json!({ "type": "signature_delta", "signature": self.signature }));
                    events += &self.close();
                }
                events
            }
            Protocol::OpenAi => ": working\n\n".to_owned() + &self.choice(json!({ "role": "assistant" }), None),
            Protocol::Ollama => String::new(),
        }
    }

    pub fn text(&mut self, text: &str) -> String {
        match self.protocol {
            Protocol::Anthropic => {
                let start = if self.in_text { String::new() } else { self.open(json!({ "type": "text", "text": "" })) };
                self.in_text = true;
                start + &self.delta(json!({ "type": "text_delta", "text": text }))
            }
            Protocol::OpenAi => self.choice(json!({ "content": text }), None),
            Protocol::Ollama => self.line(json!({ "role": "assistant", "content": text }), false),
        }
    }

    pub fn call(&mut self, tool: &str, arguments: &Value) -> String {
        let (index, id) = (self.calls, format!("call_{}_{}", self.number, self.calls));
        self.calls += 1;
        let whole = arguments.to_string();
        let fragments: [&str; 2] = whole.split_at(whole.floor_char_boundary(whole.len() / 2)).into();
        match self.protocol {
            Protocol::Anthropic => {
                let mut events = self.end_text();
                events += &self.open(json!({ "type": "tool_use", "id": id, "name": tool, "input": {} }));
                events.extend(
                    fragments.map(|json| self.delta(json!({ "type": "input_json_delta", "partial_json": json }))),
                );
                events + &self.close()
            }
            Protocol::OpenAi => {
                let function = json!({ "name": tool, "arguments": "" });
                let head = json!({ "index": index, "id": id, "type": "function", "function": function });
                let rest = fragments.map(|json| json!({ "index": index, "function": { "arguments": json } }));
                [head].into_iter().chain(rest).map(|call| self.choice(json!({ "tool_calls": [call] }), None)).collect()
            }
            Protocol::Ollama => {
                let call = json!({ "function": { "index": index, "name": tool, "arguments": arguments } });
                self.line(json!({ "role": "assistant", "content": "", "tool_calls": [call] }), false)
            }
        }
    }

    pub fn failure(&self) -> String {
        let body = error(self.protocol, 529, "Overloaded");
        match self.protocol {
            Protocol::Anthropic => event(body),
            Protocol::OpenAi => format!("data: {body}\n\n"),
            Protocol::Ollama => format!("{body}\n"),
        }
    }

    pub fn end(&mut self) -> String {
        match self.protocol {
            Protocol::Anthropic => {
                let reason = self.reason(["max_tokens", "tool_use", "end_turn"]);
                let delta = json!({
                    "type": "message_delta", "delta": { "stop_reason": reason, "stop_sequence": null },
                    "usage": { "output_tokens": OUTPUT_TOKENS },
                });
                self.end_text() + &event(delta) + &event(json!({ "type": "message_stop" }))
            }
            Protocol::OpenAi => {
                let mut chunks = self.choice(json!({}), Some(self.reason(["length", "tool_calls", "stop"])));
                if self.wants_usage {
                    let total = INPUT_TOKENS + OUTPUT_TOKENS;
                    let usage = json!({
                        "prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS, "total_tokens": total,
                    });
                    chunks += &self.chunk(json!([]), usage);
                }
                chunks + "data: [DONE]\n\n"
            }
            Protocol::Ollama => self.line(json!({ "role": "assistant", "content": "" }), true),
        }
    }

    fn reason(&self, [ran_out, called, ended]: [&'static str; 3]) -> &'static str {
        match self.calls {
            _ if self.has_run_out => ran_out,
            0 => ended,
            _ => called,
        }
    }

    fn open(&self, block: Value) -> String {
        event(json!({ "type": "content_block_start", "index": self.blocks, "content_block": block }))
    }

    fn delta(&self, delta: Value) -> String {
        event(json!({ "type": "content_block_delta", "index": self.blocks, "delta": delta }))
    }

    fn close(&mut self) -> String {
        self.blocks += 1;
        event(json!({ "type": "content_block_stop", "index": self.blocks - 1 }))
    }

    fn end_text(&mut self) -> String {
        if std::mem::take(&mut self.in_text) { self.close() } else { String::new() }
    }

    fn choice(&self, delta: Value, finish_reason: Option<&str>) -> String {
        self.chunk(json!([{ "index": 0, "delta": delta, "finish_reason": finish_reason }]), Value::Null)
    }

    fn chunk(&self, choices: Value, usage: Value) -> String {
        let chunk = json!({
            "id": format!("chatcmpl-{}", self.number), "object": "chat.completion.chunk", "created": 1_790_000_000,
            "model": self.model, "choices": choices, "usage": usage,
        });
        format!("data: {chunk}\n\n")
    }

    fn line(&self, message: Value, done: bool) -> String {
        let mut line =
            json!({ "model": self.model, "created_at": "2026-01-01T00:00:00Z", "message": message, "done": done });
        if done {
            line["done_reason"] = self.reason(["length", "stop", "stop"]).into();
            line["prompt_eval_count"] = INPUT_TOKENS.into();
            line["eval_count"] = OUTPUT_TOKENS.into();
        }
        format!("{line}\n")
    }
}

fn event(data: Value) -> String {
    format!("event: {}\ndata: {data}\n\n", crate::text::string(&data["type"]))
}

pub(super) fn error(protocol: Protocol, status: u16, message: &str) -> Value {
    let kind = match status {
        401 => "authentication_error",
        404 => "not_found_error",
        429 => "rate_limit_error",
        529 => "overloaded_error",
        500.. => "api_error",
        _ => "invalid_request_error",
    };
    match protocol {
        Protocol::Anthropic => json!({ "type": "error", "error": { "type": kind, "message": message } }),
        Protocol::OpenAi => json!({ "error": { "type": kind, "message": message, "code": null } }),
        Protocol::Ollama => json!({ "error": message }),
    }
}

pub(super) fn overflow(protocol: Protocol) -> Value {
    match protocol {
        Protocol::Anthropic => error(protocol, 400, "prompt is too long: 200431 tokens > 200000 maximum"),
        Protocol::OpenAi => json!({ "error": {
            "type": "invalid_request_error", "code": "context_length_exceeded",
            "message": "This model's maximum context length is 128000 tokens. Please shorten the messages.",
        }}),
        Protocol::Ollama => error(protocol, 400, "the input length exceeds the context length"),
    }
}
