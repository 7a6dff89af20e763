//! A cap has turned a call away, and the owner is asked whether to raise it.

use std::time::Duration;

use anyhow::Result;
use matins_config::say;
use matins_models::Reached;
use matins_outbox::Block;
use matins_store::{Millis, RunId};

use crate::questions::{Asking, CANCEL, Matter, choice};
use crate::{Assistant, Caller};

impl Assistant {
    /// Asks the owner about each cap that has turned a call away, once a day and again after each raise.
    pub(crate) async fn offer_raises(&self, parent: Option<RunId>) -> Result<()> {
        for Reached { cap, sentence, occasion } in self.agent.models.budget.take_reached() {
            let owner = self.owner(Caller::OWNER)?;
            let asking = Asking {
                key: format!("raise {occasion}"),
                blocks: vec![
                    Block::Sentence(sentence),
                    Block::Sentence(say!("raise-ask", amount = cap.format(cap.step()))),
                ],
                matter: Matter::Raise { cap, occasion },
                choices: vec![choice("raise", say!("button-raise")), choice(CANCEL, say!("button-cancel"))],
                lasts: Some(self.until_midnight()?),
                destination: owner.reach.clone(),
                parent,
            };
            self.put_question(&owner, asking).await?;
        }
        Ok(())
    }

    fn until_midnight(&self) -> Result<Duration> {
        let midnight = self
            .agent
            .models
            .budget
            .today()
            .tomorrow()?
            .to_zoned_datetime(self.config.get().settings.timezone.clone())?;
        Ok(Millis(midnight.timestamp().as_millisecond()).since(Millis::now()))
    }
}
