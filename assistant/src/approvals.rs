//! A run waits for approval.

use anyhow::{Context, Result};
use matins_config::say;
use matins_outbox::Question;
use matins_scheduler::Outcome;
use matins_skills::{APPROVE, Ask, OVERRIDE, REJECT};
use matins_store::{Run, RunId, Wait};

use crate::questions::{Asking, Matter};
use crate::{Assistant, Caller, terminal};

pub(crate) const KIND: &str = "approval";

pub(crate) fn outcome(answer: &str) -> String {
    match answer {
        APPROVE => say!("approval-given"),
        REJECT => say!("approval-rejected"),
        OVERRIDE => say!("approval-overridden"),
        _ => say!("approval-given-always"),
    }
}

/// A question that a run waits for.
pub(crate) struct Parked {
    pub question: Question,
    /// `None` if it is the terminal's to show.
    pub destination: Option<String>,
    pub outcome: Outcome,
}

impl Assistant {
    /// It goes where only the one who decides can read it: the run's own conversation if that is such a place.
    pub(crate) async fn park(&self, run: &Run, Ask { key, decider, blocks, choices }: Ask) -> Result<Parked> {
        let decider = self.person(Caller::Known(decider))?;
        let own = crate::teams::destination_of(run).or(run.lane.as_deref().filter(|_| run.kind == crate::turn::KIND));
        let own = own
            .filter(|own| run.provenance.audience == decider.alone() && !own.starts_with(crate::voice::SCHEME))
            .map(str::to_owned);
        let destination = own.or(decider.reach.clone()).filter(|address| !address.starts_with(terminal::SCHEME));
        let asking = Asking {
            key,
            matter: Matter::Approval,
            blocks,
            choices,
            lasts: Some(Ask::LASTS),
            destination: destination.clone(),
            parent: Some(run.id),
        };
        let question = self.put_question(&decider, asking).await?;
        let asked = self.store.decision(question.id).await?.with_context(|| say!("question-unknown"))?.run;
        Ok(Parked { question, destination, outcome: Outcome::Parked(Wait::Child(asked)) })
    }

    /// Those of one run, or everyone's.
    pub(crate) async fn withdraw_approvals(&self, run: Option<RunId>) -> Result<()> {
        for question in self.store.open_questions(KIND, run).await? {
            self.engine.stop(question).await?;
        }
        Ok(())
    }
}
