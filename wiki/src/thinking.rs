//! Asking a model for something whose form is checked.

use anyhow::Result;
use matins_config::say;
use matins_models::{ModelError, Role};
use matins_scheduler::{Effect, Running, Step};
use matins_store::{Person, Provenance};
use serde_json::Value;

use crate::Wiki;

const TRIES: usize = 3;
const LARGEST_INPUT: usize = 6000;

/// The run that work is part of, and whom it is for.
#[derive(Clone, Copy)]
pub struct Working<'a> {
    pub run: &'a Running,
    pub person: &'a Person,
}

/// The model could not be reached, or never gave what was asked. Nothing was changed, so it can be tried later.
#[derive(Debug)]
pub enum Unanswered {
    Model(ModelError),
    /// With what was wrong the last time.
    Unusable(String),
}

impl std::fmt::Display for Unanswered {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Model(error) => error.fmt(f),
            Self::Unusable(_) => f.write_str(&say!("wiki-unusable", count = TRIES)),
        }
    }
}

impl std::error::Error for Unanswered {}

pub(crate) struct Task<'a> {
    pub role: Role,
    /// The name of the prompt's file, and its shipped text.
    pub prompt: (&'static str, &'static str),
    /// Unique within the run.
    pub step: String,
    pub input: Value,
    pub provenance: &'a Provenance,
}

impl Wiki {
    /// How many tokens of material one call may be given. The rest of the window is for instructions and the answer.
    pub(crate) async fn room(&self, role: Role) -> usize {
        (self.models.window(role, None).await / 4).min(LARGEST_INPUT)
    }

    /// The model is told what `read` found wrong, and asked again.
    pub(crate) async fn ask<T>(
        &self,
        run: &Running,
        mut task: Task<'_>,
        read: impl Fn(&str) -> Result<T>,
    ) -> Result<T> {
        let instructions = self.config.get().home.prompt(task.prompt.0, task.prompt.1)?;
        let mut fault = String::new();
        for attempt in 0..TRIES {
            let step = format!(".{} {attempt}", task.step);
            let text = match run.begin::<String>(&step, Effect::None, task.provenance).await? {
                Step::Finished(text) => text,
                Step::Begun | Step::Unknown => {
                    let input = task.input.to_string();
                    let reply = self.models.work(task.role, &instructions, &input, run.run.id).await;
                    let text = reply.map_err(Unanswered::Model)?.text;
                    run.finish(&step, &text, task.provenance).await?;
                    text
                }
            };
            match read(text.rsplit("</think>").next().unwrap_or_default()) {
                Ok(value) => return Ok(value),
                Err(error) => fault = format!("{error:#}"),
            }
            task.input["your_last_answer_was_rejected_because"] = fault.clone().into();
        }
        Err(Unanswered::Unusable(fault).into())
    }
}

/// Cuts `items` into lots of about `room` tokens. An item that is larger has a lot to itself.
pub(crate) fn lots<T>(items: Vec<T>, room: usize, size: impl Fn(&T) -> usize) -> Vec<Vec<T>> {
    let (mut lots, mut used) = (Vec::<Vec<T>>::new(), 0);
    for item in items {
        used += size(&item);
        match lots.last_mut() {
            Some(lot) if used <= room => lot.push(item),
            _ => {
                used = size(&item);
                lots.push(vec![item]);
            }
        }
    }
    lots
}
