//! `matins setup`. Each step tries what it is given, saves only what works, and asks only for what is missing.

mod dialogue;
mod discord;
mod model;
mod upkeep;

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use matins_config::{Config, Home, say};
use url::Url;

use dialogue::Dialogue;

#[derive(clap::Args)]
#[command(
    after_help = "Secrets are never flags. A script passes them in the environment, and they are saved to .env: \
    DISCORD_TOKEN, the model's key, and MATINS_PUSH_ADDRESS."
)]
pub struct Options {
    /// Ask nothing: take the flags, the environment and the defaults
    #[arg(long, short)]
    yes: bool,
    /// Leave Discord as it is
    #[arg(long)]
    no_discord: bool,
    /// Put a model of this provider first; openai is any compatible server
    #[arg(long, value_parser = ["anthropic", "openai", "ollama", "claude-cli", "builtin"])]
    provider: Option<String>,
    /// That model's name
    #[arg(long, requires = "provider", value_name = "NAME")]
    model: Option<String>,
    /// That model's server
    #[arg(long, requires = "provider", value_name = "URL")]
    model_url: Option<Url>,
    /// The name of the variable that holds that model's key
    #[arg(long, requires = "provider", value_name = "VARIABLE")]
    key_env: Option<String>,
    /// The most to spend on models in a day
    #[arg(long, value_name = "DOLLARS")]
    daily_cap: Option<f64>,
    /// The most to spend on models in a month
    #[arg(long, value_name = "DOLLARS")]
    monthly_cap: Option<f64>,
    /// Add a route for alerts of this kind, at the address in MATINS_PUSH_ADDRESS
    #[arg(long, value_parser = ["ntfy", "slack", "webhook"], value_name = "KIND")]
    push: Option<String>,
    /// Where the nightly backups go
    #[arg(long, value_name = "FOLDER")]
    backup_folder: Option<PathBuf>,
    /// Do not install or restart the service
    #[arg(long)]
    no_service: bool,
}

struct Setup {
    home: Home,
    options: Options,
    dialogue: Dialogue,
}

pub async fn run(home: Home, options: Options, json: bool) -> Result<()> {
    let setup = Setup { home, dialogue: Dialogue::new(!options.yes, json), options };
    tokio::select! {
        biased;
        // Dropping the steps takes back whatever was being tried.
        _ = tokio::signal::ctrl_c() => Err(anyhow!("\n{}", say!("setup-interrupted"))),
        done = setup.steps() => done,
    }
}

impl Setup {
    async fn steps(&self) -> Result<()> {
        self.discord().await?;
        self.model().await?;
        self.cap()?;
        self.push().await?;
        self.backup().await?;
        self.service().await?;
        self.dialogue.finish()
    }

    fn config(&self) -> Result<Config> {
        Config::load(self.home.clone())
    }
}
