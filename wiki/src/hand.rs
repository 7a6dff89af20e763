//! Turns what someone did to a page into changes of facts.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use matins_store::{Cause, Claim, Fact, FactId, FactKind, FactState, Facts, Provenance};

use crate::HOUSEHOLD;
use crate::desk::Desk;
use crate::markup::{cited, is_statement, split_front, words};
use crate::page::fits;
use crate::schema::{self, Schema};

impl Desk<'_> {
    pub(crate) async fn pick_up_edits(&mut self) -> Result<()> {
        let found = self.wiki.files.survey();
        for (path, stamp) in &found {
            if self.stamps.get(path) != Some(stamp) {
                self.pick_up(path, stamp).await?;
            }
        }
        let gone: Vec<_> = self.stamps.keys().filter(|path| !found.contains_key(*path)).cloned().collect();
        for path in gone {
            self.pick_up_removal(&path).await?;
        }
        Ok(())
    }

    async fn pick_up(&mut self, path: &str, stamp: &str) -> Result<()> {
        let read = self.wiki.files.read(path).map(Option::unwrap_or_default);
        let outcome = match read {
            Ok(text) if path == schema::FILE => Schema::parse(&text).map(|schema| self.wiki.schema.set(schema)),
            // An editor empties a file for a moment while it saves.
            Ok(text) if text.is_empty() && self.wiki.files.is_fresh(path) => return Ok(()),
            Ok(text) if self.is_page(path) => return self.take_in(path, stamp, &text, Cause::Hand).await,
            read => read.map(drop),
        };
        self.stamps.insert(path.to_owned(), stamp.to_owned());
        self.wiki.note_problem(path, outcome.err().map(|error| format!("{error:#}")));
        Ok(())
    }

    /// A page that is deleted strikes its facts. A whole folder that is missing is written again.
    async fn pick_up_removal(&mut self, path: &str) -> Result<()> {
        let known = self.wiki.store.page(path).await?;
        match known {
            Some(content) if !self.wiki.files.has_folder(self.folder_of(path)) => {
                self.write(path, &content, None).await?;
                return self.wiki.store.mark_page_stale(path).await;
            }
            // An editor moves a file aside for a moment while it saves.
            Some(_) if self.wiki.files.reappears(path).await => return Ok(()),
            Some(content) => {
                self.reconcile(path, &content, "", Cause::Hand).await?;
                self.wiki.store.save_page(path, "", "", Some(Cause::Hand)).await?;
            }
            None => {}
        }
        self.wiki.note_problem(path, None);
        self.wiki.store.remove_page(path, false).await?;
        self.stamps.remove(path);
        self.unlist(path)
    }

    /// Takes `content` as the page's new text.
    pub(crate) async fn take_in(&mut self, page: &str, stamp: &str, content: &str, cause: Cause) -> Result<()> {
        let before = self.wiki.store.page(page).await?;
        let changed = before.as_deref() != Some(content);
        if changed {
            self.reconcile(page, before.as_deref().unwrap_or_default(), content, cause).await?;
            self.log(page, cause, before.is_none())?;
        }
        self.wiki.store.save_page(page, stamp, content, changed.then_some(cause)).await?;
        self.stamps.insert(page.to_owned(), stamp.to_owned());
        self.wiki.note_problem(page, None);
        Ok(())
    }

    async fn reconcile(&self, page: &str, before: &str, after: &str, cause: Cause) -> Result<()> {
        let (store, folder) = (&self.wiki.store, self.folder_of(page));
        let (before, after) = (statements(before), statements(after));
        let only_in = |these: &[(String, &str)], those: &[(String, &str)]| -> Vec<(String, String)> {
            let mut seen: HashSet<_> = those.iter().map(|(words, _)| words).collect();
            these
                .iter()
                .filter(|(words, _)| seen.insert(words))
                .map(|(words, line)| (words.clone(), (*line).to_owned()))
                .collect()
        };
        let (removed, added) = (only_in(&before, &after), only_in(&after, &before));
        let all: Vec<_> = removed.iter().chain(&added).map(|(words, _)| words.clone()).collect();
        let claims = store.claims(folder, Some(&all)).await?;
        let on_page: HashMap<_, _> =
            store.facts(Facts::OnPage(page)).await?.into_iter().map(|fact| (fact.id, fact)).collect();

        let (mut changes, mut dropped) = (HashMap::<FactId, Fact>::new(), Vec::new());
        let written: HashMap<_, _> =
            on_page.values().filter(|fact| fact.kind == FactKind::Written).map(|fact| (&fact.text, fact)).collect();
        for (words, _) in &removed {
            match claims.get(words) {
                // Going back to an earlier version must not lose what was learned since.
                Some(claim) if cause == Cause::Hand => {
                    let shown = claim.facts.iter().filter_map(|id| on_page.get(id));
                    let shown = shown.filter(|fact| fact.state == FactState::Kept && fits(claim, fact));
                    changes.extend(shown.map(|fact| (fact.id, Fact { state: FactState::Struck, ..fact.clone() })));
                }
                Some(_) => {}
                None => dropped.extend(written.get(words).map(|fact| fact.id)),
            }
        }
        let mut new = Vec::new();
        for (words, line) in &added {
            match claims.get(words) {
                Some(claim) => match self.brought_back(page, claim).await? {
                    Some(facts) => changes.extend(facts.into_iter().map(|fact| (fact.id, fact))),
                    None if cause == Cause::Hand => {
                        store.remove_claims(folder, &[words]).await?;
                        new.extend(self.written(page, words, None).map(|fact| (fact, None)));
                    }
                    None => {}
                },
                None if written.get(words).is_some_and(|fact| fact.state == FactState::Kept) => {}
                None => {
                    let earlier = cited(line).iter().find_map(|id| on_page.get(id));
                    new.extend(self.written(page, words, earlier).map(|fact| (fact, earlier)));
                }
            }
        }
        store.remove_facts(&dropped).await?;
        let (mut new, earlier): (Vec<_>, Vec<_>) = new.into_iter().unzip();
        self.guard(&mut new).await;
        for (id, earlier) in self.save(new).await?.into_iter().zip(earlier) {
            let struck = earlier.map(|earlier| changes.entry(earlier.id).or_insert(earlier.clone()));
            struck.filter(|it| it.state == FactState::Struck).into_iter().for_each(|it| it.replaced_by = id);
        }
        self.save(changes.into_values().collect()).await.map(drop)
    }

    /// The facts of one of Matins' own lines that has been moved to the page or put back, if the line is still true.
    async fn brought_back(&self, page: &str, claim: &Claim) -> Result<Option<Vec<Fact>>> {
        let facts = self.wiki.store.facts(Facts::Ids(&claim.facts)).await?;
        let can_return = |fact: &Fact| {
            matches!(fact.state, FactState::Kept | FactState::Struck)
                && fits(claim, fact)
                && self.folder_of(&fact.page) == self.folder_of(page)
        };
        if facts.is_empty() || facts.len() < claim.facts.len() || !facts.iter().all(can_return) {
            return Ok(None);
        }
        let (topic, subject) = self.wiki.schema.get().filing_of(self.local(page));
        let sensitive = &self.wiki.config.get().settings.memory.sensitive_topics;
        let back = |fact: Fact| {
            // Renaming a page must not let a sensitive fact into shared channels.
            let topic = if sensitive.contains(&fact.topic) { fact.topic.clone() } else { topic.clone() };
            Fact { state: FactState::Kept, page: page.to_owned(), topic, subject: subject.clone(), ..fact }
        };
        Ok(Some(facts.into_iter().map(back).collect()))
    }

    /// A line that was made by editing the line of `earlier` inherits from it. One with a secret stays on the page
    /// only.
    fn written(&self, page: &str, words: &str, earlier: Option<&Fact>) -> Option<Fact> {
        self.wiki.check(words).ok()?;
        let (keeper, shared) = (self.keeper(page), self.folder_of(page) == HOUSEHOLD);
        let provenance = Provenance::household(if shared { self.household() } else { keeper.alone() });
        let (topic, subject) = self.wiki.schema.get().filing_of(self.local(page));
        let stated = Fact::stated(keeper.id, FactKind::Written, words, provenance);
        let fact = Fact { topic, subject, shared, reviewed: true, page: page.to_owned(), ..stated };
        Some(match earlier {
            Some(earlier) => {
                let Fact { topic, pinned, score, since, until, message, link, .. } = earlier.clone();
                Fact { topic, pinned, score, since, until, message, link, ..fact }
            }
            None => fact,
        })
    }
}

/// Each with its words. Code and the head of a table state nothing.
pub(crate) fn statements(content: &str) -> Vec<(String, &str)> {
    let (lines, mut in_code): (Vec<_>, _) = (split_front(content).1.lines().collect(), false);
    let is_rule = |line: &&str| line.contains("--") && line.contains('|') && !line.contains(char::is_alphanumeric);
    let states = |(at, line): &(usize, &&str)| {
        in_code ^= line.trim_start().starts_with("```");
        !in_code && is_statement(line) && !lines.get(at + 1).is_some_and(is_rule)
    };
    lines.iter().enumerate().filter(states).map(|(_, line)| (words(line), *line)).collect()
}
