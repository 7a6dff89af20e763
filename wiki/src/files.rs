//! The wiki on disk. A page is named by its path without `.md`.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use matins_config::say;

use crate::schema;

const MAX_PAGE_MB: u64 = 16;
const SAVING: Duration = Duration::from_millis(500);
/// One name for every write, so that a crash leaves no copy that the next write does not replace.
const SCRATCH: &str = ".writing";

pub(crate) struct Files(PathBuf);

impl Files {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self(folder)
    }

    pub(crate) fn path(&self, page: &str) -> PathBuf {
        self.0.join(if page == schema::FILE { page.to_owned() } else { format!("{page}.md") })
    }

    pub(crate) fn has_folder(&self, folder: &str) -> bool {
        self.0.join(folder).is_dir()
    }

    /// The stamp of each page and of the schema. Hidden files, such as Obsidian's own, are none of the wiki's.
    pub(crate) fn survey(&self) -> HashMap<String, String> {
        let entries = ignore::WalkBuilder::new(&self.0).standard_filters(false).hidden(true).build().flatten();
        let page = |entry: ignore::DirEntry| {
            let path = entry.path().strip_prefix(&self.0).ok()?.to_str()?;
            let page = path.strip_suffix(".md").or(Some(path).filter(|path| *path == schema::FILE))?;
            Some((page.to_owned(), stamp(&entry.metadata().ok().filter(Metadata::is_file)?)))
        };
        entries.filter_map(page).collect()
    }

    pub(crate) fn stamp(&self, page: &str) -> Option<String> {
        fs::symlink_metadata(self.path(page)).ok().as_ref().map(stamp)
    }

    /// Whether it was written within the time that saving takes.
    pub(crate) fn is_fresh(&self, page: &str) -> bool {
        let age = fs::metadata(self.path(page)).and_then(|metadata| metadata.modified()).map(|time| time.elapsed());
        age.is_ok_and(|age| age.is_ok_and(|age| age < SAVING))
    }

    pub(crate) async fn reappears(&self, page: &str) -> bool {
        tokio::time::sleep(SAVING / 10).await;
        self.stamp(page).is_some()
    }

    /// `None` if there is no such file.
    pub(crate) fn read(&self, page: &str) -> Result<Option<String>> {
        match fs::metadata(self.path(page)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            metadata => ensure!(metadata?.len() <= MAX_PAGE_MB << 20, say!("wiki-too-large", limit = MAX_PAGE_MB)),
        }
        Ok(Some(matins_host::decode_text(&fs::read(self.path(page))?)))
    }

    /// All or nothing. Gives the new stamp.
    pub(crate) fn write(&self, page: &str, content: &str) -> Result<String> {
        let (path, scratch) = (self.path(page), self.0.join(SCRATCH));
        path.parent().map(fs::create_dir_all).transpose()?;
        let mut file = File::create(&scratch)?;
        file.write_all(content.as_bytes())?;
        // After a power cut, half a page would be taken for a hand edit.
        file.sync_data()?;
        fs::rename(scratch, path)?;
        Ok(stamp(&file.metadata()?))
    }

    pub(crate) fn append(&self, page: &str, text: &str) -> Result<()> {
        Ok(File::options().append(true).create(true).open(self.path(page))?.write_all(text.as_bytes())?)
    }

    pub(crate) fn remove(&self, page: &str) -> Result<()> {
        Ok(fs::remove_file(self.path(page))?)
    }

    pub(crate) fn remove_scratch(&self) {
        let _ = fs::remove_file(self.0.join(SCRATCH));
    }
}

fn stamp(metadata: &Metadata) -> String {
    format!("{} {} {}.{}", metadata.ino(), metadata.len(), metadata.mtime(), metadata.mtime_nsec())
}
