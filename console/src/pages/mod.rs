//! The pages. Each gives what it shows both as HTML and as data, from use cases that check who is asking.

mod approvals;
mod chat;
mod dev;
mod exits;
mod incidents;
mod jobs;
mod memory;
mod models;
mod teams;
mod today;
mod turns;
mod usage;
mod wiki;

use anyhow::{Result, ensure};
use futures::FutureExt;
use futures::future::BoxFuture;
use matins_config::say;
use matins_store::Standing;
use maud::Markup;
use serde_json::Value;

use crate::visit::Visit;

#[derive(Default)]
pub(crate) struct View {
    pub above: Markup,
    /// It is kept current while the page is open, so nothing is typed into it at length.
    pub live: Option<Markup>,
    pub below: Markup,
    pub data: Value,
}

pub(crate) struct Page {
    pub name: &'static str,
    pub title: fn() -> String,
    pub parameters: &'static [&'static str],
    /// Of those who may see it.
    least: Standing,
    build: fn(&Visit) -> BoxFuture<'_, Result<View>>,
}

pub(crate) static PAGES: [Page; 13] = [
    Page {
        name: "today",
        title: || say!("console-today"),
        parameters: &[],
        least: Standing::Guest,
        build: |it| today::view(it).boxed(),
    },
    Page {
        name: "chat",
        title: || say!("console-chat"),
        parameters: &[],
        least: Standing::Guest,
        build: |it| chat::view(it).boxed(),
    },
    Page {
        name: "memory",
        title: || say!("console-memory"),
        parameters: &["q", "id", "page"],
        least: Standing::Guest,
        build: |it| memory::view(it).boxed(),
    },
    Page {
        name: "wiki",
        title: || say!("console-wiki"),
        parameters: &["name"],
        least: Standing::Guest,
        build: |it| wiki::view(it).boxed(),
    },
    Page {
        name: "jobs",
        title: || say!("console-jobs"),
        parameters: &["name"],
        least: Standing::Guest,
        build: |it| jobs::view(it).boxed(),
    },
    Page {
        name: "incidents",
        title: || say!("console-incidents"),
        parameters: &[],
        least: Standing::Guest,
        build: |it| incidents::view(it).boxed(),
    },
    Page {
        name: "approvals",
        title: || say!("console-approvals"),
        parameters: &[],
        least: Standing::Guest,
        build: |it| approvals::view(it).boxed(),
    },
    Page {
        name: "teams",
        title: || say!("console-teams"),
        parameters: &["id"],
        least: Standing::Family,
        build: |it| teams::view(it).boxed(),
    },
    Page {
        name: "turns",
        title: || say!("console-turns"),
        parameters: &["id"],
        least: Standing::Guest,
        build: |it| turns::view(it).boxed(),
    },
    Page {
        name: "dev",
        title: || say!("console-dev"),
        parameters: &["id"],
        least: Standing::Owner,
        build: |it| dev::view(it).boxed(),
    },
    Page {
        name: "usage",
        title: || say!("console-usage"),
        parameters: &[],
        least: Standing::Owner,
        build: |it| usage::view(it).boxed(),
    },
    Page {
        name: "models",
        title: || say!("console-models"),
        parameters: &[],
        least: Standing::Owner,
        build: |it| models::view(it).boxed(),
    },
    Page {
        name: "exits",
        title: || say!("console-exits"),
        parameters: &[],
        least: Standing::Owner,
        build: |it| exits::view(it).boxed(),
    },
];

impl Page {
    pub fn named(name: &str) -> Option<&'static Self> {
        PAGES.iter().find(|page| page.name == name)
    }

    pub fn admits(&self, visit: &Visit) -> bool {
        visit.person.role.is_some_and(|role| role <= self.least)
    }

    pub async fn view(&self, visit: &Visit) -> Result<View> {
        ensure!(self.admits(visit), say!("owner-only"));
        (self.build)(visit).await
    }
}

impl View {
    fn fixed(above: Markup, data: Value) -> Self {
        Self { above, data, ..Self::default() }
    }

    fn live(live: Markup, data: Value) -> Self {
        Self { live: Some(live), data, ..Self::default() }
    }
}
