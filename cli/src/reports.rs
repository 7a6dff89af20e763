//! The subcommands whose result is a report.

use std::io::{IsTerminal, stdin};

use anyhow::{Result, bail};
use matins_assistant::{Block, Chart, Command, FactId, ProfileEdit, Receipt, Report, Request, Response, role_named};
use matins_config::say;
use matins_store::EntryKind;

use crate::arguments::{Ledger, Memory, People, ReportCommand, Skills, Wiki};
use crate::questions;
use crate::questions::Asking;
use crate::screen::{Screen, print_json, print_line};
use crate::session::Session;
use crate::subcommands::Listed;

const BAR_WIDTH: f64 = 40.0;

pub async fn run(session: &Session, command: Command, asking: Asking, json: bool) -> Result<()> {
    let mut report = request(session, command).await?;
    if let Some((_, text)) = &report.file {
        return print_line(text);
    }
    if !json && !report.blocks.is_empty() {
        print_line(&text(&report.blocks))?;
    }
    report.charts.iter().filter(|_| !json).try_for_each(|chart| print_line(&bars(chart)))?;
    let mut declined = None;
    for question in &report.questions {
        match questions::put(session, question, asking, json).await {
            Ok(Some(outcome)) => report.data["result"] = outcome.into(),
            Ok(None) => {}
            Err(error) => declined = Some(error),
        }
    }
    if json {
        print_json(&report.data)?;
    }
    declined.or(report.failure.map(anyhow::Error::msg)).map_or(Ok(()), Err)
}

pub async fn request(session: &Session, command: Command) -> Result<Report> {
    match Screen::new(false).request(session, Request::Command(command)).await? {
        Response::Report(report) => Ok(report),
        _ => bail!(say!("holder-other-version")),
    }
}

pub fn text(blocks: &[Block]) -> String {
    let line = |block: &Block| match block {
        Block::Sentence(text) | Block::Page(text) => text.trim_end().to_owned(),
        Block::Link { .. } => block.plain(),
        Block::Quote(words) => format!("  {words}"),
        Block::Code(code) => code.lines().map(|line| format!("  │ {line}")).collect::<Vec<_>>().join("\n"),
    };
    blocks.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub fn command(command: ReportCommand) -> Result<(Command, Asking)> {
    let listing = |command| (command, Asking::List);
    Ok(match command {
        ReportCommand::Remember { text, share } => listing(Command::Remember { text: text.join(" "), share }),
        ReportCommand::Insights => listing(Command::Insights),
        ReportCommand::News => listing(Command::News),
        ReportCommand::Agenda { from, to } => listing(Command::Agenda { from, to }),
        ReportCommand::Briefing => listing(Command::Briefing),
        ReportCommand::Today => listing(Command::Today),
        ReportCommand::Commitments(listed) => listing(entries(EntryKind::Commitment, listed)),
        ReportCommand::Lessons(listed) => listing(entries(EntryKind::Lesson, listed)),
        ReportCommand::Forecasts(listed) => listing(entries(EntryKind::Forecast, listed)),
        ReportCommand::Decisions(listed) => listing(entries(EntryKind::Decision, listed)),
        ReportCommand::Proposals(listed) => listing(entries(EntryKind::Proposal, listed)),
        ReportCommand::Reports(listed) => listing(entries(EntryKind::Report, listed)),
        ReportCommand::Memory { action } => listing(memory(action)),
        ReportCommand::Forget { text, fact, yes } => {
            (fact.map_or(Command::Forget(text.join(" ")), |id| Command::ForgetFact(FactId(id))), Asking::unless(yes))
        }
        ReportCommand::Wiki { action } => listing(wiki(action)),
        ReportCommand::People { action } => listing(people(action)?),
        ReportCommand::Me { address, language, timezone, verbosity, keep, voice, yes } => {
            (Command::Profile(ProfileEdit { address, language, timezone, verbosity, keep, voice }), Asking::unless(yes))
        }
        ReportCommand::Ledger { action: Some(Ledger::Verify), .. } => listing(Command::VerifyLedger),
        ReportCommand::Ledger { action: None, limit } => listing(Command::Ledger(limit)),
        ReportCommand::Undo { receipt } => listing(Command::Undo(receipt.map(Receipt))),
        ReportCommand::Lockdown { lift } => listing(Command::Lockdown(!lift)),
        ReportCommand::Skills { action, yes } if yes || stdin().is_terminal() => (skills(action), Asking::unless(yes)),
        ReportCommand::Skills { action, .. } => listing(skills(action)),
        ReportCommand::Usage { days, by } => listing(Command::Usage { days, by }),
    })
}

fn entries(kind: EntryKind, Listed { action, id }: Listed) -> Command {
    match action.zip(id) {
        None => Command::Entries(kind),
        Some((action, id)) if action == "show" => Command::Entry(id),
        Some((outcome, id)) => Command::CloseOne(kind, id, outcome),
    }
}

fn memory(action: Option<Memory>) -> Command {
    match action.unwrap_or(Memory::List { page: 1 }) {
        Memory::List { page } => Command::Facts(page),
        Memory::Find { query } => Command::FindFacts(query.join(" ")),
        Memory::Show { id } => Command::Fact(FactId(id)),
        Memory::Edit { id, text } => Command::Edit(FactId(id), text.join(" ")),
        Memory::End { id } => Command::End(FactId(id)),
        Memory::Move { id, topic } => Command::Move(FactId(id), topic),
        Memory::Pin { id } => Command::Pin(FactId(id), true),
        Memory::Unpin { id } => Command::Pin(FactId(id), false),
        Memory::Share { id } => Command::Share(FactId(id), true),
        Memory::Unshare { id } => Command::Share(FactId(id), false),
        Memory::Learn => Command::Learn,
        Memory::Export => Command::Export,
    }
}

fn wiki(action: Option<Wiki>) -> Command {
    match action.unwrap_or(Wiki::List) {
        Wiki::List => Command::Pages,
        Wiki::Show { page } => Command::Page(page),
        Wiki::History { page } => Command::History(page),
        Wiki::Restore { page, version } => Command::Restore(page, version),
        Wiki::Synthesize => Command::Synthesise,
        Wiki::Lint => Command::Lint,
    }
}

fn people(action: Option<People>) -> Result<Command> {
    Ok(match action.unwrap_or(People::List) {
        People::List => Command::People,
        People::Approve { code, role } => Command::Pair { code, role: role_named(&role)? },
        People::Role { person, role } => Command::SetRole { person, role: Some(role_named(&role)?) },
        People::Revoke { person } => Command::SetRole { person, role: None },
    })
}

fn skills(action: Option<Skills>) -> Command {
    match action.unwrap_or(Skills::List) {
        Skills::List => Command::Skills,
        Skills::Add { source, name } => {
            let folder = std::fs::canonicalize(&source).ok().map(|folder| folder.display().to_string());
            Command::AddSkills { source: folder.unwrap_or(source), name }
        }
        Skills::Approve { name } => Command::ReviewSkill(name),
        Skills::Remove { name } => Command::RemoveSkill(name),
    }
}

fn bars(chart: &Chart) -> String {
    let values = (0..chart.labels.len()).map(|bar| chart.height(bar, usize::MAX));
    let bar = |(label, value): (&String, f64)| {
        format!(
            "\n  {label} {} {}",
            "█".repeat((value / chart.tallest() * BAR_WIDTH).ceil() as usize),
            (value * 100.0).round() / 100.0
        )
    };
    chart
        .labels
        .iter()
        .zip(values)
        .filter(|(_, value)| *value > 0.0)
        .map(bar)
        .fold(format!("{}:", chart.title), |text, bar| text + &bar)
}
