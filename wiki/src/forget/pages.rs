//! Takes what is forgotten out of the pages, their earlier versions, the index and the log.

use std::collections::HashSet;

use anyhow::Result;
use matins_store::{Claim, Facts, Person, Source};

use super::Plan;
use crate::HOUSEHOLD;
use crate::desk::Desk;
use crate::markup::{is_footnote, is_statement, leads_to, links, split_front, words};
use crate::schema::{INDEX, LOG};

impl Desk<'_> {
    pub(super) async fn scrub_pages(&mut self, person: &Person, plan: &Plan) -> Result<()> {
        let store = &self.wiki.store;
        for folder in [&person.folder, HOUSEHOLD] {
            let claims = store.claims(folder, None).await?;
            let mut doomed = HashSet::new();
            for claim in claims.values() {
                if self.is_doomed(claim, plan).await? {
                    doomed.insert(claim.words.as_str());
                }
            }
            // On the household's pages, only the owner writes by hand.
            let is_theirs = self.keeper(&format!("{folder}/")).id == person.id;
            let written: HashSet<_> = plan.facts.iter().map(|fact| fact.text.as_str()).collect();
            let goes = |line: &str| {
                let words = words(line);
                let is_by_hand = !claims.contains_key(&words) && !is_footnote(line) && is_theirs;
                let is_shape = line.starts_with("# ") || !is_statement(line) && !links(line).is_empty();
                doomed.contains(words.as_str())
                    || is_by_hand && !is_shape && (written.contains(words.as_str()) || plan.needle.is_in(line))
            };
            for page in store
                .versioned_pages()
                .await?
                .into_iter()
                .filter(|page| self.folder_of(page) == folder)
                .collect::<Vec<_>>()
            {
                for version in store.page_versions(&page).await? {
                    if let Some(rest) = without(&version.content, &goes) {
                        store.rewrite_page_version(version.id, &rest).await?;
                    }
                }
                if let Some(rest) = store.page(&page).await?.and_then(|content| without(&content, &goes)) {
                    store.mark_page_stale(&page).await?;
                    self.write(&page, &rest, None).await?;
                }
            }
            store.remove_claims(folder, &Vec::from_iter(doomed)).await?;
        }
        self.wiki.files.remove_scratch();
        Ok(())
    }

    /// A line that rests on a fact which goes, or that has the words and rests on nothing which stays.
    async fn is_doomed(&self, claim: &Claim, plan: &Plan) -> Result<bool> {
        Ok(match claim.facts[..] {
            [] => plan.needle.is_echoed_in(&claim.words),
            _ if claim.facts.iter().any(|id| plan.sources.contains(&Source::Fact(*id))) => true,
            _ => {
                plan.needle.is_in(&claim.words)
                    && self.wiki.store.facts(Facts::Ids(&claim.facts)).await?.len() < claim.facts.len()
            }
        })
    }

    /// A page's name can be what is forgotten. So a page that has never said anything else leaves no trace.
    pub(super) async fn drop_empty_pages(&mut self, person: &Person, plan: &Plan) -> Result<()> {
        let store = &self.wiki.store;
        for folder in [&person.folder, HOUSEHOLD] {
            let pages: Vec<_> =
                store.versioned_pages().await?.into_iter().filter(|page| self.folder_of(page) == folder).collect();
            let mut dropped = Vec::new();
            for page in &pages {
                let is_named = plan.needle.is_in(self.local(page)) && self.is_subject(page);
                if (is_named || !self.stamps.contains_key(page)) && self.is_empty(page).await? {
                    if self.stamps.contains_key(page) {
                        self.remove(page).await?;
                    }
                    store.remove_page(page, true).await?;
                    dropped.push(page);
                }
            }
            let goes = |line: &str| links(line).iter().any(|link| dropped.iter().any(|page| leads_to(link, page)));
            for page in pages.iter().filter(|_| !dropped.is_empty()) {
                for version in store.page_versions(page).await? {
                    if let Some(rest) = without(&version.content, &|line| goes(line) && !is_statement(line)) {
                        store.rewrite_page_version(version.id, &rest).await?;
                    }
                }
            }
            for file in [INDEX, LOG].map(|file| format!("{folder}/{file}")) {
                if let Some(rest) = self.wiki.files.read(&file)?.and_then(|content| without(&content, &goes)) {
                    self.wiki.files.write(&file, &rest)?;
                }
            }
        }
        Ok(())
    }
}

/// `None` if no line goes.
fn without(content: &str, goes: &dyn Fn(&str) -> bool) -> Option<String> {
    let (front, body) = split_front(content);
    let rest: String = body.split_inclusive('\n').filter(|line| !goes(line.trim_end())).collect();
    (rest.len() < body.len()).then(|| format!("{front}{rest}"))
}
