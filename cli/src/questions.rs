//! Putting Matins' questions to whoever is at the terminal.

use std::io::stdin;

use anyhow::{Result, ensure};
use matins_assistant::{CANCEL, Command, Question};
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

/// Gives what came of it, if it was answered. It is an error to have turned it down.
pub async fn put(session: &Session, question: &Question, asking: Asking, json: bool) -> Result<Option<String>> {
    let show = |text: &str| if json { Ok(()) } else { print_line(text) };
    let keys: Vec<_> = question.choices.iter().map(|choice| choice.key.as_str()).collect();
    let answer = match asking {
        Asking::List => return show(&listed(question)).map(|()| None),
        Asking::Agree => show(&text(&question.blocks)).map(|()| keys[0])?,
        Asking::Prompt => {
            eprint!("{}\n{} ", printable(&text(&question.blocks)), say!("question-prompt", choices = keys.join(", ")));
            let typed = tokio::task::spawn_blocking(|| stdin().lines().next()).await?.transpose()?;
            let typed = typed.unwrap_or_default().trim().to_lowercase();
            let agreed = matches!(typed.as_str(), "y" | "yes").then_some(keys[0]);
            keys.iter().copied().find(|key| *key == typed).or(agreed).unwrap_or(CANCEL)
        }
    };
    let outcome = text(&request(session, Command::Decide(question.id, answer.to_owned())).await?.blocks);
    ensure!(answer != CANCEL, outcome);
    show(&outcome).map(|()| Some(outcome))
}
