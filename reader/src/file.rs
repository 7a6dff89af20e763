//! A file's bytes, within a limit.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use crate::problem::Problem;

pub(crate) fn load(path: &Path, limit: u64) -> Result<Vec<u8>, Problem> {
    let metadata = fs::metadata(path)?;
    // Opening a named pipe would wait for a writer.
    if !metadata.is_file() {
        return Err(Problem::NotAFile);
    }
    check_size(metadata.len(), limit)?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(crate) fn check_size(size: u64, limit: u64) -> Result<(), Problem> {
    if size > limit { Err(Problem::TooLarge { limit }) } else { Ok(()) }
}
