//! Pages as a person asks for them: their own by name, and the household's with its folder.

use anyhow::{Context, Result, bail};
use matins_config::say;
use matins_store::{Cause, PageVersion, Person};
use serde::{Deserialize, Serialize};

use crate::desk::{Desk, within};
use crate::markup::{leads_to, split_front};
use crate::{HOUSEHOLD, Wiki, schema};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Page {
    pub name: String,
    /// Markdown, without the front matter.
    pub text: String,
}

impl Wiki {
    /// Those that the person may read, their own first.
    pub async fn page_names(&self, person: &Person) -> Result<Vec<String>> {
        let desk = self.tended().await?;
        Ok(desk.named(person, desk.stamps.keys().cloned()).into_iter().map(|(name, _)| name).collect())
    }

    pub async fn page(&self, person: &Person, name: &str) -> Result<Page> {
        let desk = self.tended().await?;
        let (name, path) = desk.find(person, name, desk.stamps.keys().cloned())?;
        Ok(Page { name, text: split_front(&self.files.read(&path)?.unwrap_or_default()).1.to_owned() })
    }

    /// Newest first. A page that was deleted still has them.
    pub async fn history(&self, person: &Person, name: &str) -> Result<Vec<PageVersion>> {
        let desk = self.tended().await?;
        let (_, path) = desk.find(person, name, self.store.versioned_pages().await?.into_iter())?;
        self.store.page_versions(&path).await
    }

    /// Facts that were learned since stay on the page, and those that have ended or been forgotten do not come back.
    pub async fn restore(&self, person: &Person, name: &str, version: i64) -> Result<()> {
        let mut desk = self.tended().await?;
        let (name, path) = desk.find(person, name, self.store.versioned_pages().await?.into_iter())?;
        let found = self.store.page_versions(&path).await?.into_iter().find(|it| it.id == version);
        let content = found.with_context(|| say!("wiki-no-version", name = name, version = version))?.content;
        self.store.mark_page_stale(&path).await?;
        let stamp = self.files.write(&path, &content)?;
        desk.take_in(&path, &stamp, &content, Cause::Restore).await?;
        desk.publish().await
    }

    /// Each file of the person's that cannot be used, with the reason.
    pub async fn problems(&self, person: &Person) -> Result<Vec<(String, String)>> {
        let (desk, problems) = (Desk::open(self).await?, self.problems.get());
        let is_theirs = |path: &str| desk.keeper(path).id == person.id;
        let shown = problems.iter().filter(|(path, _)| is_theirs(path));
        Ok(shown.map(|(path, reason)| (self.files.path(path).display().to_string(), reason.clone())).collect())
    }

    pub(crate) async fn tended(&self) -> Result<Desk<'_>> {
        let mut desk = Desk::open(self).await?;
        desk.publish().await?;
        Ok(desk)
    }
}

impl Desk<'_> {
    /// Of `paths`, those that the person may read, each with the name that they know it by.
    pub(crate) fn named(&self, person: &Person, paths: impl Iterator<Item = String>) -> Vec<(String, String)> {
        let name = |path: String| match self.folder_of(&path) {
            _ if path == schema::FILE => None,
            HOUSEHOLD if person.is_household() => Some((path.clone(), path)),
            folder if folder == person.folder => Some((self.local(&path).to_owned(), path)),
            _ => None,
        };
        let mut pages: Vec<_> = paths.filter_map(name).collect();
        pages.sort_by_key(|(name, path)| (within(HOUSEHOLD, path).is_some(), name.to_lowercase()));
        pages
    }

    fn find(&self, person: &Person, name: &str, paths: impl Iterator<Item = String>) -> Result<(String, String)> {
        let (pages, name) = (self.named(person, paths), name.trim().trim_matches(['[', ']']));
        let exact = pages.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        match exact.or_else(|| pages.iter().find(|(known, _)| leads_to(name, known))) {
            Some(page) => Ok(page.clone()),
            None => bail!(say!("wiki-no-page")),
        }
    }
}
