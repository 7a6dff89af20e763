//! `matins watch`.

use std::collections::BTreeMap;

use anyhow::Result;
use clap::{Args, Subcommand};
use matins_assistant::Order;
use serde::Serialize;
use serde_json::json;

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

pub fn order(action: Watch) -> Result<Order> {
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
