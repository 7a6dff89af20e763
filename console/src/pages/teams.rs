//! The teams, and what they have reported to the reader.

use anyhow::Result;
use matins_assistant::{Command, EntryKind, excerpt};
use matins_config::say;
use maud::html;
use serde_json::json;

use super::View;
use crate::parts::{badge, card, list, table, text};
use crate::visit::Visit;

pub(super) async fn view(visit: &Visit) -> Result<View> {
    if let Some(id) = visit.wanted.id {
        let entry = visit.command(Command::Entry(id)).await?;
        return Ok(View::fixed(html! { section.card { (visit.report(&entry)) } }, entry.data));
    }
    let (teams, reports) =
        tokio::try_join!(visit.command(Command::Teams), visit.command(Command::Entries(EntryKind::Report)))?;
    let team_rows = list(&teams.data).iter().map(|it| {
        html! {
            td { strong { (text(&it["name"])) } } td.wide { (text(&it["about"])) span.bad { (text(&it["problem"])) } }
            td.wide { @for member in list(&it["members"]) { (badge(text(member))) " " } }
        }
    });
    let report_rows = list(&reports.data).iter().take(20).map(|it| {
        html! {
            td { (visit.time_in(&it["time"])) }
            td.wide { a href={ "/teams?id=" (it["id"]) } { (excerpt(text(&it["text"]), 140)) } }
        }
    });
    let reported = table(&say!("console-report-columns"), report_rows, &say!("console-no-reports"));
    let live = html! {
        (card(&say!("console-reports"), &reported))
        (card(&say!("console-teams"), &table(&say!("console-team-columns"), team_rows, "")))
    };
    Ok(View::live(live, json!({ "teams": teams.data, "reports": reports.data })))
}
