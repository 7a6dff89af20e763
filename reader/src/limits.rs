//! What one file may cost. `docs/files.md` states the same figures.

use std::time::Duration;

pub(crate) const MEGABYTE: u64 = 1 << 20;

pub const MAX_FILE_BYTES: u64 = 256 * MEGABYTE;
pub(crate) const MAX_CHAT_BYTES: u64 = 1024 * MEGABYTE;
/// The text and scans of one file, which the parent process has to hold.
pub(crate) const MAX_CONTENT_BYTES: u64 = matins_host::LARGEST_FRAME;
pub(crate) const MAX_WORKER_MEMORY: u64 = 2048 * MEGABYTE;
pub(crate) const MAX_MEGAPIXELS: u64 = 210;
pub(crate) const MAX_SCANS: usize = 500;
pub(crate) const READ_TIME: Duration = Duration::from_secs(180);
pub(crate) const OCR_TIME: Duration = Duration::from_secs(120);
