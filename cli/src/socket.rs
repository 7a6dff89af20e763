//! How a command talks to the process that holds the data folder: a request, then replies, each a line of JSON.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::PathBuf;

use anyhow::Result;
use matins_assistant::{Progress, Request, Response};
use matins_config::Home;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{UnixListener, UnixStream};

const NAME: &str = "matins.sock";
const LONGEST_PATH: usize = 100;

#[derive(Serialize, Deserialize)]
pub enum Call {
    Request(Request),
    /// From a process that wants to serve.
    HandOver,
}

#[allow(clippy::large_enum_variant, reason = "each is written or read at once, and never kept")]
#[derive(Serialize, Deserialize)]
pub enum Reply {
    /// A call whose connection closes before this was never begun, and can be made again.
    Accepted,
    Progress(Progress),
    Done(Result<Response, String>),
}

pub struct Reader(BufReader<OwnedReadHalf>);
pub struct Writer(OwnedWriteHalf);

impl Reader {
    /// `None` once the other end has gone.
    pub async fn read<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        let mut line = String::new();
        if self.0.read_line(&mut line).await.is_err() || !line.ends_with('\n') {
            return Ok(None);
        }
        Ok(Some(serde_json::from_str(&line)?))
    }
}

impl Writer {
    pub async fn write(&mut self, value: &impl Serialize) -> Result<()> {
        Ok(self.0.write_all((serde_json::to_string(value)? + "\n").as_bytes()).await?)
    }
}

pub fn halves(stream: UnixStream) -> (Reader, Writer) {
    let (reader, writer) = stream.into_split();
    (Reader(BufReader::new(reader)), Writer(writer))
}

pub async fn connect(home: &Home) -> io::Result<(Reader, Writer)> {
    let (path, _folder) = path(home)?;
    UnixStream::connect(path).await.map(halves)
}

/// The caller holds the lock, so a socket that is there is a dead process's.
pub fn listen(home: &Home) -> io::Result<UnixListener> {
    let (path, _folder) = path(home)?;
    let _ = std::fs::remove_file(&path);
    UnixListener::bind(path)
}

/// A socket's path is limited to about 100 bytes. On Linux an open folder has a short one, for as long as it is open.
fn path(home: &Home) -> io::Result<(PathBuf, Option<File>)> {
    let path = home.path().join(NAME);
    if path.as_os_str().len() <= LONGEST_PATH || !cfg!(target_os = "linux") {
        return Ok((path, None));
    }
    let folder = File::open(home.path())?;
    Ok((format!("/proc/self/fd/{}/{NAME}", folder.as_raw_fd()).into(), Some(folder)))
}
