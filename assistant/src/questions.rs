//! Something for one person to decide. Each question is a run of its own, parked until they answer or it expires.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use matins_config::say;
use matins_outbox::{Block, Choice, Kind, Letter, Question};
use matins_scheduler::{Outcome, Runner, Running};
use matins_store::{
    Decision, DecisionId, Envelope, FactId, Millis, NewDecision, NewRun, Person, Provenance, RunId, Wait,
};
use matins_wiki::Wish;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Applicant, Assistant, Caller, Report, pairing};

use matins_skills::OVERRIDE;

const KIND: &str = "question";
/// The kinds of question whose own text must leave no trace once they have been agreed to.
const ERASING: [&str; 2] = ["forget", "keep"];
/// The answer with which any question is turned down.
pub const CANCEL: &str = "cancel";

/// What is being decided. It is stored until then, so a change needs a migration.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Matter {
    Pairing {
        applicant: Applicant,
        code: String,
    },
    /// The newer of the two facts.
    Contradiction(FactId),
    Share(FactId),
    Forget(Wish),
    /// For how many days conversations are to be kept.
    Keep(u32),
    /// Whether its parent may go on. That run reads the answer itself.
    Approval,
    Skill {
        name: String,
        hash: String,
    },
    Raise {
        cap: matins_models::Cap,
        occasion: String,
    },
    Remedy {
        subject: matins_ops::Subject,
        proposal: matins_ops::Proposal,
    },
}

#[derive(Serialize, Deserialize)]
struct Input {
    /// Dropped once the question is closed.
    matter: Option<Matter>,
    destination: Option<String>,
}

pub(crate) struct Asking {
    /// A second question with the same key is not asked.
    pub key: String,
    pub matter: Matter,
    pub blocks: Vec<Block>,
    pub choices: Vec<Choice>,
    pub lasts: Option<Duration>,
    /// Where it is sent. `None` if the caller shows it.
    pub destination: Option<String>,
    pub parent: Option<RunId>,
}

pub(crate) fn choice(key: &str, label: String) -> Choice {
    Choice::new(key, label)
}

pub(crate) fn question_of(decision: &Decision) -> Question {
    Question { id: decision.id, ..Question::deserialize(&decision.question).unwrap_or_default() }
}

impl Assistant {
    pub(crate) async fn put_question(&self, decider: &Person, asking: Asking) -> Result<Question> {
        let Asking { key, matter, blocks, choices, lasts, destination, parent } = asking;
        let kind = match matter {
            Matter::Pairing { .. } => pairing::KIND,
            Matter::Contradiction(_) => "contradiction",
            Matter::Share(_) => "share",
            Matter::Forget(_) => "forget",
            Matter::Keep(_) => "keep",
            Matter::Approval => crate::approvals::KIND,
            Matter::Skill { .. } => "skill",
            Matter::Raise { .. } => "raise",
            Matter::Remedy { .. } => "remedy",
        };
        let (input, provenance) =
            (json!(Input { matter: Some(matter), destination }), Provenance::household(decider.alone()));
        let run = NewRun { kind: KIND, key, parent, caller: decider.id, lane: None, input, provenance };
        let question = json!(Question { id: DecisionId::default(), blocks, choices });
        let expires_at = lasts.map(|lasts| Millis::now().plus(lasts));
        let decision = self.store.ask(&run, &NewDecision { kind, decider: decider.id, question, expires_at }).await?;
        self.engine.wake();
        Ok(question_of(&decision))
    }

    pub(crate) async fn matter_of(&self, run: RunId) -> Result<Option<Matter>> {
        Ok(Input::deserialize(&self.store.run(run).await?.input)?.matter)
    }

    pub(crate) async fn list_questions(&self, person: &Person) -> Result<Report> {
        let questions: Vec<_> = self.store.open_decisions(person.id, None).await?.iter().map(question_of).collect();
        let mut report = self.list_grants(person).await?;
        report.blocks.extend(questions.is_empty().then(|| Block::Sentence(say!("questions-none"))));
        Ok(Report { data: json!(questions), questions, ..report })
    }

    /// Waits until the answer has been acted on, and says what came of it.
    pub(crate) async fn decide(&self, person: &Person, id: DecisionId, answer: &str) -> Result<Report> {
        let (decision, answer) = self.check_answer(person, id, answer).await?;
        ensure!(answer != OVERRIDE, say!("approval-needs-passphrase", id = id));
        self.give_answer(&decision, &answer).await
    }

    /// Gives the question, and the choice as it is stored.
    pub(crate) async fn check_answer(
        &self,
        person: &Person,
        id: DecisionId,
        answer: &str,
    ) -> Result<(Decision, String)> {
        let decision = self.store.decision(id).await?.filter(|decision| decision.decider == person.id);
        let decision = decision.with_context(|| say!("question-unknown"))?;
        ensure!(decision.awaits_answer(Millis::now()), say!("question-closed"));
        let keys: Vec<_> = question_of(&decision).choices.into_iter().map(|choice| choice.key).collect();
        let answer = answer.trim().to_lowercase();
        ensure!(keys.contains(&answer), say!("question-bad-choice", choices = keys.join(", ")));
        Ok((decision, answer))
    }

    pub(crate) async fn give_answer(&self, decision: &Decision, answer: &str) -> Result<Report> {
        ensure!(self.engine.decide(decision.id, decision.decider, answer).await?, say!("question-closed"));
        let run = self.engine.finished(decision.run).await?;
        let outcome = self.store.decision_of(run.id).await?.outcome.unwrap_or_default();
        ensure!(run.state == "done", outcome);
        Ok(Report::saying(outcome))
    }

    /// Safe to repeat after a crash.
    async fn settle(&self, running: &Running, matter: Matter, answer: &str) -> Result<String> {
        let Ok(person) = &self.person(Caller::Known(running.run.caller)) else { return Ok(say!("question-withdrawn")) };
        match matter {
            _ if answer == CANCEL => Ok(say!("question-cancelled")),
            Matter::Pairing { applicant, .. } => {
                self.settle_pairing(format!("paired {}", running.run.id), applicant, answer).await
            }
            Matter::Contradiction(fact) => self.settle_contradiction(fact, answer).await,
            Matter::Share(fact) => self.settle_sharing(person, fact).await,
            Matter::Forget(wish) => self.forget(running.run.id, person, &wish).await,
            Matter::Keep(days) => self.settle_keeping(person, days).await,
            Matter::Remedy { subject, proposal } => self.settle_remedy(running, person, &subject, &proposal).await,
            Matter::Approval => Ok(crate::approvals::outcome(answer)),
            Matter::Skill { name, hash } => self.settle_skill(&name, &hash).await,
            Matter::Raise { cap, occasion } => {
                self.agent.models.budget.raise(&cap, &occasion).await.map(|()| say!("raise-done"))
            }
        }
    }

    async fn close_question(&self, decision: &Decision, outcome: &str) -> Result<()> {
        self.store.close_decision(decision.id, outcome).await?;
        if ERASING.contains(&decision.kind.as_str()) && decision.answer.as_ref().is_some_and(|answer| answer != CANCEL)
        {
            self.call_for_scrub().await?;
            self.scrub_if_due().await?;
        }
        let mut letter = Letter::plain(outcome);
        // What was approved stays in view.
        if let (crate::approvals::KIND | "remedy", Some(closed)) = (decision.kind.as_str(), &mut letter.question) {
            let mut asked = question_of(decision).blocks;
            asked.truncate(
                asked.iter().rposition(|block| matches!(block, Block::Code(_))).map_or(asked.len(), |last| last + 1),
            );
            closed.blocks.splice(..0, asked);
        }
        self.outbox.amend(decision.run, &letter).await
    }
}

pub(crate) struct QuestionRunner(pub Arc<Assistant>);

#[async_trait]
impl Runner for QuestionRunner {
    fn kind(&self) -> &'static str {
        KIND
    }

    async fn run(&self, running: &Running) -> Result<Outcome> {
        let (assistant, run) = (&self.0, &running.run);
        let (Input { matter, destination }, decision) =
            (Input::deserialize(&run.input)?, assistant.store.decision_of(run.id).await?);
        if decision.awaits_answer(Millis::now()) && !running.is_stopped() {
            if let Some(Matter::Pairing { applicant, code }) = &matter {
                assistant.hand_out_code(format!("code {}", run.id), applicant, code).await?;
            }
            if let Some(destination) = destination {
                let provenance = run.provenance.clone();
                let envelope = Envelope { subject: run.id, writer: run.id, destination, reply_to: None, provenance };
                let letter = Letter { question: Some(question_of(&decision)), ..Letter::new(Kind::Notice, "") };
                assistant.outbox.send(&envelope, &letter).await?;
            }
            return Ok(Outcome::Parked(Wait::Decision(decision.id)));
        }
        let decision = assistant.store.stop_asking(decision.id).await?;
        let outcome = match (decision.outcome.clone(), matter.zip(decision.answer.as_deref())) {
            (Some(outcome), _) => outcome,
            (None, Some((matter, answer))) => assistant.settle(running, matter, answer).await?,
            (None, None) if running.is_stopped() => say!("question-withdrawn"),
            (None, None) => say!("question-expired"),
        };
        assistant.close_question(&decision, &outcome).await?;
        Ok(Outcome::Done("closed"))
    }

    async fn give_up(&self, running: &Running, error: &anyhow::Error) -> Result<()> {
        let (decision, outcome) =
            (self.0.store.decision_of(running.run.id).await?, say!("question-failed", cause = error));
        self.0.store.close_decision(decision.id, &outcome).await?;
        self.0.outbox.amend(decision.run, &Letter::plain(&outcome)).await
    }
}
