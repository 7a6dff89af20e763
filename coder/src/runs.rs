//! Which task is next, and the run that works on it.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use matins_config::text::{regex, unique_key};
use matins_config::{say, span_text};
use matins_scheduler::Running;
use matins_store::{EntryKind, NewRun, PersonId, Provenance, RunId, Unit};
use regex::Regex;
use serde_json::{Value, json};

use crate::attempt::Attempt;
use crate::git::Git;
use crate::tree::Tree;
use crate::{Coder, Repository, State, Task};

/// Of run, and the scheme of their one lane.
pub const KIND: &str = "dev";
/// For the working window and the end of a lockdown.
const BETWEEN_LOOKS: Duration = Duration::from_secs(10);

impl Coder {
    /// Starts tasks as they become ready, until dropped.
    pub async fn work(self: Arc<Self>) -> ! {
        loop {
            if let Err(error) = self.work_off(None).await {
                tracing::error!("the dev-queue could not go on: {error:#}");
            }
            let _ = tokio::time::timeout(BETWEEN_LOOKS, self.changed.notified()).await;
        }
    }

    /// Until no task is ready, or that one is not.
    pub async fn work_off(&self, only: Option<i64>) -> Result<()> {
        loop {
            if let Some(run) = self.store.unfinished_runs().await?.iter().find(|run| run.kind == KIND) {
                self.engine.open_lanes(KIND);
                self.engine.finished(run.id).await?;
            } else if let Some(task) = self.next(only).await? {
                self.start(json!({ "task": task, "budget": self.config.get().settings.dev.budget })).await?;
            } else {
                return Ok(());
            }
        }
    }

    pub(crate) async fn start(&self, input: Value) -> Result<RunId> {
        let (key, lane) = (format!("{KIND} {}", unique_key()), Some(format!("{KIND}:")));
        let provenance = Provenance::owners();
        self.engine.open_lanes(KIND);
        self.engine
            .enqueue(&NewRun { kind: KIND, key, parent: None, caller: PersonId::OWNER, lane, input, provenance })
            .await?
            .context("the key is new")
    }

    async fn next(&self, only: Option<i64>) -> Result<Option<i64>> {
        let (config, mut ready) = (self.config.get(), Vec::new());
        let now = jiff::Timestamp::now().to_zoned_datetime(config.settings.timezone.clone());
        let is_open = config.settings.dev.window.is_none_or(|hours| hours.end_after(&now).is_some());
        for entry in self.store.open_entries(PersonId::OWNER, &[EntryKind::Task]).await? {
            let task = Task::of(entry)?;
            let is_begun = task.state == State::Running
                || task.awaits_recheck
                || task.state == State::Queued && task.merge_when_verified;
            if (is_begun || is_open && task.state == State::Queued && self.waits_for(&task).await.is_empty())
                && only.is_none_or(|id| id == task.id)
            {
                ready.push((!is_begun, -i64::from(task.priority), task.id));
            }
        }
        Ok(ready.into_iter().min().filter(|_| !self.kit.is_locked()).map(|(_, _, id)| id))
    }

    /// Those of its dependencies that are not done.
    pub async fn waits_for(&self, task: &Task) -> Vec<i64> {
        let mut open = Vec::new();
        for id in &task.after {
            open.extend(self.task(*id).await.is_ok_and(|other| other.state != State::Done).then_some(*id));
        }
        open
    }

    /// Gives the run's task as it then stands, if it still has one. Safe to repeat.
    pub async fn run(&self, running: &Running) -> Result<Option<Task>> {
        let Some(id) = running.run.input["task"].as_i64() else { return self.evaluate(running).await.map(|()| None) };
        let alone = self.changing.lock().await;
        let mut task = self.task(id).await.unwrap_or_default();
        let is_to_do = matches!(task.state, State::Queued | State::Running);
        if is_to_do {
            let reason = if task.state == State::Queued { say!("dev-begun") } else { say!("dev-resumed") };
            task.enter(State::Running, reason);
            name_branch(&mut task);
            self.save(&task).await?;
        }
        drop(alone);
        if is_to_do {
            self.work_on(&mut task, running).await?;
        } else if task.awaits_recheck {
            self.recheck(task).await?;
        } else {
            self.clear_up(&task).await?;
        }
        Ok(self.task(id).await.ok())
    }

    async fn work_on(&self, task: &mut Task, running: &Running) -> Result<()> {
        let (approved, before) = (task.flags.clone(), task.clone());
        let (mut state, mut reason) = match self.repository_of(task).await {
            Ok(repo) => self.attempt(task, &repo, running).await,
            Err(error) => (State::Failed, error.to_string()),
        };
        task.cost += self.store.spent_by(running.run.id, Unit::Dollars).await?;
        let was_verified = before.attempts == 0
            && before.log.iter().rev().map(|step| step.state).find(|it| !matches!(it, State::Queued | State::Running))
                == Some(State::Review);
        if state == State::Failed
            && was_verified
            && let Some(repo) = &before.repo
        {
            let _ = Git::at(repo).move_branch(&task.branch, task.head.as_deref(), before.head.as_deref()).await;
            *task = Task { cost: task.cost, is_written: true, merge_when_verified: false, ..before };
            (state, reason) = (State::Review, say!("dev-earlier", cause = reason));
        } else if state == State::Failed || running.is_stopped() {
            drop_branch(task).await;
        }
        task.enter(state, reason);
        // The approval holds for the same change on a newer base, and for nothing that is new to the owner.
        let is_approved =
            state == State::Review && task.merge_when_verified && task.flags.iter().all(|flag| approved.contains(flag));
        task.merge_when_verified &= state == State::Queued;
        self.save_progress(task).await?;
        if is_approved && let Err(error) = self.merge(task.id, &task.version()).await {
            tracing::warn!(task = task.id, "a verified task was not merged: {error}");
        }
        Ok(())
    }

    /// Within its limits. No worktree is left.
    pub(crate) async fn attempt(&self, task: &mut Task, repo: &Repository, running: &Running) -> (State, String) {
        let config = self.config.get();
        let work = async {
            let (tree, time) =
                (Tree::named(&config.home, &repo.path, &task.id.to_string()).await?, config.settings.dev.time.0);
            self.kit.ledger.note_by_rule("dev_task", &task.text).await?;
            let mut attempt =
                Attempt { coder: self, task, repo, tree: &tree, run: running.run.id, litter: Default::default() };
            let ending = tokio::select! {
                biased;
                () = running.stopped() => Ok((State::Cancelled, say!("dev-cancelled"))),
                () = self.kit.lockdown() => Ok((State::Queued, say!("dev-locked"))),
                () = tokio::time::sleep(time) => Err(anyhow!(say!("team-too-slow", time = span_text(time)))),
                ending = Box::pin(attempt.carry_out()) => ending,
            };
            tree.remove().await.and(ending)
        };
        work.await.unwrap_or_else(|error| (State::Failed, config.secrets.redacted(&format!("{error:#}")).into_owned()))
    }

    /// Removes the worktrees that a crash has left. Nothing may be running yet.
    pub async fn sweep(&self) -> Result<()> {
        let home = self.config.get().home.clone();
        for entry in std::fs::read_dir(home.dev()).into_iter().flatten().flatten().collect::<Vec<_>>() {
            let folder = entry.file_name().to_string_lossy().into_owned();
            let Some((name, _)) = folder.strip_prefix("matins-").and_then(|rest| rest.rsplit_once('-')) else {
                continue;
            };
            for repo in self.repositories().await? {
                if let Ok(tree) = Tree::named(&home, &repo.path, name).await {
                    tree.remove().await?;
                }
            }
            crate::tree::remove_folder(&entry.path()).await?;
        }
        Ok(())
    }

    async fn clear_up(&self, task: &Task) -> Result<()> {
        let Some(repo) = &task.repo else { return Ok(()) };
        match Tree::named(&self.config.get().home, repo, &task.id.to_string()).await {
            Ok(tree) => tree.remove().await,
            Err(_) => Ok(()),
        }
    }

    /// For a run that cannot go on.
    pub async fn fail(&self, id: i64, reason: String) -> Result<Task> {
        let _alone = self.changing.lock().await;
        let mut task = self.task(id).await?;
        task.awaits_recheck = false;
        let _ = self.clear_up(&task).await;
        task.enter(if task.is_merged { State::Done } else { State::Failed }, reason);
        self.save(&task).await.map(|()| task)
    }
}

/// Also notes whether its words call it a bug.
pub(crate) fn name_branch(task: &mut Task) {
    static BUG: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i-u)\b(?:bugs?|regression|crash(?:es)?)\b"));
    task.is_bug |= BUG.is_match(&task.text);
    if task.branch.is_empty() {
        let text = task.text.to_lowercase();
        let words =
            text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| (1..20).contains(&word.len())).take(4);
        let unique = matins_store::digest(json!(task.log).to_string());
        task.branch = format!("matins/{}-{}", task.id, words.chain([&unique[..4]]).collect::<Vec<_>>().join("-"));
    }
}

/// One that the owner has checked out or added to stays.
pub(crate) async fn drop_branch(task: &mut Task) {
    if let Some(repo) = task.repo.as_ref().filter(|_| !task.branch.is_empty()) {
        let _ = Git::at(repo).move_branch(&task.branch, task.head.as_deref(), None).await;
    }
    if !task.is_merged {
        (task.head, task.is_written) = (None, false);
    }
}
