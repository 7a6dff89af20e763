//! The reader's latest turns, and the trace of one.

use anyhow::Result;
use matins_assistant::{Trace, dollars, excerpt};
use matins_config::say;
use matins_store::RunId;
use maud::{Markup, html};
use serde_json::json;

use super::View;
use crate::parts::{card, empty, length, markdown, passages, table};
use crate::visit::Visit;

pub(super) async fn view(visit: &Visit) -> Result<View> {
    if let Some(id) = visit.wanted.id {
        let trace = visit.assistant.trace(&visit.person, RunId(id)).await?;
        return Ok(View::fixed(traced(visit, &trace), json!(trace)));
    }
    let turns = visit.assistant.latest_turns(&visit.person).await?;
    let rows = turns.iter().map(|it| {
        html! {
            td { (visit.time(it.time)) } td.wide { a href={ "/turns?id=" (it.turn) } { (excerpt(&it.asked, 140)) } }
        }
    });
    let shown = table(&say!("console-turn-columns"), rows, &say!("console-no-turns"));
    Ok(View::live(html! { section.card { (shown) } }, json!({ "turns": turns })))
}

fn traced(visit: &Visit, trace: &Trace) -> Markup {
    let (exchange, cost) =
        (&trace.exchange, trace.calls.iter().filter_map(|call| call.cost).reduce(|sum, cost| sum + cost));
    let facts = [
        Some(visit.time(exchange.time)),
        exchange.outcome.clone(),
        trace.millis.map(|it| length(Some(it))),
        cost.map(dollars),
    ];
    let calls = trace.calls.iter().map(|it| {
        html! {
            td.wide { (it.model) }
            td { (it.role) }
            td { (it.outcome) } td { (it.input_tokens) } td { (it.output_tokens) } td { (length(Some(it.millis))) }
            td { (it.cost.map_or_else(|| say!("usage-unpriced"), dollars)) }
        }
    });
    let recalled = if trace.recalled.is_empty() { empty(&say!("console-none")) } else { passages(&trace.recalled) };
    html! {
        section.card {
            p.asked { (exchange.asked) }
            @if let Some(reply) = &exchange.reply { (markdown(reply)) }
            p.faint { (Vec::from_iter(facts.into_iter().flatten()).join(" · ")) }
        }
        (card(&say!("console-recalled"), &recalled))
        (card(&say!("console-model-calls"), &table(&say!("console-call-columns"), calls, &say!("console-none"))))
        (card(&say!("console-tools"), &super::approvals::actions(visit, &trace.actions, &say!("console-none"))))
    }
}
