//! The slash commands of the dev-queue and the planning aids.

use anyhow::Result;
use matins_assistant::{Command, Dev, Goal, TaskDraft};
use matins_config::say;

use crate::commands::{Context, Described, carry_out, start_skill};

pub(crate) fn commands() -> Vec<Described> {
    let check = || say!("command-dev-check");
    let options = vec![
        say!("command-dev-task"),
        say!("command-dev-repo"),
        check(),
        say!("command-dev-priority"),
        say!("command-dev-after"),
    ];
    vec![
        (dev(), say!("command-dev"), options),
        (goal(), say!("command-goal"), vec![say!("command-goal-text"), check(), say!("command-goal-budget")]),
        (interview(), say!("command-interview"), vec![say!("command-interview-idea")]),
        (review_plan(), say!("command-review-plan"), vec![say!("command-review-plan-text")]),
    ]
}

#[poise::command(slash_command)]
async fn dev(
    context: Context<'_>,
    task: Option<String>,
    repo: Option<String>,
    check: Option<String>,
    priority: Option<i32>,
    after: Option<u32>,
) -> Result<()> {
    let (checks, after, priority) =
        (Vec::from_iter(check), Vec::from_iter(after.map(i64::from)), priority.unwrap_or_default());
    carry_out(
        context,
        Command::Dev(task.map_or(Dev::List, |text| Dev::Add(TaskDraft { text, repo, checks, priority, after }))),
    )
    .await
}

#[poise::command(slash_command)]
async fn goal(context: Context<'_>, text: String, check: String, budget: Option<f64>) -> Result<()> {
    carry_out(
        context,
        Command::Goal { goal: Goal { check, budget }, request: text, at: crate::address(context.channel_id()) },
    )
    .await
}

#[poise::command(slash_command)]
async fn interview(context: Context<'_>, idea: Option<String>) -> Result<()> {
    start_skill(context, "interview", idea).await
}

#[poise::command(slash_command, rename = "review-plan")]
async fn review_plan(context: Context<'_>, plan: Option<String>) -> Result<()> {
    start_skill(context, "review-plan", plan).await
}
