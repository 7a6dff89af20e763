//! A run waits for approval; what has been allowed for good; and the passphrase that overrides a refusal.

use anyhow::{Context, Result, ensure};
use matins_config::say;
use matins_ops::Retraction;
use matins_outbox::{Block, Question};
use matins_scheduler::Outcome;
use matins_skills::{APPROVE, Ask, OVERRIDE, REJECT};
use matins_store::{Person, Run, RunId, Wait};
use serde_json::json;

use crate::questions::{Asking, Matter};
use crate::{Assistant, Caller, Command, Report, terminal};

pub(crate) const KIND: &str = "approval";
const SHORTEST_PASSPHRASE: usize = 8;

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

    pub(crate) async fn list_grants(&self, person: &Person) -> Result<Report> {
        let grants = self.store.grants(person.id).await?;
        let mut report = Report::of(
            Vec::from_iter((!grants.is_empty()).then(|| Block::Sentence(say!("grants-heading")))),
            json!(grants),
        );
        for grant in grants {
            let name = self.person(Caller::Known(grant.person)).map(|person| person.name).unwrap_or_default();
            let holder = match grant.holder.strip_prefix(&format!("{} in ", grant.person)) {
                Some(place) if place == matins_store::Audience::person(grant.person).name() => name,
                Some(_) => say!("grants-in-channel", name = name),
                None => grant.holder,
            };
            report.blocks.push(Block::Sentence(say!(
                "grants-entry",
                id = grant.id,
                tool = grant.tool,
                holder = holder
            )));
            report.blocks.push(Block::Quote(crate::excerpt(&grant.scope, 200)));
            report.offer(say!("button-revoke", name = grant.id), Command::RevokeGrant(grant.id));
        }
        Ok(report)
    }

    pub(crate) async fn revoke_grant(&self, person: &Person, id: i64) -> Result<Report> {
        ensure!(self.store.grants(person.id).await?.iter().any(|grant| grant.id == id), say!("grants-unknown"));
        self.ops.retract(Retraction::Grant(id)).await?;
        self.store.remove_grant(id).await?;
        self.kit.ledger.note(person.id, "revoke", &id.to_string()).await?;
        Ok(Report::saying(say!("grants-revoked")))
    }

    pub(crate) async fn check_passphrase(&self, typed: Option<String>) -> Result<()> {
        let check = async { Ok(self.kit.is_passphrase(typed.unwrap_or_default()).await?.then_some(())) };
        self.guess("the passphrase", check).await?.with_context(|| say!("passphrase-wrong"))
    }

    pub(crate) async fn set_passphrase(&self, caller: Caller, old: Option<String>, new: String) -> Result<String> {
        let owner = self.owner(caller)?;
        ensure!(new.chars().count() >= SHORTEST_PASSPHRASE, say!("passphrase-short", limit = SHORTEST_PASSPHRASE));
        if self.kit.has_passphrase().await? {
            self.check_passphrase(old).await?;
        }
        self.kit.set_passphrase(new).await?;
        self.kit.ledger.note(owner.id, "set_passphrase", "").await.map(|()| say!("passphrase-set"))
    }
}
