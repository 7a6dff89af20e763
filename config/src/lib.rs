//! Typed settings, the data folder's paths, secrets and fixed wording. Knows no other crate.

mod home;
mod live;
mod secrets;
mod settings;
pub mod wording;

pub use home::Home;
pub use live::Live;
pub use secrets::{Secret, Secrets};
pub use settings::{
    DiscordSettings, EmbedderProvider, EmbedderSettings, MemorySettings, ModelSettings, Provider, Role, Settings,
    language_tag, read_if_present,
};

/// Everything read from the data folder and the environment.
#[derive(Clone, Debug)]
pub struct Config {
    pub home: Home,
    pub settings: Settings,
    pub secrets: Secrets,
}

impl Config {
    pub fn load(home: Home) -> anyhow::Result<Self> {
        Ok(Self { settings: Settings::load(&home.settings())?, secrets: Secrets::load(&home.secrets())?, home })
    }
}
