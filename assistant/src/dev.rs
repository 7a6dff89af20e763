//! The owner's orders to the dev-queue.

use std::sync::Arc;

use anyhow::{Result, ensure};
use async_trait::async_trait;
use matins_coder::{Draft, Ran, Repository, RepositoryEdit, State, Task};
use matins_config::say;
use matins_config::text::unique_key;
use matins_outbox::Block;
use matins_scheduler::{Outcome, Runner, Running};
use matins_store::Provenance;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::dev_cards::{card, line, ran_blocks};
use crate::{Assistant, Caller, Command, Report, excerpt};

const LISTED: usize = 20;

/// Buttons carry these as JSON, so one that is renamed stops working on messages that are already out.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dev {
    List,
    Add(Draft),
    Show(i64),
    Approve(i64, Option<Draft>),
    /// With what is to be different, or the answer to its question.
    Change(i64, String),
    Retry(i64),
    Cancel(i64),
    /// Each with the version that the owner saw, if they saw a card.
    Merge(i64, String),
    PullRequest(i64, String),
    Revert(i64),
    Repos,
    AddRepo(RepositoryEdit),
    RemoveRepo(String),
    Eval(Option<String>),
}

fn describe(repo: &Repository) -> Vec<Block> {
    let commands = [("set-up", repo.setup.as_slice()), ("check", &repo.checks), ("lint", &repo.linters)];
    let lines: Vec<_> =
        commands.iter().flat_map(|(what, all)| all.iter().map(move |command| format!("{what}: {command}"))).collect();
    let heading =
        format!("{}: {} ({}){}", repo.name, repo.path.display(), repo.branch, if repo.auto { ", auto" } else { "" });
    let commands =
        if lines.is_empty() { Block::Quote(say!("dev-no-commands")) } else { Block::code(&lines.join("\n")) };
    vec![Block::Sentence(heading), commands]
}

impl Assistant {
    pub(crate) async fn dev(&self, caller: Caller, order: Dev) -> Result<Report> {
        self.owner(caller)?;
        let coder = &self.coder;
        let task = match order {
            Dev::List => return self.list_tasks().await,
            Dev::Repos => return self.list_repositories().await,
            Dev::AddRepo(edit) => return self.add_repository(edit).await,
            Dev::RemoveRepo(name) => {
                return Ok(Report::saying(say!("dev-repo-removed", name = coder.unregister(&name).await?.name)));
            }
            Dev::Eval(only) => return self.evaluate(only.as_deref()).await,
            Dev::Show(id) => return self.show_task(id).await,
            Dev::Add(draft) => coder.add(draft, Provenance::owners()).await?,
            Dev::Approve(id, draft) => {
                coder.requeue(id, &[State::Proposed], draft.unwrap_or_default(), say!("dev-approved")).await?
            }
            Dev::Change(id, text) => {
                ensure!(!text.trim().is_empty(), say!("dev-say-what"));
                let from = [State::Proposed, State::Review, State::Failed];
                coder.requeue(id, &from, Draft { text, ..Draft::default() }, say!("dev-changes")).await?
            }
            Dev::Retry(id)
                if !self.presence().serving
                    && matches!(coder.task(id).await?.state, State::Queued | State::Running) =>
            {
                coder.task(id).await?
            }
            Dev::Retry(id) => {
                coder.requeue(id, &[State::Failed, State::Cancelled], Draft::default(), say!("dev-retried")).await?
            }
            Dev::Cancel(id) => coder.cancel(id).await?,
            Dev::Merge(id, version) => coder.merge(id, &version).await?,
            Dev::PullRequest(id, version) => coder.open_pull_request(id, &version).await?,
            Dev::Revert(id) => coder.revert(id).await?,
        };
        if self.presence().serving {
            return self.explained(task).await;
        }
        // Nobody else would work on it.
        coder.work_off(Some(task.id)).await?;
        let (was_queued, task) = (task.state == State::Queued, coder.task(task.id).await?);
        let failure = (was_queued && task.state == State::Failed).then(|| say!("dev-failed", id = task.id));
        Ok(Report { failure, ..self.explained(task).await? })
    }

    async fn explained(&self, task: Task) -> Result<Report> {
        let (mut report, waits) = (card(&task), self.coder.waits_for(&task).await);
        if task.state == State::Running && !self.presence().serving {
            report.say(say!("dev-unattended", id = task.id));
        } else if task.state == State::Queued {
            let window = self
                .config
                .get()
                .settings
                .dev
                .window
                .map(|hours| say!("dev-window", from = hours.0.strftime("%H:%M"), to = hours.1.strftime("%H:%M")));
            let waits = waits.iter().map(|id| say!("dev-waits", id = id));
            report.blocks.extend(
                waits.chain(window).chain(self.kit.is_locked().then(|| say!("dev-locked"))).map(Block::Sentence),
            );
        }
        Ok(report)
    }

    pub(crate) async fn list_tasks(&self) -> Result<Report> {
        let mut tasks = self.coder.tasks().await?;
        let data = |it: &Task| {
            json!({
                "id": it.id, "state": it.state, "text": it.text, "repo": it.repo, "branch": it.branch,
                "priority": it.priority, "after": it.after, "needs_person": it.needs_person, "flags": it.flags,
                "reason": it.reason(),
            })
        };
        let mut report = Report::of(Vec::new(), tasks.iter().map(data).collect());
        tasks.sort_by_key(|task| {
            (matches!(task.state, State::Done | State::Failed | State::Cancelled), task.log.is_empty(), -task.id)
        });
        for task in tasks.iter().take(LISTED) {
            report.quote(line(task));
            report.offer(task.id.to_string(), Command::Dev(Dev::Show(task.id)));
        }
        report.blocks.extend(tasks.is_empty().then(|| Block::Sentence(say!("entries-none"))));
        report
            .blocks
            .extend((tasks.len() > LISTED).then(|| Block::Sentence(say!("forget-more", count = tasks.len() - LISTED))));
        Ok(report)
    }

    async fn show_task(&self, id: i64) -> Result<Report> {
        let (task, zone) = (self.coder.task(id).await?, self.config.get().settings.timezone.clone());
        let mut report = self.explained(task.clone()).await?;
        report.blocks.extend(
            [&task.text, &task.specification]
                .into_iter()
                .filter(|it| !it.is_empty() && **it != task.title())
                .map(|it| Block::Quote(excerpt(it, 600))),
        );
        report.blocks.extend(ran_blocks(&task.evidence).filter(|_| task.state != State::Review));
        for step in task.log.iter().rev().take(8).rev() {
            report.quote(format!(
                "{} {}: {}",
                step.time.to_zoned_datetime(zone.clone()).strftime("%m-%d %H:%M"),
                step.state.name(),
                excerpt(&step.reason, 100)
            ));
        }
        let mut diff = task.diff;
        matins_models::shorten(&mut diff, 2000);
        report.blocks.extend((!diff.is_empty()).then(|| Block::code(&diff)));
        Ok(report)
    }

    pub(crate) async fn list_repositories(&self) -> Result<Report> {
        let repos = self.coder.repositories().await?;
        let mut report = Report::of(Vec::new(), json!(repos));
        for repo in &repos {
            report.blocks.extend(describe(repo));
            report.quote(repo.status().await);
        }
        report.blocks.extend(repos.is_empty().then(|| Block::Sentence(say!("dev-no-repos"))));
        Ok(report)
    }

    async fn add_repository(&self, edit: RepositoryEdit) -> Result<Report> {
        let repo = self.coder.register(edit).await?;
        let tried = self.coder.try_out(&repo, &format!("trial-{}", unique_key()), "check", &repo.checks).await?;
        let mut report = Report::of(describe(&repo), json!({ "repo": repo, "tried": tried }));
        report.blocks.extend(
            tried.iter().map(|ran| if ran.passed() { Block::Quote(ran.line()) } else { Block::code(&ran.account()) }),
        );
        if !tried.iter().all(Ran::passed) {
            report.say(say!("dev-trial-failed"));
        }
        Ok(report)
    }

    async fn evaluate(&self, only: Option<&str>) -> Result<Report> {
        ensure!(!self.kit.is_locked(), say!("dev-locked"));
        let scores = self.coder.score(only).await?;
        let (solved, cost, seconds) = scores
            .iter()
            .fold((0, 0.0, 0.0), |sum, it| (sum.0 + usize::from(it.solved), sum.1 + it.cost, sum.2 + it.seconds));
        let mut report =
            Report::of(Vec::new(), json!({ "solved": solved, "cost": cost, "seconds": seconds, "cases": scores }));
        for it in &scores {
            let cause = it.failure.as_deref().map(|cause| excerpt(cause, 100)).unwrap_or_default();
            report.quote(format!("{} {} {:.1} s {cause}", if it.solved { "✓" } else { "✗" }, it.name, it.seconds));
        }
        report.say(say!(
            "dev-score",
            solved = solved,
            all = scores.len(),
            cost = matins_models::dollars(cost),
            seconds = seconds.round()
        ));
        Ok(report)
    }
}

pub(crate) struct DevRunner(pub Arc<Assistant>);

#[async_trait]
impl Runner for DevRunner {
    fn kind(&self) -> &'static str {
        matins_coder::KIND
    }

    async fn run(&self, running: &Running) -> Result<Outcome> {
        // In a terminal, whoever asked is shown the card.
        if let Some(task) = self.0.coder.run(running).await?.filter(|_| self.0.presence().serving) {
            self.0.send_card(&task).await?;
        }
        self.0.offer_raises(None).await.map(|()| Outcome::Done("worked"))
    }

    async fn give_up(&self, running: &Running, error: &anyhow::Error) -> Result<()> {
        match self.0.coder.fail(running.run.input["task"].as_i64().unwrap_or_default(), format!("{error:#}")).await {
            Ok(task) => self.0.send_card(&task).await,
            Err(_) => Ok(()),
        }
    }
}
