//! A team's file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use matins_config::{Home, read_if_present, say};
use matins_models::Role;
use serde::{Deserialize, Serialize};

const MOST_MEMBERS: usize = 8;

macro_rules! shipped {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../teams/", $name, ".toml")))),*] };
}

const SHIPPED: &[(&str, &str)] =
    &shipped!("council", "infra", "record", "brand", "career", "academy", "trend", "recon", "board");

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Team {
    #[serde(default)]
    pub about: String,
    pub(super) lead: String,
    /// The form of its report.
    #[serde(default)]
    pub(super) report: String,
    #[serde(default = "memory")]
    pub sources: Vec<DataSource>,
    /// In US dollars, for one run.
    #[serde(default = "a_dollar")]
    pub budget: f64,
    /// Each cited page must have been opened, and bear out its figures and quotations.
    #[serde(default)]
    pub(super) research: bool,
    /// Every member takes every request, so the lead makes no plan.
    #[serde(default)]
    pub(super) everyone: bool,
    pub members: Vec<Member>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Member {
    pub name: String,
    pub(super) role: String,
    #[serde(default)]
    pub(super) tools: Vec<String>,
    pub(super) model: Option<Role>,
}

/// What every member is shown, as far as the run's readers may see it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DataSource {
    Memory,
    Goals,
    Commitments,
    Decisions,
    Audit,
    Spend,
    Watches,
    Jobs,
    Feeds,
    Prices,
}

fn memory() -> Vec<DataSource> {
    vec![DataSource::Memory]
}

fn a_dollar() -> f64 {
    1.0
}

impl Team {
    /// The shipped ones and the user's own, each with its file if it has one.
    pub fn names(home: &Home) -> BTreeMap<String, Option<PathBuf>> {
        let files = std::fs::read_dir(home.teams()).into_iter().flatten().flatten().map(|entry| entry.path());
        let own = files.filter(|path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml")));
        let own = own.filter_map(|path| Some((path.file_stem()?.to_str()?.to_lowercase(), Some(path))));
        SHIPPED
            .iter()
            .map(|(name, _)| ((*name).to_owned(), None))
            .chain(own)
            .filter(|(name, _)| !name.starts_with('.'))
            .collect()
    }

    pub fn load(home: &Home, name: &str) -> Result<Self> {
        let names = Self::names(home);
        let unknown = || say!("team-unknown", name = name, names = Vec::from_iter(names.keys().cloned()).join(", "));
        let Some(path) = names.get(name).with_context(unknown)? else {
            return Ok(toml::from_str(SHIPPED.iter().find(|(own, _)| *own == name).with_context(unknown)?.1)?);
        };
        let read = || {
            let team: Self = toml::from_str(&read_if_present(path)?.unwrap_or_default())?;
            let names: BTreeSet<_> = team.members.iter().map(|member| member.name.to_lowercase()).collect();
            ensure!(
                (1..=MOST_MEMBERS).contains(&names.len()) && names.len() == team.members.len(),
                say!("team-bad-members", limit = MOST_MEMBERS)
            );
            ensure!(team.budget.is_finite() && team.budget >= 0.0, say!("settings-bad-amount"));
            Ok(team)
        };
        read().map_err(|error| anyhow!("{}: {}", path.display(), matins_config::without_quotation(&error)))
    }
}
