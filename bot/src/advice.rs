//! The slash commands of teams, insights and lessons.

use anyhow::Result;
use matins_assistant::{Command, EntryKind};
use matins_config::say;
use serde_json::json;

use crate::commands::{Context, Described, carry_out};
use crate::suggestions;

pub(crate) fn commands() -> Vec<Described> {
    vec![
        (team(), say!("command-team"), vec![say!("command-team-name"), say!("command-team-request")]),
        (reports(), say!("command-reports"), vec![say!("command-reports-of")]),
        (insights(), say!("command-insights"), Vec::new()),
        (news(), say!("command-news"), Vec::new()),
        (today(), say!("command-today"), Vec::new()),
        (agenda(), say!("command-agenda"), vec![say!("command-agenda-from"), say!("command-agenda-to")]),
        (briefing(), say!("command-briefing"), Vec::new()),
        (commitments(), say!("command-commitments"), Vec::new()),
        (lessons(), say!("command-lessons"), Vec::new()),
    ]
}

#[poise::command(slash_command)]
async fn team(
    context: Context<'_>,
    #[autocomplete = "suggestions::teams"] name: Option<String>,
    request: Option<String>,
) -> Result<()> {
    let (request, at) = (request.unwrap_or_default(), crate::address(context.channel_id()));
    carry_out(context, name.map_or(Command::Teams, |name| Command::Team { name, request, at })).await
}

#[poise::command(slash_command)]
async fn reports(context: Context<'_>, #[autocomplete = "suggestions::lists"] of: Option<String>) -> Result<()> {
    let kind = of.and_then(|of| serde_json::from_value(json!(of.to_lowercase().trim_end_matches('s'))).ok());
    carry_out(context, Command::Entries(kind.unwrap_or(EntryKind::Report))).await
}

#[poise::command(slash_command)]
async fn insights(context: Context<'_>) -> Result<()> {
    carry_out(context, Command::Insights).await
}

#[poise::command(slash_command)]
async fn news(context: Context<'_>) -> Result<()> {
    carry_out(context, Command::News).await
}

#[poise::command(slash_command)]
async fn today(context: Context<'_>) -> Result<()> {
    carry_out(context, Command::Today).await
}

#[poise::command(slash_command)]
async fn commitments(context: Context<'_>) -> Result<()> {
    carry_out(context, Command::Entries(EntryKind::Commitment)).await
}

#[poise::command(slash_command)]
async fn lessons(context: Context<'_>) -> Result<()> {
    carry_out(context, Command::Entries(EntryKind::Lesson)).await
}

#[poise::command(slash_command)]
async fn agenda(context: Context<'_>, from: Option<String>, to: Option<String>) -> Result<()> {
    carry_out(context, Command::Agenda { from, to }).await
}

#[poise::command(slash_command)]
async fn briefing(context: Context<'_>) -> Result<()> {
    carry_out(context, Command::Briefing).await
}
