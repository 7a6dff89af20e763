//! How a person's people, projects and commitments bear on one another.

use anyhow::Result;
use matins_store::{EntryKind, Person};
use serde::Serialize;

use crate::Assistant;

/// Of each kind.
const MOST: usize = 14;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Map {
    pub nodes: Vec<Node>,
    /// By their places among the nodes. One of the two names the other.
    pub links: Vec<(usize, usize)>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Node {
    pub kind: NodeKind,
    pub label: String,
    pub page: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum NodeKind {
    Person,
    Project,
    Commitment,
}

/// Between spaces, so that only whole words are found in it.
fn words(text: &str) -> String {
    format!(
        " {} ",
        Vec::from_iter(text.to_lowercase().split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty()))
            .join(" ")
    )
}

impl Assistant {
    pub async fn map(&self, person: &Person) -> Result<Map> {
        let (names, mut map, mut texts) = (self.wiki.page_names(person).await?, Map::default(), Vec::new());
        for (kind, folder) in [(NodeKind::Person, "people/"), (NodeKind::Project, "projects/")] {
            for (name, label) in
                Vec::from_iter(names.iter().filter_map(|name| Some((name, name.split_once(folder)?.1))).take(MOST))
            {
                texts.push(words(&self.wiki.page(person, name).await?.text));
                map.nodes.push(Node { kind, label: label.replace('-', " "), page: Some(name.clone()) });
            }
        }
        for entry in self.store.open_entries(person.id, &[EntryKind::Commitment]).await?.into_iter().take(MOST) {
            texts.push(words(&entry.text));
            map.nodes.push(Node { kind: NodeKind::Commitment, label: entry.text, page: None });
        }
        let labels = Vec::from_iter(map.nodes.iter().map(|node| words(&node.label)));
        let pairs = (0..texts.len()).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
        let are_linked = |&(one, other): &(usize, usize)| {
            map.nodes[one].kind != map.nodes[other].kind
                && (texts[one].contains(&labels[other]) || texts[other].contains(&labels[one]))
        };
        map.links = pairs.filter(are_linked).collect();
        Ok(map)
    }
}
