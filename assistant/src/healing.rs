//! A model's diagnosis becomes a question to the owner.

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use matins_config::say;
use matins_ops::{Proposal, Subject};
use matins_outbox::Block;
use matins_scheduler::{Effect, Outcome, Runner, Running, Step};
use matins_skills::APPROVE;
use matins_store::Person;
use serde::Deserialize;

use crate::questions::{Asking, Matter, choice};
use crate::{Assistant, CANCEL, Caller};

pub(crate) struct DiagnosisRunner(pub Arc<Assistant>);

#[async_trait]
impl Runner for DiagnosisRunner {
    fn kind(&self) -> &'static str {
        matins_ops::DIAGNOSIS
    }

    async fn run(&self, running: &Running) -> Result<Outcome> {
        let (assistant, run) = (&self.0, &running.run);
        let (owner, subject) = (assistant.owner(Caller::OWNER)?, Subject::deserialize(&run.input["subject"])?);
        let proposal = match assistant.ops.diagnose(&subject, run.id).await {
            Ok(proposal) => proposal,
            Err(error) => return Ok(Outcome::Failed(error.to_string())),
        };
        let blocks = vec![
            Block::Sentence(say!("remedy-cause", name = subject.name())),
            Block::Quote(proposal.cause.clone()),
            Block::Sentence(say!("remedy-proposed")),
            Block::code(proposal.remedy.as_deref().unwrap_or_default()),
            Block::Sentence(say!("remedy-rule")),
            Block::code(&proposal.matches),
        ];
        let asking = Asking {
            key: format!("remedy of {}", run.id),
            matter: Matter::Remedy { subject, proposal },
            blocks,
            choices: vec![choice(APPROVE, say!("button-approve")), choice(CANCEL, say!("button-reject"))],
            lasts: Some(matins_skills::Ask::LASTS),
            destination: owner.reach.clone(),
            parent: Some(run.id),
        };
        assistant.put_question(&owner, asking).await.map(|_| Outcome::Done("proposed"))
    }

    /// The incident has been reported either way.
    async fn give_up(&self, _running: &Running, _error: &anyhow::Error) -> Result<()> {
        Ok(())
    }
}

impl Assistant {
    pub async fn watch_names(&self, caller: Caller) -> Result<Vec<String>> {
        self.owner(caller)?;
        Ok(self.ops.watch_names().await)
    }

    /// At most once.
    pub(crate) async fn settle_remedy(
        &self,
        running: &Running,
        owner: &Person,
        subject: &Subject,
        proposal: &Proposal,
    ) -> Result<String> {
        match running.begin("remedy", Effect::Once, &running.run.provenance).await? {
            Step::Finished(sentence) => Ok(sentence),
            Step::Unknown => Ok(say!("remedy-cut-off")),
            Step::Begun => {
                let sentence =
                    self.ops.try_proposal(owner, subject, proposal).await.unwrap_or_else(|error| error.to_string());
                running.finish("remedy", &sentence, &running.run.provenance).await.map(|()| sentence)
            }
        }
    }
}
