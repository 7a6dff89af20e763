//! Set-up's questions, and its report.

use std::cell::RefCell;
use std::io::{IsTerminal, stdin};

use anyhow::{Context, Result};
use matins_config::say;
use serde_json::{Value, json};

use crate::passphrase::without_echo;
use crate::questions::next_line;
use crate::screen::{print_json, print_line, printable};

pub struct Dialogue {
    pub asks: bool,
    json: bool,
    told: RefCell<Vec<Value>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Typing {
    Shown,
    Hidden,
}

impl Dialogue {
    pub fn new(asks: bool, json: bool) -> Self {
        Self { asks, json, told: RefCell::default() }
    }

    pub fn tell(&self, step: &str, sentence: String) -> Result<()> {
        self.told.borrow_mut().push(json!({ "step": step, "result": sentence }));
        if self.json { Ok(()) } else { print_line(&sentence) }
    }

    /// What somebody needs in order to answer the next question.
    pub fn explain(&self, text: &str) {
        if self.asks {
            eprintln!("\n{}", printable(text));
        }
    }

    /// Gives what `take` makes of the answer, or `None` for the default.
    ///
    /// Only a terminal is asked again. In a pipe, the next line is meant for another question, and may be a secret.
    pub async fn ask<T>(
        &self,
        question: String,
        typing: Typing,
        take: impl AsyncFn(&str) -> Result<T>,
    ) -> Result<Option<T>> {
        if !self.asks {
            return Ok(None);
        }
        loop {
            let quiet = (typing == Typing::Hidden).then(without_echo).transpose()?;
            eprint!("\n› {question} ");
            let typed = next_line().await?;
            if quiet.is_some() || !stdin().is_terminal() {
                eprintln!();
            }
            drop(quiet);
            let typed = typed.with_context(|| say!("setup-no-answer"))?;
            if typed.trim().is_empty() {
                return Ok(None);
            }
            match take(typed.trim()).await {
                Err(error) if stdin().is_terminal() => eprintln!("{}", printable(&format!("{error:#}"))),
                taken => return taken.map(Some),
            }
        }
    }

    pub fn finish(&self) -> Result<()> {
        if self.json { print_json(&*self.told.borrow()) } else { Ok(()) }
    }
}
