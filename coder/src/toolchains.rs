//! The compilers and interpreters that are installed outside the system's folders, and where they keep downloads.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

const PROGRAMS: &str = "cargo node python3 python uv pytest go java ruby bun deno pnpm yarn make";
const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin:/opt/homebrew/bin";
const DOWNLOADS: [&str; 5] = ["CARGO_HOME", "npm_config_cache", "PIP_CACHE_DIR", "UV_PYTHON_INSTALL_DIR", "GOMODCACHE"];
const FOR_THE_NETWORK: &str = "HTTPS_PROXY HTTP_PROXY NO_PROXY https_proxy http_proxy no_proxy";

pub(crate) struct Toolchains {
    /// To be readable.
    pub folders: Vec<PathBuf>,
    pub variables: Vec<(&'static str, OsString)>,
}

pub(crate) fn find(hidden: &Path, downloads: &Path, has_network: bool) -> Toolchains {
    let home = std::env::home_dir().unwrap_or_default();
    // These hold logins or documents beside the programs.
    let is_private =
        |folder: &Path| home.starts_with(folder) || hidden.starts_with(folder) || folder.ends_with(".local");
    let (mut folders, mut path) = (Vec::new(), Vec::new());
    for name in PROGRAMS.split(' ') {
        let Some(bin) = matins_host::find_program(name).and_then(|program| Some(program.parent()?.to_owned())) else {
            continue;
        };
        if bin.starts_with("/usr") || bin.starts_with("/bin") || is_private(&bin) || path.contains(&bin) {
            continue;
        }
        let is_installation =
            |root: &&Path| !is_private(root) && ["lib", "libexec", "installs"].iter().any(|it| root.join(it).is_dir());
        folders.push(bin.parent().filter(is_installation).unwrap_or(&bin).to_owned());
        path.push(bin);
    }
    let path =
        std::env::join_paths(path.into_iter().chain(std::env::split_paths(SYSTEM_PATH))).unwrap_or(SYSTEM_PATH.into());
    let mut variables = vec![("PATH", path), ("CI", "1".into()), ("NO_COLOR", "1".into())];
    let rustup = std::env::var_os("RUSTUP_HOME").map_or(home.join(".rustup"), PathBuf::from);
    if rustup.is_dir() {
        variables.push(("RUSTUP_HOME", rustup.clone().into()));
        folders.push(rustup);
    }
    variables.extend(DOWNLOADS.map(|name| (name, downloads.join(name.to_lowercase()).into())));
    if has_network {
        variables.extend(FOR_THE_NETWORK.split(' ').filter_map(|name| Some((name, std::env::var_os(name)?))));
    } else {
        variables.retain(|(name, _)| *name != "npm_config_cache");
        variables.extend([("CARGO_NET_OFFLINE", "true".into()), ("UV_OFFLINE", "1".into())]);
    }
    Toolchains { folders, variables }
}
