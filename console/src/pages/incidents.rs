//! What has gone wrong, and the dawn audits.

use std::time::Duration;

use anyhow::Result;
use matins_assistant::{Command, Order};
use matins_config::{DAY, say};
use matins_store::Millis;
use maud::html;
use serde_json::{Value, json};

use super::View;
use crate::parts::{badge, card, empty, list, table, text};
use crate::visit::Visit;

const LOOKED_BACK: Duration = DAY.saturating_mul(30);
const LISTED: usize = 100;

pub(super) async fn view(visit: &Visit) -> Result<View> {
    let mut incidents = visit.assistant.incidents(&visit.person, Millis::now().minus(LOOKED_BACK)).await?;
    incidents.truncate(LISTED);
    let history = Command::Night(Order::JobHistory { name: Some("dawn-audit".to_owned()), limit: 7 });
    let audits = if visit.is_owner() { visit.command(history).await?.data } else { Value::Null };
    let rows = incidents.iter().map(|it| {
        html! {
            td { (visit.time(it.opened_at.timestamp())) } td.wide { (it.headline) } td { (it.failures) }
            td {
                @match it.closed_at {
                    Some(time) => (visit.time(time.timestamp())), None => span.badge.bad { (say!("console-open")) }
                }
            }
        }
    });
    let listed = table(&say!("console-incident-columns"), rows, &say!("console-no-incidents"));
    let live = card(&say!("console-last-month"), &listed);
    let below = html! { @if visit.is_owner() { (card(&say!("console-audits"), &html! {
        @for (at, it) in list(&audits).iter().enumerate() { details open[at == 0] {
            summary { (visit.time_in(&it["due"])) " " (badge(text(&it["state"]))) }
            p.quote { (text(&it["note"])) (text(&it["output"])) }
        } }
        @if list(&audits).is_empty() { (empty(&say!("console-no-audits"))) }
        .actions { (visit.button(&say!("console-audit"), &Command::Night(Order::Audit))) }
    })) } };
    Ok(View { below, ..View::live(live, json!({ "incidents": incidents, "audits": audits })) })
}
