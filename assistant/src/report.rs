//! What a command gives: words, data, and what can be done next.

use matins_ops::Sheet;
use matins_outbox::{Block, Kind, Letter, Question};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Command;

/// It is for the caller's eyes only.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub blocks: Vec<Block>,
    pub charts: Vec<matins_outbox::Chart>,
    /// What can be done next.
    pub actions: Vec<Action>,
    /// Nothing more happens until they are answered.
    pub questions: Vec<Question>,
    /// The same for a program to read.
    pub data: Value,
    /// The name and the JSON of a file that is to be handed over in the place of the data.
    pub file: Option<(String, String)>,
    /// Some of what was asked could not be done, for this reason.
    pub failure: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Action {
    pub label: String,
    pub command: Command,
}

impl Action {
    pub fn button(&self) -> matins_outbox::Choice {
        matins_outbox::Choice::new(&json!(self.command).to_string(), self.label.clone())
    }
}

impl From<Sheet> for Report {
    fn from(Sheet { blocks, data, chart, orders, failure }: Sheet) -> Self {
        let actions =
            orders.into_iter().map(|(label, order)| Action { label, command: Command::Night(order) }).collect();
        Self { blocks, data, charts: Vec::from_iter(chart), actions, failure, ..Self::default() }
    }
}

impl Report {
    pub fn saying(sentence: String) -> Self {
        Self { data: json!({ "result": sentence }), blocks: vec![Block::Sentence(sentence)], ..Self::default() }
    }

    pub(crate) fn of(blocks: Vec<Block>, data: Value) -> Self {
        Self { blocks, data, ..Self::default() }
    }

    pub(crate) fn say(&mut self, sentence: String) {
        self.blocks.push(Block::Sentence(sentence));
    }

    pub(crate) fn quote(&mut self, words: String) {
        self.blocks.push(Block::Quote(words));
    }

    pub(crate) fn text(&self) -> String {
        self.blocks.iter().map(Block::plain).collect::<Vec<_>>().join("\n")
    }

    /// For when nobody has asked for it.
    pub(crate) fn letter(&self) -> Letter {
        let question = Some(Question { blocks: self.blocks.clone(), ..Question::default() });
        Letter { question, buttons: self.actions.iter().map(Action::button).collect(), ..Letter::new(Kind::Notice, "") }
    }

    pub(crate) fn offer(&mut self, label: String, command: Command) {
        self.actions.push(Action { label, command });
    }
}
