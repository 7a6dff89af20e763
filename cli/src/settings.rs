//! `matins settings`: the form of `matins.toml`.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use clap::Subcommand;
use matins_config::{Home, Settings, read_if_present, say, without_quotation};
use serde_json::json;

use crate::screen::{print_json, print_line};

#[derive(Subcommand)]
pub enum Action {
    /// Print a commented example of matins.toml
    Example,
    /// Print the JSON Schema of matins.toml
    Schema,
    /// Check a file's keys and values, without contacting anything that it names
    Check {
        /// By default, matins.toml in the data folder
        file: Option<PathBuf>,
    },
}

pub fn run(action: Action, json: bool) -> Result<()> {
    match action {
        Action::Example => print_line(Settings::EXAMPLE.trim_end()),
        Action::Schema => print_line(&serde_json::to_string_pretty(&Settings::schema())?),
        Action::Check { file } => {
            let path = file.map_or_else(|| Home::open().map(|home| home.settings()), Ok)?;
            let text = read_if_present(&path)?.with_context(|| say!("service-absent", path = path.display()))?;
            Settings::parse(&text).map_err(|error| anyhow!("{}: {}", path.display(), without_quotation(&error)))?;
            let sentence = say!("settings-valid", path = path.display());
            if json { print_json(&json!({ "result": sentence, "path": path })) } else { print_line(&sentence) }
        }
    }
}
