//! The command line.

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use matins_assistant::USAGE_DAYS;

pub const READ_WORKER: &str = "read-worker";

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
    /// Parse files for another matins process
    #[command(name = READ_WORKER, hide = true)]
    ReadWorker,
    #[command(flatten)]
    Client(ClientCommand),
}

#[derive(Subcommand)]
pub enum ClientCommand {
    /// Answer one question
    Ask {
        /// The question; read from standard input if left out, or given as -
        #[arg(allow_negative_numbers = true)]
        text: Vec<String>,
    },
    /// Have a conversation
    Chat,
    /// Index files and folders, and keep them current while serving
    Index {
        /// Files or folders
        #[arg(required = true)]
        paths: Vec<PathBuf>,
        /// Return once the files can be found by keyword, without waiting for their vectors
        #[arg(long)]
        no_wait: bool,
        /// Let the files be used in channels that other people can read
        #[arg(long)]
        share: bool,
        /// Stop following these paths, and forget their files
        #[arg(long, conflicts_with = "share")]
        remove: bool,
    },
    /// Print the text that indexing a file would give
    Read { file: PathBuf },
    /// Bring in history from elsewhere
    #[command(subcommand)]
    Import(Import),
    /// Search files, notes and conversations
    Search {
        /// What to look for; with -, one query per line of standard input
        #[arg(required = true, allow_negative_numbers = true)]
        query: Vec<String>,
        /// How many hits to show
        #[arg(long, default_value_t = 10, value_name = "N")]
        limit: usize,
        /// Also rerank with a cross-encoder and follow names and links; slower
        #[arg(long)]
        deep: bool,
    },
    /// Keep a private note
    Remember {
        /// What to remember
        #[arg(required = true, allow_negative_numbers = true)]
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
    FetchModels {
        /// Also the cross-encoder that `search --deep` uses
        #[arg(long)]
        deep: bool,
    },
}

#[derive(Subcommand)]
pub enum Import {
    /// A DiscordChatExporter JSON file, a JSON Lines file, or a folder of them
    Chat {
        path: PathBuf,
        /// Return once the messages can be found by keyword, without waiting for their vectors
        #[arg(long)]
        no_wait: bool,
    },
}
