//! Working until a command passes. It runs as a team does, and every tool call passes the gate.

use anyhow::{Result, ensure};
use matins_agent::{AgentError, Answering, Prompt, Unwatched};
use matins_config::say;
use matins_outbox::{Kind, Letter};
use matins_skills::Output;
use matins_store::{Person, Provenance};
use serde::{Deserialize, Serialize};

use crate::teams::{Sat, Sitting};
use crate::{Assistant, Caller};

pub(crate) const NAME: &str = "goal";
const ROUNDS: usize = 10;
const BUDGET: f64 = 1.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Goal {
    /// It is run in the sandbox, on the workspace.
    pub check: String,
    /// In US dollars.
    pub budget: Option<f64>,
}

impl Goal {
    pub(crate) fn validate(&self, request: &str) -> Result<()> {
        ensure!(!self.check.trim().is_empty() && !request.trim().is_empty(), say!("goal-incomplete"));
        ensure!(self.budget.is_none_or(|it| it.is_finite() && it >= 0.0), say!("settings-bad-amount"));
        Ok(())
    }
}

impl Assistant {
    pub(crate) async fn start_goal(&self, person: &Person, goal: Goal, request: &str, at: &str) -> Result<String> {
        self.owner(Caller::Known(person.id))?;
        goal.validate(request)?;
        let provenance = Provenance::household(self.readers_at(Some(at), person).await);
        self.enqueue_team(person, (NAME.to_owned(), Some(goal)), request, at.to_owned(), provenance).await?;
        Ok(say!("goal-started"))
    }

    pub(crate) async fn pursue(&self, sitting: Sitting<'_>, goal: &Goal) -> Result<Sat> {
        let Sitting { running, person, request, envelope, mut provenance, .. } = sitting;
        let (zone, readers, mut said) = (self.zone(person), provenance.audience.clone(), String::new());
        self.store.give_budget(running.run.id, goal.budget.unwrap_or(BUDGET)).await?;
        for round in 0..=ROUNDS {
            let [check_step, prompt_step, answer_step] =
                ["check", "prompt", "answer"].map(|step| format!(".{step} of round {round}"));
            let checked: Output = match running.output(&check_step)? {
                Some(checked) => checked,
                None => match self.kit.test_workspace(&goal.check, &readers).await {
                    Ok(checked) => running.finish(&check_step, &checked, &provenance).await.map(|()| checked)?,
                    Err(error) => return Ok(Sat::Failed(error.to_string())),
                },
            };
            if !checked.is_error {
                let letter = Letter::new(Kind::Notice, said).with_note(say!("goal-reached", count = round));
                return Ok(Sat::Reported(
                    Box::new(matins_agent::receipts(running).into_iter().fold(letter, Letter::with_note)),
                    provenance,
                ));
            } else if round == ROUNDS {
                break;
            } else if let Some(earlier) = running.output(&answer_step)? {
                (said, provenance) = earlier;
                continue;
            }
            if let Some(envelope) = envelope {
                self.outbox
                    .draft(envelope, Letter::new(Kind::Writing, "").with_note(say!("goal-round", round = round + 1)));
            }
            let prompt = match running.output::<Prompt>(&prompt_step)? {
                Some(prompt) => prompt,
                None => {
                    let material = format!(
                        "Work in the workspace until this command passes there: {}\nNow it gives:\n{}\n\n\
                         Your last round ended: {said}",
                        goal.check, checked.text
                    );
                    let prompt =
                        self.unattended_prompt(person, request, &material, provenance.clone(), &readers).await?;
                    running.finish(&prompt_step, &prompt, &prompt.provenance).await.map(|()| prompt)?
                }
            };
            let part = &format!(" of round {round}");
            (said, provenance) = match self
                .agent
                .answer(Answering { run: running, person, zone: &zone, watcher: &Unwatched, agent: None, part }, prompt)
                .await
            {
                Ok(answer) => (answer.text, answer.provenance),
                Err(AgentError::Waits(ask)) => return Ok(Sat::Waits(ask)),
                Err(AgentError::Internal(error)) => return Err(error),
                Err(error) => return Ok(Sat::Failed(error.to_string())),
            };
            running.finish(&answer_step, &(&said, &provenance), &provenance).await?;
        }
        Ok(Sat::Failed(say!("goal-missed", count = ROUNDS)))
    }
}
