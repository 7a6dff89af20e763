//! How a fact and its source read on a page.

use std::collections::HashMap;

use jiff::tz::TimeZone;
use matins_config::say;
use matins_store::{Fact, FactKind, PersonId};

use crate::markup::{Targets, escaped, linked};
use crate::page::Style;

pub(crate) struct HouseStyle {
    pub pages: Targets,
    /// The pages of people and projects.
    pub named: Vec<String>,
    pub names: HashMap<PersonId, String>,
    pub is_household: bool,
    pub zone: TimeZone,
}

impl Style for HouseStyle {
    fn statement(&self, fact: &Fact) -> String {
        let text = linked(&escaped(&fact.text), &self.named.iter().map(String::as_str).collect::<Vec<_>>());
        let since = fact.since.date(&self.zone);
        let text = match fact.until {
            Some(until) => say!("wiki-past", text = text, since = since, until = until.date(&self.zone)),
            None if fact.kind == FactKind::Digest => format!("{since}: {text}"),
            None => text,
        };
        // "I" could be anyone here.
        let name = &self.names[&fact.person];
        if self.is_household && !text.contains(name) { format!("{name}: {text}") } else { text }
    }

    fn source(&self, fact: &Fact) -> String {
        let (name, date) = (&self.names[&fact.person], fact.created_at.date(&self.zone));
        let place = match (&fact.link, fact.message) {
            (Some(link), _) => format!("[{}]({link})", say!("wiki-source-message")),
            (None, Some(_)) => say!("wiki-source-terminal"),
            (None, None) => say!("wiki-source-direct"),
        };
        say!("wiki-source", id = fact.id, name = name, date = date, place = place)
    }

    fn has_page(&self, link: &str) -> bool {
        self.pages.has(link)
    }
}
