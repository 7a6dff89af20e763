//! What the owner can do with a verified change. Only this touches their checkout or a remote.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use matins_config::say;
use matins_host::{Ending, Limits};
use matins_store::PersonId;

use crate::git::Git;
use crate::{Coder, Ran, Repository, State, Task};

const UNDER_WAY: [&str; 6] =
    ["sequencer", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];

impl Coder {
    /// `version` is that of the change that the owner saw, or empty for the latest.
    async fn approved(&self, id: i64, version: &str, state: State) -> Result<(Task, Repository, String)> {
        let task = self.task(id).await?;
        task.require(&[state])?;
        ensure!(version.is_empty() || version == task.version(), say!("dev-stale"));
        ensure!(!self.kit.is_locked(), say!("dev-locked"));
        let (repo, head) = (self.repository_of(&task).await?, task.head.clone().context("it has no commit")?);
        Ok((task, repo, head))
    }

    pub async fn merge(&self, id: i64, version: &str) -> Result<Task> {
        let _alone = self.changing.lock().await;
        let (mut task, repo, head) = self.approved(id, version, State::Review).await?;
        let git = Git::at(&repo.path);
        let tip = git.tip(&repo.branch).await?;
        // The owner may have merged it by hand, or Matins just before it died.
        if git.run(&["merge-base", "--is-ancestor", &head, &tip]).await.is_err() {
            require_clean(&git, &repo, &task).await?;
            ensure!(
                git.tip(&task.branch).await.ok().is_none_or(|tip| tip == head),
                say!("dev-branch-touched", branch = task.branch)
            );
            if tip != task.base {
                (task.merge_when_verified, task.attempts) = (true, 0);
                task.enter(State::Queued, say!("dev-base-moved", branch = repo.branch));
                return self.save(&task).await.map(|()| task);
            }
            self.kit.ledger.note(PersonId::OWNER, "dev_merge", &head).await?;
            fast_forward(&git, &head).await?;
        }
        (task.is_merged, task.awaits_recheck) = (true, true);
        task.enter(State::Done, say!("dev-merged", branch = repo.branch));
        crate::runs::drop_branch(&mut task).await;
        self.save(&task).await.map(|()| task)
    }

    pub(crate) async fn recheck(&self, mut task: Task) -> Result<()> {
        let repo = self.repository_of(&task).await?;
        let checks: Vec<_> = task
            .evidence
            .iter()
            .filter(|ran| ran.stage == "after" && ran.passed())
            .map(|ran| ran.command.clone())
            .collect();
        let ran = self.try_out(&repo, &task.id.to_string(), "merged", &checks).await?;
        if let Some(failed) = ran.iter().find(|ran| !ran.passed()) {
            task.enter(State::Done, say!("dev-recheck-failed", account = failed.account()));
        }
        task.evidence.extend(ran.into_iter().filter(|ran| ran.stage == "merged" || !ran.passed()));
        let _alone = self.changing.lock().await;
        if self.task(task.id).await?.awaits_recheck {
            self.save(&Task { awaits_recheck: false, ..task }).await
        } else {
            Ok(())
        }
    }

    pub async fn revert(&self, id: i64) -> Result<Task> {
        let _alone = self.changing.lock().await;
        let (mut task, repo, head) = self.approved(id, "", State::Done).await?;
        let git = Git::at(&repo.path);
        ensure!(task.is_merged, say!("dev-not-merged"));
        require_clean(&git, &repo, &task).await?;
        self.kit.ledger.note(PersonId::OWNER, "dev_revert", &head).await?;
        // It is made elsewhere, so that a conflict never touches the checkout.
        let tree = crate::tree::Tree::named(&self.config.get().home, &repo.path, &format!("revert-{id}")).await?;
        let revert = async {
            tree.open(&git.tip(&repo.branch).await?).await?;
            tree.git().run(&["revert", "--no-edit", "--no-gpg-sign", &head]).await?;
            tree.git().run(&["rev-parse", "HEAD"]).await
        };
        let revert = revert.await;
        fast_forward(&git, &tree.remove().await.and(revert)?).await?;
        (task.is_merged, task.awaits_recheck, task.head, task.is_written) = (false, false, None, false);
        task.enter(State::Failed, say!("dev-reverted"));
        self.save(&task).await.map(|()| task)
    }

    pub async fn open_pull_request(&self, id: i64, version: &str) -> Result<Task> {
        let _alone = self.changing.lock().await;
        let (mut task, repo, head) = self.approved(id, version, State::Review).await?;
        let program = matins_host::find_program("gh").with_context(|| say!("dev-no-gh"))?;
        let git = Git::at(&repo.path);
        if git.tip(&repo.branch).await? != task.base {
            task.attempts = 0;
            task.enter(State::Queued, say!("dev-base-moved-again", branch = repo.branch));
            return self.save(&task).await.map(|()| task);
        }
        let unpublished = git.run(&["rev-list", "--count", &task.base, "--not", "--remotes=origin"]).await?;
        ensure!(unpublished == "0", say!("dev-unpublished", branch = repo.branch));
        self.kit.ledger.note(PersonId::OWNER, "dev_pull_request", &head).await?;
        git.run(&["push", "--quiet", "origin", &format!("{head}:refs/heads/{}", task.branch)]).await?;
        let evidence: String = task
            .evidence
            .iter()
            .map(Ran::line)
            .chain(task.flags.iter().cloned())
            .map(|line| format!("\n    {line}"))
            .collect();
        let mut command = matins_host::plain_command(program);
        command.current_dir(&repo.path).args([
            "pr",
            "create",
            &format!("--head={}", task.branch),
            &format!("--base={}", repo.branch),
        ]);
        command.args([format!("--title={}", task.title()), format!("--body={}\n{evidence}", task.text)]);
        command.envs(
            ["GH_TOKEN", "GITHUB_TOKEN"]
                .into_iter()
                .filter_map(|name| Some((name, self.config.get().secrets.get(name)?.expose().to_owned()))),
        );
        let finished = matins_host::run(command, Limits { time: Duration::from_secs(120), memory: u64::MAX }).await?;
        ensure!(finished.ending == Ending::Exited(0), "gh: {}", finished.output.trim());
        task.enter(State::Done, say!("dev-pull-request", url = finished.output.lines().last().unwrap_or_default()));
        self.save(&task).await.map(|()| task)
    }
}

async fn fast_forward(git: &Git, commit: &str) -> Result<()> {
    git.run(&["merge", "--ff-only", "--no-overwrite-ignore", "--no-verify-signatures", "--quiet", commit])
        .await
        .map(drop)
}

async fn require_clean(git: &Git, repo: &Repository, task: &Task) -> Result<()> {
    let is_there = git.run(&["branch", "--show-current"]).await? == repo.branch;
    let is_clean = git.run(&["status", "--porcelain", "--untracked-files=no"]).await?.is_empty();
    let records = std::path::PathBuf::from(git.run(&["rev-parse", "--absolute-git-dir"]).await?);
    let is_busy = UNDER_WAY.iter().any(|name| records.join(name).exists());
    let cause = if is_busy {
        say!("dev-busy")
    } else if is_there {
        say!("dev-dirty")
    } else {
        say!("dev-elsewhere", branch = repo.branch)
    };
    let kept = if task.is_merged { String::new() } else { say!("dev-kept", branch = task.branch) };
    ensure!(is_there && is_clean && !is_busy, say!("dev-untouched", cause = cause, kept = kept));
    Ok(())
}
