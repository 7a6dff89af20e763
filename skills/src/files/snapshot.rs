//! What a command has changed in a workspace.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use matins_store::FileChange;

use super::place::Place;

/// What is copied of a workspace before each command, the smallest files first.
const SNAPSHOT_BYTES: u64 = 32 << 20;
const SNAPSHOT_FILES: usize = 2000;

type Stamp = (u64, u64, i64, i64, u32);

/// A workspace as it was before a command.
pub(super) struct Snapshot {
    pub root: PathBuf,
    stamps: BTreeMap<PathBuf, Stamp>,
    pub copies: BTreeMap<PathBuf, (Vec<u8>, u32)>,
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
pub(super) fn gap(root: &Path) -> FileChange {
    place(root, Path::new("")).change(None, None)
}
