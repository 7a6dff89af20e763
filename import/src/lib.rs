//! Reads what another assistant kept into plain data. Never changes its source, and never knows Matins' own data.

mod files;
mod jarvis;
mod markdown;
mod openclaw;
mod secrets;
mod servers;
mod sqlite;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;
use matins_config::{McpServer, say};
use matins_reader::ChatMessage;
pub use openclaw::usual_folder as usual_openclaw_folder;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Program {
    OpenClaw,
    Jarvis,
}

/// All that was found in a source. People come before their facts.
pub struct Belongings {
    pub items: Vec<Item>,
    pub skipped: Vec<Skipped>,
    root: PathBuf,
    /// Discord ids.
    owners: Vec<String>,
}

#[derive(Serialize)]
pub struct Skipped {
    pub name: String,
    pub reason: String,
}

pub struct Item {
    pub name: String,
    /// What tells it from others of its kind, on this run and the next.
    pub key: String,
    pub thing: Thing,
    /// How it differs from the original.
    pub notes: Vec<String>,
    /// Its form suggests that a secret is written into it.
    pub is_secret: bool,
}

pub enum Thing {
    /// By Discord id.
    Person(String),
    /// The owner's, unless a Discord id is given.
    Facts(Option<String>, Vec<Statement>),
    Notes(Vec<ChatMessage>),
    Transcripts(Vec<ChatMessage>),
    /// For the channel with that id, or else for the owner's DMs.
    Persona(Option<String>, String),
    /// The text of its file.
    Team(String),
    Skill(PathBuf),
    Server(Box<McpServer>),
    Job(Job),
    Secret(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Statement {
    pub text: String,
    pub kind: Kind,
    /// As the source names it.
    pub topic: String,
    pub since: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    #[default]
    Fact,
    Preference,
    Correction,
    Plan,
}

pub struct Job {
    /// A cron expression, an interval or a time. `None` for a job that an event starts.
    pub when: Option<When>,
    /// The other keys of its file.
    pub fields: BTreeMap<String, Value>,
}

pub enum When {
    /// With its zone, if that has a name.
    Cron(String, Option<String>),
    Every(std::time::Duration),
    At(Timestamp),
}

impl Program {
    /// Blocks. `owner` is the owner's Discord id, in case the source does not say. Databases are copied to `scratch`.
    pub fn read(self, path: &Path, owner: Option<String>, scratch: &Path) -> Result<Belongings> {
        std::fs::read_dir(path).with_context(|| say!("import-unreadable", path = path.display()))?;
        let mut found =
            Belongings { items: Vec::new(), skipped: Vec::new(), root: path.to_owned(), owners: Vec::from_iter(owner) };
        match self {
            Self::OpenClaw => openclaw::read(&mut found, scratch)?,
            Self::Jarvis => jarvis::read(&mut found)?,
        }
        found.items.sort_by_key(|item| !matches!(item.thing, Thing::Person(_)));
        Ok(found)
    }
}

impl Item {
    fn new(name: &str, thing: Thing) -> Self {
        Self { name: name.to_owned(), key: name.to_owned(), thing, notes: Vec::new(), is_secret: false }
    }
}

impl Thing {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Person(_) => "person",
            Self::Facts(..) => "facts",
            Self::Notes(_) => "notes",
            Self::Transcripts(_) => "transcripts",
            Self::Persona(..) => "persona",
            Self::Team(_) => "team",
            Self::Skill(_) => "skill",
            Self::Server(_) => "mcp",
            Self::Job(_) => "job",
            Self::Secret(_) => "secret",
        }
    }
}

impl Belongings {
    fn add(&mut self, name: &str, thing: Thing) {
        self.push(Item::new(name, thing));
    }

    /// The first of a kind and key wins. An empty one is dropped.
    fn push(&mut self, item: Item) {
        let is_empty = match &item.thing {
            Thing::Facts(_, facts) => facts.is_empty(),
            Thing::Notes(messages) | Thing::Transcripts(messages) => messages.is_empty(),
            Thing::Persona(_, text) => text.trim().is_empty(),
            _ => false,
        };
        if !is_empty && !self.has(item.thing.kind(), &item.key) {
            self.items.push(item);
        }
    }

    fn has(&self, kind: &str, key: &str) -> bool {
        self.items.iter().any(|item| item.thing.kind() == kind && item.key == key)
    }

    fn skip(&mut self, name: &str, reason: String) {
        self.skipped.push(Skipped { name: name.to_owned(), reason });
    }

    /// A failure is listed, and the rest goes on.
    fn attempt<T>(&mut self, name: &str, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.skip(name, format!("{error:#}"))).ok()
    }

    /// Gives the id, unless it is the owner's.
    fn person(&mut self, id: &str, name: Option<&str>) -> Option<String> {
        if self.owners.iter().any(|owner| owner == id) {
            return None;
        }
        self.push(Item { key: id.to_owned(), ..Item::new(name.unwrap_or(id), Thing::Person(id.to_owned())) });
        Some(id.to_owned())
    }

    fn persona(&mut self, channel: &str, text: &str) {
        match discord_id(channel) {
            Some(id) => self.add(id, Thing::Persona(Some(id.to_owned()), text.trim().to_owned())),
            None => self.skip(channel, say!("import-persona-no-id")),
        }
    }

    /// Those in the folder, and in its folders that group them.
    fn skills(&mut self, folder: &Path) {
        let is_skill = |folder: &PathBuf| folder.join("SKILL.md").exists();
        let entries = self.list(folder);
        let within = |entry: PathBuf| if is_skill(&entry) { vec![entry] } else { self.list(&entry) };
        let folders: Vec<_> = entries.into_iter().flat_map(within).collect();
        for folder in folders.into_iter().filter(is_skill) {
            let name = files::name(&folder);
            if self.has("skill", &name) {
                self.skip(&self.label(&folder), say!("import-skill-shadowed"));
            }
            self.push(Item { is_secret: folder.join(".env").exists(), ..Item::new(&name, Thing::Skill(folder)) });
        }
    }
}

/// Of `123`, `channel:123`, `discord:123` and the like.
fn discord_id(text: &str) -> Option<&str> {
    let id = ["discord:", "discord_", "channel:", "user:"].iter().fold(text, |id, mark| id.trim_start_matches(mark));
    Some(id.trim_matches(['<', '@', '#', '!', '>']))
        .filter(|id| !id.is_empty() && id.bytes().all(|it| it.is_ascii_digit()))
}

/// Both programs run a job without a zone on the machine's clock.
fn machine_zone() -> Option<String> {
    jiff::tz::TimeZone::system().iana_name().map(str::to_owned)
}

/// A string that is not blank.
fn filled(value: &Value) -> Option<&str> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty())
}

fn elements(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// A string or a number, as text.
fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn fields<const N: usize>(pairs: [(&str, Value); N]) -> BTreeMap<String, Value> {
    pairs.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.to_owned(), value)).collect()
}
