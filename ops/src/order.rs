//! What a person can ask of the night shift, and the form of its answer.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use matins_config::{Severity, say};
use matins_outbox::{Block, Chart, Choice, Kind, Letter, Question};
use matins_store::{Person, Provenance, RunId};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{JobDraft, Ops};

/// Buttons carry these as JSON, so one that is renamed stops working on messages that are already out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    Jobs,
    AddJob(Box<JobDraft>),
    RunJob(String),
    JobHistory {
        name: Option<String>,
        limit: u32,
    },
    PauseJob(String, bool),
    RemoveJob(String),
    Emit {
        event: String,
        text: String,
    },
    Remind(String),
    /// These two name a reminder's number.
    Done(i64),
    Snooze(i64, u32),
    Lounge,
    Alert {
        text: String,
        severity: Severity,
    },
    DeadLetters,
    Replay(Option<RunId>),
    Discard(Option<RunId>),
    Watches,
    /// Its name, and the keys of its file.
    AddWatch(String, BTreeMap<String, String>),
    RemoveWatch(String),
    /// For how long, as typed. An empty text means until further notice, and `None` ends it.
    Maintain(String, Option<String>),
    Restart(String),
    Logs(String),
    Diagnose(String),
    Rules,
    DropRules(String),
    Doctor {
        fix: bool,
    },
    Audit,
    Backup,
    Backups,
    /// The assistant answers this one.
    Approvals,
}

#[derive(Clone, Debug, Default)]
pub struct Sheet {
    pub blocks: Vec<Block>,
    pub data: Value,
    pub chart: Option<Chart>,
    /// Each with its label.
    pub orders: Vec<(String, Order)>,
    pub failure: Option<String>,
}

impl Order {
    pub fn button(&self, label: String) -> Choice {
        Choice::new(&json!(self).to_string(), label)
    }

    /// Anyone may give it, and it reaches only what is their own.
    pub fn is_personal(&self) -> bool {
        use Order::{AddJob, Done, JobHistory, Jobs, Lounge, PauseJob, Remind, RemoveJob, RunJob, Snooze};
        matches!(
            self,
            Jobs | AddJob(_)
                | RunJob(_)
                | JobHistory { .. }
                | PauseJob(..)
                | RemoveJob(_)
                | Remind(_)
                | Done(_)
                | Snooze(..)
                | Lounge
                | Self::Approvals
        )
    }
}

impl Sheet {
    pub fn saying(sentence: String) -> Self {
        Self { data: json!({ "result": sentence }), blocks: vec![Block::Sentence(sentence)], ..Self::default() }
    }

    pub fn of(data: Value) -> Self {
        Self { data, ..Self::default() }
    }

    pub fn say(&mut self, sentence: String) {
        self.blocks.push(Block::Sentence(sentence));
    }

    /// Does nothing with an empty text.
    pub fn show(&mut self, text: &str) {
        self.blocks.extend((!text.trim().is_empty()).then(|| Block::code(text.trim_end())));
    }

    pub fn offer(&mut self, label: String, order: Order) {
        if self.orders.iter().all(|(_, known)| *known != order) {
            self.orders.push((label, order));
        }
    }

    /// With that sentence if it says nothing else.
    pub fn or(mut self, sentence: String) -> Self {
        self.blocks.extend(self.blocks.is_empty().then_some(Block::Sentence(sentence)));
        self
    }

    pub fn text(&self) -> String {
        self.blocks.iter().map(Block::text).collect::<Vec<_>>().join("\n")
    }

    pub fn letter(&self) -> Letter {
        Letter {
            question: Some(Question { blocks: self.blocks.clone(), ..Question::default() }),
            chart: self.chart.clone(),
            buttons: self.orders.iter().map(|(label, order)| order.button(label.clone())).collect(),
            ..Letter::new(Kind::Notice, "")
        }
    }
}

impl Ops {
    /// The caller has checked that an order which is not personal is the owner's.
    pub async fn obey(&self, person: &Person, order: Order) -> Result<Sheet> {
        self.reload_jobs().await?;
        match order {
            Order::Jobs => self.list_jobs(person).await,
            Order::AddJob(draft) => self.add_job(person, *draft).await,
            Order::RunJob(name) => self.run_job(person, &name).await,
            Order::JobHistory { name, limit } => self.job_history(person, name.as_deref(), limit).await,
            Order::PauseJob(name, paused) => self.pause_job(person, &name, paused).await,
            Order::RemoveJob(name) => self.remove_job(person, &name).await,
            Order::Emit { event, text } => {
                let jobs = self.emit(&event, &text).await?;
                ensure!(!jobs.is_empty(), say!("event-unheard", event = event));
                Ok(Sheet::saying(say!("event-heard", jobs = jobs.join(", ")) + &self.unless_serving()))
            }
            Order::Remind(text) => {
                self.remind(person, &text, crate::unique_key(), None, Provenance::household(person.alone())).await
            }
            Order::Done(id) => self.finish_reminder(person, id).await,
            Order::Snooze(id, minutes) => self.snooze(person, id, minutes).await,
            Order::Lounge => self.lounge(person).await,
            Order::Alert { text, severity } => self.alert_by_hand(text, severity).await,
            Order::DeadLetters => self.list_dead_letters(person).await,
            Order::Replay(which) => self.replay(which).await,
            Order::Discard(which) => self.discard(which).await,
            Order::Watches => self.list_watches(None).await,
            Order::AddWatch(name, fields) => self.add_watch(&name, fields).await,
            Order::RemoveWatch(name) => self.remove_watch(&name).await,
            Order::Maintain(name, length) => self.maintain(&name, length.as_deref()).await,
            Order::Restart(name) => self.restart(&name).await,
            Order::Logs(name) => self.show_logs(&name).await,
            Order::Diagnose(name) => self.diagnose_now(&name).await,
            Order::Rules => self.list_rules().await,
            Order::DropRules(name) => self.drop_rules(&name).await,
            Order::Doctor { fix } => self.doctor(crate::doctor::Depth::ByHand, fix).await,
            Order::Audit => self.audit(person).await,
            Order::Backup => self.back_up().await,
            Order::Backups => self.list_backups(person),
            Order::Approvals => Ok(Sheet::default()),
        }
    }

    /// To be added to a sentence about something that needs the server.
    pub(crate) fn unless_serving(&self) -> String {
        if self.serving { String::new() } else { format!(" {}", say!("needs-serving")) }
    }
}
