//! The child process, where files are opened and parsed.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::limits::{MAX_FILE_BYTES, MAX_WORKER_MEMORY};
use crate::problem::Problem;
use crate::{Document, file, formats};

/// The command that calls [`work`].
pub const READ_WORKER: &str = "read-worker";

#[derive(Serialize, Deserialize)]
pub(crate) struct Source {
    /// Not a `PathBuf`, which serialises only when it is UTF-8.
    pub path: OsString,
    pub uploaded: bool,
}

pub(crate) type Answer = Result<Document, Problem>;

/// Answers a [`Reader`](crate::Reader) until it has gone.
pub fn work() -> anyhow::Result<()> {
    matins_host::serve_parent(MAX_WORKER_MEMORY, |source: Source, upload| -> Answer {
        let path = Path::new(&source.path);
        let bytes = || if source.uploaded { Ok(upload) } else { file::load(path, MAX_FILE_BYTES) };
        std::panic::catch_unwind(|| formats::read(path, bytes)).unwrap_or(Err(Problem::Damaged))
    })
}
