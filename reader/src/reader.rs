//! The parent's side: hands each file to a worker process, and replaces a worker that fails.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use matins_host::OnDemand;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader, BufWriter};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::sync::{Mutex, Semaphore};
use tokio::time::timeout;

use crate::limits::{MAX_CONTENT_BYTES, MAX_FILE_BYTES, MEGABYTE, READ_TIME};
use crate::problem::Problem;
use crate::wire::{self, Answer, Source};
use crate::{Document, file};

/// Two, so that one slow file does not hold up an upload.
const WORKERS: usize = 2;
const IDLE: Duration = Duration::from_secs(20);

/// Reads files in child processes. An error displays as one lower-case clause, such as "it is encrypted".
/// Dropping a read's future ends the worker that was busy with it.
pub struct Reader {
    worker: PathBuf,
    arguments: Vec<String>,
    turns: Semaphore,
    waiting: OnDemand<Mutex<Vec<Worker>>>,
}

impl Reader {
    /// `worker` and `arguments` are the command whose `main` calls [`work`](crate::work).
    pub fn new(worker: PathBuf, arguments: Vec<String>) -> Self {
        Self { worker, arguments, turns: Semaphore::new(WORKERS), waiting: OnDemand::new(IDLE) }
    }

    /// One with workers of its own.
    pub fn another(&self) -> Self {
        Self::new(self.worker.clone(), self.arguments.clone())
    }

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
        let _turn = self.turns.acquire().await?;
        let waiting = self.waiting.get(|| async { Ok(Mutex::default()) }).await?;
        // The worker is owned here until it has answered in full, so that every other way out kills it.
        let spare = waiting.lock().await.pop().and_then(Worker::if_running);
        let mut worker = match spare {
            Some(worker) => worker,
            None => self.start().map_err(|error| Problem::NoWorker(error.to_string()))?,
        };
        let reply = timeout(READ_TIME, worker.exchange(&source, upload)).await.map_err(|_| Problem::TooSlow)?;
        let reply = reply.map_err(|error| match error.kind() {
            io::ErrorKind::FileTooLarge => Problem::TooMuchContent,
            _ => Problem::Crashed,
        })?;
        let answer = decode(reply).await.ok_or(Problem::Crashed)?;
        waiting.lock().await.push(worker);
        Ok(answer?)
    }

    fn start(&self) -> io::Result<Worker> {
        let mut command = Command::new(&self.worker);
        command.args(&self.arguments).env_clear().kill_on_drop(true);
        // Ctrl-C at the terminal is for the parent, which would otherwise blame the file.
        #[cfg(unix)]
        command.process_group(0);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let input = BufWriter::new(child.stdin.take().expect("piped above"));
        let output = BufReader::new(child.stdout.take().expect("piped above"));
        Ok(Worker { child, input, output })
    }
}

/// A small reply takes less time to decode than to hand to another thread.
async fn decode(reply: Vec<u8>) -> Option<Answer> {
    let is_small = (reply.len() as u64) < MEGABYTE / 4;
    let decode = move || postcard::from_bytes(&reply).ok();
    if is_small { decode() } else { tokio::task::spawn_blocking(decode).await.ok()? }
}

struct Worker {
    child: Child,
    input: BufWriter<ChildStdin>,
    output: BufReader<ChildStdout>,
}

impl Worker {
    fn if_running(mut self) -> Option<Self> {
        matches!(self.child.try_wait(), Ok(None)).then_some(self)
    }

    async fn exchange(&mut self, source: &Source, upload: &[u8]) -> io::Result<Vec<u8>> {
        for part in [&wire::frame(source)[..], &wire::length(upload), upload] {
            self.input.write_all(part).await?;
        }
        self.input.flush().await?;
        let length = self.output.read_u64().await?;
        if length > MAX_CONTENT_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let mut reply = vec![0; length as usize];
        self.output.read_exact(&mut reply).await?;
        Ok(reply)
    }
}
