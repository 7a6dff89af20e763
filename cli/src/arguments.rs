//! The command line.

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use matins_assistant::USAGE_DAYS;

/// A self-hosted assistant with long-term memory.
///
/// With no command, it serves Discord and, on a terminal, shows a chat prompt.
#[derive(Parser)]
#[command(name = "matins", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Serve Discord and other matins commands, with no prompt
    Serve,
    #[command(flatten)]
    Client(ClientCommand),
}

#[derive(Subcommand)]
pub enum ClientCommand {
    /// Answer one question
    Ask {
        /// The question; read from standard input if left out, or given as -
        text: Vec<String>,
    },
    /// Have a conversation
    Chat,
    /// Index Markdown and text files
    Index {
        /// Files or folders
        #[arg(required = true)]
        paths: Vec<PathBuf>,
        /// Return once the files can be found by keyword, without waiting for their vectors
        #[arg(long)]
        no_wait: bool,
    },
    /// Search files, notes and conversations
    Search {
        /// What to look for; with -, one query per line of standard input
        #[arg(required = true)]
        query: Vec<String>,
        /// How many hits to show
        #[arg(long, default_value_t = 10, value_name = "N")]
        limit: usize,
    },
    /// Keep a private note
    Remember {
        /// What to remember
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Show how Matins is doing
    Status,
    /// Show model calls and tokens
    Usage {
        /// How far back to count
        #[arg(long, default_value_t = USAGE_DAYS, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
        days: u32,
    },
    /// Download the local models now rather than at first use
    FetchModels,
}
