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
    /// Keep a private fact
    Remember {
        /// What to remember
        #[arg(required = true, allow_negative_numbers = true)]
        text: Vec<String>,
        /// Share it with the household
        #[arg(long)]
        share: bool,
    },
    /// Browse, change and export what Matins believes about you
    Memory {
        #[command(subcommand)]
        action: Option<Memory>,
    },
    /// Show what holds these words, ask, and remove it everywhere
    Forget {
        /// Words that occur in it
        #[arg(required_unless_present = "fact", allow_negative_numbers = true)]
        text: Vec<String>,
        /// One fact, by its number
        #[arg(long, conflicts_with = "text", value_name = "ID")]
        fact: Option<i64>,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
    /// Read and keep up the wiki
    Wiki {
        #[command(subcommand)]
        action: Option<Wiki>,
    },
    /// List, approve and revoke people
    People {
        #[command(subcommand)]
        action: Option<People>,
    },
    /// Show or set how you are answered; "default" gives up a choice
    Me {
        /// What to call you
        #[arg(long)]
        address: Option<String>,
        /// A code such as de or pt-BR
        #[arg(long)]
        language: Option<String>,
        /// A name such as Europe/Berlin
        #[arg(long)]
        timezone: Option<String>,
        /// brief, normal or detailed
        #[arg(long)]
        verbosity: Option<String>,
        /// For how many days to keep your conversations, or "forever"
        #[arg(long, value_name = "DAYS")]
        keep: Option<String>,
        /// Do not ask before removing older conversations
        #[arg(long, short)]
        yes: bool,
    },
    /// List and answer what waits for your decision
    Approvals {
        #[command(subcommand)]
        action: Option<Approvals>,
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

#[derive(Subcommand)]
pub enum Memory {
    /// List your facts, the pinned and the newest first
    List {
        #[arg(long, default_value_t = 1, value_name = "N")]
        page: usize,
    },
    /// List your facts on a topic, or those that a search finds
    Find {
        #[arg(required = true)]
        query: Vec<String>,
    },
    /// Show a fact with its source and its history
    Show { id: i64 },
    /// Correct a fact's words
    Edit {
        id: i64,
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Mark a fact as no longer holding, or a goal as reached
    End { id: i64 },
    /// Move a fact to another topic
    Move { id: i64, topic: String },
    /// Put a fact into every prompt
    Pin { id: i64 },
    /// Recall a fact only where it is relevant
    Unpin { id: i64 },
    /// Let the household use a fact
    Share { id: i64 },
    /// Make a fact private again
    Unshare { id: i64 },
    /// Draw facts from finished conversations now
    Learn,
    /// Print all of your memory as JSON
    Export,
}

#[derive(Subcommand)]
pub enum Wiki {
    /// List your pages and the household's
    List,
    /// Print a page
    #[command(alias = "read")]
    Show { page: String },
    /// List a page's versions
    History { page: String },
    /// Go back to one of a page's versions
    Restore { page: String, version: i64 },
    /// Have a model rewrite the pages that have changed
    #[command(alias = "synthesise")]
    Synthesize,
    /// Look for contradictions, stale claims, orphans and broken links
    Lint,
}

#[derive(Subcommand)]
pub enum People {
    /// List everyone who may use Matins
    List,
    /// Pair whoever was given this code, as family or guest
    Approve { code: String, role: String },
    /// Make someone family or guest
    Role { person: String, role: String },
    /// Stop answering someone
    Revoke { person: String },
}

#[derive(Subcommand)]
pub enum Approvals {
    /// List the open questions
    List,
    /// Answer one
    Decide { id: i64, choice: String },
}
