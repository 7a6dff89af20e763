//! Work that may crash, hang or grow is done by this same program in a child process, which leaves when idle.
//!
//! Each frame starts with its length, as eight big-endian bytes. A request is a question and a frame of bytes that go
//! with it, and its reply is one frame.

use std::io;
use std::io::{Read, Write};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader, BufWriter};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::sync::{Mutex, Semaphore};
use tokio::time::timeout;

use crate::OnDemand;

/// The other process has to hold it.
pub const LARGEST_FRAME: u64 = 512 << 20;
/// Deeply nested documents are walked by recursion.
const STACK_BYTES: usize = 64 << 20;

#[derive(Debug)]
pub enum WorkerFault {
    NoWorker(String),
    TooSlow,
    TooLarge,
    Crashed,
}

pub struct Workers {
    /// The command whose `main` calls [`serve_parent`].
    role: &'static str,
    turns: Semaphore,
    waiting: OnDemand<Mutex<Vec<Worker>>>,
}

impl Workers {
    pub fn new(role: &'static str, count: usize, idle: Duration) -> Self {
        Self { role, turns: Semaphore::new(count), waiting: OnDemand::new(idle) }
    }

    /// Dropping the future ends the worker that was busy with it.
    pub async fn ask<A>(&self, question: &impl Serialize, bytes: &[u8], time: Duration) -> Result<A, WorkerFault>
    where
        A: DeserializeOwned + Send + 'static,
    {
        let no_worker = |error: &dyn std::fmt::Display| WorkerFault::NoWorker(error.to_string());
        let _turn = self.turns.acquire().await.map_err(|error| no_worker(&error))?;
        let waiting = self.waiting.get(|| async { Ok(Mutex::default()) }).await.map_err(|error| no_worker(&error))?;
        // The worker is owned here until it has answered in full, so that every other way out kills it.
        let spare = waiting.lock().await.pop().and_then(Worker::if_running);
        let mut worker = spare.map_or_else(|| Worker::start(self.role), Ok).map_err(|error| no_worker(&error))?;
        let reply = timeout(time, worker.exchange(&frame(question), bytes)).await.map_err(|_| WorkerFault::TooSlow)?;
        let reply = reply.map_err(|error| match error.kind() {
            io::ErrorKind::FileTooLarge => WorkerFault::TooLarge,
            _ => WorkerFault::Crashed,
        })?;
        // A small reply takes less time to decode than to hand to another thread.
        let (is_small, decode) = (reply.len() < 1 << 18, move || postcard::from_bytes(&reply).ok());
        let answer = if is_small { decode() } else { tokio::task::spawn_blocking(decode).await.ok().flatten() };
        let answer = answer.ok_or(WorkerFault::Crashed)?;
        waiting.lock().await.push(worker);
        Ok(answer)
    }
}

struct Worker {
    child: Child,
    input: BufWriter<ChildStdin>,
    output: BufReader<ChildStdout>,
}

impl Worker {
    fn start(role: &str) -> io::Result<Self> {
        let mut command = Command::new(crate::own_program()?);
        // Ctrl-C at the terminal is for the parent, which would otherwise blame the input.
        command.arg(role).env_clear().kill_on_drop(true).process_group(0);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let input = BufWriter::new(child.stdin.take().expect("piped above"));
        let output = BufReader::new(child.stdout.take().expect("piped above"));
        Ok(Self { child, input, output })
    }

    fn if_running(mut self) -> Option<Self> {
        matches!(self.child.try_wait(), Ok(None)).then_some(self)
    }

    async fn exchange(&mut self, question: &[u8], bytes: &[u8]) -> io::Result<Vec<u8>> {
        for part in [question, &length(bytes), bytes] {
            self.input.write_all(part).await?;
        }
        self.input.flush().await?;
        let length = self.output.read_u64().await?;
        if length > LARGEST_FRAME {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let mut reply = vec![0; length as usize];
        self.output.read_exact(&mut reply).await?;
        Ok(reply)
    }
}

/// Answers [`Workers`] on standard input and output, within `memory` bytes. Returns when the parent has gone, even in
/// the middle of an answer, and the process should then exit.
pub fn serve_parent<Q, A>(memory: u64, mut answer: impl FnMut(Q, Vec<u8>) -> A + Send + 'static) -> Result<()>
where
    Q: DeserializeOwned + Send + 'static,
    A: Serialize,
{
    // The data limit counts the heap and stacks but, unlike the address space limit, not the large mapped executable.
    for (resource, most) in [(rlimit::Resource::DATA, memory), (rlimit::Resource::CORE, 0)] {
        // Refused where the limit is already lower or the system has none. The work goes on in both cases.
        let _ = resource.set(most, most);
    }
    let (sender, requests) = mpsc::channel();
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let mut work = || {
            requests.iter().try_for_each(|(question, bytes)| {
                let (reply, mut output) = (frame(&answer(question, bytes)), io::stdout().lock());
                output.write_all(&reply).and_then(|()| output.flush())
            })
        };
        let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(&mut work));
        std::process::exit(1)
    })?;
    let mut input = io::stdin().lock();
    while let (Ok(question), Ok(bytes)) = (receive(&mut input), receive(&mut input)) {
        let _ = sender.send((postcard::from_bytes(&question)?, bytes));
    }
    // Dropping it would race the exit with the thread's own.
    std::mem::forget(sender);
    Ok(())
}

fn receive(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 8];
    input.read_exact(&mut length)?;
    let mut body = vec![0; u64::from_be_bytes(length).min(LARGEST_FRAME) as usize];
    input.read_exact(&mut body)?;
    Ok(body)
}

fn length(body: &[u8]) -> [u8; 8] {
    (body.len() as u64).to_be_bytes()
}

fn frame(value: &impl Serialize) -> Vec<u8> {
    let mut frame = vec![0; 8];
    postcard::to_extend(value, &mut frame).expect("plain data serialises");
    let (prefix, body) = frame.split_at_mut(8);
    prefix.copy_from_slice(&length(body));
    frame
}
