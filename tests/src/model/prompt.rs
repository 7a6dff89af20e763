//! A request to the model, in one shape whatever its protocol.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Instant;

use serde_json::Value;

use super::Protocol;
use crate::text::{items, shortened, string};

const CONTEXT_END: &str = "</context>";

#[derive(Clone, Debug)]
pub struct Prompt {
    pub protocol: Protocol,
    pub body: Value,
    /// In bytes, as sent.
    pub size: usize,
    pub received: Instant,
    pub system: String,
    pub tools: Vec<String>,
    pub turns: Vec<Turn>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Role {
    #[default]
    User,
    Assistant,
    Tool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Turn {
    pub role: Role,
    pub text: String,
    /// In base64.
    pub images: Vec<String>,
    /// The calls that an assistant turn makes, or the one that a tool turn answers: ids, or names for Ollama.
    pub calls: Vec<String>,
    /// Of Anthropic's thinking block.
    pub signature: Option<String>,
}

impl Prompt {
    pub(super) fn parse(protocol: Protocol, bytes: &[u8]) -> Self {
        let body: Value = serde_json::from_slice(bytes).unwrap_or_default();
        let (mut system, mut turns) = (text_of(&body["system"]), Vec::new());
        for message in items(&body["messages"]) {
            match (protocol, string(&message["role"])) {
                (Protocol::Anthropic, _) => turns.extend(anthropic_turns(message)),
                (_, "system" | "developer") => system += &text_of(&message["content"]),
                _ => turns.push(chat_turn(protocol, message)),
            }
        }
        let name = |tool: &Value| string(&tool.get("function").unwrap_or(tool)["name"]).to_owned();
        let tools = items(&body["tools"]).iter().map(name).collect();
        Self { protocol, size: bytes.len(), received: Instant::now(), system, tools, turns, body }
    }

    /// What the person wrote, without the recalled block before it.
    pub fn words(&self) -> &str {
        self.question().rsplit(CONTEXT_END).next().unwrap_or_default().trim()
    }

    /// The time and the recalled passages.
    pub fn context(&self) -> &str {
        self.question().rsplit_once(CONTEXT_END).map_or("", |(context, _)| context)
    }

    /// In a team's run: `plan`, a member's name, or `lead`.
    pub fn seat(&self) -> &str {
        match self.system.split_once("You are the team's ") {
            Some((_, rest)) => rest.split('.').next().unwrap_or_default(),
            None if self.system.contains("Split the request") => "plan",
            None => "lead",
        }
    }

    /// Every turn before the question.
    pub fn history(&self) -> String {
        self.turns[..self.question_at()].iter().map(|turn| format!("{}\n", turn.text)).collect()
    }

    /// Everything that the model can read.
    pub fn text(&self) -> String {
        self.turns.iter().fold(self.system.clone(), |text, turn| text + "\n" + &turn.text)
    }

    /// The results of this turn's tool calls.
    pub fn tool_results(&self) -> Vec<&str> {
        let results = self.turns[self.question_at()..].iter().filter(|turn| turn.role == Role::Tool);
        results.map(|turn| turn.text.as_str()).collect()
    }

    pub fn images(&self) -> Vec<&str> {
        self.turns.iter().flat_map(|turn| &turn.images).map(String::as_str).collect()
    }

    /// Binds a thinking block to all that precedes it, cache markers and other thinking aside.
    pub(super) fn signature_after(&self, turns: usize) -> String {
        let mut hasher = DefaultHasher::new();
        self.system.hash(&mut hasher);
        for tool in items(&self.body["tools"]) {
            (&tool["name"], &tool["description"], &tool["input_schema"]).hash(&mut hasher);
        }
        for turn in &self.turns[..turns] {
            (turn.role, &turn.text, &turn.images, &turn.calls).hash(&mut hasher);
        }
        format!("{:016x}", hasher.finish())
    }

    fn question(&self) -> &str {
        self.turns.get(self.question_at()).map_or("", |turn| &turn.text)
    }

    /// A request to try again may follow the question as a user message of its own.
    fn question_at(&self) -> usize {
        let last = |text| self.turns.iter().rposition(|turn| turn.role == Role::User && turn.text.contains(text));
        last(CONTEXT_END).or_else(|| last("")).unwrap_or_default()
    }
}

impl fmt::Display for Turn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.role)?;
        self.calls.iter().try_for_each(|call| write!(f, " [{call}]"))?;
        self.text.split_inclusive(CONTEXT_END).try_for_each(|part| write!(f, " {}", shortened(part)))
    }
}

/// Content is a string or a list of blocks.
fn text_of(content: &Value) -> String {
    let blocks = || items(content).iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n");
    content.as_str().map_or_else(blocks, str::to_owned)
}

fn role_of(message: &Value) -> Role {
    match string(&message["role"]) {
        "assistant" => Role::Assistant,
        "tool" => Role::Tool,
        _ => Role::User,
    }
}

/// Tool results count only at the front of a message, so a misplaced one shows as a call without a result.
fn anthropic_turns(message: &Value) -> Vec<Turn> {
    let blocks = items(&message["content"]);
    let result = |block: &Value| Turn {
        role: Role::Tool,
        text: text_of(&block["content"]),
        calls: vec![string(&block["tool_use_id"]).to_owned()],
        ..Turn::default()
    };
    let mut turns: Vec<_> = blocks.iter().take_while(|block| block["type"] == "tool_result").map(result).collect();
    let fields = |kind: &str, path: &str| -> Vec<String> {
        let of_kind = blocks.iter().filter(|block| block["type"] == kind);
        of_kind.filter_map(|block| block.pointer(path)?.as_str()).map(str::to_owned).collect()
    };
    if turns.is_empty() || turns.len() < blocks.len() {
        turns.push(Turn {
            role: role_of(message),
            text: text_of(&message["content"]),
            images: fields("image", "/source/data"),
            calls: fields("tool_use", "/id"),
            signature: fields("thinking", "/signature").pop(),
        });
    }
    turns
}

fn chat_turn(protocol: Protocol, message: &Value) -> Turn {
    let (made, answered) = match protocol {
        Protocol::Ollama => ("/function/name", "tool_name"),
        _ => ("/id", "tool_call_id"),
    };
    let calls = items(&message["tool_calls"]).iter().filter_map(|call| call.pointer(made)).chain(message.get(answered));
    let addresses = items(&message["content"]).iter().filter_map(|part| part["image_url"]["url"].as_str());
    let inline = addresses.filter_map(|address| Some(address.split_once(";base64,")?.1));
    Turn {
        role: role_of(message),
        text: text_of(&message["content"]),
        images: items(&message["images"]).iter().map(string).chain(inline).map(str::to_owned).collect(),
        calls: calls.filter_map(Value::as_str).map(str::to_owned).collect(),
        signature: None,
    }
}
