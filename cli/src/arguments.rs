//! The command line.

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use matins_assistant::{Grouping, USAGE_DAYS};

pub use crate::subcommands::*;

pub const WORKER: &str = "serve-worker";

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
    /// Connect Discord and a model, and install the service
    Setup(crate::setup::Options),
    /// Print an example of matins.toml or its JSON Schema, or check it
    #[command(subcommand)]
    Settings(crate::settings::Action),
    /// Print the script that completes matins commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Print a link that signs in to the web console
    Console(crate::console::Options),
    /// Install a release archive, and go back if it does not come up healthy
    Upgrade(crate::upgrade::Options),
    /// Serve Discord and other matins commands, with no prompt
    Serve,
    /// Parse files for another matins process
    #[command(name = matins_reader::READ_WORKER, hide = true)]
    ReadWorker,
    #[command(name = matins_assistant::VOICE_WORKER, hide = true)]
    VoiceWorker,
    /// List a file's tools over MCP, for Claude Code
    #[command(name = matins_assistant::TOOL_BRIDGE, hide = true)]
    ToolBridge { tools: PathBuf },
    #[command(name = matins_assistant::WORKBENCH, hide = true)]
    Workbench { tree: PathBuf },
    /// Serve under the supervisor
    #[command(name = WORKER, hide = true)]
    Worker {
        /// Why the one before it ended
        #[arg(long)]
        after: Option<String>,
    },
    /// Put a backup in the place of the data, and keep what it replaces
    Restore {
        /// By default, the latest backup
        file: Option<PathBuf>,
        /// An age identity file that opens it
        #[arg(long, value_name = "FILE")]
        identity: Option<PathBuf>,
    },
    /// Have the system start Matins and keep it running
    #[command(subcommand)]
    Service(crate::service::Service),
    /// Serve memory and the wiki to another agent, over MCP on standard input and output
    Mcp,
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
    /// Queue changes to git repositories, and review them
    Dev {
        #[command(subcommand)]
        action: Option<crate::dev::DevCommand>,
    },
    /// Work in the workspace until a command passes there
    Goal {
        #[arg(long)]
        check: String,
        /// In US dollars; 1 by default
        #[arg(long)]
        budget: Option<f64>,
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Hand a request to a team, or list the teams
    Team {
        name: Option<String>,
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
    /// Print what is said in recordings, a line for each
    Transcribe {
        #[arg(required = true)]
        files: Vec<PathBuf>,
        /// A code such as de, or auto; by default your own language, if you have chosen one
        #[arg(long)]
        language: Option<String>,
    },
    /// Say a text, as Opus in Ogg
    Speak {
        /// Read from standard input if left out
        #[arg(allow_negative_numbers = true)]
        text: Vec<String>,
        /// By default, standard output, or speech.ogg if that is a terminal
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
        /// A code such as de; by default that of the text
        #[arg(long)]
        language: Option<String>,
    },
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
    /// List and answer what waits for your decision
    Approvals {
        #[command(subcommand)]
        action: Option<Approvals>,
    },
    /// Open the browser's profile in a window, to sign in or to pass a check
    Browser { url: Option<url::Url> },
    /// Show how Matins is doing
    Status,
    #[command(flatten)]
    Report(ReportCommand),
    #[command(flatten)]
    Night(crate::night::NightCommand),
    /// Download the local models now rather than at first use
    FetchModels {
        /// Also the cross-encoder that `search --deep` uses
        #[arg(long)]
        deep: bool,
        /// Also Whisper and a voice
        #[arg(long)]
        voice: bool,
    },
}

/// Those whose result is a report.
#[derive(Subcommand)]
pub enum ReportCommand {
    /// Show what has changed in what you talk about
    Insights,
    /// Show the news from your feeds
    News,
    /// Show what is due, waiting or broken
    Today,
    /// Show the events of your calendars
    Agenda {
        /// As 2027-03-05; today by default
        #[arg(long, value_name = "DATE")]
        from: Option<String>,
        /// Exclusive; a week later by default
        #[arg(long, value_name = "DATE")]
        to: Option<String>,
    },
    /// Show the morning briefing
    Briefing,
    /// List what has been promised, or close one with: done ID, drop ID
    Commitments(Listed),
    /// List the rules learned from mistakes, or drop one with: undo ID
    Lessons(Listed),
    /// List forecasts and their score, or resolve one with: yes ID, no ID, drop ID
    Forecasts(Listed),
    /// List the board's decisions, or close one with: done ID, drop ID
    Decisions(Listed),
    /// List proposed action items, or close one with: done ID, drop ID
    Proposals(Listed),
    /// List the reports of teams and the board, or print one with: show ID
    Reports(Listed),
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
        /// When Discord replies are also spoken: text, when-spoken-to or always
        #[arg(long)]
        voice: Option<String>,
        /// Do not ask before removing older conversations
        #[arg(long, short)]
        yes: bool,
    },
    /// Show what tools have done, or check that the record is intact
    Ledger {
        #[command(subcommand)]
        action: Option<Ledger>,
        /// How many actions to show
        #[arg(long, default_value_t = 20, value_name = "N")]
        limit: u32,
    },
    /// Take back a change to files
    Undo {
        /// By default, the latest
        receipt: Option<i64>,
    },
    /// Stop every tool at once
    Lockdown {
        /// Lift the lockdown instead
        #[arg(long)]
        lift: bool,
    },
    /// List, add, approve and remove skills
    Skills {
        #[command(subcommand)]
        action: Option<Skills>,
        /// Approve without asking
        #[arg(long, short, global = true)]
        yes: bool,
    },
    /// Show what models have cost, by model, person and kind of run
    Usage {
        /// How far back to count
        #[arg(long, default_value_t = USAGE_DAYS, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
        days: u32,
        /// What --json groups by: model, person, kind or day
        #[arg(long, default_value = "model", value_parser = |by: &str| serde_json::from_value::<Grouping>(by.into()))]
        by: Grouping,
    },
}
