//! Lists what is on disk under a root, without reading any file.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ignore::gitignore::Gitignore;
use matins_config::say;
use matins_store::Millis;

use super::Skipped;

/// File times can be this coarse, so a file this new may change again without its stamp doing so.
const SETTLED_AFTER: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Survey {
    pub files: Vec<Found>,
    pub folders: Vec<PathBuf>,
    pub skipped: Vec<Skipped>,
    /// Folders that could not be listed. What is known of them stays.
    pub closed: Vec<PathBuf>,
}

pub(super) struct Found {
    pub path: PathBuf,
    pub stamp: String,
    pub is_settled: bool,
    pub modified: Millis,
}

/// Only `scope` and what is below it are listed, by the same rules as if the whole root were.
/// `elsewhere` holds the paths that are not this root's to list.
pub(super) fn survey(root: &Path, scope: &[PathBuf], elsewhere: Vec<PathBuf>) -> Survey {
    let on_the_way: HashSet<_> = scope.iter().flat_map(|path| path.ancestors()).map(Path::to_owned).collect();
    let scope: Arc<HashSet<_>> = Arc::new(scope.iter().cloned().collect());
    let in_scope = move |path: &Path| path.ancestors().any(|ancestor| scope.contains(ancestor));
    let wanted = in_scope.clone();
    let mut walk = ignore::WalkBuilder::new(root);
    // A folder that was named is wanted, even if the repository around it ignores it.
    walk.require_git(false).git_global(false).parents(!hides_everything(root)).sort_by_file_path(Path::cmp);
    walk.filter_entry(move |entry| {
        (on_the_way.contains(entry.path()) || wanted(entry.path()))
            && !elsewhere.iter().any(|path| path == entry.path())
    });

    let mut survey = Survey::default();
    for entry in walk.build() {
        match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
            Ok((metadata, path)) if in_scope(&path) => survey.add(path == root, path, &metadata),
            Ok(_) => {}
            Err(error) if error.io_error().is_some_and(|error| error.kind() == std::io::ErrorKind::NotFound) => {}
            Err(error) => {
                let path = path_of(&error).unwrap_or(root).to_owned();
                survey
                    .skip(&path, error.io_error().map_or_else(|| error.to_string(), |error| error.kind().to_string()));
                survey.closed.push(path);
            }
        }
    }
    survey
}

/// Whether rules from further up ignore the folder itself, or any name at all in it, as a home folder's `*` does.
fn hides_everything(root: &Path) -> bool {
    let probe = root.join("any-name-at-all");
    let hides = |above: &Path| {
        Gitignore::new(above.join(".gitignore")).0.matched_path_or_any_parents(&probe, false).is_ignore()
    };
    root.ancestors().skip(1).any(hides)
}

fn path_of(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::WithPath { path, .. } => Some(path),
        ignore::Error::WithDepth { err, .. } => path_of(err),
        _ => None,
    }
}

impl Survey {
    /// A recording is taken only if it `is_named` itself, lest a folder of music be transcribed.
    fn add(&mut self, is_named: bool, path: PathBuf, metadata: &Metadata) {
        if metadata.is_dir() {
            self.folders.push(path);
        } else if metadata.is_symlink() {
            self.skip(&path, say!("index-link"));
        } else if matins_reader::is_key_file(&path) {
            self.skip(&path, say!("index-key-file"));
        } else if path.to_str().is_none() {
            self.skip(&path, say!("index-odd-name"));
        } else if !metadata.is_file()
            || !(matins_reader::is_supported(&path) || is_named && matins_reader::is_audio(&path))
        {
            self.skip(&path, say!("index-unsupported"));
        } else {
            let (changed, modified) =
                (Millis(metadata.ctime().saturating_mul(1000)), Millis(metadata.mtime().saturating_mul(1000)));
            let stamp = format!(
                "{} {} {}.{} {}.{}",
                metadata.dev(),
                metadata.len(),
                metadata.mtime(),
                metadata.mtime_nsec(),
                metadata.ctime(),
                metadata.ctime_nsec()
            );
            self.files.push(Found { path, stamp, is_settled: Millis::now().since(changed) > SETTLED_AFTER, modified });
        }
    }

    fn skip(&mut self, path: &Path, reason: String) {
        self.skipped.push(Skipped { path: path.display().to_string(), reason });
    }
}

/// The same file, even if its disk has another device number than before.
pub(super) fn same_stamp(a: &str, b: &str) -> bool {
    a.split_once(' ').map(|(_, rest)| rest) == b.split_once(' ').map(|(_, rest)| rest)
}

/// Empty if there is nothing at `path`.
pub(super) fn identity(path: &Path) -> String {
    fs::metadata(path).map(|metadata| format!("{} {}", metadata.dev(), metadata.ino())).unwrap_or_default()
}

pub(super) fn is_empty_folder(path: &Path) -> bool {
    fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none())
}

/// Whether a file is missing because its disk is: the nearest folder left is an empty one on another device.
pub(super) fn is_unmounted(path: &Path, stamp: &str) -> bool {
    let nearest = path.ancestors().find_map(|ancestor| Some((ancestor, fs::metadata(ancestor).ok()?)));
    nearest.is_some_and(|(folder, metadata)| {
        stamp.split(' ').next() != Some(&metadata.dev().to_string()) && is_empty_folder(folder)
    })
}
