//! Follows the roots while Matins serves. Events only prompt a look: what is on disk decides.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use anyhow::Result;
use matins_store::{Millis, RootId};
use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::folders::Retry;
use super::{IndexReport, survey};
use crate::Memory;

/// An editor's save is several events, and the file may be missing between them.
const SETTLE: Duration = Duration::from_millis(80);
/// A disk that is mounted or unmounted raises no event.
const LOOK_AT_ROOTS: Duration = Duration::from_secs(3);
const RECONCILE: Duration = Duration::from_secs(4 * 60 * 60);
/// Past this many changed paths, it is quicker to look at everything.
const MAX_PATHS: usize = 2000;

#[derive(Default)]
pub(crate) struct Watching {
    watcher: OnceLock<Arc<Mutex<notify::Result<RecommendedWatcher>>>>,
    changes: Arc<Changes>,
}

#[derive(Default)]
struct Changes {
    /// The file system's own root stands for "anything".
    paths: Mutex<HashSet<PathBuf>>,
    arrived: Notify,
}

impl Changes {
    fn add(&self, event: notify::Result<Event>) {
        let mut paths = matins_host::locked(&self.paths);
        match event {
            Ok(event) if !event.need_rescan() && paths.len() < MAX_PATHS => {
                paths.extend(event.paths.into_iter().map(affected))
            }
            _ => *paths = HashSet::from(["/".into()]),
        }
        self.arrived.notify_one();
    }

    fn take(&self) -> HashSet<PathBuf> {
        std::mem::take(&mut matins_host::locked(&self.paths))
    }
}

/// A change to ignore rules affects their whole folder.
fn affected(path: PathBuf) -> PathBuf {
    let is_rules = path.file_name().is_some_and(|name| name == ".gitignore" || name == ".ignore");
    path.parent().filter(|_| is_rules).map_or(path.clone(), Path::to_owned)
}

impl Watching {
    pub(super) fn is_on(&self) -> bool {
        self.watcher.get().is_some()
    }

    pub(super) fn look_again(&self, path: &Path) {
        self.changes.add(Ok(Event::default().add_path(path.to_owned())));
    }

    fn start(&self) {
        let changes = self.changes.clone();
        let config = Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        self.watcher
            .get_or_init(|| Arc::new(Mutex::new(RecommendedWatcher::new(move |event| changes.add(event), config))));
    }

    /// Linux needs a watch for each folder, and ignored ones should not use them up. Elsewhere one covers a tree.
    pub(super) async fn follow(&self, root: &Path, mut folders: Vec<PathBuf>) -> Result<()> {
        let (Some(watcher), mut mode) = (self.watcher.get().cloned(), RecursiveMode::NonRecursive) else {
            return Ok(());
        };
        if !cfg!(target_os = "linux") && root.is_dir() {
            folders.retain(|folder| folder == root);
            mode = RecursiveMode::Recursive;
        }
        let watch = move || {
            let mut watcher = matins_host::locked(&watcher);
            let watcher = watcher.as_mut().map_err(|error| anyhow::anyhow!("{error}"))?;
            // A folder that has gone since it was listed is no fault.
            let fault = folders
                .iter()
                .filter_map(|folder| watcher.watch(folder, mode).err().filter(|_| folder.exists()))
                .last();
            fault.map_or(Ok(()), |error| Err(error.into()))
        };
        tokio::task::spawn_blocking(watch).await?
    }
}

impl Memory {
    pub(crate) async fn watch(&self) -> ! {
        self.watching.start();
        let (changes, mut seen, mut reconciled) = (&self.watching.changes, HashMap::new(), Millis::now());
        loop {
            if Millis::now().since(reconciled) > RECONCILE {
                (seen, reconciled) = (HashMap::new(), Millis::now());
            }
            if let Err(error) = self.look(&changes.take(), &mut seen).await {
                tracing::error!("folders could not be brought up to date, and will be tried again: {error:#}");
                seen.clear();
                sleep(LOOK_AT_ROOTS).await;
            }
            if timeout(LOOK_AT_ROOTS, changes.arrived.notified()).await.is_ok() {
                sleep(SETTLE).await;
            }
        }
    }

    /// `seen` holds what each root was when it was last looked at whole. One that is not in it is looked at whole now.
    async fn look(&self, changed: &HashSet<PathBuf>, seen: &mut HashMap<RootId, String>) -> Result<()> {
        for root in self.store.roots().await? {
            let path = PathBuf::from(&root.path);
            let identity = tokio::task::spawn_blocking({
                let path = path.clone();
                move || format!("{} {}", survey::identity(&path), survey::is_empty_folder(&path))
            });
            let identity = identity.await?;
            let is_whole = seen.insert(root.id, identity.clone()) != Some(identity)
                || changed.iter().any(|changed| path.starts_with(changed));
            let scope = if is_whole {
                vec![path]
            } else {
                changed.iter().filter(|changed| changed.starts_with(&path)).cloned().collect()
            };
            if !scope.is_empty() {
                let mut report = IndexReport::default();
                self.sync(&root, &scope, Retry::Nothing, &mut report).await?;
                tracing::debug!(
                    root = root.path,
                    report.files,
                    report.removed,
                    skipped = report.skipped.len(),
                    "looked at a root"
                );
            }
        }
        Ok(())
    }
}
