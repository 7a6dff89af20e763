//! Devices, and which of them someone's words mean.

use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::Value;

use crate::tool::one_line;

const GUARDED: [&str; 6] = ["lock", "alarm_control_panel", "cover", "climate", "valve", "water_heater"];
/// These may work any other device, a lock too.
const INDIRECT: [&str; 7] = ["script", "scene", "automation", "group", "button", "input_button", "update"];
const SHOWN: [&str; 9] = [
    "brightness",
    "current_position",
    "current_temperature",
    "temperature",
    "percentage",
    "volume_level",
    "media_title",
    "duration",
    "finishes_at",
];
const MOST_OFFERED: usize = 15;

#[derive(Clone, Debug, Deserialize, PartialEq)]
pub(super) struct Device {
    pub entity_id: String,
    pub state: String,
    pub attributes: Value,
    #[serde(skip)]
    pub area: Option<String>,
}

fn words(text: &str) -> Vec<String> {
    let all =
        text.split(|it: char| !it.is_alphanumeric()).map(|word| word.to_lowercase().trim_end_matches('s').to_owned());
    all.filter(|word| !["", "the", "in", "my", "all"].contains(&word.as_str())).collect()
}

impl Device {
    pub fn domain(&self) -> &str {
        self.entity_id.split('.').next().unwrap_or_default()
    }

    pub fn always_asks(&self) -> bool {
        GUARDED.contains(&self.domain()) || INDIRECT.contains(&self.domain())
    }

    pub fn is_changing(&self) -> bool {
        ["locking", "unlocking", "opening", "closing", "arming", "disarming", "pending"].contains(&self.state.as_str())
    }

    fn name(&self) -> String {
        one_line(self.attributes["friendly_name"].as_str().unwrap_or(&self.entity_id), 80)
    }

    pub fn label(&self) -> String {
        format!(
            "{} ({}{})",
            self.name(),
            self.entity_id,
            self.area.as_ref().map(|area| format!(", {area}")).unwrap_or_default()
        )
    }

    pub fn line(&self) -> String {
        let unit = self.attributes["unit_of_measurement"].as_str().unwrap_or_default();
        let details = SHOWN
            .iter()
            .filter(|key| !self.attributes[**key].is_null())
            .map(|key| format!(", {key} {}", self.attributes[*key]));
        one_line(&format!("{}: {}{unit}{}", self.label(), self.state, String::from_iter(details)), 400)
    }

    /// A song's title, or a sensor that reads a feed, was written by someone else.
    pub fn has_prose(&self) -> bool {
        self.state.len() > 32 || self.state.contains(' ') || self.attributes["media_title"].is_string()
    }

    /// Whether each word is in its name, its id or its area.
    pub fn matches(&self, query: &str) -> bool {
        let own = words(&self.label());
        words(query).iter().all(|word| own.contains(word))
    }
}

/// One device by its id or name, or all of a kind in an area. The error asks which is meant.
pub(super) fn meant<'a>(devices: &[&'a Device], target: &str) -> Result<Vec<&'a Device>> {
    let (wanted, those) = (words(target), |check: &dyn Fn(&Device) -> bool| {
        Vec::from_iter(devices.iter().copied().filter(|it| check(it)))
    });
    let in_area = those(&|it| {
        it.area.as_ref().is_some_and(|area| {
            [words(&format!("{area} {}", it.domain())), words(&format!("{} {area}", it.domain()))].contains(&wanted)
        })
    });
    let ways = [
        those(&|it| it.entity_id == target),
        those(&|it| words(&it.name()) == wanted),
        those(&|it| !wanted.is_empty() && it.matches(target)),
    ];
    match ways.iter().position(|found| !found.is_empty()) {
        Some(at @ (0 | 1)) if ways[at].len() == 1 => Ok(ways[at].clone()),
        _ if !in_area.is_empty() => Ok(in_area),
        Some(at) if ways[at].len() == 1 => Ok(ways[at].clone()),
        found => {
            let offered =
                found.map_or_else(|| those(&|it| it.state == "on" || it.state == "playing"), |at| ways[at].clone());
            let labels = Vec::from_iter(offered.iter().take(MOST_OFFERED).map(|it| it.label())).join("; ");
            bail!(
                "Nothing was done: {target:?} is not one device. Ask the person which they mean. It could be: {labels}"
            )
        }
    }
}
