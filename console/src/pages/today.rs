//! The day, and for the owner how Matins stands.

use anyhow::Result;
use matins_assistant::{Command, Order, Status};
use matins_config::say;
use maud::{Markup, html};
use serde_json::json;

use super::View;
use crate::parts::{blocks, card};
use crate::visit::Visit;

pub(super) async fn view(visit: &Visit) -> Result<View> {
    let status =
        async { if visit.is_owner() { visit.assistant.status(visit.caller()).await.map(Some) } else { Ok(None) } };
    let (today, running, status) =
        tokio::try_join!(visit.command(Command::Today), visit.command(Command::Night(Order::Lounge)), status)?;
    let undelivered = visit.assistant.undelivered(&visit.person).await?;
    let live = html! {
        @if let Some(status) = &status { (tiles(visit, status)) }
        @if !undelivered.is_empty() {
            (card(&say!("console-undelivered"), &html! { @for text in &undelivered { p.quote { (text.trim()) } } }))
        }
        .columns {
            (card(&say!("console-your-day"), &visit.report(&today)))
            (card(&say!("console-under-way"), &blocks(&running.blocks)))
        }
        @if let Some(status) = &status {
            (card(&say!("console-status"), &html! { @for line in &status.lines() { (crate::parts::sentence(line)) } }))
        }
    };
    let hint = say!("console-remind-hint");
    Ok(View {
        above: visit.field(&say!("console-remind"), &Command::Night(Order::Remind(String::new())), "", &hint),
        ..View::live(
            live,
            json!({ "today": today.data, "running": running.data, "undelivered": undelivered, "status": status }),
        )
    })
}

fn tiles(visit: &Visit, status: &Status) -> Markup {
    let night = &status.night;
    let tiles = [
        ("approvals", say!("console-waiting"), status.open_questions.to_string()),
        ("incidents", say!("console-open-incidents"), night.incidents.len().to_string()),
        ("jobs", say!("console-active-jobs"), (night.jobs - night.paused_jobs).to_string()),
        ("memory", say!("console-passages"), status.memory.passages.to_string()),
        (
            "jobs?name=backup",
            say!("console-last-backup"),
            night.last_backup.map_or("–".to_owned(), |time| visit.time(time)[5..].to_owned()),
        ),
    ];
    html! {
        .tiles {
            @for (page, label, value) in tiles {
                a.card href={ "/" (page) } { strong { (value) } span.faint { (label) } }
            }
        }
    }
}
