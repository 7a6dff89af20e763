//! The slash commands of the night shift.

use anyhow::{Result, anyhow};
use matins_assistant::{Command, JobDraft, Order};
use matins_config::say;
use serde_json::json;

use crate::commands::{Context, Described, answer, carry_out};
use crate::suggestions;

pub(crate) fn commands() -> Vec<Described> {
    vec![
        (run(), say!("command-run"), vec![say!("command-run-job")]),
        (
            schedule(),
            say!("command-schedule"),
            vec![
                say!("command-schedule-when"),
                say!("command-schedule-prompt"),
                say!("command-schedule-command"),
                say!("command-schedule-name"),
            ],
        ),
        (remind(), say!("command-remind"), vec![say!("command-remind-text")]),
        (tasks(), say!("command-tasks"), vec![say!("command-tasks-job"), say!("command-tasks-action")]),
        (lounge(), say!("command-lounge"), Vec::new()),
        (alert(), say!("command-alert"), vec![say!("command-alert-text"), say!("command-alert-severity")]),
        (
            watch(),
            say!("command-watch"),
            vec![
                say!("command-watch-name"),
                say!("command-watch-kind"),
                say!("command-watch-target"),
                say!("command-watch-remedy"),
                say!("command-watch-age"),
                say!("command-watch-action"),
            ],
        ),
        (doctor(), say!("command-doctor"), vec![say!("command-doctor-fix")]),
        (audit(), say!("command-audit"), Vec::new()),
    ]
}

async fn give(context: Context<'_>, order: Result<Order>) -> Result<()> {
    match order {
        Ok(order) => carry_out(context, Command::Night(order)).await,
        Err(error) => answer(context, async { Err(error) }).await,
    }
}

fn usage() -> anyhow::Error {
    anyhow!(say!("command-bad-options"))
}

#[poise::command(slash_command)]
async fn run(context: Context<'_>, #[autocomplete = "suggestions::jobs"] job: String) -> Result<()> {
    give(context, Ok(Order::RunJob(job))).await
}

#[poise::command(slash_command)]
async fn schedule(
    context: Context<'_>,
    when: String,
    prompt: Option<String>,
    command: Option<String>,
    name: Option<String>,
) -> Result<()> {
    let to = context.guild_id().map(|_| crate::address(context.channel_id()));
    let fields =
        [("prompt", prompt), ("command", command), ("to", to)].map(|(key, text)| (key.to_owned(), json!(text))).into();
    give(context, Ok(Order::AddJob(Box::new(JobDraft { name, when: Some(when), fields })))).await
}

#[poise::command(slash_command)]
async fn remind(context: Context<'_>, text: String) -> Result<()> {
    give(context, Ok(Order::Remind(text))).await
}

#[poise::command(slash_command)]
async fn tasks(
    context: Context<'_>,
    #[autocomplete = "suggestions::jobs"] job: Option<String>,
    #[autocomplete = "suggestions::job_actions"] action: Option<String>,
) -> Result<()> {
    let order = match (job, action.as_deref()) {
        (None, None) => Ok(Order::Jobs),
        (name @ Some(_), None) => Ok(Order::JobHistory { name, limit: 5 }),
        (Some(name), Some(action @ ("pause" | "resume"))) => Ok(Order::PauseJob(name, action == "pause")),
        (Some(name), Some("remove")) => Ok(Order::RemoveJob(name)),
        _ => Err(usage()),
    };
    give(context, order).await
}

#[poise::command(slash_command)]
async fn lounge(context: Context<'_>) -> Result<()> {
    give(context, Ok(Order::Lounge)).await
}

#[poise::command(slash_command)]
async fn alert(
    context: Context<'_>,
    text: Option<String>,
    #[autocomplete = "suggestions::severities"] severity: Option<String>,
) -> Result<()> {
    let severity = severity.as_deref().unwrap_or("warning").parse().map_err(anyhow::Error::msg);
    give(context, severity.map(|severity| text.map_or(Order::DeadLetters, |text| Order::Alert { text, severity })))
        .await
}

#[poise::command(slash_command)]
async fn watch(
    context: Context<'_>,
    #[autocomplete = "suggestions::watches"] name: Option<String>,
    #[autocomplete = "suggestions::watch_kinds"] kind: Option<String>,
    target: Option<String>,
    remedy: Option<String>,
    age: Option<String>,
    #[autocomplete = "suggestions::watch_actions"] action: Option<String>,
) -> Result<()> {
    let order = match (name, kind.zip(target), action.as_deref()) {
        (Some(name), Some(target), None) => {
            let others =
                [("remedy", remedy), ("age", age)].into_iter().filter_map(|(key, text)| Some((key.to_owned(), text?)));
            Ok(Order::AddWatch(name, others.chain([target]).collect()))
        }
        (_, None, None) if remedy.is_none() => Ok(Order::Watches),
        (Some(name), None, Some("restart")) => Ok(Order::Restart(name)),
        (Some(name), None, Some("logs")) => Ok(Order::Logs(name)),
        (Some(name), None, Some("diagnose")) => Ok(Order::Diagnose(name)),
        (Some(name), None, Some("remove")) => Ok(Order::RemoveWatch(name)),
        (Some(name), None, Some(action @ ("pause" | "resume"))) => {
            Ok(Order::Maintain(name, (action == "pause").then(String::new)))
        }
        _ => Err(usage()),
    };
    give(context, order).await
}

#[poise::command(slash_command)]
async fn doctor(context: Context<'_>, fix: Option<bool>) -> Result<()> {
    give(context, Ok(Order::Doctor { fix: fix.unwrap_or_default() })).await
}

#[poise::command(slash_command)]
async fn audit(context: Context<'_>) -> Result<()> {
    give(context, Ok(Order::Audit)).await
}
