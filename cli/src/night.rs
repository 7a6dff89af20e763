//! The commands of the night shift.

pub mod jobs;
mod watch;

use anyhow::Result;
use clap::Subcommand;
use matins_assistant::Order;
use matins_config::Severity;
use matins_store::RunId;

use jobs::Jobs;
use watch::Watch;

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
pub enum Alerts {
    /// List those that wait and those that were given up
    List,
    /// Send one dead letter again, or all
    Replay { id: Option<i64> },
    /// Drop one dead letter, or all
    Discard { id: Option<i64> },
}

pub fn order(command: NightCommand) -> Result<Order> {
    Ok(match command {
        NightCommand::Jobs { action } => jobs::order(action.unwrap_or(Jobs::List))?,
        NightCommand::Remind { text } => Order::Remind(text.join(" ")),
        NightCommand::Lounge => Order::Lounge,
        NightCommand::Alert { text, severity } => Order::Alert { text: text.join(" "), severity },
        NightCommand::Alerts { action: None | Some(Alerts::List) } => Order::DeadLetters,
        NightCommand::Alerts { action: Some(Alerts::Replay { id }) } => Order::Replay(id.map(RunId)),
        NightCommand::Alerts { action: Some(Alerts::Discard { id }) } => Order::Discard(id.map(RunId)),
        NightCommand::Watch { action } => watch::order(action.unwrap_or(Watch::List))?,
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
