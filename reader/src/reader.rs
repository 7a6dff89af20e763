//! The parent's side: hands each file to a worker process.

use std::path::Path;
use std::time::Duration;

use matins_host::{WorkerFault, Workers};

use crate::limits::READ_TIME;
use crate::problem::Problem;
use crate::worker::{Answer, Source};
use crate::{Document, MAX_FILE_BYTES, READ_WORKER, file};

/// Two, so that one slow file does not hold up an upload.
const WORKERS: usize = 2;
const IDLE: Duration = Duration::from_secs(20);

/// Reads files in child processes. An error displays as one lower-case clause, such as "it is encrypted".
/// Dropping a read's future ends the worker that was busy with it.
pub struct Reader(Workers);

impl Default for Reader {
    fn default() -> Self {
        Self(Workers::new(READ_WORKER, WORKERS, IDLE))
    }
}

impl Reader {
    pub async fn read(&self, path: &Path) -> anyhow::Result<Document> {
        let path = std::path::absolute(path).map_err(Problem::from)?;
        self.ask(Source { path: path.into(), uploaded: false }, &[]).await
    }

    /// Reads an upload. `name` decides the format.
    pub async fn read_bytes(&self, name: &str, bytes: Vec<u8>) -> anyhow::Result<Document> {
        file::check_size(bytes.len() as u64, MAX_FILE_BYTES)?;
        self.ask(Source { path: name.into(), uploaded: true }, &bytes).await
    }

    async fn ask(&self, source: Source, upload: &[u8]) -> anyhow::Result<Document> {
        let answer = self.0.ask::<Answer>(&source, upload, READ_TIME).await.map_err(|fault| match fault {
            WorkerFault::NoWorker(reason) => Problem::NoWorker(reason),
            WorkerFault::TooSlow => Problem::TooSlow,
            WorkerFault::TooLarge => Problem::TooMuchContent,
            WorkerFault::Crashed => Problem::Crashed,
        });
        Ok(answer??)
    }
}
