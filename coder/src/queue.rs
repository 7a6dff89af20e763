//! Adding, finding and changing tasks.

use anyhow::{Context, Result, ensure};
use matins_config::say;
use matins_config::text::unique_key;
use matins_store::{Entry, EntryKind, Millis, Origin, PersonId, Provenance};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::runs::{KIND, drop_branch};
use crate::{Coder, State, Task};

const LONGEST_TEXT: usize = 20_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Draft {
    pub text: String,
    /// A name or a path. It may be left out if there is only one, or the text names it.
    pub repo: Option<String>,
    pub checks: Vec<String>,
    pub priority: i32,
    pub after: Vec<i64>,
}

fn check_text(text: &str) -> Result<()> {
    ensure!(
        (1..=LONGEST_TEXT).contains(&text.trim().len()) && !text.contains('\0'),
        say!("dev-bad-text", limit = LONGEST_TEXT / 1000)
    );
    Ok(())
}

impl Coder {
    pub async fn task(&self, id: i64) -> Result<Task> {
        let entry = self
            .store
            .entry(id)
            .await?
            .filter(|it| it.person == PersonId::OWNER && matches!(it.kind, EntryKind::Task | EntryKind::Proposal));
        Task::of(entry.with_context(|| say!("dev-unknown", id = id))?)
    }

    /// With the open proposals, oldest first.
    pub async fn tasks(&self) -> Result<Vec<Task>> {
        let mut entries = self.store.entries_since(PersonId::OWNER, EntryKind::Task, Millis::default()).await?;
        entries.extend(self.store.open_entries(PersonId::OWNER, &[EntryKind::Proposal]).await?);
        entries.sort_by_key(|entry| entry.id);
        entries.into_iter().map(Task::of).collect()
    }

    pub(crate) async fn save(&self, task: &Task) -> Result<()> {
        let has_ended = matches!(task.state, State::Done | State::Failed | State::Cancelled) && !task.awaits_recheck;
        self.store.save_task(task.id, &json!(task), has_ended.then(|| task.state.name()).as_deref()).await?;
        self.changed.notify_one();
        Ok(())
    }

    /// Unless the owner has cancelled it meanwhile.
    pub(crate) async fn save_progress(&self, task: &Task) -> Result<()> {
        let _alone = self.changing.lock().await;
        if self.task(task.id).await.is_ok_and(|stored| stored.state == State::Running) {
            self.save(task).await
        } else {
            Ok(())
        }
    }

    pub async fn add(&self, draft: Draft, provenance: Provenance) -> Result<Task> {
        check_text(&draft.text)?;
        let repo = self.repository_for(draft.repo.as_deref(), &draft.text).await?;
        for id in &draft.after {
            self.task(*id).await?;
        }
        let (text, checks) =
            (draft.text.trim().to_owned(), draft.checks.into_iter().filter(|it| !it.trim().is_empty()).collect());
        let mut task = Task {
            text,
            checks,
            repo: Some(repo.path),
            priority: draft.priority,
            after: draft.after,
            ..Task::default()
        };
        task.enter(State::Queued, say!("dev-added"));
        let key = format!("task {}", unique_key());
        let entry =
            Entry { detail: json!(task), ..Entry::new(EntryKind::Task, key, PersonId::OWNER, &task.text, provenance) };
        task.id = self.store.add_entry(&entry).await?.context("the key is new")?;
        self.changed.notify_one();
        Ok(task)
    }

    /// Stores a proposal, with the repository that it names. That one's rule may let it run, unless outside text had a
    /// part in it.
    pub async fn propose(&self, mut proposal: Entry) -> Result<()> {
        let repos = if proposal.person == PersonId::OWNER { self.repositories().await? } else { Vec::new() };
        let repo = repos
            .iter()
            .find(|repo| proposal.detail["repo"] == json!(repo.path))
            .or(repos.iter().find(|repo| repo.is_named_in(&proposal.text)));
        if let Some(repo) = repo {
            proposal.detail["repo"] = json!(repo.path);
        }
        let may_run = repo.is_some_and(|repo| repo.auto) && proposal.provenance.origin == Origin::Household;
        if let Some(id) = self.store.add_entry(&proposal).await?.filter(|_| may_run) {
            self.requeue(id, &[State::Proposed], Draft::default(), say!("dev-by-rule")).await?;
        }
        Ok(())
    }

    /// For a task in one of those states. The draft's text is a remark, and its repository and checks replace the
    /// task's.
    pub async fn requeue(&self, id: i64, from: &[State], draft: Draft, reason: String) -> Result<Task> {
        let repo = match &draft.repo {
            Some(repo) => Some(self.repository_for(Some(repo), "").await?.path),
            None => None,
        };
        let _alone = self.changing.lock().await;
        let mut task = self.task(id).await?;
        task.require(from)?;
        if let Some(repo) = task.repo.as_ref().filter(|_| task.head.is_some()) {
            let current = crate::git::Git::at(repo).run(&["branch", "--show-current"]).await.unwrap_or_default();
            ensure!(current != task.branch, say!("dev-checked-out"));
        }
        ensure!(task.head.is_none() || repo.is_none() || repo == task.repo, say!("dev-other-repo"));
        task.repo = Some(match repo.or(task.repo) {
            Some(path) => path,
            None => self.repository_for(None, &task.text).await?.path,
        });
        if !draft.text.trim().is_empty() {
            check_text(&draft.text)?;
            task.remarks.push(draft.text);
        }
        if !draft.checks.is_empty() {
            task.checks = draft.checks;
        }
        (task.attempts, task.is_written, task.needs_person) = (0, false, None);
        task.enter(State::Queued, reason);
        self.save(&task).await.map(|()| task)
    }

    pub async fn cancel(&self, id: i64) -> Result<Task> {
        let _alone = self.changing.lock().await;
        let mut task = self.task(id).await?;
        task.require(&[State::Proposed, State::Queued, State::Running, State::Review])?;
        task.enter(State::Cancelled, say!("dev-cancelled"));
        for run in self.store.unfinished_runs().await?.iter().filter(|run| run.kind == KIND && run.input["task"] == id)
        {
            self.engine.stop(run.id).await?;
        }
        drop_branch(&mut task).await;
        self.save(&task).await.map(|()| task)
    }
}
