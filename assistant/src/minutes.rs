//! What a team's report leaves behind: proposals, forecasts and the board's decisions.

use std::time::Duration;

use anyhow::Result;
use matins_agent::Minutes;
use matins_outbox::Letter;
use matins_scheduler::Running;
use matins_store::{Entry, EntryKind, Millis, Person, Provenance};
use serde_json::json;

use crate::Assistant;
use crate::board::BOARD;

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
}
