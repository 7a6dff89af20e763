//! What tools have done: the ledger, undoing a change, and stopping them all.

use anyhow::{Result, ensure};
use matins_config::say;
use matins_ops::Retraction;
use matins_outbox::Block;
use matins_store::{LedgerEntry, Person, Receipt, Standing, Tampering};
use serde_json::json;

use crate::{Assistant, Caller, Command, Report};

impl Assistant {
    /// A line for each action: its receipt, time, person and tool, and its entries' findings in order.
    pub(crate) async fn show_ledger(&self, caller: Caller, actions: u32) -> Result<Report> {
        let (zone, entries, people) =
            (self.zone(&self.owner(caller)?), self.store.ledger_tail(actions).await?, self.people.get());
        let line = |entries: &[LedgerEntry]| {
            let LedgerEntry { deed, time, .. } = &entries[0];
            let name = people.iter().find(|person| person.id == deed.person).map_or("", |person| &person.name);
            let findings: Vec<_> = entries.iter().map(|entry| entry.finding.replace('_', " ")).collect();
            let time = time.timestamp().to_zoned_datetime(zone.clone()).strftime("%Y-%m-%d %H:%M");
            Block::Sentence(format!("{} · {time} · {name} · {} · {}", deed.receipt, deed.tool, findings.join(" → ")))
        };
        let lines = entries.chunk_by(|a, b| a.deed.receipt == b.deed.receipt).map(line);
        Ok(Report::of(
            lines.chain(entries.is_empty().then(|| Block::Sentence(say!("ledger-empty")))).collect(),
            json!(entries),
        ))
    }

    pub(crate) async fn verify_ledger(&self, caller: Caller) -> Result<Report> {
        self.owner(caller)?;
        let (id, failure) = match self.kit.ledger.verify().await? {
            Ok(head) => {
                let sentence = if head.id == 0 {
                    say!("ledger-empty")
                } else {
                    say!("ledger-intact", count = head.id, hash = head.hash)
                };
                return Ok(Report::of(
                    vec![Block::Sentence(sentence)],
                    json!({ "intact": true, "entries": head.id, "head": head.hash }),
                ));
            }
            Err(Tampering::Edited(id)) => (id, say!("ledger-edited", id = id)),
            Err(Tampering::Removed(id)) => (id, say!("ledger-removed", id = id)),
        };
        Ok(Report { failure: Some(failure), ..Report::of(Vec::new(), json!({ "intact": false, "entry": id })) })
    }

    /// The owner can undo during a lockdown, since that is how one ends.
    pub(crate) async fn undo(&self, person: &Person, receipt: Option<Receipt>) -> Result<Report> {
        ensure!(!self.kit.is_locked() || person.role == Some(Standing::Owner), say!("lockdown-on"));
        ensure!(person.is_household(), say!("undo-nothing"));
        let (receipt, paths, is_whole) = self.kit.undo(person.id, receipt).await?;
        let failure = (!is_whole).then(|| say!("undo-in-part", receipt = receipt));
        let blocks = is_whole
            .then(|| Block::Sentence(say!("undo-done", receipt = receipt)))
            .into_iter()
            .chain(paths.iter().cloned().map(Block::Quote));
        Ok(Report { failure, ..Report::of(blocks.collect(), json!({ "receipt": receipt, "files": paths })) })
    }

    pub(crate) async fn set_lockdown(&self, caller: Caller, locked: bool) -> Result<Report> {
        let owner = self.owner(caller)?;
        self.agent.tools.set_lockdown(locked).await?;
        self.ops.retract(Retraction::Lockdown(locked)).await?;
        self.kit.ledger.note(owner.id, if locked { "lockdown" } else { "lift_lockdown" }, "").await?;
        if !locked {
            return Ok(Report::saying(say!("lockdown-off")));
        }
        self.withdraw_approvals(None).await?;
        self.ops.errands.close_browser();
        let mut report = Report::saying(say!("lockdown-on"));
        report.offer(say!("button-lift"), Command::Lockdown(false));
        Ok(report)
    }
}
