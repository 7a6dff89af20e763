//! The commands that make a request and print its result.

pub mod import;
mod index;
mod search;

use std::io::{IsTerminal, Read, stdin};
use std::path::absolute;

use anyhow::Result;
use matins_assistant::import::{Program, usual_openclaw_folder};
use matins_assistant::{Command, DecisionId, Depth, Indexing, Request, Response};
use matins_config::say;
use matins_config::text::unique_key;
use serde_json::json;

use crate::arguments::{Approvals, ClientCommand, Import};
use crate::night::NightCommand;
use crate::night::jobs::{Jobs, print_next};
use crate::questions::{Asking, decision};
use crate::screen::{Screen, print_json, print_line};
use crate::session::Session;
use crate::{chat, reports};

/// More than a question may hold, so that endless input is refused rather than read.
const LONGEST_INPUT: u64 = 4 << 20;

pub async fn run(session: &Session, command: ClientCommand, json: bool) -> Result<()> {
    let report = async |command, asking| reports::run(session, command, asking, json).await;
    let request = match command {
        ClientCommand::Ask { text } => {
            return Screen::new(json).ask(session, &unique_key(), or_piped(text.join(" "))?).await;
        }
        ClientCommand::Team { name: None, .. } => return report(Command::Teams, Asking::List).await,
        ClientCommand::Team { name: Some(name), text } => {
            return Screen::new(json)
                .converse(session, Request::Team { name, request: or_piped(text.join(" "))? })
                .await;
        }
        ClientCommand::Dev { action } => return report(Command::Dev(crate::dev::order(action)?), Asking::List).await,
        ClientCommand::Goal { check, budget, text } => {
            let goal = matins_assistant::Goal { check, budget };
            return Screen::new(json).converse(session, Request::Goal { goal, request: text.join(" ") }).await;
        }
        ClientCommand::Browser { url } => return crate::browser::open(session, url).await,
        ClientCommand::Chat => return chat::run(session, json).await,
        ClientCommand::Search { query, limit, deep } => {
            let depth = if deep { Depth::Deep } else { Depth::Quick };
            return search::run(session, query.join(" "), &|query| Request::Search { query, limit, depth }, json).await;
        }
        ClientCommand::Index { paths, no_wait, share, remove } => {
            let paths = paths.iter().map(absolute).collect::<Result<_, _>>()?;
            if remove { Request::Unindex { paths } } else { Request::Index(Indexing { paths, share, wait: !no_wait }) }
        }
        ClientCommand::Import(Import::Chat { path, no_wait }) => {
            Request::ImportChat { path: absolute(path)?, wait: !no_wait }
        }
        ClientCommand::Import(Import::Openclaw { path, options }) => {
            return import::run(session, Program::OpenClaw, path.or_else(usual_openclaw_folder), options, json).await;
        }
        ClientCommand::Import(Import::Jarvis { path, options }) => {
            return import::run(session, Program::Jarvis, Some(path), options, json).await;
        }
        ClientCommand::Read { file } => Request::Read { path: absolute(file)? },
        ClientCommand::Status => Request::Status,
        ClientCommand::FetchModels { deep, voice } => Request::FetchModels { deep, voice },
        ClientCommand::Transcribe { files, language } => {
            return crate::voice::transcribe(session, files, language, json).await;
        }
        ClientCommand::Speak { text, output, language } => {
            return crate::voice::speak(
                session,
                Request::Speak { text: or_piped(text.join(" "))?, language },
                output,
                json,
            )
            .await;
        }
        ClientCommand::Approvals { action } => match action.unwrap_or(Approvals::List) {
            Approvals::Decide { id, choice } => {
                return Screen::new(json).converse(session, decision(DecisionId(id), choice).await?).await;
            }
            Approvals::Passphrase => crate::passphrase::change(session).await?,
            Approvals::List => return report(Command::Questions, Asking::List).await,
            Approvals::Grants => return report(Command::Grants, Asking::List).await,
            Approvals::Revoke { id } => return report(Command::RevokeGrant(id), Asking::List).await,
        },
        ClientCommand::Night(NightCommand::Jobs { action: Some(Jobs::Next { expression, tz, after, count }) }) => {
            return print_next(&session.home, &expression, tz.as_deref(), after.as_deref(), count, json);
        }
        ClientCommand::Night(command) => {
            return report(Command::Night(crate::night::order(command)?), Asking::List).await;
        }
        ClientCommand::Report(command) => {
            let (command, asking) = reports::command(command)?;
            return report(command, asking).await;
        }
    };
    let is_removal = matches!(request, Request::Unindex { .. });
    match Screen::new(json).request(session, request).await? {
        Response::Indexed(report) if is_removal => index::print_removal(&report, json),
        Response::Indexed(report) => index::print_report(&report, json),
        Response::Imported(report) if json => print_json(&report),
        Response::Imported(report) => {
            print_line(&say!("import-done", count = report.messages, unchanged = report.unchanged))
        }
        Response::Text { text, gap } if json => print_json(&json!({ "text": text, "gap": gap })),
        Response::Text { text, gap } => print_line(&text).inspect(|()| gap.iter().for_each(|gap| eprintln!("{gap}"))),
        Response::Status(status) if json => print_json(&status),
        Response::Status(status) => print_line(&status.lines().join("\n")),
        Response::Sentence(sentence) if json => print_json(&json!({ "result": sentence })),
        Response::Sentence(sentence) => print_line(&sentence),
        Response::Nothing
        | Response::Audio { .. }
        | Response::Names(_)
        | Response::Tools(_)
        | Response::Report(_)
        | Response::Letter(_)
        | Response::Found(_) => Ok(()),
    }
}

/// Standard input, if the text is a dash or is left out.
pub fn or_piped(text: String) -> Result<String> {
    if text != "-" && (!text.is_empty() || stdin().is_terminal()) {
        return Ok(text);
    }
    let mut bytes = Vec::new();
    stdin().take(LONGEST_INPUT).read_to_end(&mut bytes)?;
    Ok(matins_host::decode_text(&bytes))
}
