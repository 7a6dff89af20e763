//! Whether the topics and the people that settings name exist. One that does not is valid, and has no effect.

use anyhow::Result;
use matins_config::{MemorySettings, Settings, say};
use matins_store::Standing;
use serde::{Deserialize, Serialize};

use crate::profile::named;
use crate::{Assistant, Caller};

/// Those that exist, in lower case.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Names {
    topics: Vec<String>,
    /// Each one's name and number.
    people: Vec<String>,
}

impl Assistant {
    pub(crate) async fn names(&self, caller: Caller) -> Result<Names> {
        self.owner(caller)?;
        self.wiki.tend().await?;
        Ok(Names {
            topics: self.wiki.topics().into_iter().map(|topic| topic.name).collect(),
            people: self.paired().iter().flat_map(|it| [it.name.to_lowercase(), it.id.to_string()]).collect(),
        })
    }
}

impl Names {
    /// Whether the settings name any that only the data folder can vouch for.
    pub fn occur_in(settings: &Settings) -> bool {
        settings.memory.sensitive_topics != MemorySettings::default().sensitive_topics
            || capped_people(settings).next().is_some()
    }

    /// A sentence for each that does not exist.
    pub fn remarks_on(&self, settings: &Settings) -> Vec<String> {
        let topics = settings.memory.sensitive_topics.iter().filter(|name| !self.topics.contains(name));
        let people = capped_people(settings).filter(|name| !self.people.contains(&name.to_lowercase()));
        topics
            .map(|name| say!("settings-unknown-topic", name = name, topics = self.topics.join(", ")))
            .chain(people.map(|name| say!("settings-unknown-person", name = name)))
            .collect()
    }
}

fn capped_people(settings: &Settings) -> impl Iterator<Item = &String> {
    settings.budget.people.keys().filter(|name| named::<Standing>(name).is_none())
}
