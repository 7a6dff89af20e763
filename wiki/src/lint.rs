//! What is wrong with a person's pages.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use anyhow::Result;
use matins_config::DAY;
use matins_store::{Fact, FactKind, FactState, Facts, Millis, Person};
use serde::{Deserialize, Serialize};

use crate::Wiki;
use crate::markup::{Targets, keys_to, link_key, links};

/// By then a plan has most likely been carried out or dropped.
const PLANS_LAST: Duration = DAY.saturating_mul(180);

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

        let (pages, targets) = (desk.in_care_of(person), Targets::of(desk.stamps.keys()));
        // The pages that have each link.
        let mut linking = HashMap::<String, Vec<&String>>::new();
        for page in &pages {
            let stale = self.store.facts(Facts::OnPage(page)).await?.into_iter().filter(is_stale);
            findings.extend(stale.map(|fact| finding(Flaw::Stale, page, vec![fact.text])));
            let content = self.store.page(page).await?.unwrap_or_default();
            for link in links(&content).into_iter().collect::<BTreeSet<_>>() {
                let is_attachment =
                    link.rsplit_once('.').is_some_and(|(_, end)| end != "md" && (2..=4).contains(&end.len()));
                if !is_attachment && !targets.has(link) {
                    findings.push(finding(Flaw::BrokenLink, page, vec![link.to_owned()]));
                }
                linking.entry(link_key(link)).or_default().push(page);
            }
        }
        let is_linked = |page: &String| {
            keys_to(&page.to_lowercase()).filter_map(|key| linking.get(key)).flatten().any(|from| *from != page)
        };
        // A topic's own page is a place to start from, and needs no link.
        let is_orphan = |page: &&String| !is_linked(page) && desk.is_subject(page);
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
