//! The dev-queue, and each task with its whole diff.

use anyhow::Result;
use matins_assistant::{Block, Command, Dev, excerpt};
use matins_config::say;
use maud::html;
use serde_json::json;

use super::View;
use crate::parts::{badge, list, table, text};
use crate::visit::Visit;

pub(super) async fn view(visit: &Visit) -> Result<View> {
    if let Some(id) = visit.wanted.id {
        let mut task = visit.command(Command::Dev(Dev::Show(id))).await?;
        let diff = text(&task.data["diff"]).to_owned();
        // The report ends with an excerpt of it.
        task.blocks.pop_if(|_| !diff.is_empty());
        let above = html! {
            section.card { (visit.report(&task)) }
            @if !diff.is_empty() {
                pre.diff tabindex="0" {
                    @for line in Block::code(&diff).text().lines() { span.(tone_of(line)) { (line) "\n" } }
                }
            }
        };
        return Ok(View::fixed(above, task.data));
    }
    let tasks = visit.command(Command::Dev(Dev::List)).await?.data;
    let rows = list(&tasks).iter().map(|it| {
        html! {
            td { (it["id"]) }
            td.wide { a href={ "/dev?id=" (it["id"]) } { (excerpt(text(&it["text"]), 140)) } }
            td { (text(&it["repo"])) } td { (badge(text(&it["state"]))) }
        }
    });
    let shown = table(&say!("console-task-columns"), rows, &say!("console-no-tasks"));
    Ok(View::live(html! { section.card { (shown) } }, json!({ "tasks": tasks })))
}

fn tone_of(line: &str) -> &'static str {
    match line.as_bytes() {
        [b'@', b'@', ..] | [b'd', b'i', b'f', b'f', ..] => "busy",
        [b'+', ..] => "good",
        [b'-', ..] => "bad",
        _ => "",
    }
}
