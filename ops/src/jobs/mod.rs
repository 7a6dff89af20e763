//! Jobs and reminders: what there is, when it is due, and what follows when it has run.

mod definition;
mod orders;
mod outcome;
mod reminders;
mod roster;
mod triggers;

pub use definition::{Action, Job, JobDraft, Task};
pub(crate) use outcome::complaint;
pub use outcome::{Ending, Shift};
pub(crate) use roster::Roster;

/// The kind of a job's run, and the scheme of its lane.
pub const JOB: &str = "job";
