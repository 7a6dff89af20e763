//! The commands of the night shift.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use matins_assistant::{JobDraft, Order};
use matins_config::{Config, Home, Severity, say};
use matins_scheduler::Timing;
use matins_store::{Millis, RunId};
use serde::Serialize;
use serde_json::json;

#[derive(Subcommand)]
pub enum NightCommand {
    /// List, add, run, pause and remove jobs
    Jobs {
        #[command(subcommand)]
        action: Option<Jobs>,
    },
    /// Set a reminder, as in: in 20 minutes to take the bread out
    Remind {
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Show what is running now
    Lounge,
    /// Send an alert
    Alert {
        #[arg(required = true)]
        text: Vec<String>,
        /// info, warning or critical
        #[arg(long, default_value = "warning")]
        severity: Severity,
    },
    /// List, replay and discard the alerts that were not delivered
    Alerts {
        #[command(subcommand)]
        action: Option<Alerts>,
    },
    /// Watch your own services, and repair them
    Watch {
        #[command(subcommand)]
        action: Option<Watch>,
    },
    /// Check each part of Matins
    Doctor {
        /// Also repair what can be repaired without losing anything
        #[arg(long)]
        fix: bool,
    },
    /// Audit the last 24 hours
    Audit,
    /// Make a backup, and verify it by restoring it
    Backup {
        /// List the backups instead
        #[arg(long)]
        list: bool,
    },
}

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

#[derive(Subcommand)]
pub enum Alerts {
    /// List those that wait and those that were given up
    List,
    /// Send one dead letter again, or all
    Replay { id: Option<i64> },
    /// Drop one dead letter, or all
    Discard { id: Option<i64> },
}

#[derive(Subcommand)]
pub enum Watch {
    /// Probe everything now
    List,
    /// Write a watch's file
    Add(Box<NewWatch>),
    /// Stop watching it
    Remove { name: String },
    /// Leave it alone during maintenance
    Pause {
        name: String,
        /// By default, until it is resumed
        #[arg(long = "for", value_name = "LENGTH")]
        length: Option<String>,
    },
    /// End its maintenance
    Resume { name: String },
    /// Apply its remedy now
    Restart { name: String },
    /// Show the end of its log
    Logs { name: String },
    /// Have a model propose a remedy for a failing watch or job
    Diagnose { name: String },
    /// List the failure rules with their records
    Rules {
        /// Drop the learned rules and the records of this watch or job instead
        #[arg(long, value_name = "NAME")]
        drop: Option<String>,
    },
}

#[derive(Args, Serialize)]
pub struct NewWatch {
    #[serde(skip)]
    name: String,
    /// It must answer with success
    #[arg(long, value_name = "URL")]
    http: Option<String>,
    /// It must accept a connection
    #[arg(long, value_name = "HOST:PORT")]
    tcp: Option<String>,
    /// It must be running
    #[arg(long, value_name = "NAME")]
    process: Option<String>,
    /// A systemd unit, which must be active
    #[arg(long, value_name = "UNIT")]
    unit: Option<String>,
    /// The same, of your own systemd
    #[arg(long, value_name = "UNIT")]
    user_unit: Option<String>,
    /// It must be running, and not unhealthy
    #[arg(long, value_name = "NAME")]
    container: Option<String>,
    /// It must succeed
    #[arg(long, value_name = "COMMAND")]
    command: Option<String>,
    /// The disk that holds it must be within --limit
    #[arg(long, value_name = "PATH")]
    disk: Option<String>,
    /// The most that may be in use
    #[arg(long, value_name = "PERCENT")]
    memory: Option<String>,
    /// It must be valid for longer than --age; 14 days by default
    #[arg(long, value_name = "HOST[:PORT]|FILE")]
    certificate: Option<String>,
    /// It must have changed within --age
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
    /// What the page must have
    #[arg(long, value_name = "TEXT")]
    contains: Option<String>,
    /// How full the disk may be; 90 by default
    #[arg(long, value_name = "PERCENT")]
    limit: Option<String>,
    /// For --file and --certificate
    #[arg(long, value_name = "LENGTH")]
    age: Option<String>,
    /// What repairs it; for a unit or a container, "restart" will do
    #[arg(long, value_name = "COMMAND")]
    remedy: Option<String>,
    /// Its log file
    #[arg(long, value_name = "PATH")]
    log: Option<String>,
    /// Between probes
    #[arg(long, value_name = "LENGTH")]
    every: Option<String>,
    /// For which a remedy is given time to work
    #[arg(long, value_name = "LENGTH")]
    settle: Option<String>,
    /// Remedies before it is escalated
    #[arg(long, value_name = "N")]
    tries: Option<String>,
}

pub fn order(command: NightCommand) -> Result<Order> {
    Ok(match command {
        NightCommand::Jobs { action } => jobs(action.unwrap_or(Jobs::List))?,
        NightCommand::Remind { text } => Order::Remind(text.join(" ")),
        NightCommand::Lounge => Order::Lounge,
        NightCommand::Alert { text, severity } => Order::Alert { text: text.join(" "), severity },
        NightCommand::Alerts { action: None | Some(Alerts::List) } => Order::DeadLetters,
        NightCommand::Alerts { action: Some(Alerts::Replay { id }) } => Order::Replay(id.map(RunId)),
        NightCommand::Alerts { action: Some(Alerts::Discard { id }) } => Order::Discard(id.map(RunId)),
        NightCommand::Watch { action } => watch(action.unwrap_or(Watch::List))?,
        NightCommand::Doctor { fix } => Order::Doctor { fix },
        NightCommand::Audit => Order::Audit,
        NightCommand::Backup { list } => {
            if list {
                Order::Backups
            } else {
                Order::Backup
            }
        }
    })
}

fn jobs(action: Jobs) -> Result<Order> {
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

fn watch(action: Watch) -> Result<Order> {
    Ok(match action {
        Watch::List => Order::Watches,
        Watch::Add(mut watch) => {
            for path in [&mut watch.disk, &mut watch.file, &mut watch.log]
                .into_iter()
                .flatten()
                .filter(|it| !it.starts_with('~'))
            {
                *path = std::path::absolute(&*path)?.display().to_string();
            }
            let fields: BTreeMap<String, Option<String>> = serde_json::from_value(json!(watch))?;
            Order::AddWatch(watch.name, fields.into_iter().filter_map(|(key, text)| Some((key, text?))).collect())
        }
        Watch::Remove { name } => Order::RemoveWatch(name),
        Watch::Pause { name, length } => Order::Maintain(name, Some(length.unwrap_or_default())),
        Watch::Resume { name } => Order::Maintain(name, None),
        Watch::Restart { name } => Order::Restart(name),
        Watch::Logs { name } => Order::Logs(name),
        Watch::Diagnose { name } => Order::Diagnose(name),
        Watch::Rules { drop } => drop.map_or(Order::Rules, Order::DropRules),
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
        text.parse()
            .or_else(|_| text.parse::<jiff::civil::DateTime>()?.to_zoned(zone.clone()).map(|time| time.timestamp()))
    };
    let after = after.map_or(Ok(Timestamp::now()), read).ok().with_context(|| say!("next-bad-time"))?;
    let (timing, from) = (Timing::read(expression, &after.to_zoned(zone.clone()))?, Millis(after.as_millisecond()));
    let written = |time: Millis| time.timestamp().display_with_offset(zone.to_offset(time.timestamp())).to_string();
    let times: Vec<_> = timing.slots(from, from).take(count as usize).map(written).collect();
    ensure!(!times.is_empty(), say!("next-never"));
    if json { crate::screen::print_json(&times) } else { crate::screen::print_line(&times.join("\n")) }
}
