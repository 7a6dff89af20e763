//! What reports leave behind, and the daily meeting of the board.

use std::time::Duration;

use anyhow::Result;
use matins_agent::Minutes;
use matins_config::say;
use matins_models::Role;
use matins_ops::Ending;
use matins_outbox::Letter;
use matins_scheduler::Running;
use matins_store::{Entry, EntryKind, Millis, Person, Provenance, SlotState};
use serde_json::json;

use crate::Assistant;
use crate::teams::{Sat, Sitting};

const BOARD: &str = "board";
const MARK: &str = "what the board last saw";
/// An action item this like an earlier one is the same.
const SAME_ACTION: f32 = 0.85;
const REMEMBERED: Duration = Duration::from_secs(30 * 24 * 60 * 60);

impl Assistant {
    /// Safe to repeat.
    pub(crate) async fn keep_report(
        &self,
        running: &Running,
        person: &Person,
        (name, request): (&str, &str),
        letter: &Letter,
        minutes: &Minutes,
        provenance: &Provenance,
    ) -> Result<()> {
        let entry = |kind: EntryKind, at: usize, text: &str| Entry {
            detail: json!({ "from": name }),
            ..Entry::new(kind, format!("{kind:?} {at} of run {}", running.run.id), person.id, text, provenance.clone())
        };
        let sources = letter.sources.iter().map(|it| {
            format!(
                "[{}] {}",
                it.number.map_or("-".to_owned(), |it| it.to_string()),
                crate::source_label(it.kind, &it.source, &it.detail)
            )
        });
        let text = [letter.text.clone(), String::new()]
            .into_iter()
            .chain(sources)
            .chain(letter.notes.iter().cloned())
            .collect::<Vec<_>>()
            .join("\n");
        self.store
            .add_entry(&Entry {
                detail: json!({ "from": name, "request": request }),
                ..entry(EntryKind::Report, 0, &text)
            })
            .await?;
        for (at, action) in minutes.actions.iter().enumerate() {
            self.propose(entry(EntryKind::Proposal, at, action)).await?;
        }
        for (at, it) in minutes.forecasts.iter().enumerate() {
            self.wiki
                .forecast(entry(EntryKind::Forecast, at, &it.text), it.probability, it.date, &self.zone(person))
                .await?;
        }
        if name != BOARD {
            return Ok(());
        }
        let open = self.store.open_entries(person.id, &[EntryKind::Decision]).await?;
        for (id, outcome) in minutes
            .closed
            .iter()
            .filter(|(id, _)| open.iter().any(|it| it.id == *id && it.provenance.audience.admits(&provenance.audience)))
        {
            self.store.close_entry(*id, outcome).await?;
        }
        for (at, decision) in
            minutes.decisions.iter().enumerate().filter(|(_, new)| open.iter().all(|old| old.text != **new))
        {
            self.store.add_entry(&entry(EntryKind::Decision, at, decision)).await?;
        }
        match &minutes.context {
            Some(context) => self.store.replace_entry(&entry(EntryKind::Context, 0, context)).await,
            None => Ok(()),
        }
    }

    /// Unless it has been proposed lately, whatever became of it then.
    pub(crate) async fn propose(&self, proposal: Entry) -> Result<()> {
        let (since, mut earlier) = (Millis::now().minus(REMEMBERED), Vec::new());
        for kind in [EntryKind::Proposal, EntryKind::Task] {
            earlier.extend(self.store.entries_since(proposal.person, kind, since).await?);
        }
        // The same words about another repository are another task.
        earlier.retain(|it| proposal.detail["repo"].is_null() || it.detail["repo"] == proposal.detail["repo"]);
        let earlier: Vec<_> = earlier.iter().map(|it| it.text.as_str()).collect();
        if self.memory.likeness(&[&proposal.text], &earlier).await[0].iter().all(|likeness| *likeness < SAME_ACTION) {
            self.coder.propose(proposal).await?;
        }
        Ok(())
    }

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
