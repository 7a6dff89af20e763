//! The subcommands whose result is a report.

use anyhow::{Result, bail};
use matins_assistant::{Block, Command, DecisionId, FactId, Report, Request, Response, role_named};
use matins_config::say;

use crate::arguments::{Approvals, Memory, People, Wiki};
use crate::questions::{self, Asking};
use crate::screen::{Screen, print_json, print_line};
use crate::session::Session;

pub async fn run(session: &Session, command: Command, asking: Asking, json: bool) -> Result<()> {
    let mut report = request(session, command).await?;
    if !json && report.file.is_none() && !report.blocks.is_empty() {
        print_line(&text(&report.blocks))?;
    }
    let mut declined = None;
    for question in &report.questions {
        match questions::put(session, question, asking, json).await {
            Ok(Some(outcome)) => report.data["result"] = outcome.into(),
            Ok(None) => {}
            Err(error) => declined = Some(error),
        }
    }
    if json || report.file.is_some() {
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
        Block::Quote(words) => format!("  {words}"),
    };
    blocks.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub fn memory(action: Option<Memory>) -> Command {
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

pub fn wiki(action: Option<Wiki>) -> Command {
    match action.unwrap_or(Wiki::List) {
        Wiki::List => Command::Pages,
        Wiki::Show { page } => Command::Page(page),
        Wiki::History { page } => Command::History(page),
        Wiki::Restore { page, version } => Command::Restore(page, version),
        Wiki::Synthesize => Command::Synthesise,
        Wiki::Lint => Command::Lint,
    }
}

pub fn people(action: Option<People>) -> Result<Command> {
    Ok(match action.unwrap_or(People::List) {
        People::List => Command::People,
        People::Approve { code, role } => Command::Pair { code, role: role_named(&role)? },
        People::Role { person, role } => Command::SetRole { person, role: Some(role_named(&role)?) },
        People::Revoke { person } => Command::SetRole { person, role: None },
    })
}

pub fn approvals(action: Option<Approvals>) -> Command {
    match action.unwrap_or(Approvals::List) {
        Approvals::List => Command::Questions,
        Approvals::Decide { id, choice } => Command::Decide(DecisionId(id), choice),
    }
}
