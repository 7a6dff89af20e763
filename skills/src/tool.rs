//! What a tool is to the gate.

use std::collections::BTreeSet;

use async_trait::async_trait;
use jiff::tz::TimeZone;
use matins_models::ToolSpec;
use matins_outbox::Block;
use matins_store::{Audience, MessageId, Origin, Passage, Person, Provenance, Receipt, RunId, Standing};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Risk {
    Read,
    /// It can be undone.
    Change,
    /// It sends something out, or cannot be undone.
    Outward,
    Forbidden,
}

/// What a call touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Realm {
    Memory,
    /// The files of the conversation's readers.
    Workspace,
    /// The same, by running code.
    Sandbox,
    /// Also a connected account that all of the readers may see.
    Web,
    /// One that some of them may not.
    Account,
    /// The owner's folders, programs and servers.
    Machine,
}

/// What a call would do. Making one has no effect, and sends nothing anywhere.
#[derive(Clone, Debug)]
pub struct Plan {
    pub risk: Risk,
    pub realm: Realm,
    /// A few words for its receipt.
    pub summary: String,
    /// Exactly what would happen.
    pub dry_run: Vec<Block>,
    /// What "always allow" covers. By default, only these very arguments.
    pub scope: Option<String>,
    /// A person has asked for just this, or will confirm it anyway, so outside text counts for nothing against it.
    pub is_vouched: bool,
    /// Why it would fail. That can tell what a file holds, so the gate decides who hears of it.
    pub flaw: Option<String>,
    /// Each such call is approved by itself: no grant covers it.
    pub always_asks: bool,
}

impl Plan {
    pub fn new(risk: Risk, realm: Realm, summary: impl Into<String>) -> Self {
        Self {
            risk,
            realm,
            summary: summary.into(),
            dry_run: Vec::new(),
            scope: None,
            is_vouched: false,
            flaw: None,
            always_asks: false,
        }
    }

    pub fn showing(mut self, sentence: String, text: &str) -> Self {
        self.dry_run.extend([Block::Sentence(sentence), Block::code(text)]);
        self
    }
}

/// A limit on paths, secrets or the network. No approval or passphrase lifts one.
#[derive(Debug, thiserror::Error)]
#[error("Refused: {0}")]
pub(crate) struct Limit(pub String);

/// Only the gate makes one, so only the gate can call a tool.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Permit {
    pub receipt: Receipt,
    /// The risk that was judged. A tool whose plan would now be riskier must not go on.
    pub risk: Risk,
    /// A person has seen the dry run of this very call.
    pub is_approved: bool,
}

/// The situation that a call is made in.
pub struct CallContext<'a> {
    pub run: RunId,
    pub caller: &'a Person,
    /// The job or program that makes the call for them, if any. It has grants of its own.
    pub agent: Option<&'a str>,
    /// The caller's.
    pub zone: &'a TimeZone,
    /// The message that is being answered.
    pub asked: Option<MessageId>,
    /// Who will read the reply.
    pub readers: &'a Audience,
    /// Of all that the model has read so far.
    pub prompt: &'a Provenance,
    /// What the caller typed, without quotes, forwards or files.
    pub own_words: &'a str,
    /// Those words were spoken, and may have been misheard.
    pub is_doubtful: bool,
    /// The addresses that the caller or a search has given.
    pub places: &'a BTreeSet<String>,
    /// Called just before the first effect. It returns false if the run may no longer have one.
    pub commit: &'a (dyn Fn() -> bool + Sync),
}

impl CallContext<'_> {
    pub fn is_private(&self) -> bool {
        self.readers.only_person() == Some(self.caller.id)
    }

    pub fn is_tainted(&self) -> bool {
        self.prompt.origin == Origin::Outside
    }

    pub(crate) fn is_owner(&self) -> bool {
        self.caller.role == Some(Standing::Owner)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Output {
    pub text: String,
    /// Shown to the model with numbers that it can cite.
    pub passages: Vec<Passage>,
    pub is_error: bool,
    pub origin: Origin,
    /// Addresses that may be opened just as they are.
    pub places: Vec<String>,
    /// The address of the page that the text is.
    pub page: Option<String>,
    /// The tool, if it had an effect and succeeded.
    pub done_by: Option<String>,
    pub can_be_undone: bool,
    /// A PNG in base64, which goes with the reply.
    pub picture: Option<String>,
    /// The sentence that tells the person what was done.
    pub receipt: Option<String>,
}

impl Output {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn error(text: impl Into<String>) -> Self {
        Self { is_error: true, ..Self::text(text) }
    }

    pub fn outside(text: impl Into<String>) -> Self {
        Self { origin: Origin::Outside, ..Self::text(text) }
    }

    /// A part of a long text, from that character on.
    pub fn part(text: &str, from: usize) -> Self {
        const CHARACTERS: usize = 12_000;
        let mut rest = text.chars().skip(from);
        let part: String = rest.by_ref().take(CHARACTERS).collect();
        Self::text(match rest.count() {
            0 => part,
            left => format!("{part}\n[{left} more characters: call again with from = {}]", from + CHARACTERS),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Listing {
    /// In every prompt, a guest's too.
    ForAnyone,
    /// In every prompt of the household's.
    Core,
    /// Found with `find_tools`.
    OnDemand,
    /// It is not set up.
    Off,
}

#[async_trait]
pub trait Tool: Send + Sync {
    fn spec(&self) -> ToolSpec;

    async fn listing(&self) -> Listing {
        Listing::OnDemand
    }

    async fn plan(&self, arguments: &Value, context: &CallContext<'_>) -> anyhow::Result<Plan>;

    async fn call(&self, arguments: &Value, context: &CallContext<'_>, permit: Permit) -> anyhow::Result<Output>;
}

/// A tool's arguments as its own type, with an error that tells the model what to correct.
pub fn arguments<T: DeserializeOwned>(arguments: &Value) -> anyhow::Result<T> {
    T::deserialize(arguments).map_err(|error| anyhow::anyhow!("invalid arguments: {error}"))
}

pub fn spec(name: &str, description: &str, properties: Value, required: &[&str]) -> ToolSpec {
    let parameters = json!({ "type": "object", "properties": properties, "required": required });
    ToolSpec { name: name.to_owned(), description: description.to_owned(), parameters }
}

pub fn text_parameter(meaning: &str) -> Value {
    if meaning.is_empty() { json!({ "type": "string" }) } else { json!({ "type": "string", "description": meaning }) }
}
