//! `[alerts]`, `[backup]` and `[supervisor]`.

use std::num::NonZeroU64;
use std::path::PathBuf;

use jiff::civil::Time;
use jiff::{Timestamp, ZonedDateTime};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::{Span, say};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Info,
    Warning,
    Critical,
}

impl std::str::FromStr for Severity {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        toml::Value::from(text.trim().to_lowercase()).try_into().map_err(|_| say!("alert-bad-severity"))
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AlertSettings {
    pub quiet_hours: Option<Hours>,
    /// In the order that they stand in for one another.
    pub routes: Vec<RouteSettings>,
}

/// Its texts may hold `${NAME}`, which stands for a secret.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("patternProperties" = { "^password$": { "type": "string" } }))]
pub struct RouteSettings {
    pub kind: RouteKind,
    pub url: Option<String>,
    /// A channel, a mail address or a Pushover user key.
    pub to: Option<String>,
    pub from: Option<String>,
    pub user: Option<String>,
    #[serde(alias = "password")]
    pub token: Option<String>,
    severities: Option<Vec<Severity>>,
    private: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RouteKind {
    Discord,
    Ntfy,
    Mail,
    Pushover,
    Slack,
    Webhook,
}

impl RouteSettings {
    /// Whether it is used even when no other route has failed.
    pub fn takes(&self, severity: Severity) -> bool {
        let usually = self.kind == RouteKind::Discord || severity == Severity::Critical;
        self.severities.as_ref().map_or(usually, |severities| severities.contains(&severity))
    }

    pub(crate) fn secrets(&self) -> impl Iterator<Item = &String> {
        let address = match self.kind {
            RouteKind::Discord => None,
            RouteKind::Mail => self.url.as_ref().filter(|url| url.contains('@')),
            RouteKind::Pushover => self.to.as_ref(),
            RouteKind::Ntfy | RouteKind::Slack | RouteKind::Webhook => self.url.as_ref(),
        };
        self.token.iter().chain(address)
    }

    /// Whether the owner alone reads it. Even a topic that takes a token may be open to readers.
    pub fn is_private(&self) -> bool {
        self.private.unwrap_or(matches!(self.kind, RouteKind::Mail | RouteKind::Pushover))
    }
}

/// A part of each day, which may run past midnight.
#[derive(Clone, Copy, Debug)]
pub struct Hours(pub Time, pub Time);

impl Hours {
    /// When they end, if `now` is within them.
    pub fn end_after(self, now: &ZonedDateTime) -> Option<Timestamp> {
        let (Self(from, to), time) = (self, now.time());
        let is_within = if from <= to { from <= time && time < to } else { from <= time || time < to };
        let day = if time < to { now.date() } else { now.date().tomorrow().ok()? };
        is_within.then_some(day.to_datetime(to).to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp())
    }
}

impl<'de> Deserialize<'de> for Hours {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let text = String::deserialize(input)?;
        let time = |text: &str| {
            let (hour, minute) = text.trim().split_once(':').unwrap_or((text.trim(), "0"));
            Time::new(hour.replace("24", "0").parse().ok()?, minute.parse().ok()?, 0, 0).ok()
        };
        let hours = text.split_once(['-', '–']).and_then(|(from, to)| Some(Self(time(from)?, time(to)?)));
        hours.ok_or_else(|| de::Error::custom(say!("settings-bad-hours")))
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BackupSettings {
    #[serde(deserialize_with = "crate::fields::folder")]
    pub folder: Option<PathBuf>,
    /// An age public key.
    pub recipient: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SupervisorSettings {
    pub heartbeat_url: Option<String>,
    pub memory_mb: Option<NonZeroU64>,
    /// For how long Discord may be out of reach before the worker is restarted.
    pub silence: Option<Span>,
}
