//! Takes what is forgotten out of the pages, their earlier versions, the index and the log.

use std::collections::HashSet;

use anyhow::Result;
use matins_store::{Claim, Fact, Facts, Person, Source};

use super::{Needle, Plan};
use crate::HOUSEHOLD;
use crate::desk::Desk;
use crate::markup::{cited, is_footnote, is_statement, leads_to, links, words};
use crate::schema::{INDEX, LOG};

impl Desk<'_> {
    pub(super) async fn scrub_pages(&mut self, folder: &str, person: &Person, plan: &Plan) -> Result<()> {
        let (store, files) = (&self.wiki.store, &self.wiki.files);
        let (claims, mut doomed) = (store.claims(folder, None).await?, HashSet::new());
        for claim in claims.values() {
            if self.is_doomed(claim, plan).await? {
                doomed.insert(claim.words.as_str());
            }
        }
        // On the household's pages, only the owner writes by hand.
        let is_theirs = self.keeper(&format!("{folder}/")).id == person.id;
        let written: HashSet<_> = plan.facts.iter().map(|fact| fact.text.as_str()).collect();
        for page in self.versioned_in(folder).await? {
            let blank = self.blank(&page);
            let goes = |line: &str| {
                let words = words(line);
                let is_by_hand = is_theirs && !claims.contains_key(&words) && !blank.lines().any(|own| own == line);
                let is_source =
                    is_footnote(line) && cited(line).iter().any(|id| plan.sources.contains(&Source::Fact(*id)));
                let is_entry = !is_statement(line) && links(line).iter().any(|link| self.has_page(link));
                is_source
                    || doomed.contains(words.as_str())
                    || is_by_hand && !is_entry && (written.contains(words.as_str()) || plan.needle.is_in(line))
            };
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
        if is_theirs {
            self.strike_from_lists(folder, &|line| links(line).is_empty() && plan.needle.is_in(line))?;
        }
        files.remove_scratch();
        store.remove_claims(folder, &Vec::from_iter(doomed)).await
    }

    /// Whether any version of a page that the person writes in has it.
    pub(super) async fn has_written(&self, person: &Person, needle: &Needle) -> Result<bool> {
        for folder in
            [&person.folder, HOUSEHOLD].into_iter().filter(|folder| self.keeper(&format!("{folder}/")).id == person.id)
        {
            let (claims, mut texts) = (self.wiki.store.claims(folder, None).await?, HashSet::new());
            for page in self.versioned_in(folder).await? {
                let blank = self.blank(&page);
                for version in self.wiki.store.page_versions(&page).await? {
                    texts.extend(version.content.lines().filter(|line| !blank.contains(line)).map(str::to_owned));
                }
            }
            texts.extend(
                self.wiki
                    .files
                    .read(&format!("{folder}/{INDEX}"))?
                    .iter()
                    .flat_map(|text| text.lines())
                    .map(str::to_owned),
            );
            if texts.iter().any(|line| !claims.contains_key(&words(line)) && needle.is_in(line)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Takes a fact that is no longer shared out of the household's earlier versions, index and log.
    pub(crate) async fn withdraw(&mut self, fact: &Fact) -> Result<()> {
        let (chunker, person) = (self.wiki.memory.chunker(), self.person(fact.person)?.clone());
        self.scrub_pages(HOUSEHOLD, &person, &Plan::of_sources(chunker, [Source::Fact(fact.id)].into())).await?;
        self.drop_empty_pages(HOUSEHOLD, &Needle::new(chunker, &fact.subject)).await
    }

    async fn versioned_in(&self, folder: &str) -> Result<Vec<String>> {
        Ok(self.wiki.store.versioned_pages().await?.into_iter().filter(|page| self.folder_of(page) == folder).collect())
    }

    fn strike_from_lists(&self, folder: &str, goes: &dyn Fn(&str) -> bool) -> Result<()> {
        for file in [INDEX, LOG].map(|file| format!("{folder}/{file}")) {
            if let Some(rest) = self.wiki.files.read(&file)?.and_then(|content| without(&content, goes)) {
                self.wiki.files.write(&file, &rest)?;
            }
        }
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
    pub(super) async fn drop_empty_pages(&mut self, folder: &str, needle: &Needle) -> Result<()> {
        let (store, pages, mut dropped) = (&self.wiki.store, self.versioned_in(folder).await?, Vec::new());
        for page in &pages {
            let is_named = needle.is_in(self.local(page)) && self.is_subject(page);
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
        self.strike_from_lists(folder, &goes)
    }
}

/// `None` if no line goes.
fn without(content: &str, goes: &dyn Fn(&str) -> bool) -> Option<String> {
    let rest: String = content.split_inclusive('\n').filter(|line| !goes(line.trim_end())).collect();
    (rest.len() < content.len()).then_some(rest)
}
