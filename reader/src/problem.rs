//! Why a file was not read.

use std::{fmt, io};

use matins_config::say;
use serde::{Deserialize, Serialize};

use crate::limits::{MAX_CONTENT_BYTES, MAX_MEGAPIXELS, MAX_SCANS, MAX_WORKER_MEMORY, MEGABYTE, READ_TIME};

/// Displayed as one lower-case clause.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Problem {
    Unsupported,
    Key,
    Missing,
    Forbidden,
    NotAFile,
    Unreadable(String),
    NotText,
    Damaged,
    Encrypted,
    TooLarge { limit: u64 },
    TooMuchContent,
    TooManyPixels,
    TooManyScans,
    TooSlow,
    Crashed,
    NoWorker(String),
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&match self {
            Self::Unsupported => say!("read-unsupported"),
            Self::Key => say!("read-key"),
            Self::Missing => say!("read-missing"),
            Self::Forbidden => say!("read-forbidden"),
            Self::NotAFile => say!("read-not-a-file"),
            Self::Unreadable(reason) => say!("read-unreadable", reason = reason),
            Self::NotText => say!("read-not-text"),
            Self::Damaged => say!("read-damaged"),
            Self::Encrypted => say!("read-encrypted"),
            Self::TooLarge { limit } => say!("read-too-large", megabytes = limit / MEGABYTE),
            Self::TooMuchContent => say!("read-too-much-content", megabytes = MAX_CONTENT_BYTES / MEGABYTE),
            Self::TooManyPixels => say!("read-too-many-pixels", megapixels = MAX_MEGAPIXELS),
            Self::TooManyScans => say!("read-too-many-scans", pages = MAX_SCANS),
            Self::TooSlow => say!("read-too-slow", seconds = READ_TIME.as_secs()),
            Self::Crashed => say!("read-crashed", megabytes = MAX_WORKER_MEMORY / MEGABYTE),
            Self::NoWorker(reason) => say!("read-no-worker", reason = reason),
        })
    }
}

impl std::error::Error for Problem {}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::Missing,
            io::ErrorKind::PermissionDenied => Self::Forbidden,
            _ => Self::Unreadable(error.to_string()),
        }
    }
}

/// For `map_err`: a parser's own wording means nothing to the person who sent the file.
pub(crate) fn damaged(error: impl fmt::Display) -> Problem {
    // Unpacking past the worker's memory or the Office parser's own guard is reported only as text.
    let is_too_much = ["out of memory", "decompression bomb"].iter().any(|sign| error.to_string().contains(sign));
    if is_too_much { Problem::TooMuchContent } else { Problem::Damaged }
}
