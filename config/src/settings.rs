//! `matins.toml`.

use std::num::{NonZeroU32, NonZeroU64};
use std::path::Path;

use anyhow::Context;
use jiff::tz::TimeZone;
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use unic_langid::LanguageIdentifier;
use url::Url;

use crate::fields::{one_or_more, pattern, web_address};
use crate::{
    AlertSettings, Amount, BackupSettings, BudgetSettings, NewsSettings, Price, RouteSettings, SupervisorSettings,
    ToolSettings, read_if_present,
};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// A name such as "Europe/Berlin". By default, the system's.
    #[serde(default = "TimeZone::system", deserialize_with = "time_zone")]
    #[schemars(with = "String")]
    pub timezone: TimeZone,
    /// A tag such as "de" or "ko". By default, the system's, with the fixed wording in English.
    #[serde(default = "system_language", deserialize_with = "language")]
    #[schemars(with = "String")]
    pub language: LanguageIdentifier,
    /// A feed of releases, which is checked for a newer one. Without it, nothing is checked.
    #[serde(default, deserialize_with = "web_address")]
    #[schemars(with = "Option<String>")]
    pub releases: Option<Url>,
    /// Tried in order. Empty means: choose one from what the machine offers.
    #[serde(default)]
    pub models: Vec<ModelSettings>,
    #[serde(default)]
    pub embedder: EmbedderSettings,
    #[serde(default)]
    pub discord: DiscordSettings,
    #[serde(default)]
    pub memory: MemorySettings,
    #[serde(default)]
    pub tools: ToolSettings,
    #[serde(default)]
    pub budget: BudgetSettings,
    #[serde(default)]
    pub alerts: AlertSettings,
    #[serde(default)]
    pub backup: BackupSettings,
    #[serde(default)]
    pub news: NewsSettings,
    #[serde(default)]
    pub dev: crate::DevSettings,
    #[serde(default)]
    pub voice: crate::VoiceSettings,
    #[serde(default)]
    pub calendars: Vec<crate::CalendarSettings>,
    #[serde(default)]
    pub mail: Vec<crate::MailSettings>,
    #[serde(default)]
    pub notes: Vec<crate::NotesSettings>,
    pub home: Option<crate::HomeSettings>,
    pub browser: Option<crate::BrowserSettings>,
    pub weather: Option<crate::WeatherSettings>,
    #[serde(default)]
    pub webhooks: crate::WebhookSettings,
    #[serde(default)]
    pub console: crate::ConsoleSettings,
    #[serde(default)]
    pub supervisor: SupervisorSettings,
    /// The first that matches a question chooses its role.
    #[serde(default)]
    pub rules: Vec<RoleRule>,
    /// No model outside the household's own machines is used.
    #[serde(default)]
    pub local_only: bool,
    /// No model that costs money is used.
    #[serde(default)]
    pub zero_spend: bool,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RoleRule {
    #[serde(deserialize_with = "pattern")]
    #[schemars(with = "String")]
    pub matches: Regex,
    pub role: Role,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelSettings {
    pub provider: Provider,
    pub model: Option<String>,
    #[serde(default, deserialize_with = "web_address")]
    #[schemars(with = "Option<String>")]
    pub url: Option<Url>,
    /// The names of the variables that hold its keys, never a key itself.
    #[serde(default, deserialize_with = "one_or_more")]
    #[schemars(with = "crate::schema::Names")]
    pub key_env: Vec<String>,
    /// The roles that this model is preferred for.
    #[serde(default)]
    pub roles: Vec<Role>,
    /// The context window, in tokens.
    pub context: Option<NonZeroU32>,
    /// Seconds of silence after which a call is given up.
    pub idle_timeout: Option<NonZeroU64>,
    pub price: Option<Price>,
    /// Whether it runs on the household's own machines, where its address would mislead.
    pub local: Option<bool>,
    /// What it takes of this machine's memory, where its size would mislead.
    pub memory_gb: Option<Amount>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Provider {
    Anthropic,
    ClaudeCli,
    Openai,
    Ollama,
    Builtin,
}

/// Stored with its vectors, so that search can go on with it after the settings have changed.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EmbedderSettings {
    pub provider: EmbedderProvider,
    pub model: Option<String>,
    #[serde(deserialize_with = "web_address", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub url: Option<Url>,
    pub key_env: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum EmbedderProvider {
    #[default]
    Builtin,
    Ollama,
    Openai,
    /// Search is by keyword only.
    None,
}

/// What a caller needs a model for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Fast,
    Main,
    Reasoning,
    Coding,
    Vision,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DiscordSettings {
    /// Channels where no mention is needed, each an id or a `#name`.
    #[serde(deserialize_with = "channels")]
    #[schemars(with = "Vec<crate::schema::Channel>")]
    pub channels: Vec<String>,
    /// Whether an answer in a server channel opens a thread.
    pub threads: bool,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MemorySettings {
    /// Seconds for which a conversation must be quiet before facts are drawn from it.
    pub learn_after: u32,
    /// Facts on these topics are used only where one person reads the reply.
    #[serde(deserialize_with = "topics")]
    pub sensitive_topics: Vec<String>,
}

impl Default for MemorySettings {
    fn default() -> Self {
        Self { learn_after: 180, sensitive_topics: vec!["health".to_owned(), "trading".to_owned()] }
    }
}

impl Settings {
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        Ok(toml::from_str(text)?)
    }

    /// The fixed wording follows the language that the file states, and not the system's.
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let text = read_if_present(path)?.unwrap_or_default();
        if let Ok(table) = text.parse::<toml::Table>() {
            crate::wording::choose(table.get("language").and_then(toml::Value::as_str));
        }
        Self::parse(&text).with_context(|| path.display().to_string())
    }

    /// The secrets that the file holds, or names with `${NAME}`.
    pub(crate) fn passwords(&self) -> Vec<&String> {
        // The address of a feed, a webhook or a topic is all that it takes to use it.
        let is_address = |url: &&String| url.contains("://") || url.contains("${");
        let calendars =
            self.calendars.iter().filter_map(|it| it.password.as_ref().or(Some(&it.url).filter(is_address)));
        let mut all = Vec::from_iter(calendars);
        all.extend(self.mail.iter().map(|it| &it.password).chain(self.home.iter().map(|it| &it.token)));
        all.extend(self.webhooks.incoming.values().chain(self.webhooks.outgoing.values()));
        all.extend(self.alerts.routes.iter().flat_map(RouteSettings::secrets).chain(&self.supervisor.heartbeat_url));
        all
    }
}

/// A tag such as `de` or `pt-BR` in its usual spelling. A language's name, such as "German", is none.
pub fn language_tag(text: &str) -> Option<String> {
    let tag: LanguageIdentifier = text.parse().ok()?;
    (tag.language.as_str().len() <= 3).then(|| tag.to_string())
}

fn system_language() -> LanguageIdentifier {
    let locale = ["LC_ALL", "LC_MESSAGES", "LANG"]
        .iter()
        .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()));
    let code = locale
        .as_deref()
        .and_then(|locale| locale.split(['_', '.', '@']).next())
        .filter(|code| (2..=3).contains(&code.len()));
    code.and_then(|code| code.parse().ok()).unwrap_or_else(crate::wording::english)
}

fn time_zone<'de, D: Deserializer<'de>>(input: D) -> Result<TimeZone, D::Error> {
    TimeZone::get(&String::deserialize(input)?).map_err(de::Error::custom)
}

fn language<'de, D: Deserializer<'de>>(input: D) -> Result<LanguageIdentifier, D::Error> {
    String::deserialize(input)?.parse().map_err(de::Error::custom)
}

fn topics<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    Ok(Vec::<String>::deserialize(input)?.iter().map(|topic| topic.trim().to_lowercase()).collect())
}

fn channels<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a channel id or a \"#name\"")]
    enum Channel {
        Id(u64),
        Text(String),
    }
    let name = |channel| match channel {
        Channel::Id(id) => id.to_string(),
        Channel::Text(text) => text.trim().trim_start_matches('#').to_lowercase(),
    };
    Ok(Vec::deserialize(input)?.into_iter().map(name).collect())
}

/// The parser quotes the line, which may hold a key that was put in the wrong place.
pub fn without_quotation(error: &anyhow::Error) -> String {
    let is_quotation =
        |line: &&str| line.trim_start_matches(|it: char| it == ' ' || it.is_ascii_digit()).starts_with('|');
    format!("{error:#}").lines().filter(|line| !is_quotation(line)).collect::<Vec<_>>().join(": ")
}
