//! A stranger becomes a person: they get a code, and the owner says who they are. No model is called.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use matins_config::{DAY, HOUR, say};
use matins_outbox::Block;
use matins_store::{Audience, Millis, PersonId, Standing};
use serde::{Deserialize, Serialize};

use crate::people::role_name;
use crate::questions::{Asking, Matter, choice};
use crate::{Assistant, Caller, Report};

pub(crate) const KIND: &str = "pairing";
const CODE_LASTS: Duration = Duration::from_secs(10 * 60);
const CODES_PER_ACCOUNT_A_DAY: usize = 3;
const CODES_AN_HOUR: usize = 6;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Applicant {
    pub account: String,
    pub name: String,
    /// The address of a conversation that only they can read.
    pub reach: String,
    /// Of that conversation, while they are a stranger.
    pub readers: Audience,
}

impl Assistant {
    /// Whether the account would get a code now. Past a limit, a stranger gets no answer at all.
    pub async fn may_apply(&self, account: &str) -> Result<bool> {
        let now = Millis::now();
        let asked = self.store.decisions_since(KIND, now.minus(DAY)).await?;
        let own: Vec<_> = asked.iter().filter(|(key, _)| key.split(' ').nth(1) == Some(account)).collect();
        Ok(own.len() < CODES_PER_ACCOUNT_A_DAY
            && own.iter().all(|(_, at)| now.since(*at) >= CODE_LASTS)
            && asked.iter().filter(|(_, at)| now.since(*at) < HOUR).count() < CODES_AN_HOUR)
    }

    pub async fn apply(&self, applicant: Applicant) -> Result<()> {
        let _administering = self.administering.lock().await;
        if !self.may_apply(&applicant.account).await? {
            return Ok(());
        }
        let (owner, code) = (self.owner(Caller::OWNER)?, format!("{:06}", getrandom::u64()? % 1_000_000));
        let asking = Asking {
            key: format!("{KIND} {} {}", applicant.account, Millis::now()),
            blocks: vec![
                Block::Sentence(say!("pairing-request")),
                Block::Quote(format!("{} ({})", applicant.name, applicant.account)),
                Block::Sentence(say!("pairing-compare", code = code)),
            ],
            choices: vec![
                choice("family", say!("button-family")),
                choice("guest", say!("button-guest")),
                choice("reject", say!("button-reject")),
            ],
            lasts: Some(CODE_LASTS),
            destination: owner.reach.clone(),
            parent: None,
            matter: Matter::Pairing { applicant, code },
        };
        self.put_question(&owner, asking).await.map(drop)
    }

    pub(crate) async fn hand_out_code(&self, key: String, applicant: &Applicant, code: &str) -> Result<()> {
        self.tell(key, PersonId::NOBODY, &applicant.reach, applicant.readers.clone(), say!("pairing-code", code = code))
            .await
    }

    pub(crate) async fn pair_by_code(&self, caller: Caller, code: &str, role: Standing) -> Result<Report> {
        let (owner, typed) = (self.owner(caller)?, code.replace([' ', '-'], ""));
        ensure!(role != Standing::Owner, say!("people-one-owner"));
        let find = async {
            for decision in self.store.open_decisions(owner.id, None).await? {
                if matches!(self.matter_of(decision.run).await?, Some(Matter::Pairing { code, .. }) if code == typed) {
                    return Ok(Some(decision.id));
                }
            }
            Ok(None)
        };
        let found = self.guess(KIND, find).await?;
        let choice = if role == Standing::Family { "family" } else { "guest" };
        self.decide(&owner, found.with_context(|| say!("pairing-unknown-code"))?, choice).await
    }

    pub(crate) async fn settle_pairing(&self, key: String, applicant: Applicant, answer: &str) -> Result<String> {
        let Applicant { account, name, reach, readers } = applicant;
        let role = match answer {
            "family" => Standing::Family,
            "guest" => Standing::Guest,
            _ => {
                self.tell(key, PersonId::NOBODY, &reach, readers, say!("pairing-declined")).await?;
                return Ok(say!("pairing-rejected", name = name));
            }
        };
        let folder: String =
            name.to_lowercase().chars().filter(|character| character.is_alphanumeric()).take(24).collect();
        let _administering = self.administering.lock().await;
        let id = self
            .store
            .pair(&account, &name, &reach, if folder.is_empty() { "person" } else { &folder }, Some(role))
            .await?;
        self.people_changed().await?;
        self.tell(key, id, &reach, Audience::person(id), say!("pairing-welcome", role = role_name(Some(role)))).await?;
        Ok(say!("pairing-done", name = name, role = role_name(Some(role))))
    }
}
