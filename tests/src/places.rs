//! Where things are on this machine.

use std::fs;
use std::path::{Path, PathBuf};

/// The folder of this executable's profile, such as `debug` in the target folder.
fn profile_folder() -> PathBuf {
    let tests = std::env::current_exe().expect("the test executable's path");
    // Cargo puts it in `build/PACKAGE/HASH/out`.
    tests.ancestors().nth(5).expect("the profile's folder").into()
}

/// Where something is kept from one run to the next.
pub fn in_target_folder(name: &str) -> PathBuf {
    profile_folder().with_file_name(name)
}

/// The folder that `scripts/test` has installed `tests/npm` in.
pub fn npm() -> PathBuf {
    let folder = in_target_folder("npm");
    assert!(folder.join("installed").exists(), "{} is missing: run scripts/test", folder.display());
    folder
}

/// Where it is on this process's own path.
pub fn program(name: &str) -> PathBuf {
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    folders
        .into_iter()
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
        .unwrap_or_else(|| panic!("{name} is missing"))
}

pub fn binary() -> PathBuf {
    let path = std::env::var_os("MATINS_BIN").map_or_else(|| profile_folder().join("matins"), PathBuf::from);
    path.canonicalize().unwrap_or_else(|_| panic!("{} is missing: run scripts/test, or set MATINS_BIN", path.display()))
}

/// The real user's cache, which `scripts/test` has filled.
pub fn model_cache() -> PathBuf {
    let default = || std::env::home_dir().expect("a home folder").join(".cache/huggingface");
    std::env::var_os("HF_HOME").map_or_else(default, PathBuf::from)
}

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}
