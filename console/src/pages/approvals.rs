//! What waits for the reader, and for the owner the ledger.

use anyhow::Result;
use matins_assistant::{Caller, Command};
use matins_config::say;
use matins_store::LedgerEntry;
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::{Value, json};

use super::View;
use crate::parts::{blocks, card, table};
use crate::visit::Visit;

const LISTED: u32 = 50;

pub(super) async fn view(visit: &Visit) -> Result<View> {
    let asking = visit.command(Command::Questions).await?;
    let ledger = if visit.is_owner() { visit.command(Command::Ledger(LISTED)).await?.data } else { Value::Null };
    let mut entries = Option::<Vec<LedgerEntry>>::deserialize(&ledger)?.unwrap_or_default();
    entries.sort_by_key(|entry| std::cmp::Reverse(entry.deed.receipt));
    let live = html! {
        @for question in &asking.questions { (visit.question(question)) }
        @if !asking.blocks.is_empty() { section.card { (blocks(&asking.blocks)) (visit.buttons(&asking.actions)) } }
        @if visit.is_owner() { (card(&say!("console-ledger"), &html! {
            (actions(visit, &entries, &say!("ledger-empty")))
            .actions {
                (visit.button(&say!("console-verify"), &Command::VerifyLedger))
                @if visit.assistant.is_locked_down() { (visit.button(&say!("button-lift"), &Command::Lockdown(false))) }
                @else { (visit.button(&say!("console-lockdown"), &Command::Lockdown(true))) }
            }
        })) }
    };
    Ok(View::live(live, json!({ "questions": asking.questions, "ledger": ledger })))
}

pub(super) fn actions(visit: &Visit, entries: &[LedgerEntry], advice: &str) -> Markup {
    let rows = entries.chunk_by(|one, other| one.deed.receipt == other.deed.receipt).map(|stages| {
        let (first, findings) = (&stages[0], stages.iter().map(|it| it.finding.replace('_', " ")));
        html! {
            td { (first.deed.receipt) } td { (visit.time(first.time.timestamp())) }
            td { (visit.assistant.person(Caller::Known(first.deed.person)).map(|it| it.name).unwrap_or_default()) }
            td { code { (first.deed.tool) } } td.wide { (Vec::from_iter(findings).join(" → ")) }
        }
    });
    table(&say!("console-ledger-columns"), rows, advice)
}
