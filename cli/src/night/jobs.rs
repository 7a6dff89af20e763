//! `matins jobs`.

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use matins_assistant::{JobDraft, Order};
use matins_config::{Config, Home, say};
use matins_scheduler::Timing;
use matins_store::Millis;
use serde::Serialize;
use serde_json::json;

#[derive(Subcommand)]
pub enum Jobs {
    /// List your jobs and reminders
    List,
    /// Write a job's file
    Add(Box<NewJob>),
    /// Run one now, and wait for it
    Run { name: String },
    /// Show what became of each slot, the latest last
    History {
        name: Option<String>,
        #[arg(long, default_value_t = 20, value_name = "N")]
        limit: u32,
    },
    /// Skip its slots from now on
    Pause { name: String },
    /// End a pause, also one that its failures caused
    Resume { name: String },
    /// Remove a job or a reminder
    Remove { name: String },
    /// Set off the jobs that run on an event
    Emit { event: String, text: Vec<String> },
    /// Print the next times of a cron expression, or of plain words
    Next {
        expression: String,
        /// By default, that of the settings
        #[arg(long, value_name = "ZONE")]
        tz: Option<String>,
        /// By default, now
        #[arg(long, value_name = "TIME")]
        after: Option<String>,
        #[arg(long, default_value_t = 5, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
        count: u32,
    },
}

#[derive(Args, Serialize)]
pub struct NewJob {
    #[serde(skip)]
    name: String,
    /// A cron expression, or words such as "every weekday at 7" or "tomorrow at 9am"
    #[arg(long, visible_aliases = ["when", "at"], alias = "cron")]
    #[serde(skip)]
    schedule: Option<String>,
    /// An interval such as 10m
    #[arg(long)]
    every: Option<String>,
    /// An event
    #[arg(long)]
    on: Option<String>,
    /// A job that must succeed first; may be repeated
    #[arg(long, value_name = "JOB")]
    after: Vec<String>,
    /// A shell command, which runs as it is written
    #[arg(long)]
    command: Option<String>,
    /// What to ask the model
    #[arg(long)]
    prompt: Option<String>,
    /// A team, whose request is --prompt
    #[arg(long)]
    team: Option<String>,
    /// A built-in task
    #[arg(long)]
    task: Option<String>,
    /// A command that must succeed for the job to run
    #[arg(long)]
    check: Option<String>,
    /// A channel such as #ops, or "nobody"; by default your DMs
    #[arg(long)]
    to: Option<String>,
    /// The most that one run may cost, in US dollars
    #[arg(long)]
    budget: Option<f64>,
    #[arg(long)]
    timeout: Option<String>,
    #[arg(long)]
    retries: Option<u32>,
    /// none, latest or all
    #[arg(long)]
    catch_up: Option<String>,
    /// How late a slot may still run
    #[arg(long)]
    lateness: Option<String>,
    #[arg(long, alias = "tz")]
    timezone: Option<String>,
}

pub fn order(action: Jobs) -> Result<Order> {
    Ok(match action {
        Jobs::List | Jobs::Next { .. } => Order::Jobs,
        Jobs::Add(job) => {
            let fields = serde_json::from_value(json!(job))?;
            Order::AddJob(Box::new(JobDraft { name: Some(job.name), when: job.schedule, fields }))
        }
        Jobs::Run { name } => Order::RunJob(name),
        Jobs::History { name, limit } => Order::JobHistory { name, limit },
        Jobs::Pause { name } => Order::PauseJob(name, true),
        Jobs::Resume { name } => Order::PauseJob(name, false),
        Jobs::Remove { name } => Order::RemoveJob(name),
        Jobs::Emit { event, text } => Order::Emit { event, text: text.join(" ") },
    })
}

/// It needs no database.
pub fn print_next(
    home: &Home,
    expression: &str,
    zone: Option<&str>,
    after: Option<&str>,
    count: u32,
    json: bool,
) -> Result<()> {
    let zone = match zone {
        Some(name) => TimeZone::get(name)?,
        None => Config::load(home.clone())?.settings.timezone,
    };
    let read = |text: &str| {
        text.parse().or_else(|_| {
            text.parse::<jiff::civil::DateTime>()?.to_zoned_datetime(zone.clone()).map(|time| time.timestamp())
        })
    };
    let after = after.map_or(Ok(Timestamp::now()), read).ok().with_context(|| say!("next-bad-time"))?;
    let (timing, from) =
        (Timing::read(expression, &after.to_zoned_datetime(zone.clone()))?, Millis(after.as_millisecond()));
    let written = |time: Millis| time.timestamp().display_with_offset(zone.to_offset(time.timestamp())).to_string();
    let times: Vec<_> = timing.slots(from, from).take(count as usize).map(written).collect();
    ensure!(!times.is_empty(), say!("next-never"));
    if json { crate::screen::print_json(&times) } else { crate::screen::print_line(&times.join("\n")) }
}
