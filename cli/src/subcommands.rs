//! The commands within commands.

use std::path::PathBuf;

use clap::Subcommand;

use crate::commands::import::Options;

#[derive(Subcommand)]
pub enum Import {
    /// A DiscordChatExporter JSON file, a JSON Lines file, or a folder of them
    Chat {
        path: PathBuf,
        /// Return once the messages can be found by keyword, without waiting for their vectors
        #[arg(long)]
        no_wait: bool,
    },
    /// OpenClaw's memory, sessions, personas, people, skills, MCP servers and jobs
    Openclaw {
        /// Its state folder [default: $OPENCLAW_STATE_DIR, or ~/.openclaw]
        path: Option<PathBuf>,
        #[command(flatten)]
        options: Options,
    },
    /// Jarvis' memory, wiki, transcripts, personas, people, teams, skills, MCP servers and tasks
    Jarvis {
        /// Its folder, or the runtime folder in that
        path: PathBuf,
        #[command(flatten)]
        options: Options,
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
    /// List what is always allowed
    Grants,
    /// Make one of those need approval again
    Revoke { id: i64 },
    /// Set the passphrase that overrides a refusal
    Passphrase,
}

#[derive(Subcommand)]
pub enum Ledger {
    /// Check that no entry has been edited or removed
    Verify,
}

#[derive(Subcommand)]
pub enum Skills {
    /// List them, with their state
    List,
    /// Copy skills in from a folder, or from a git URL that may end in #branch, #tag or #commit
    Add {
        source: String,
        /// Take only this one
        #[arg(long)]
        name: Option<String>,
    },
    /// Show what one asks for, and approve it as it now is
    Approve { name: String },
    /// Remove one that was added, or make one of your own inert
    Remove { name: String },
}

#[derive(clap::Args)]
pub struct Listed {
    /// show, or how it has ended
    #[arg(requires = "id")]
    pub action: Option<String>,
    pub id: Option<i64>,
}
