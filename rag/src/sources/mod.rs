//! Where memory's text comes from, besides conversations: folders, uploads and chat exports.

mod folders;
mod import;
mod reading;
mod roots;
mod survey;
mod watch;

pub use folders::{IndexReport, Skipped};
pub use import::ImportReport;
pub use reading::{Reading, Senses, Upload};
pub(crate) use watch::Watching;
