//! A task, its states and its evidence. It is stored as an entry, so a change here needs a migration.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use matins_config::say;
use matins_config::text::tail;
use matins_store::{Entry, EntryKind};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// It waits for the owner.
    #[default]
    Proposed,
    Queued,
    Running,
    Review,
    Done,
    Failed,
    Cancelled,
}

impl State {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Transition {
    pub time: jiff::Timestamp,
    pub state: State,
    pub reason: String,
}

/// A command that Matins itself ran.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ran {
    /// `set-up`, `before`, `after`, `without the fix`, `merged` or `lint`.
    pub stage: String,
    pub command: String,
    /// `None` if it was stopped at a limit.
    pub exit: Option<i32>,
    pub output: String,
}

impl Ran {
    pub fn passed(&self) -> bool {
        self.exit == Some(0)
    }

    pub fn line(&self) -> String {
        let ending = self.exit.map_or_else(|| say!("dev-ran-stopped"), |code| format!("exit {code}"));
        format!("{}: {} ({ending})", self.stage, self.command)
    }

    /// With the end of its output.
    pub fn account(&self) -> String {
        format!("{}\n{}", self.line(), tail(&self.output, 3000).trim())
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    /// Zero for one that is not stored.
    pub id: i64,
    pub text: String,
    pub state: State,
    /// Who proposed it.
    pub from: Option<String>,
    pub repo: Option<PathBuf>,
    /// The higher, the sooner.
    pub priority: i32,
    /// These must be done first.
    pub after: Vec<i64>,
    /// What only a person can say.
    pub needs_person: Option<String>,
    pub specification: String,
    pub checks: Vec<String>,
    pub is_bug: bool,
    /// The owner's answers and requests for changes.
    pub remarks: Vec<String>,
    pub branch: String,
    /// The change is one commit, `head`, on top of `base`.
    pub base: String,
    pub head: Option<String>,
    /// `head` was written with all the remarks in view.
    pub is_written: bool,
    /// Since the owner last set it going.
    pub attempts: u32,
    /// The owner has approved it, but its base had moved.
    pub merge_when_verified: bool,
    /// Its checks have yet to be run on the branch that it was merged into.
    pub awaits_recheck: bool,
    pub is_merged: bool,
    pub evidence: Vec<Ran>,
    /// For the reviewer.
    pub flags: Vec<String>,
    pub diff: String,
    /// In US dollars, as far as prices are known.
    pub cost: f64,
    pub log: Vec<Transition>,
}

impl Task {
    pub(crate) fn of(entry: Entry) -> Result<Self> {
        let mut task = Self { id: entry.id, text: entry.text, ..Self::deserialize(entry.detail)? };
        if entry.kind == EntryKind::Proposal && entry.outcome.is_some() {
            task.state = State::Cancelled;
        } else if task.repo.is_none() {
            task.needs_person = Some(say!("dev-no-repo-named"));
        }
        Ok(task)
    }

    pub(crate) fn enter(&mut self, state: State, reason: String) {
        self.state = state;
        self.log.push(Transition { time: jiff::Timestamp::now(), state, reason });
    }

    /// Why it is in its state.
    pub fn reason(&self) -> &str {
        self.log.last().map_or("", |transition| &transition.reason)
    }

    pub fn title(&self) -> String {
        self.text.lines().next().unwrap_or_default().chars().take(72).collect()
    }

    /// It ties a button to the change that was shown with it.
    pub fn version(&self) -> String {
        self.head.as_deref().unwrap_or_default().chars().take(10).collect()
    }

    /// Files, lines added and lines removed.
    pub fn size(&self) -> (usize, usize, usize) {
        let files = crate::diff::files(&self.diff);
        (
            files.len(),
            files.iter().map(|file| file.added.len()).sum(),
            files.iter().map(|file| file.removed.len()).sum(),
        )
    }

    /// Those of its own checks that failed before the change.
    pub(crate) fn failing_before(&self) -> impl Iterator<Item = &Ran> {
        self.evidence.iter().filter(|ran| ran.stage == "before" && !ran.passed() && self.checks.contains(&ran.command))
    }

    /// All that a model is told of what is wanted.
    pub(crate) fn brief(&self) -> String {
        let remarks: String = self.remarks.iter().map(|remark| format!("\nThe owner adds: {remark}")).collect();
        format!("The task: {}\n{}{remarks}", self.text, self.specification)
    }

    pub(crate) fn require(&self, states: &[State]) -> Result<()> {
        ensure!(states.contains(&self.state), say!("dev-wrong-state", id = self.id, state = self.state.name()));
        Ok(())
    }
}
