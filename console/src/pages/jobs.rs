//! The reader's jobs and their runs.

use anyhow::Result;
use matins_assistant::{Command, Order, excerpt};
use matins_config::say;
use maud::{Markup, html};
use serde_json::{Value, json};

use super::View;
use crate::parts::{badge, card, length, link, list, table, text};
use crate::visit::Visit;

const DRAWN: u32 = 300;
const LISTED: usize = 15;
const JOBS_PER_PAGE: usize = 100;

pub(super) async fn view(visit: &Visit) -> Result<View> {
    let name = &visit.wanted.name;
    let history = Order::JobHistory { name: name.clone(), limit: DRAWN };
    let (jobs, runs) =
        tokio::try_join!(visit.command(Command::Night(Order::Jobs)), visit.command(Command::Night(history)))?;
    let mut wanted = Vec::from_iter(list(&jobs.data));
    wanted.retain(|job| name.as_ref().is_none_or(|name| job["name"] == *name));
    let pages = wanted.len().div_ceil(JOBS_PER_PAGE);
    let page = visit.wanted.page.unwrap_or(1).clamp(1, pages.max(1));
    let shown = wanted.into_iter().skip((page - 1) * JOBS_PER_PAGE).take(JOBS_PER_PAGE);
    let run_rows = list(&runs.data).iter().take(LISTED).map(|it| {
        html! {
            td { (visit.time_in(&it["due"])) }
            td { (text(&it["job"])) } td { (badge(text(&it["state"]))) } td { (length(it["duration_ms"].as_u64())) }
            td.wide {
                (text(&it["note"])) " " @if name.is_some() && it["output"] != "" { pre { (text(&it["output"])) } }
                @else { (excerpt(text(&it["output"]), 80)) }
            }
        }
    });
    let schedule = html! {
        (table(&say!("console-job-columns"), shown.map(|job| row(visit, job)), &say!("jobs-none")))
        @if pages > 1 {
            p { @for number in 1..=pages {
                @if number == page { strong { (number) } } @else { a href={ "/jobs?page=" (number) } { (number) } } " "
            } }
        }
    };
    let live = html! {
        (card(&say!("console-runs"), &html! {
            (crate::pictures::timeline(visit, list(&runs.data)))
            (table(&say!("console-run-columns"), run_rows, &say!("history-none")))
        }))
        (card(&say!("console-schedule"), &schedule))
    };
    Ok(View::live(live, json!({ "jobs": jobs.data, "runs": runs.data })))
}

fn row(visit: &Visit, job: &Value) -> Markup {
    let (name, is_paused) = (text(&job["name"]), job["paused"] == true);
    let pause = if is_paused { say!("console-resume") } else { say!("console-pause") };
    html! {
        td { a href=(link("jobs", "name", name)) { (name) } }
        td.wide { (text(&job["when"])) " " span.bad { (text(&job["problem"])) } }
        td { @if is_paused { (badge(&say!("job-is-paused"))) } @else { (visit.time_in(&job["next"])) } }
        td { (badge(text(&job["last"]))) }
        td { .actions {
            (visit.button(&say!("console-run"), &Command::Night(Order::RunJob(name.to_owned()))))
            (visit.button(&pause, &Command::Night(Order::PauseJob(name.to_owned(), !is_paused))))
        } }
    }
}
