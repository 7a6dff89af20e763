//! A folder of TOML files, each of which defines one thing and gives it its name.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow, ensure};
use matins_config::say;
use serde::Serialize;
use serde::de::DeserializeOwned;

const LONGEST_NAME: usize = 48;
const LARGEST_FILE: u64 = 256 << 10;

type Stamp = (PathBuf, u64, Option<SystemTime>);

pub struct Folder<T> {
    path: PathBuf,
    /// `None` until it has been read.
    stamps: Option<BTreeMap<String, Stamp>>,
    /// After a bad edit, the last good version stays.
    pub items: BTreeMap<String, Arc<T>>,
    pub problems: BTreeMap<String, String>,
}

pub trait Defined: DeserializeOwned {
    fn check(&self) -> Result<()>;

    fn parse(text: &str) -> Result<Self> {
        let item: Self = toml::from_str(text)?;
        item.check().map(|()| item)
    }
}

impl<T: Defined> Folder<T> {
    pub fn new(path: PathBuf) -> Self {
        Self { path, stamps: None, items: BTreeMap::new(), problems: BTreeMap::new() }
    }

    /// True if anything has changed.
    pub fn reload(&mut self) -> Result<bool> {
        let entries = match std::fs::read_dir(&self.path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Vec::new(),
            entries => entries.and_then(Iterator::collect).with_context(|| self.path.display().to_string())?,
        };
        let stamp = |entry: std::fs::DirEntry| {
            let (path, name) = (entry.path(), entry.path().file_stem()?.to_string_lossy().into_owned());
            let is_definition = path.extension()?.eq_ignore_ascii_case("toml") && !name.starts_with('.');
            let file = path.metadata().ok().filter(|file| file.is_file() && is_definition)?;
            Some((name, (path, file.len(), file.modified().ok())))
        };
        let stamps: BTreeMap<_, _> = entries.into_iter().filter_map(stamp).collect();
        if self.stamps.as_ref() == Some(&stamps) {
            return Ok(false);
        }
        self.items.retain(|name, _| stamps.contains_key(name));
        self.problems.retain(|name, _| stamps.contains_key(name));
        for (name, stamp @ (path, size, _)) in &stamps {
            if self.stamps.as_ref().and_then(|known| known.get(name)) == Some(stamp) {
                continue;
            }
            let read = || {
                ensure!(name.len() <= LONGEST_NAME && !name.contains(['"', '\\']), bad_name());
                ensure!(*size <= LARGEST_FILE, say!("file-too-large", limit = LARGEST_FILE >> 10));
                T::parse(&matins_host::decode_text(&std::fs::read(path)?))
            };
            match read() {
                Ok(item) => drop((self.items.insert(name.clone(), Arc::new(item)), self.problems.remove(name))),
                Err(error) => {
                    drop(self.problems.insert(
                        name.clone(),
                        format!("{}: {}", path.display(), matins_config::without_quotation(&error)),
                    ))
                }
            }
        }
        self.stamps = Some(stamps);
        Ok(true)
    }

    pub fn path_of(&self, name: &str) -> Option<PathBuf> {
        Some(self.stamps.as_ref()?.get(name)?.0.clone())
    }

    /// The fields that are null are left out. An existing file is never replaced.
    pub fn add(&mut self, name: &str, fields: &impl Serialize) -> Result<()> {
        let is_plain = |it: char| it.is_alphanumeric() || "-_".contains(it);
        ensure!((1..=LONGEST_NAME).contains(&name.len()) && name.chars().all(is_plain), bad_name());
        let text = toml::to_string(fields)?;
        T::parse(&text).map_err(|error| {
            anyhow!(
                "{}",
                error.downcast_ref().map_or(error.to_string(), |it: &toml::de::Error| it.message().to_owned())
            )
        })?;
        std::fs::create_dir_all(&self.path)?;
        let draft = tempfile::NamedTempFile::new_in(&self.path)?;
        std::fs::write(&draft, text)?;
        draft.as_file().sync_all()?;
        let taken = || say!("name-taken", name = name);
        draft.persist_noclobber(self.path.join(format!("{name}.toml"))).ok().with_context(taken).map(drop)
    }

    /// Its file is renamed, so that it can be brought back. Gives where it is now.
    pub fn remove(&mut self, name: &str) -> Result<Option<PathBuf>> {
        let Some(path) = self.path_of(name) else { return Ok(None) };
        let kept = path.with_extension("toml.removed");
        std::fs::rename(path, &kept)?;
        Ok(Some(kept))
    }
}

fn bad_name() -> String {
    say!("name-bad", limit = LONGEST_NAME)
}
