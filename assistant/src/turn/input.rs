//! What a turn's run is given. It is stored, so a change needs a migration.

use anyhow::Result;
use matins_store::{NewRun, PersonId, Provenance, Run, RunId};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TurnInput {
    pub task: Task,
    /// The earlier turn whose reply this one replaces.
    pub rewrites: Option<RunId>,
    /// The conversation that this one inherits its settings from.
    #[serde(default)]
    pub parent: Option<String>,
    pub destination: String,
    pub reply_to: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Task {
    Answer,
    /// The reply of that turn.
    Summarise(RunId),
    /// The question of that turn, again.
    Privately(RunId),
    /// A fixed sentence instead of an answer.
    Tell(String),
    /// The message was the word "stop". The run only records that it was dealt with.
    Stop,
}

impl TurnInput {
    pub(crate) fn of(run: &Run) -> Result<Self> {
        Ok(Self::deserialize(&run.input)?)
    }

    pub(crate) fn into_run(self, key: String, caller: PersonId, conversation: &str, provenance: Provenance) -> NewRun {
        let input = serde_json::to_value(self).expect("plain data");
        NewRun { kind: super::KIND, key, parent: None, caller, lane: Some(conversation.to_owned()), input, provenance }
    }

    pub(crate) fn subject(&self, run: &Run) -> RunId {
        self.rewrites.unwrap_or(run.id)
    }

    pub(super) fn is_fresh_question(&self) -> bool {
        self.task == Task::Answer && self.rewrites.is_none()
    }
}
