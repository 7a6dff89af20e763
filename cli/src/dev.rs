//! `matins dev`.

use std::path::Path;

use anyhow::Result;
use clap::{Args, Subcommand};
use matins_assistant::{Dev, RepositoryEdit, TaskDraft};

#[derive(Subcommand)]
pub enum DevCommand {
    /// List the tasks and proposals
    List,
    /// Queue a task. With no server, work on it here and now
    Add {
        #[command(flatten)]
        place: Place,
        /// The higher, the sooner
        #[arg(long, default_value_t = 0, allow_negative_numbers = true)]
        priority: i32,
        /// A task that must be done first
        #[arg(long)]
        after: Vec<i64>,
        text: Vec<String>,
    },
    /// Show a task with its evidence and its log
    Show { id: i64 },
    /// Let a proposal run
    Approve {
        id: i64,
        #[command(flatten)]
        place: Place,
    },
    /// Request changes, or answer a task's question
    Change {
        id: i64,
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Fast-forward your checkout to a verified change
    Merge { id: i64 },
    /// Push it, and open a pull request with gh
    Pr { id: i64 },
    /// Undo a merged change with a new commit
    Revert { id: i64 },
    /// Stop or discard a task, and delete its branch
    #[command(alias = "discard")]
    Cancel { id: i64 },
    /// Queue a failed or cancelled task again
    Retry { id: i64 },
    /// List the repositories, or add or remove one
    Repo {
        #[command(subcommand)]
        action: Option<Repo>,
    },
    /// Score the configured model on small tasks with hidden checks
    Eval { case: Option<String> },
}

#[derive(Args)]
pub struct Place {
    /// A repository's path or name
    #[arg(long)]
    repo: Option<String>,
    /// A command that passes once the task is done
    #[arg(long)]
    check: Vec<String>,
}

#[derive(Subcommand)]
pub enum Repo {
    /// List them with their commands
    List,
    /// Register one or change it, and try its commands. An empty command stands for none
    Add {
        #[arg(default_value = ".")]
        path: String,
        /// Work starts from it, and is merged into it
        #[arg(long)]
        branch: Option<String>,
        /// The one command that has the network
        #[arg(long)]
        setup: Option<String>,
        #[arg(long)]
        check: Vec<String>,
        /// For the weekly code audit
        #[arg(long)]
        lint: Vec<String>,
        /// Let proposals that name it run unasked
        #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
        auto: Option<bool>,
    },
    /// Forget one. Its files and branches stay
    Remove { name: String },
}

/// The holder may be in another folder.
fn located(repo: String) -> String {
    Path::new(&repo).canonicalize().ok().filter(|path| path.is_dir()).map_or(repo, |path| path.display().to_string())
}

impl Place {
    fn draft(self) -> TaskDraft {
        TaskDraft { repo: self.repo.map(located), checks: self.check, ..TaskDraft::default() }
    }
}

pub fn order(command: Option<DevCommand>) -> Result<Dev> {
    Ok(match command.unwrap_or(DevCommand::List) {
        DevCommand::List => Dev::List,
        DevCommand::Add { place, priority, after, text } => {
            Dev::Add(TaskDraft { text: crate::commands::or_piped(text.join(" "))?, priority, after, ..place.draft() })
        }
        DevCommand::Show { id } => Dev::Show(id),
        DevCommand::Approve { id, place } => Dev::Approve(id, Some(place.draft())),
        DevCommand::Change { id, text } => Dev::Change(id, text.join(" ")),
        DevCommand::Merge { id } => Dev::Merge(id, String::new()),
        DevCommand::Pr { id } => Dev::PullRequest(id, String::new()),
        DevCommand::Revert { id } => Dev::Revert(id),
        DevCommand::Cancel { id } => Dev::Cancel(id),
        DevCommand::Retry { id } => Dev::Retry(id),
        DevCommand::Eval { case } => Dev::Eval(case),
        DevCommand::Repo { action: None | Some(Repo::List) } => Dev::Repos,
        DevCommand::Repo { action: Some(Repo::Remove { name }) } => Dev::RemoveRepo(located(name)),
        DevCommand::Repo { action: Some(Repo::Add { path, branch, setup, check, lint, auto }) } => {
            Dev::AddRepo(RepositoryEdit { path: located(path), branch, setup, checks: check, linters: lint, auto })
        }
    })
}
