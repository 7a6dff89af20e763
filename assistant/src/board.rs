//! The daily meeting of the board.

use anyhow::Result;
use matins_config::say;
use matins_models::Role;
use matins_ops::Ending;
use matins_scheduler::Running;
use matins_store::{EntryKind, Millis, Person, Provenance, SlotState};

use crate::Assistant;
use crate::teams::{Sat, Sitting};

pub(crate) const BOARD: &str = "board";
const MARK: &str = "what the board last saw";

impl Assistant {
    /// Its own decisions, and the routine of jobs that succeed, are no reason to meet.
    async fn agenda(&self, owner: &Person) -> Result<String> {
        let goals = self
            .memory
            .facts_about(Some("goals"), &owner.alone(), 100)
            .await?
            .into_iter()
            .map(|goal| format!("goal {}", goal.id));
        let (open, closed) =
            tokio::try_join!(self.store.open_incidents(), self.store.incidents_closed_since(Millis::default()))?;
        let incidents = open
            .iter()
            .chain(closed.last())
            .filter(|it| it.subject != "job board-meeting")
            .map(|it| format!("incident {} {:?}", it.id, it.closed_at));
        let owed = self.store.open_entries(owner.id, &[EntryKind::Commitment]).await?;
        let owed =
            owed.iter().map(|it| format!("commitment {} {}", it.id, it.due.is_some_and(|due| due < Millis::now())));
        let raised = self.store.decisions_since("raise", Millis::default()).await?.pop().map(|(key, _)| key);
        Ok(goals.chain(incidents).chain(owed).chain(raised).collect::<Vec<_>>().join("\n"))
    }

    pub(crate) async fn board_meeting(
        &self,
        running: &Running,
        owner: &Person,
        agent: &str,
    ) -> Result<Result<Ending, matins_skills::Ask>> {
        let agenda = matins_store::digest(self.agenda(owner).await?);
        if self.store.mark(MARK).await?.unwrap_or_else(|| matins_store::digest("")) == agenda {
            return Ok(Ok(Ending::because(SlotState::Skipped, say!("slot-nothing-new"))));
        } else if !self.agent.models.is_capable(Role::Main).await {
            return Ok(Ok(Ending::because(SlotState::Skipped, say!("slot-needs-model"))));
        }
        let (request, provenance) = (say!("board-request"), Provenance::household(owner.alone()));
        let sat = self
            .hold_sitting(Sitting {
                running,
                person: owner,
                name: BOARD,
                request: &request,
                provenance,
                envelope: None,
                agent: Some(agent),
            })
            .await?;
        if matches!(sat, Sat::Reported(..)) {
            self.store.set_mark(MARK, &agenda).await?;
        }
        Ok(sat.ending())
    }
}

impl Sat {
    /// Of a job.
    pub(crate) fn ending(self) -> Result<Ending, matins_skills::Ask> {
        match self {
            Self::Reported(letter, provenance) => {
                Ok(Ending { provenance: Some(provenance), ..Ending::ran(letter.text.clone(), Some(*letter)) })
            }
            Self::Failed(cause) => Ok(Ending::because(SlotState::Failed, cause)),
            Self::Waits(ask) => Err(ask),
        }
    }
}
