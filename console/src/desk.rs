//! What is under way for one browser, or has not been shown to it yet.

use std::collections::HashMap;
use std::sync::Mutex;

use matins_assistant::{Letter, Report};
use matins_host::locked;
use tokio::sync::watch;

#[derive(Default)]
pub(crate) struct Papers {
    /// Of something that they did. It is shown once.
    pub result: Option<Report>,
    pub forms_sent: u64,
    /// The reply that is being written.
    pub draft: Option<Letter>,
}

pub(crate) type Desk = watch::Sender<Papers>;

/// By the session's form key.
#[derive(Default)]
pub(crate) struct Desks(Mutex<HashMap<String, Desk>>);

impl Desks {
    pub fn of(&self, key: &str) -> Desk {
        locked(&self.0).entry(key.to_owned()).or_default().clone()
    }

    pub fn clear(&self, key: &str) {
        locked(&self.0).remove(key);
    }
}

pub(crate) fn take_result(desk: &Desk) -> Option<Report> {
    let mut result = None;
    desk.send_if_modified(|papers| {
        result = papers.result.take();
        false
    });
    result
}
