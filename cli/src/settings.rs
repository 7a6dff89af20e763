//! `matins settings`: the form of `matins.toml`.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use clap::Subcommand;
use matins_assistant::{Names, Request, Response, check_settings};
use matins_config::{Config, Home, Settings, read_if_present, say, without_quotation};
use serde_json::json;

use crate::screen::{print_json, print_line};
use crate::session::Session;

#[derive(Subcommand)]
pub enum Action {
    /// Print a commented example of matins.toml
    Example,
    /// Print the JSON Schema of matins.toml
    Schema,
    /// Check a file's keys and values, and the topics and people that it names
    Check {
        /// By default, matins.toml in the data folder
        file: Option<PathBuf>,
    },
}

pub fn run(action: Action, json: bool) -> Result<()> {
    match action {
        Action::Example => print_line(Settings::EXAMPLE.trim_end()),
        Action::Schema => print_line(&serde_json::to_string_pretty(&Settings::schema())?),
        Action::Check { file } => check(file, json),
    }
}

fn check(file: Option<PathBuf>, json: bool) -> Result<()> {
    let is_named = file.is_some();
    let path = file.map_or_else(|| Home::open().map(|home| home.settings()), Ok)?;
    let is_there = read_if_present(&path)?.is_some();
    ensure!(is_there || !is_named, say!("service-absent", path = path.display()));
    let load = || Settings::load(&path).map_err(|error| anyhow!(without_quotation(&error)));
    let (settings, mut remarks) = (load()?, Vec::new());
    if Names::occur_in(&settings) {
        remarks = unknown_names(load)?;
    }
    if let Err(error) = Config::with(settings, Home::open()?).and_then(|config| check_settings(&config)) {
        // Another file may be meant for other secrets than this data folder's.
        ensure!(is_named, error);
        remarks.push(format!("{error:#}"));
    }
    let shown = path.display();
    let sentence =
        if is_there { say!("settings-valid", path = shown) } else { say!("settings-defaults", path = shown) };
    if json {
        return print_json(&json!({ "result": sentence, "path": path, "remarks": remarks }));
    }
    remarks.iter().for_each(|remark| eprintln!("{remark}"));
    print_line(&sentence)
}

/// From here on, the wording is in the language of the file that `load` reads.
fn unknown_names(load: impl Fn() -> Result<Settings>) -> Result<Vec<String>> {
    let names = crate::in_data_folder(async |home| {
        Session::with(home, async |session| session.request(Request::Names, drop).await).await
    });
    // Opening the data folder has chosen the language of its own settings.
    let settings = load()?;
    Ok(match names {
        Ok(Response::Names(names)) => names.remarks_on(&settings),
        Ok(_) => vec![say!("holder-other-version")],
        Err(error) => vec![without_quotation(&error)],
    })
}
