//! The topics, and the page that each fact belongs on.

use anyhow::{Result, ensure};
use matins_config::say;
use matins_rag::Chunker;
use serde::{Deserialize, Serialize};

pub(crate) const FILE: &str = "schema.toml";
pub(crate) const SHIPPED: &str = include_str!("../schema.toml");
/// The topic of digests. It has a page for each month.
pub(crate) const JOURNAL: &str = "journal";
pub(crate) const INDEX: &str = "index";
pub(crate) const LOG: &str = "log";
const LONGEST_NAME: usize = 48;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Schema {
    /// Never empty.
    pub topics: Vec<Topic>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Topic {
    pub name: String,
    #[serde(default)]
    about: String,
    #[serde(default, skip_serializing)]
    words: Vec<String>,
    #[serde(skip_serializing)]
    folder: Option<String>,
    #[serde(default, skip_serializing)]
    pub(crate) named: bool,
}

impl Topic {
    pub(crate) fn description(&self) -> String {
        format!("{}: {}", self.name, self.about)
    }
}

impl Schema {
    pub(crate) fn shipped() -> Self {
        Self::parse(SHIPPED).expect("the shipped schema is valid")
    }

    pub(crate) fn parse(text: &str) -> Result<Self> {
        let mut schema: Self = toml::from_str(text)?;
        ensure!(!schema.topics.is_empty(), say!("wiki-no-topics"));
        for topic in &mut schema.topics {
            topic.name = topic.name.to_lowercase();
            for name in [&topic.name].into_iter().chain(&topic.folder) {
                let is_free = ![JOURNAL, INDEX, LOG].contains(&name.as_str());
                ensure!(is_free && !name.is_empty() && *name == file_name(name), say!("wiki-bad-topic", name = name));
            }
        }
        Ok(schema)
    }

    pub(crate) fn topic(&self, name: &str) -> Option<&Topic> {
        let name = name.trim().to_lowercase();
        self.topics.iter().find(|topic| topic.name == name)
    }

    /// The first topic that has one of the text's words, so that order puts the sensitive ones before the rest.
    pub(crate) fn guess(&self, text: &str, chunker: Chunker) -> &Topic {
        let stems = chunker.stems(text);
        let has = |topic: &&Topic| topic.words.iter().any(|word| stems.contains(&chunker.stem(&word.to_lowercase())));
        self.topics.iter().find(has).unwrap_or(&self.topics[0])
    }

    /// The page within a folder. A subject has its own below the topic's.
    pub(crate) fn page(&self, topic: &str, subject: &str) -> String {
        let folder = self.topic(topic).and_then(|topic| topic.folder.as_deref());
        let subject = Some(file_name(subject)).filter(|name| !name.is_empty());
        folder.into_iter().chain([topic]).chain(subject.as_deref()).collect::<Vec<_>>().join("/")
    }

    /// The topic and subject of whatever is written on a page.
    pub(crate) fn filing_of(&self, page: &str) -> (String, String) {
        let page =
            page.to_lowercase().split('/').zip(page.split('/')).map(|(a, b)| (a.to_owned(), b)).collect::<Vec<_>>();
        let topic = page.iter().rev().find(|(lower, _)| lower == JOURNAL || self.topic(lower).is_some());
        let topic = topic.map_or(&self.topics[0].name, |(lower, _)| lower);
        let subject = page.last().filter(|(lower, _)| lower != topic).map_or("", |(_, name)| name);
        (topic.clone(), subject.to_owned())
    }
}

/// Safe as a file's name and in a link, whatever it was made from.
pub(crate) fn file_name(name: &str) -> String {
    let words = name.split(|character: char| !character.is_alphanumeric() && !"-_'".contains(character));
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    name.chars().take(LONGEST_NAME).collect::<String>().trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subject_cannot_leave_its_folder() {
        let schema = Schema::shipped();
        assert_eq!(schema.page("people", "../../.env"), "people/env");
        assert_eq!(schema.page("people", "//"), "people");
        assert_eq!(schema.page("ops", ""), "domains/ops");
    }

    #[test]
    fn a_page_says_what_its_lines_are_about() {
        let filing = |page| Schema::shipped().filing_of(page);
        assert_eq!(filing("Health"), ("health".into(), "".into()));
        assert_eq!(filing("people/Ada"), ("people".into(), "Ada".into()));
        assert_eq!(filing("Recipes"), ("profile".into(), "Recipes".into()));
    }
}
