//! Putting Matins' questions to whoever is at the terminal.

use std::io::stdin;

use anyhow::{Result, ensure};
use matins_assistant::{CANCEL, Command, DecisionId, OVERRIDE, Question, REJECT, Request};
use matins_config::say;

use crate::reports::{request, text};
use crate::screen::{print_line, printable};
use crate::session::Session;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asking {
    /// Shows it with the command that answers it.
    List,
    /// Reads the answer from standard input. Anything but a choice turns it down.
    Prompt,
    /// Gives the first choice.
    Agree,
}

impl Asking {
    pub fn unless(yes: bool) -> Self {
        if yes { Self::Agree } else { Self::Prompt }
    }
}

pub fn listed(question: &Question) -> String {
    let keys: Vec<_> = question.choices.iter().map(|choice| choice.key.as_str()).collect();
    format!("{}\n{}\n", text(&question.blocks), say!("question-how", id = question.id, choices = keys.join("|")))
}

pub async fn typed_line() -> Result<String> {
    Ok(next_line().await?.unwrap_or_default())
}

/// `None` once standard input has ended.
pub async fn next_line() -> Result<Option<String>> {
    Ok(tokio::task::spawn_blocking(|| stdin().lines().next()).await?.transpose()?)
}

/// Anything but a choice, or a yes, turns it down. `None` if there is no such choice.
pub async fn choose(question: &Question) -> Result<Option<String>> {
    let keys: Vec<_> = question.choices.iter().map(|choice| choice.key.as_str()).collect();
    eprint!("{}\n{} ", printable(&text(&question.blocks)), say!("question-prompt", choices = keys.join(", ")));
    let typed = typed_line().await?.trim().to_lowercase();
    let fallback = if matches!(typed.as_str(), "y" | "yes") { &keys[..1] } else { &[CANCEL, REJECT] };
    Ok([&[typed.as_str()], fallback].concat().into_iter().find(|key| keys.contains(key)).map(str::to_owned))
}

pub async fn decision(id: DecisionId, choice: String) -> Result<Request> {
    let is_override = choice.trim().eq_ignore_ascii_case(OVERRIDE);
    let passphrase = if is_override { Some(crate::passphrase::read(say!("passphrase-prompt")).await?) } else { None };
    Ok(Request::Decide { id, choice, passphrase })
}

/// Gives what came of it, if it was answered. It is an error to have turned it down.
pub async fn put(session: &Session, question: &Question, asking: Asking, json: bool) -> Result<Option<String>> {
    let show = |text: &str| if json { Ok(()) } else { print_line(text) };
    let answer = match asking {
        Asking::List => return show(&listed(question)).map(|()| None),
        Asking::Agree => show(&text(&question.blocks)).map(|()| question.choices[0].key.clone())?,
        Asking::Prompt => choose(question).await?.unwrap_or(CANCEL.to_owned()),
    };
    let outcome = text(&request(session, Command::Decide(question.id, answer.clone())).await?.blocks);
    ensure!(answer != CANCEL, outcome);
    show(&outcome).map(|()| Some(outcome))
}
