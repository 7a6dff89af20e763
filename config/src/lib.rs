//! Typed settings, the data folder's paths, secrets and fixed wording. Knows no other crate.

mod budget;
mod home;
mod live;
mod operations;
mod secrets;
mod settings;
mod span;
mod tools;
pub mod wording;

pub use budget::{Amount, BudgetSettings, Caps, Price, RunKind};
pub use home::Home;
pub use live::Live;
pub use operations::{AlertSettings, BackupSettings, Hours, RouteKind, RouteSettings, Severity, SupervisorSettings};
pub use secrets::{Secret, Secrets};
pub use settings::{
    DiscordSettings, EmbedderProvider, EmbedderSettings, MemorySettings, ModelSettings, Provider, Role, RoleRule,
    Settings, language_tag, one_or_more, pattern, read_if_present, without_quotation,
};
pub use span::{Span, span_text};
pub use tools::{McpServer, ToolSettings, full_path};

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
        let (settings, mcp) = (Settings::load(&home.settings())?, tools::mcp_servers(&home.mcp())?);
        let named = settings.models.iter().flat_map(|model| &model.key_env).chain(&settings.embedder.key_env);
        let elsewhere = mcp.values().flat_map(|server| server.env.iter().chain(&server.headers));
        let secrets = Secrets::load(&home.secrets(), named, elsewhere)?;
        Ok(Self { home, settings, secrets, mcp })
    }
}
