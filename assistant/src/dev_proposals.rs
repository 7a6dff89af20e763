//! The tasks that Matins proposes by itself.

use anyhow::Result;
use futures::FutureExt;
use matins_coder::Repository;
use matins_config::say;
use matins_ops::Ending;
use matins_scheduler::Running;
use matins_store::{Entry, EntryKind, PersonId, Provenance, SlotState};
use serde_json::json;

use crate::{Assistant, Command, Dev, Report};

/// Of one job, after which a repair is proposed.
const FAILURES: u32 = 3;

impl Assistant {
    /// Each linter that objects becomes a proposal, with itself as the check.
    pub(crate) async fn audit_code(&self, running: &Running) -> Result<Ending> {
        let (mut repos, mut report) = (self.coder.repositories().await?, Report::default());
        repos.retain(|repo| !repo.linters.is_empty());
        if repos.is_empty() {
            return Ok(Ending::because(SlotState::Skipped, say!("slot-no-linters")));
        }
        for repo in &repos {
            let tried = self.coder.try_out(repo, "audit", "lint", &repo.linters).boxed().await;
            for ran in tried
                .inspect_err(|error| report.say(format!("{}: {error}", repo.name)))
                .into_iter()
                .flatten()
                .filter(|ran| !ran.passed())
            {
                report.say(format!("{}: {}", repo.name, ran.line()));
                if ran.stage == "lint" {
                    let text = say!("dev-lint-task", command = ran.command, name = repo.name);
                    let entry = Entry::new(
                        EntryKind::Proposal,
                        format!("lint {} of run {}", report.blocks.len(), running.run.id),
                        PersonId::OWNER,
                        &text,
                        Provenance::owners(),
                    );
                    self.propose(Entry {
                        detail: json!({ "from": "code-audit", "repo": repo.path, "checks": [ran.command] }),
                        ..entry
                    })
                    .await?;
                }
            }
        }
        report.offer(say!("button-dev-list"), Command::Dev(Dev::List));
        Ok(Ending::ran(report.text(), (!report.blocks.is_empty()).then(|| report.letter())))
    }

    /// Once for each incident. Its text holds nothing that the job printed.
    pub(crate) async fn propose_repair(&self, job: &matins_ops::Job) -> Result<()> {
        let incident = self.store.latest_incident(&job.subject().to_string()).await?;
        let Some(incident) = incident.filter(|it| {
            it.closed_at.is_none() && it.well_since.is_none() && it.failures >= FAILURES && it.person == PersonId::OWNER
        }) else {
            return Ok(());
        };
        let (matins_ops::Action::Command(command), repos) = (&job.action, self.coder.repositories().await?) else {
            return Ok(());
        };
        let is_its = |repo: &&Repository| {
            job.folder.as_ref().is_some_and(|it| it.starts_with(&repo.path))
                || command.contains(&*repo.path.to_string_lossy())
        };
        let text = say!("dev-repair-task", name = job.name(), command = command);
        let entry = Entry::new(
            EntryKind::Proposal,
            format!("repair of incident {}", incident.id),
            PersonId::OWNER,
            &text,
            Provenance::owners(),
        );
        self.propose(Entry {
            detail: json!({ "from": "jobs", "repo": repos.iter().find(is_its).map(|repo| &repo.path) }),
            ..entry
        })
        .await
    }
}
