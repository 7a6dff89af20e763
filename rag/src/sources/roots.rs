//! Which paths are indexed, and for whom.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use matins_config::say;
use matins_store::{Audience, Root};

use super::folders::Retry;
use super::survey::{Survey, identity};
use super::{IndexReport, Skipped};
use crate::Memory;

impl Memory {
    /// The files are searchable by keyword when this returns. Their vectors follow, and a server keeps them current.
    pub async fn index(&self, paths: &[PathBuf], audience: &Audience) -> Result<IndexReport> {
        let known = self.store.roots().await?;
        let resolve = |path: &PathBuf| match path.canonicalize() {
            Err(_) if known.iter().any(|root| Path::new(&root.path) == path) => Ok(path.clone()),
            resolved => resolved.with_context(|| say!("index-no-such-path", path = path.display())),
        };
        let mut report = IndexReport::default();
        for path in paths.iter().map(resolve).collect::<Result<Vec<_>>>()? {
            let name = path
                .to_str()
                .with_context(|| say!("index-skipped", path = path.display(), reason = say!("index-odd-name")))?;
            ensure!(!path.starts_with(&self.data_folder), say!("index-data-folder"));
            let root = self.store.save_root(name, audience).await?;
            self.sync(&root, &[path], Retry::Failures, &mut report).await?;
        }
        Ok(report)
    }

    /// Stops following the roots at or below `paths`, and forgets their files. A root further up takes over those
    /// inside it.
    pub async fn unindex(&self, paths: &[PathBuf]) -> Result<IndexReport> {
        let (roots, mut report) = (self.store.roots().await?, IndexReport::default());
        for path in paths.iter().map(|path| path.canonicalize().unwrap_or_else(|_| path.clone())) {
            let below: Vec<_> = roots.iter().filter(|root| Path::new(&root.path).starts_with(&path)).collect();
            let above = roots.iter().rfind(|root| path.starts_with(&root.path) && path != Path::new(&root.path));
            if let Some(above) = above {
                ensure!(!below.is_empty(), say!("index-inside-root", path = path.display(), root = above.path));
                let would_publish = path.exists() && below.iter().any(|root| !root.audience.admits(&above.audience));
                ensure!(!would_publish, say!("index-would-share", path = path.display(), root = above.path));
            }
            ensure!(!below.is_empty(), say!("index-not-a-root", path = path.display()));
            for root in below {
                let _syncing = self.syncing.lock().await;
                let files: Vec<_> =
                    self.store.files_under(root.id, &root.path).await?.into_iter().map(|file| file.path).collect();
                self.mending(|| self.store.remove_documents(&files)).await?;
                self.store.remove_root(root.id).await?;
                report.removed += files.len();
            }
            if let Some(above) = above {
                self.sync(above, &[path], Retry::Nothing, &mut report).await?;
            }
        }
        self.notice_changes();
        Ok(report)
    }

    /// Each root that cannot be read or followed just now, with the reason.
    pub async fn root_problems(&self) -> Result<Vec<Skipped>> {
        Ok(self
            .store
            .roots()
            .await?
            .into_iter()
            .filter_map(|root| Some(Skipped { reason: root.problem?, path: root.path }))
            .collect())
    }

    /// A private root inside a shared one stays private under a new name. Gives the new paths.
    pub(super) async fn follow_renamed_roots(
        &self,
        outer: &Root,
        roots: &[Root],
        survey: &Survey,
    ) -> Result<Vec<PathBuf>> {
        let is_inner =
            |root: &&Root| Path::new(&root.path).starts_with(&outer.path) && !root.audience.admits(&outer.audience);
        let mut moved = Vec::new();
        for root in roots
            .iter()
            .filter(is_inner)
            .filter(|root| !root.identity.is_empty() && identity(Path::new(&root.path)) != root.identity)
        {
            let mut paths = survey.folders.iter().chain(survey.files.iter().map(|file| &file.path));
            if let Some(path) = paths.find(|path| identity(path) == root.identity) {
                self.store.move_root(root, &path.to_string_lossy(), Path::new(&root.path).exists()).await?;
                self.watching.look_again(path);
                moved.push(path.clone());
            }
        }
        Ok(moved)
    }
}
