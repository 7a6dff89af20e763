//! Writes the pages whose facts have changed, and keeps each folder's index and change log.

use anyhow::Result;
use jiff::Timestamp;
use matins_config::say;
use matins_store::{Cause, Fact, FactState, Facts};

use crate::HOUSEHOLD;
use crate::desk::Desk;
use crate::hand::statements;
use crate::markup::{Targets, capitalised, escaped, is_statement, leads_to, links, name_of, split_front, words};
use crate::page::compose;
use crate::schema::{self, INDEX, JOURNAL, LOG};
use crate::style::HouseStyle;

impl Desk<'_> {
    pub(crate) async fn publish(&mut self) -> Result<()> {
        let store = &self.wiki.store;
        let mut stale = store.stale_pages().await?;
        if stale.iter().any(|(page, _)| page.is_empty()) {
            let mut unfiled = store.facts(Facts::OnPage("")).await?;
            unfiled.iter_mut().try_for_each(|fact| self.file(fact))?;
            self.save(unfiled).await?;
            stale = store.stale_pages().await?;
        }
        // Pages of subjects come first, so that the others can link to them.
        stale.sort_by_key(|(page, _)| std::cmp::Reverse(page.matches('/').count()));
        for (page, changes) in stale {
            if page.is_empty() || self.refresh(&page).await? {
                store.mark_page_fresh(&page, changes).await?;
            }
        }
        Ok(())
    }

    /// False if the page has to wait, because it is being edited or cannot be used.
    async fn refresh(&mut self, page: &str) -> Result<bool> {
        if self.wiki.problems.get().contains_key(page) {
            return Ok(false);
        }
        let facts = self.wiki.store.facts(Facts::OnPage(page)).await?;
        let has_facts = facts.iter().any(|fact| fact.state == FactState::Kept);
        let before = self.wiki.store.page(page).await?;
        if before.is_none() && !has_facts {
            return Ok(true);
        }
        let content = self.composed(page, &before.clone().unwrap_or_else(|| self.blank(page)), facts).await?;
        if self.wiki.files.stamp(page).as_ref() != self.stamps.get(page) {
            return Ok(false);
        }
        if self.parent(page).is_some() && content.trim_end() == self.blank(page).trim_end() {
            self.remove(page).await?;
        } else if before.as_ref() != Some(&content) {
            self.write(page, &content, Some(Cause::Facts)).await?;
            if before.is_none() {
                self.link_from_parent(page).await?;
            }
        }
        Ok(true)
    }

    /// The text brought in line with the page's facts. Its new lines are on record before it is written.
    pub(crate) async fn composed(&self, page: &str, content: &str, facts: Vec<Fact>) -> Result<String> {
        let folder = self.folder_of(page);
        let lines: Vec<_> = split_front(content).1.lines().map(words).collect();
        let claims = self.wiki.store.claims(folder, Some(&lines)).await?;
        let pages = self.pages_in(folder);
        let is_named = |other: &&String| *other != page && self.parent(other).is_some_and(|it| name_of(&it) != JOURNAL);
        let house_style = HouseStyle {
            named: pages.iter().filter(is_named).map(|other| self.local(other).to_owned()).collect(),
            names: self.people.iter().map(|person| (person.id, escaped(&person.name))).collect(),
            is_household: folder == HOUSEHOLD,
            zone: self.zone(page),
            pages: Targets::of(&pages),
        };
        let content = content.to_owned();
        let (content, added) =
            tokio::task::spawn_blocking(move || compose(&content, &facts, &claims, &house_style)).await?;
        self.wiki.store.save_claims(folder, &added).await?;
        Ok(content)
    }

    /// With no `cause`, it is neither a new version nor logged.
    pub(crate) async fn write(&mut self, page: &str, content: &str, cause: Option<Cause>) -> Result<()> {
        let is_new = self.wiki.files.stamp(page).is_none();
        let stamp = self.wiki.files.write(page, content)?;
        self.wiki.store.save_page(page, &stamp, content, cause).await?;
        self.stamps.insert(page.to_owned(), stamp);
        if self.wiki.files.stamp(schema::FILE).is_none() {
            self.wiki.files.write(schema::FILE, schema::SHIPPED)?;
        }
        cause.map_or(Ok(()), |cause| self.log(page, cause, is_new))
    }

    pub(crate) async fn remove(&mut self, page: &str) -> Result<()> {
        self.wiki.store.remove_page(page, false).await?;
        self.stamps.remove(page);
        self.wiki.files.remove(page)?;
        self.unlist(page)?;
        for other in self.pages_in(self.folder_of(page)) {
            let content = self.wiki.store.page(&other).await?.unwrap_or_default();
            if links(&content).iter().any(|link| leads_to(link, page)) {
                self.write(&other, &without_entry(&content, page), None).await?;
                Box::pin(self.refresh(&other)).await?;
            }
        }
        Ok(())
    }

    /// The topic's page, for a page that Matins makes for a subject.
    pub(crate) fn parent(&self, page: &str) -> Option<String> {
        let schema = self.wiki.schema.get();
        let (topic, subject) = schema.filing_of(self.local(page));
        let parent = format!("{}/{}", self.folder_of(page), schema.page(&topic, ""));
        (format!("{parent}/{subject}") == page).then_some(parent)
    }

    async fn link_from_parent(&mut self, page: &str) -> Result<()> {
        let Some(parent) = self.parent(page).filter(|it| !self.wiki.problems.get().contains_key(it)) else {
            return Ok(());
        };
        let content = self.wiki.store.page(&parent).await?.unwrap_or_else(|| self.blank(&parent));
        let (front, body) = split_front(&content);
        let mut lines: Vec<_> = body.lines().collect();
        let is_entry = |line: &&str| line.starts_with("- [[") && !is_statement(line);
        let entry = format!("- [[{}]]", self.local(page));
        match lines.iter().rposition(is_entry) {
            Some(last) => lines.insert(last + 1, &entry),
            None => drop(lines.splice(lines.len().min(1)..lines.len().min(1), ["", &entry])),
        }
        self.write(&parent, &format!("{front}{}\n", lines.join("\n")), Some(Cause::Facts)).await
    }

    pub(crate) fn blank(&self, page: &str) -> String {
        let (topic, subject) = self.wiki.schema.get().filing_of(self.local(page));
        let title = if subject.is_empty() { capitalised(&topic) } else { subject };
        format!("---\ntitle: \"{title}\"\ntopic: \"{topic}\"\nfolder: \"{}\"\n---\n# {title}\n", self.folder_of(page))
    }

    /// Both files are only added to, so whatever else is written in them stays.
    pub(crate) fn log(&self, page: &str, cause: Cause, is_new: bool) -> Result<()> {
        let (folder, name) = (self.folder_of(page), self.local(page));
        let add = |file: &str, title: String, line: String| {
            let file = format!("{folder}/{file}");
            if self.wiki.files.stamp(&file).is_none() {
                self.wiki.files.write(&file, &format!("---\ntitle: \"{title}\"\n---\n# {title}\n\n"))?;
            }
            self.wiki.files.append(&file, &line)
        };
        if is_new {
            self.unlist(page)?;
            add(INDEX, say!("wiki-index"), format!("- [[{name}]]\n"))?;
        }
        let now = Timestamp::now().to_zoned_datetime(self.zone(page));
        add(LOG, say!("wiki-log"), format!("- {} [[{name}]]: {}\n", now.strftime("%Y-%m-%d %H:%M"), cause_name(cause)))
    }

    pub(crate) fn unlist(&self, page: &str) -> Result<()> {
        let index = format!("{}/{INDEX}", self.folder_of(page));
        let Ok(Some(content)) = self.wiki.files.read(&index) else { return Ok(()) };
        let rest = without_entry(&content, page);
        if rest != content {
            self.wiki.files.write(&index, &rest)?;
        }
        Ok(())
    }

    pub(crate) async fn is_empty(&self, page: &str) -> Result<bool> {
        Ok(self.wiki.store.page_versions(page).await?.iter().all(|version| statements(&version.content).is_empty()))
    }
}

pub fn cause_name(cause: Cause) -> String {
    match cause {
        Cause::Facts => say!("wiki-cause-facts"),
        Cause::Hand => say!("wiki-cause-hand"),
        Cause::Synthesis => say!("wiki-cause-synthesis"),
        Cause::Restore => say!("wiki-cause-restore"),
    }
}

/// Without the lines that are nothing but a link to the page.
fn without_entry(content: &str, page: &str) -> String {
    let is_entry = |line: &str| !is_statement(line) && matches!(links(line)[..], [link] if leads_to(link, page));
    content.split_inclusive('\n').filter(|line| !is_entry(line)).collect()
}
