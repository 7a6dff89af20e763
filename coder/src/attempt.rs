//! One task, from its specification to a verified change.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use matins_config::{DevEngine, say};
use matins_models::Role;
use matins_store::RunId;
use serde::Deserialize;
use serde_json::json;

use crate::git::Git;
use crate::tree::{SET_UP, Tree};
use crate::{Coder, Ran, Repository, State, Task};

const MOST_CHECKS: usize = 5;

pub(crate) struct Attempt<'a> {
    pub coder: &'a Coder,
    pub task: &'a mut Task,
    pub repo: &'a Repository,
    pub tree: &'a Tree,
    pub run: RunId,
    /// What the set-up and the checks leave in the worktree.
    pub litter: HashSet<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Specification {
    specification: String,
    checks: Vec<String>,
    is_bug: bool,
    question: Option<String>,
}

impl Attempt<'_> {
    /// Gives the task's next state and the reason. An error is why it failed.
    pub async fn carry_out(&mut self) -> Result<(State, String)> {
        let (config, git) = (self.coder.config.get(), Git::at(&self.repo.path));
        let (base, settings) = (git.tip(&self.repo.branch).await?, &config.settings.dev);
        self.tree.open(&base).await?;
        let outline = crate::outline::outline(self.tree, &self.task.text).await?;
        if self.task.checks.is_empty()
            && let Some(question) = self.specify(&outline).await?
        {
            self.task.needs_person = Some(question.clone());
            return Ok((State::Proposed, question));
        }
        self.task.evidence.clear();
        self.set_up().await?;
        self.task.evidence.extend(self.tree.run_all("before", &self.checks()).await?);
        self.note_litter().await?;
        self.tree.switch_to(&base).await?;
        let had_work = self.task.head.is_some();
        self.take_up(base).await?;
        let verdict = if had_work && self.task.head.is_none() { say!("dev-rewritten") } else { say!("dev-verified") };

        let (mut faults, mut by_engine) = (Vec::new(), 0.0);
        loop {
            if !self.task.is_written {
                ensure!(
                    self.task.attempts < settings.attempts.get(),
                    say!("dev-gave-up", count = self.task.attempts, cause = faults.join("\n"))
                );
                let (system, brief) = (
                    config.home.prompt("coder.md", include_str!("../prompts/coder.md"))?,
                    self.brief(&outline, &faults),
                );
                if settings.engine == DevEngine::BuiltIn {
                    self.require_model().await?;
                    self.coder.write_with_model(self.tree, system, brief, self.run).await?;
                } else {
                    let cost = self
                        .coder
                        .write_with_engine(self.tree, &format!("{system}\n\n{brief}"), settings.budget - by_engine)
                        .await?;
                    (by_engine, self.task.cost) = (by_engine + cost, self.task.cost + cost);
                }
                (self.task.attempts, self.task.is_written, self.task.merge_when_verified) =
                    (self.task.attempts + 1, true, false);
                self.commit().await?;
            }
            faults = self.verify(&self.task.head.clone().unwrap_or_default()).await?;
            if faults.is_empty() {
                self.second_opinion().await?;
                return Ok((State::Review, verdict));
            }
            self.tree.switch_to(&self.task.head.clone().unwrap_or_default()).await?;
            self.task.is_written = false;
        }
    }

    pub fn checks(&self) -> Vec<String> {
        [&self.task.checks[..], &self.repo.checks].concat()
    }

    pub async fn set_up(&mut self) -> Result<()> {
        let Some(command) = &self.repo.setup else { return Ok(()) };
        let ran = self.tree.run(SET_UP, command).await?;
        self.task.evidence.push(ran.clone());
        ensure!(ran.passed(), ran.account());
        Ok(())
    }

    pub async fn note_litter(&mut self) -> Result<()> {
        self.litter.extend(self.tree.untracked().await?);
        Ok(())
    }

    async fn require_model(&self) -> Result<()> {
        ensure!(self.coder.models.is_capable(Role::Coding).await, say!("dev-needs-model"));
        Ok(())
    }

    /// Gives the question for the owner, if there can be no check.
    async fn specify(&mut self, outline: &str) -> Result<Option<String>> {
        let mut found = Specification::default();
        if self.coder.models.is_capable(Role::Coding).await {
            let instructions =
                self.coder.config.get().home.prompt("specify.md", include_str!("../prompts/specify.md"))?;
            let input = format!(
                "{}\n\nThe repository's own checks: {}\n\n{outline}",
                self.task.brief(),
                json!(self.repo.checks)
            );
            let reply = self.coder.models.work(Role::Coding, &instructions, &input, self.run).await?;
            found = matins_models::json_in(&reply.text).unwrap_or_default();
        }
        self.task.checks =
            found.checks.into_iter().filter(|check| !check.trim().is_empty()).take(MOST_CHECKS).collect();
        (self.task.specification, self.task.is_bug) = (found.specification, self.task.is_bug || found.is_bug);
        let question = found.question.filter(|it| !it.trim().is_empty()).unwrap_or_else(|| say!("dev-which-check"));
        Ok(self.task.checks.is_empty().then_some(question))
    }

    /// Puts earlier work on the base as it is now. After a conflict the change is written anew.
    async fn take_up(&mut self, base: String) -> Result<()> {
        let has_moved = std::mem::replace(&mut self.task.base, base) != self.task.base;
        let Some(head) = self.task.head.clone() else { return Ok(()) };
        if !has_moved {
            self.tree.switch_to(&head).await
        } else if self.tree.git().run(&["cherry-pick", "--no-commit", &head]).await.is_ok() {
            self.commit().await
        } else {
            (self.task.is_written, self.task.head) = (false, None);
            self.tree.switch_to(&self.task.base).await
        }
    }

    /// From here on a restart loses nothing that was written.
    async fn commit(&mut self) -> Result<()> {
        let message = format!(
            "{}\n\n{}",
            self.task.title(),
            if self.task.title() == self.task.text { &self.task.specification } else { &self.task.text }
        );
        let head = self.tree.snapshot(&self.task.base, &format!("{}\n", message.trim()), &self.litter).await?;
        Git::at(&self.repo.path).move_branch(&self.task.branch, self.task.head.as_deref(), Some(&head)).await?;
        self.task.head = Some(head);
        self.coder.save_progress(self.task).await
    }

    fn brief(&self, outline: &str, faults: &[String]) -> String {
        let state = match faults {
            [] => self.task.failing_before().map(Ran::account).collect::<Vec<_>>().join("\n\n"),
            _ => format!("Your change was not accepted:\n{}", faults.join("\n")),
        };
        let earlier = self
            .task
            .head
            .as_ref()
            .map(|_| format!("Your change so far is in the files, and `git diff {}` shows it.", self.task.base));
        let (task, checks) = (self.task.brief(), self.task.checks.join("\n"));
        let brief =
            format!("{task}\n\nThese must pass:\n{checks}\n\n{outline}\n\n{}\n{state}", earlier.unwrap_or_default());
        self.coder.config.get().secrets.redacted(&brief).into_owned()
    }
}
