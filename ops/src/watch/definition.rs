//! A watch's file.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use matins_config::{Severity, Span, say};
use matins_host::quoted;
use serde::Deserialize;

use crate::folder::Defined;
use crate::rules::Rule;

/// With a remedy, so that a service is back within seconds.
const QUICKLY: Duration = Duration::from_secs(2);
const USUALLY: Duration = Duration::from_secs(30);
const USUAL_TRIES: usize = 3;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Watch {
    http: Option<String>,
    tcp: Option<String>,
    process: Option<String>,
    unit: Option<String>,
    user_unit: Option<String>,
    container: Option<String>,
    command: Option<String>,
    disk: Option<String>,
    memory: Option<Percent>,
    certificate: Option<String>,
    file: Option<String>,
    /// What the page must have.
    pub(super) contains: Option<String>,
    /// How full the disk may be.
    pub(super) limit: Option<Percent>,
    /// How old the file may be, or how soon the certificate may expire.
    pub(super) age: Option<Span>,
    remedy: Option<String>,
    pub(super) log: Option<String>,
    pub(super) folder: Option<String>,
    every: Option<Span>,
    pub(super) timeout: Option<Span>,
    /// For which a remedy is given time to work.
    pub(super) settle: Option<Span>,
    tries: Option<usize>,
    severity: Option<Severity>,
    pub(super) diagnose: Option<bool>,
    pub(crate) rules: Vec<Rule>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Percent(pub f64);

impl<'de> Deserialize<'de> for Percent {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let number = toml::Value::deserialize(input)?.to_string().trim_matches(['"', '%', ' ']).parse().ok();
        let bad = || serde::de::Error::custom(say!("watch-bad-percent"));
        number.filter(|number| (1.0..=100.0).contains(number)).map(Self).ok_or_else(bad)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Target<'a> {
    Http(&'a str),
    Tcp(&'a str),
    Process(&'a str),
    /// With the flag that chooses its manager.
    Unit(&'a str, &'static str),
    Container(&'a str),
    Command(&'a str),
    Disk(&'a str),
    Memory(f64),
    Certificate(&'a str),
    File(&'a str),
}

impl Defined for Watch {
    fn check(&self) -> Result<()> {
        let [target] = self.targets()[..] else { bail!(say!("watch-one-target")) };
        let is_web = |url| url::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        match target {
            Target::Http(url) => ensure!(is_web(url), say!("settings-bad-url")),
            Target::Tcp(address) => ensure!(
                address.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok()),
                say!("watch-bad-tcp")
            ),
            Target::File(_) => ensure!(self.age.is_some(), say!("watch-no-age")),
            _ => {}
        }
        ensure!(self.remedy.as_deref() != Some("restart") || self.restart().is_some(), say!("watch-bad-restart"));
        [&self.disk, &self.file, &self.log, &self.folder]
            .into_iter()
            .flatten()
            .try_for_each(|text| path(text).map(drop))
    }
}

pub(super) fn path(text: &str) -> Result<PathBuf> {
    matins_config::full_path(text).with_context(|| say!("watch-bad-path", path = text))
}

impl Watch {
    fn targets(&self) -> Vec<Target<'_>> {
        fn filled(text: &Option<String>) -> Option<&str> {
            text.as_deref().map(str::trim).filter(|text| !text.is_empty())
        }
        let targets = [
            filled(&self.http).map(Target::Http),
            filled(&self.tcp).map(Target::Tcp),
            filled(&self.process).map(Target::Process),
            filled(&self.unit).map(|name| Target::Unit(name, "--system")),
            filled(&self.user_unit).map(|name| Target::Unit(name, "--user")),
            filled(&self.container).map(Target::Container),
            filled(&self.command).map(Target::Command),
            filled(&self.disk).map(Target::Disk),
            self.memory.map(|Percent(limit)| Target::Memory(limit)),
            filled(&self.certificate).map(Target::Certificate),
            filled(&self.file).map(Target::File),
        ];
        targets.into_iter().flatten().collect()
    }

    pub(super) fn kind(&self) -> Target<'_> {
        self.targets()[0]
    }

    pub(crate) fn target(&self) -> String {
        let (kind, what) = match self.kind() {
            Target::Http(url) => ("http", url),
            Target::Tcp(address) => ("tcp", address),
            Target::Process(name) => ("process", name),
            Target::Unit(name, _) => ("unit", name),
            Target::Container(name) => ("container", name),
            Target::Command(command) => ("command", command),
            Target::Disk(path) => ("disk", path),
            Target::Memory(limit) => return format!("memory {limit}%"),
            Target::Certificate(place) => ("certificate", place),
            Target::File(path) => ("file", path),
        };
        format!("{kind} {what}")
    }

    fn is_service(&self) -> bool {
        !matches!(self.kind(), Target::Disk(_) | Target::Memory(_) | Target::Certificate(_) | Target::File(_))
    }

    /// The command that restarts it without a remedy of the owner's.
    fn restart(&self) -> Option<String> {
        match self.kind() {
            Target::Unit(name, manager) => {
                Some(format!("systemctl {manager} --no-ask-password restart -- {}", quoted(name)))
            }
            Target::Container(name) => Some(format!("{} restart -- {}", container_program(), quoted(name))),
            _ => None,
        }
    }

    pub(crate) fn remedy(&self) -> Option<String> {
        self.remedy.clone().and_then(|remedy| if remedy == "restart" { self.restart() } else { Some(remedy) })
    }

    /// What a restart by hand runs.
    pub(super) fn restart_by_hand(&self) -> Option<String> {
        self.remedy().or_else(|| self.restart())
    }

    pub(super) fn every(&self) -> Duration {
        let usual = match self.kind() {
            Target::Certificate(_) => crate::HOUR,
            _ if self.is_service() && (self.remedy.is_some() || !self.rules.is_empty()) => QUICKLY,
            _ => USUALLY,
        };
        self.every.map_or(usual, |it| it.0)
    }

    pub(super) fn tries(&self) -> usize {
        self.tries.unwrap_or(USUAL_TRIES)
    }

    /// Of a failure that nothing has repaired.
    pub(super) fn severity(&self) -> Severity {
        self.severity.unwrap_or(if self.is_service() { Severity::Critical } else { Severity::Warning })
    }

    pub(super) fn folder(&self) -> Option<PathBuf> {
        path(self.folder.as_deref()?).ok()
    }
}

pub(super) fn container_program() -> &'static str {
    if matins_host::find_program("docker").is_none() && matins_host::find_program("podman").is_some() {
        "podman"
    } else {
        "docker"
    }
}
