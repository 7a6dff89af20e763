//! The child process, where files are opened and parsed.

use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::mpsc;
use std::{panic, process, thread};

use crate::limits::{MAX_FILE_BYTES, MAX_WORKER_MEMORY};
use crate::problem::Problem;
use crate::wire::{self, Answer, Source};
use crate::{file, formats};

/// Deeply nested documents are walked by recursion.
const STACK_BYTES: usize = 64 << 20;

/// Answers a [`Reader`](crate::Reader) on standard input and output. Returns when the parent has gone, even in the
/// middle of a file, and the process should then exit.
pub fn work() -> anyhow::Result<()> {
    cap_resources();
    let (sender, requests) = mpsc::channel::<(Source, Vec<u8>)>();
    thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        for (source, upload) in requests {
            let answer = panic::catch_unwind(|| answer(&source, upload)).unwrap_or(Err(Problem::Damaged));
            let mut output = io::stdout().lock();
            if output.write_all(&wire::frame(&answer)).and_then(|()| output.flush()).is_err() {
                process::exit(1);
            }
        }
    })?;
    let mut input = io::stdin().lock();
    while let (Ok(source), Ok(upload)) = (receive(&mut input), receive(&mut input)) {
        sender.send((postcard::from_bytes(&source)?, upload))?;
    }
    Ok(())
}

fn answer(source: &Source, upload: Vec<u8>) -> Answer {
    let path = Path::new(&source.path);
    formats::read(path, || if source.uploaded { Ok(upload) } else { file::load(path, MAX_FILE_BYTES) })
}

fn receive(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 8];
    input.read_exact(&mut length)?;
    let mut body = vec![0; u64::from_be_bytes(length).min(MAX_FILE_BYTES) as usize];
    input.read_exact(&mut body)?;
    Ok(body)
}

/// The data limit counts the heap and stacks but, unlike the address space limit, not the large mapped executable.
fn cap_resources() {
    #[cfg(unix)]
    for (resource, most) in [(rlimit::Resource::DATA, MAX_WORKER_MEMORY), (rlimit::Resource::CORE, 0)] {
        // Refused where the limit is already lower or the system has none. Reading goes on in both cases.
        let _ = resource.set(most, most);
    }
}
