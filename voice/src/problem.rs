//! Why a worker could not do its part.

use std::fmt;

use matins_config::say;
use matins_host::WorkerFault;
use serde::{Deserialize, Serialize};

/// Displayed as one lower-case clause.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Problem {
    Damaged,
    TooLong,
    OldProcessor,
    Model(String),
    TooSlow,
    Crashed,
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&match self {
            Self::Damaged => say!("voice-damaged"),
            Self::TooLong => say!("voice-too-long", hours = crate::audio::MOST_HOURS),
            Self::OldProcessor => say!("voice-old-processor"),
            Self::Model(cause) => say!("voice-bad-model", cause = cause),
            Self::TooSlow => say!("voice-too-slow"),
            Self::Crashed => say!("voice-crashed"),
        })
    }
}

impl std::error::Error for Problem {}

impl From<WorkerFault> for Problem {
    fn from(fault: WorkerFault) -> Self {
        match fault {
            WorkerFault::NoWorker(cause) => Self::Model(cause),
            WorkerFault::TooSlow => Self::TooSlow,
            WorkerFault::TooLarge => Self::TooLong,
            WorkerFault::Crashed => Self::Crashed,
        }
    }
}

pub(crate) fn of_model(error: impl fmt::Display) -> Problem {
    Problem::Model(format!("{error:#}"))
}
