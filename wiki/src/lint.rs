//! What is wrong with a person's pages.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use matins_store::{Fact, FactKind, FactState, Facts, Millis, Person};
use serde::{Deserialize, Serialize};

use crate::Wiki;
use crate::markup::{leads_to, links};

/// By then a plan has most likely been carried out or dropped.
const PLANS_LAST: Duration = Duration::from_secs(180 * 24 * 60 * 60);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub flaw: Flaw,
    pub page: String,
    /// The claims or the link that it is about.
    pub texts: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Flaw {
    Contradiction,
    /// An old plan, or a hand-written line whose fact has ended.
    Stale,
    Orphan,
    BrokenLink,
}

impl Wiki {
    /// Needs no model: contradictions are those that a review has found.
    pub async fn lint(&self, person: &Person) -> Result<Vec<Finding>> {
        let disputes = self.disputes(person.id).await?;
        let desk = self.tended().await?;
        let name = |page: &str| {
            desk.named(person, [page.to_owned()].into_iter()).pop().map(|(name, _)| name).unwrap_or_default()
        };
        let finding = |flaw, page: &str, texts| Finding { flaw, page: name(page), texts };
        let mut findings: Vec<_> = disputes
            .into_iter()
            .map(|(old, new)| finding(Flaw::Contradiction, &old.page, vec![old.text, new.text]))
            .collect();

        let (pages, mut linked) = (desk.in_care_of(person), HashSet::new());
        for page in &pages {
            let stale = self.store.facts(Facts::OnPage(page)).await?.into_iter().filter(is_stale);
            findings.extend(stale.map(|fact| finding(Flaw::Stale, page, vec![fact.text])));
            let content = self.store.page(page).await?.unwrap_or_default();
            for link in links(&content).into_iter().collect::<std::collections::BTreeSet<_>>() {
                let is_attachment =
                    link.rsplit_once('.').is_some_and(|(_, end)| end != "md" && (2..=4).contains(&end.len()));
                let targets: Vec<_> = pages.iter().filter(|other| leads_to(link, other)).collect();
                if targets.is_empty() && !is_attachment && !desk.has_page(link) {
                    findings.push(finding(Flaw::BrokenLink, page, vec![link.to_owned()]));
                }
                linked.extend(targets.into_iter().filter(|other| *other != page));
            }
        }
        // A topic's own page is a place to start from, and needs no link.
        let is_orphan = |page: &&String| !linked.contains(page) && desk.is_subject(page);
        findings.extend(pages.iter().filter(is_orphan).map(|page| finding(Flaw::Orphan, page, Vec::new())));
        Ok(findings)
    }
}

fn is_stale(fact: &Fact) -> bool {
    match fact.kind {
        FactKind::Plan => fact.is_current() && Millis::now().since(fact.since) > PLANS_LAST,
        FactKind::Written => fact.state == FactState::Kept && fact.until > Some(fact.created_at),
        _ => false,
    }
}
