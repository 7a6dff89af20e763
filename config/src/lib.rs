//! Typed settings, the data folder's paths, secrets, fixed wording and text helpers. Knows no other crate.

mod budget;
mod change;
mod console;
mod dev;
mod env_file;
mod errands;
mod fields;
mod files;
mod home;
mod live;
mod mcp;
mod news;
mod operations;
mod schema;
mod secrets;
mod settings;
mod span;
pub mod text;
mod tools;
mod voice;
pub mod wording;

pub use budget::{Amount, BudgetSettings, Caps, Price, RunKind};
pub use change::{Change, inherited};
pub use console::ConsoleSettings;
pub use dev::{DevEngine, DevSettings};
pub use env_file::entries_as_written;
pub use errands::{
    Account, BrowserSettings, CalendarSettings, HomeSettings, MailSettings, NotesSettings, WeatherSettings,
    WebhookSettings,
};
pub use fields::{one_or_more, pattern};
pub use files::{full_path, read_if_present, replace};
pub use home::Home;
pub use live::Live;
pub use mcp::McpServer;
pub use news::{NewsSettings, PriceSource};
pub use operations::{AlertSettings, BackupSettings, Hours, RouteKind, RouteSettings, Severity, SupervisorSettings};
pub use secrets::{Secret, Secrets};
pub use settings::{
    DiscordSettings, EmbedderProvider, EmbedderSettings, MemorySettings, ModelSettings, Provider, Role, RoleRule,
    Settings, language_tag, without_quotation,
};
pub use span::{DAY, HOUR, Span, span_text};
pub use tools::ToolSettings;
pub use voice::{SpeechServer, VoiceSettings};

/// Everything read from the data folder and the environment.
#[derive(Clone, Debug)]
pub struct Config {
    pub home: Home,
    pub settings: Settings,
    pub secrets: Secrets,
    pub mcp: std::collections::BTreeMap<String, McpServer>,
}

impl Config {
    pub fn load(home: Home) -> anyhow::Result<Self> {
        Self::with(Settings::load(&home.settings())?, home)
    }

    /// With settings that need not be the data folder's own.
    pub fn with(settings: Settings, home: Home) -> anyhow::Result<Self> {
        Self::of(settings, mcp::servers(&home.mcp())?, home)
    }

    /// With the settings that Matins last served with, for when it must go on after a bad edit.
    pub fn last_good(home: Home) -> anyhow::Result<Self> {
        anyhow::ensure!(home.good_settings().exists(), "Matins has not served yet");
        Self::of(Settings::load(&home.good_settings())?, mcp::servers(&home.mcp()).unwrap_or_default(), home)
    }

    pub fn keep_as_good(&self) -> anyhow::Result<()> {
        let (text, path) = (read_if_present(&self.home.settings())?.unwrap_or_default(), self.home.good_settings());
        if read_if_present(&path)?.as_ref() != Some(&text) && toml::from_str::<Settings>(&text).is_ok() {
            replace(&path, &text)?;
        }
        Ok(())
    }

    fn of(settings: Settings, mcp: std::collections::BTreeMap<String, McpServer>, home: Home) -> anyhow::Result<Self> {
        let named = settings.models.iter().flat_map(|model| &model.key_env).chain(&settings.embedder.key_env);
        let named = named.chain(settings.voice.server.iter().flat_map(|server| &server.key_env));
        let variables = mcp.values().flat_map(|server| server.env.iter().chain(&server.headers));
        let addresses = mcp.values().flat_map(|server| server.url.iter().chain(&server.args));
        let elsewhere = variables
            .map(|(name, value)| (name.as_str(), value))
            .chain(addresses.map(|value| ("URL", value)))
            .chain(settings.passwords().into_iter().map(|value| ("PASSWORD", value)));
        let secrets = Secrets::load(&home.secrets(), named, elsewhere)?;
        Ok(Self { home, settings, secrets, mcp })
    }
}
