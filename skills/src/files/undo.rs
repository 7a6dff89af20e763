//! Keeping what files were, and putting it back.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use matins_config::say;
use matins_store::{Audience, FileChange, Millis, PersonId, Receipt, digest};
use tokio::task::{JoinHandle, spawn_blocking};
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::place::Place;
use crate::{CallContext, Kit, Permit};

const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// What is copied of a workspace before each command, the smallest files first.
const SNAPSHOT_BYTES: u64 = 32 << 20;
const SNAPSHOT_FILES: usize = 2000;

type Stamp = (u64, u64, i64, i64, u32);

/// A workspace as it was before a command.
pub(crate) struct Snapshot {
    root: PathBuf,
    stamps: BTreeMap<PathBuf, Stamp>,
    copies: BTreeMap<PathBuf, (Vec<u8>, u32)>,
}

fn files_in(root: &Path) -> BTreeMap<PathBuf, Stamp> {
    let stamp = |file: Metadata| (file.len(), file.ino(), file.ctime(), file.ctime_nsec(), file.mode());
    let entries = ignore::WalkBuilder::new(root).standard_filters(false).build().flatten();
    let file = |entry: ignore::DirEntry| {
        Some((entry.path().strip_prefix(root).ok()?.into(), stamp(entry.metadata().ok().filter(Metadata::is_file)?)))
    };
    entries.filter_map(file).collect()
}

fn place(root: &Path, path: &Path) -> Place {
    Place { root: root.into(), path: path.into(), is_workspace: true, may_write: true }
}

impl Snapshot {
    pub fn take(root: PathBuf) -> Self {
        let (stamps, mut room) = (files_in(&root), SNAPSHOT_BYTES);
        let mut by_size: Vec<_> = stamps.iter().map(|(path, stamp)| (stamp.0, path)).collect();
        by_size.sort();
        let fitting = by_size
            .into_iter()
            .take(SNAPSHOT_FILES)
            .take_while(|(size, _)| room.checked_sub(*size).inspect(|left| room = *left).is_some());
        let folder = place(&root, Path::new("")).open_root();
        let copy = |(size, path): (u64, &PathBuf)| {
            let (mut file, mut bytes) = (folder.as_ref().ok()?.open(path).ok()?.into_std(), vec![0; size as usize]);
            std::io::Read::read_exact(&mut file, &mut bytes).ok()?;
            Some((path.clone(), (bytes, stamps[path].4 & 0o777)))
        };
        let copies = fitting.filter_map(copy).collect();
        Self { root, stamps, copies }
    }

    /// Those that can be undone, and how many cannot.
    pub fn changes(mut self) -> (Vec<FileChange>, usize) {
        let (now, mut changes, mut lost) = (files_in(&self.root), Vec::new(), 0);
        let new = now.keys().filter(|path| !self.stamps.contains_key(*path));
        for path in self.stamps.keys().filter(|path| now.get(*path) != self.stamps.get(*path)).chain(new) {
            let (place, before) = (place(&self.root, path), self.copies.remove(path));
            let is_known = path.to_str().is_some()
                && before.is_some() == self.stamps.contains_key(path)
                && changes.len() < 2 * SNAPSHOT_FILES;
            match is_known.then(|| if now.contains_key(path) { place.read() } else { Ok(None) }) {
                Some(Ok(after)) if after == before => {}
                Some(Ok(after)) => changes.push(place.change(before, after.as_ref().map(|(bytes, _)| &bytes[..]))),
                _ => lost += 1,
            }
        }
        if lost > 0 {
            // A new file may be the only copy of one that was moved.
            changes.retain(|change| change.before.is_some());
        }
        (changes, lost)
    }
}

/// Among an action's changes, it says that there were others which cannot be undone.
fn gap(root: &Path) -> FileChange {
    place(root, Path::new("")).change(None, None)
}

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

    /// Drops the person's grants and copies of files that hold something which is being forgotten.
    pub async fn forget(&self, person: PersonId, is_in: &(dyn Fn(&str) -> bool + Sync)) -> Result<()> {
        for grant in
            self.store.grants(person).await?.into_iter().filter(|grant| grant.person == person && is_in(&grant.scope))
        {
            self.store.remove_grant(grant.id).await?;
        }
        for receipt in self.store.undoable(person).await? {
            let holds = |change: &FileChange| {
                is_in(&change.path)
                    || change.before.as_ref().is_some_and(|bytes| is_in(&String::from_utf8_lossy(bytes)))
            };
            if self.store.file_changes(receipt).await?.iter().any(holds) {
                self.store.remove_file_changes(receipt).await?;
            }
        }
        Ok(())
    }

    /// The files of the readers' workspace that hold it.
    pub async fn files_holding(
        &self,
        readers: &Audience,
        is_in: impl Fn(&str) -> bool + Send + 'static,
    ) -> Result<Vec<String>> {
        let root = self.config.get().home.workspaces().join(readers.name());
        let find = move || {
            let holds = |(path, (bytes, _)): &(PathBuf, (Vec<u8>, u32))| {
                is_in(&path.to_string_lossy()) || str::from_utf8(bytes).is_ok_and(&is_in)
            };
            Snapshot::take(root.clone())
                .copies
                .into_iter()
                .filter(holds)
                .map(|(path, _)| root.join(path).display().to_string())
                .collect()
        };
        Ok(tokio::task::spawn_blocking(find).await?)
    }
}
