//! Keeping what files were, and putting it back.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use matins_config::say;
use matins_store::{FileChange, Millis, PersonId, Receipt, digest};
use tokio::task::{JoinHandle, spawn_blocking};
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::place::Place;
use super::snapshot::{Snapshot, gap};
use crate::{CallContext, Kit, Permit};

const KEPT_FOR: Duration = Duration::from_hours(30 * 24);

/// A command's changes are kept for undo however it ends, even if it is stopped.
pub(crate) struct Recording {
    kit: Arc<Kit>,
    receipt: Receipt,
    person: PersonId,
    /// Its changes are outside text.
    is_tainted: bool,
    snapshot: Option<(Snapshot, TaskTrackerToken)>,
}

impl Recording {
    pub async fn begin(kit: &Arc<Kit>, root: PathBuf, context: &CallContext<'_>, permit: Permit) -> Result<Self> {
        let (receipt, person) = (permit.receipt, context.caller.id);
        // It is all that a crash leaves.
        kit.keep_for_undo(receipt, person, &[gap(&root)]).await?;
        let snapshot = Some((spawn_blocking(move || Snapshot::take(root)).await?, kit.recordings.token()));
        Ok(Self {
            kit: kit.clone(),
            receipt,
            person,
            is_tainted: context.is_tainted() && !permit.is_approved,
            snapshot,
        })
    }

    /// Gives how many changes can be undone, and how many cannot.
    pub async fn end(mut self) -> Result<(usize, usize)> {
        self.keep(Duration::ZERO).context("it has not ended yet")?.await?
    }

    fn keep(&mut self, after: Duration) -> Option<JoinHandle<Result<(usize, usize)>>> {
        let ((snapshot, token), kit, receipt, person, is_tainted) =
            (self.snapshot.take()?, self.kit.clone(), self.receipt, self.person, self.is_tainted);
        Some(tokio::spawn(async move {
            let (_token, root) = (token, snapshot.root.clone());
            let (mut changes, lost) = spawn_blocking(move || {
                std::thread::sleep(after);
                snapshot.changes()
            })
            .await?;
            let kept = changes.len();
            if is_tainted && kept > 0 {
                let written = changes.iter().filter(|change| change.after.is_some()).map(|change| change.path.clone());
                let all: BTreeSet<_> = kit.outside_files(&root).await?.into_iter().chain(written).collect();
                kit.store.set_mark(&outside_mark(&root), &all).await?;
            }
            changes.extend((lost > 0).then(|| gap(&root)));
            kit.keep_for_undo(receipt, person, &changes).await.map(|()| (kept, lost))
        }))
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        // Its processes have only just been killed.
        self.keep(Duration::from_millis(50));
    }
}

fn outside_mark(workspace: &Path) -> String {
    format!("outside files of {}", workspace.file_name().unwrap_or_default().display())
}

impl Kit {
    /// Those of a workspace that were written under the sway of outside text, with nobody's approval.
    pub(crate) async fn outside_files(&self, workspace: &Path) -> Result<Vec<String>> {
        let mut paths: Vec<String> = self.store.mark(&outside_mark(workspace)).await?.unwrap_or_default();
        paths.retain(|path| workspace.join(path).exists());
        Ok(paths)
    }

    pub(crate) async fn keep_for_undo(&self, receipt: Receipt, person: PersonId, changes: &[FileChange]) -> Result<()> {
        self.store.save_file_changes(receipt, person, changes, Millis::now().minus(KEPT_FOR)).await
    }

    /// With no receipt, the person's latest. Nothing is touched if one of the files has changed since. Gives their
    /// paths, and whether that was all that the action had changed.
    pub async fn undo(&self, person: PersonId, receipt: Option<Receipt>) -> Result<(Receipt, Vec<String>, bool)> {
        let mut undoable = self.store.undoable(person).await?.into_iter();
        let receipt =
            undoable.find(|it| receipt.is_none_or(|wanted| wanted == *it)).with_context(|| say!("undo-nothing"))?;
        let mut changes = self.store.file_changes(receipt).await?;
        let is_whole = changes.extract_if(.., |change| change.path.is_empty()).count() == 0;
        // What is new goes first, since it may stand where an old file's folder was.
        changes.sort_by_key(|change| change.before.is_some());
        let put_back = move || {
            let mut due = Vec::new();
            for change in &changes {
                let place = Place::of(change);
                let is_file = place.root.join(&place.path).symlink_metadata().is_ok_and(|it| !it.is_dir());
                let now = if is_file { place.read()?.map(|(bytes, _)| bytes) } else { None };
                ensure!(
                    now == change.before || now.as_ref().map(digest) == change.after,
                    say!("undo-changed-since", path = place.shown())
                );
                due.extend((now.is_some() || change.before.is_some()).then_some((place, change)));
            }
            due.iter()
                .map(|(place, change)| place.write(change.before.as_deref(), change.mode).map(|()| place.shown()))
                .collect::<Result<_>>()
        };
        let paths = tokio::task::spawn_blocking(put_back).await??;
        self.store.remove_file_changes(receipt).await?;
        self.ledger.note(person, "undo", &receipt.to_string()).await?;
        Ok((receipt, paths, is_whole))
    }
}
