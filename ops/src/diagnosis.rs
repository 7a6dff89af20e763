//! Asking a model for a remedy, and trying the one that the owner approves.

use anyhow::{Context, Result, ensure};
use matins_config::say;
use matins_store::{NewRun, Origin, Person, PersonId, Provenance, RunId, SlotState};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Ops, Order, Sheet, Subject};

/// The kind of run in which a model looks at a failure.
pub const DIAGNOSIS: &str = "diagnosis";
const SHORTEST_PATTERN: usize = 6;
const LONGEST_REMEDY: usize = 1000;

/// What a model makes of a failure.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Proposal {
    pub cause: String,
    /// Words of the error by which it is known again.
    pub matches: String,
    pub remedy: Option<String>,
}

impl Ops {
    pub(crate) async fn start_diagnosis(&self, key: String, subject: &Subject) -> Result<Option<RunId>> {
        let provenance = Provenance { origin: Origin::Outside, ..Provenance::owners() };
        let input = json!({ "subject": subject });
        self.engine
            .enqueue(&NewRun {
                kind: DIAGNOSIS,
                key,
                parent: None,
                caller: PersonId::OWNER,
                lane: None,
                input,
                provenance,
            })
            .await
    }

    pub(crate) async fn diagnose_now(&self, name: &str) -> Result<Sheet> {
        let subject = self.subject_named(name).await?;
        ensure!(self.evidence(&subject).await?.is_some(), say!("diagnosis-needless", name = name));
        let run = self.start_diagnosis(crate::unique_key(), &subject).await?.context("the key is new")?;
        let ended = self.engine.finished(run).await?;
        ensure!(ended.state == "done", ended.outcome.unwrap_or_default());
        let mut sheet = Sheet::saying(say!("diagnosis-done"));
        sheet.offer(say!("button-approvals"), Order::Approvals);
        Ok(sheet)
    }

    /// The error with its log, and what the failing thing is. `None` if it is not failing.
    async fn evidence(&self, subject: &Subject) -> Result<Option<(String, String)>> {
        Ok(match subject {
            Subject::Job(name) => {
                let last = self
                    .store
                    .slot_history(Some(name), None, 200)
                    .await?
                    .into_iter()
                    .find(|it| matches!(it.state, SlotState::Ran | SlotState::Failed));
                let last = last.filter(|slot| slot.state == SlotState::Failed).zip(self.job(name));
                last.map(|(slot, job)| {
                    (format!("{}\n{}", slot.note, slot.output), format!("The scheduled command: {}", job.what().1))
                })
            }
            Subject::Watch(name) => {
                let (_, watch) = self.watch(name).await?;
                let Err(error) = watch.probe().await else { return Ok(None) };
                let about = format!(
                    "The watched service: {}\nIts usual remedy: {}",
                    watch.target(),
                    watch.remedy().unwrap_or_default()
                );
                Some((format!("{error}\n{}", self.logs_of(name, &watch).await), about))
            }
        })
    }

    /// One model call. An error is worded for the owner.
    pub async fn diagnose(&self, subject: &Subject, run: RunId) -> Result<Proposal> {
        let (error, about) =
            self.evidence(subject).await?.with_context(|| say!("diagnosis-needless", name = subject.name()))?;
        let instructions = self.config.get().home.prompt("diagnose.md", include_str!("../prompts/diagnose.md"))?;
        let input =
            self.redacted(&format!("{about}\nThe system: {}\n\nThe error and the log:\n{error}", std::env::consts::OS));
        let reply = self.models.work(matins_models::Role::Reasoning, &instructions, &input, run).await?;
        let proposal: Proposal = matins_models::json_in(&reply.text).unwrap_or_default();
        let is_fit =
            |remedy: &String| (1..=LONGEST_REMEDY).contains(&remedy.trim().len()) && !matins_skills::is_ruinous(remedy);
        let cause: String = proposal.cause.chars().take(600).collect();
        let remedy = proposal.remedy.filter(is_fit).with_context(|| say!("diagnosis-none", cause = cause))?;
        // A rule must know the very failure that it was learned from.
        let quoted =
            Some(proposal.matches.trim()).filter(|words| words.len() >= SHORTEST_PATTERN && error.contains(words));
        Ok(Proposal {
            cause,
            matches: quoted.or(error.lines().next()).unwrap_or_default().to_owned(),
            remedy: Some(remedy),
        })
    }

    /// For one that the owner has approved. It becomes a rule if it is seen to work.
    pub async fn try_proposal(&self, owner: &Person, subject: &Subject, proposal: &Proposal) -> Result<String> {
        ensure!(!self.kit.is_locked(), say!("lockdown-on"));
        self.reload_jobs().await?;
        let (pattern, remedy, name) =
            (regex::escape(&proposal.matches), proposal.remedy.as_deref().unwrap_or_default(), subject.name());
        if self.evidence(subject).await?.is_none() {
            return Ok(say!("diagnosis-needless", name = name));
        }
        let repair = self.begin_repair(subject, &pattern, remedy).await?;
        let worked = match (subject, self.job(name)) {
            (Subject::Watch(_), _) => {
                let _alone = self.turn_of(subject).await.lock_owned().await;
                self.apply_remedy(name, &self.watch(name).await?.1, remedy, false).await?
            }
            (Subject::Job(_), Some(job)) => {
                matins_host::run_script(remedy, job.folder.as_deref(), "", job.timeout).await?;
                self.run_job(owner, name).await?.data["state"] == "ran"
            }
            (Subject::Job(_), None) => false,
        };
        self.store.end_repair(repair, worked, true).await?;
        Ok(if worked { say!("remedy-learned", name = name) } else { say!("remedy-useless", name = name) })
    }
}
