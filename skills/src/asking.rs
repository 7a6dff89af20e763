//! A question that a run must have answered before it goes on.

use std::time::Duration;

use anyhow::Result;
use matins_config::say;
use matins_outbox::{Block, Choice};
use matins_store::{Millis, PersonId, Store};
use serde_json::Value;

use crate::policy::{Reason, Verdict};
use crate::{CallContext, Plan, Realm};

pub const APPROVE: &str = "approve";
pub const REJECT: &str = "reject";
/// It counts only with the passphrase.
pub const OVERRIDE: &str = "override";
pub(crate) const ALWAYS: &str = "always";

#[derive(Clone, Debug)]
pub struct Ask {
    /// It names the run and all that is asked about, so that the answer fits nothing else.
    pub key: String,
    pub decider: PersonId,
    pub blocks: Vec<Block>,
    pub choices: Vec<Choice>,
}

impl Ask {
    /// From when it is asked, both to answer it and to act on the answer.
    pub const LASTS: Duration = Duration::from_hours(24);
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decided {
    NotYet,
    As(String),
    /// It expired or was withdrawn.
    Never,
}

impl Decided {
    pub async fn of(store: &Store, key: &str) -> Result<Self> {
        Ok(match store.decision_keyed(key).await? {
            None => Self::NotYet,
            Some(decision) if decision.awaits_answer(Millis::now()) => Self::NotYet,
            Some(decision) if Millis::now().since(decision.created_at) > Ask::LASTS => Self::Never,
            Some(decision) => decision.answer.map_or(Self::Never, Self::As),
        })
    }
}

/// A call that the policy does not let through by itself.
pub(crate) struct Petition<'a> {
    pub key: String,
    pub tool: &'a str,
    pub arguments: &'a Value,
    pub plan: &'a Plan,
    pub context: &'a CallContext<'a>,
}

impl Petition<'_> {
    /// In the order that they are put.
    pub fn questions(&self, verdict: Verdict, reason: Reason) -> Vec<Ask> {
        match verdict {
            Verdict::Refuse => vec![self.overriding()],
            Verdict::AskOwner => vec![self.consent(), self.approval(PersonId::OWNER, reason)],
            Verdict::Ask | Verdict::Run | Verdict::Report => vec![self.approval(self.context.caller.id, reason)],
        }
    }

    fn approval(&self, decider: PersonId, reason: Reason) -> Ask {
        let Self { plan, context, tool, .. } = self;
        let why = match reason {
            Reason::OwnersMachine => Some(say!("approval-for", name = context.caller.name)),
            Reason::OutsideText if context.agent.is_none() => Some(say!("approval-outside-text")),
            _ => None,
        };
        let remarks = [
            plan.flaw.as_ref().map(|flaw| say!("approval-flaw", flaw = flaw)),
            why,
            context.agent.map(|agent| say!("approval-agent", agent = agent)),
            (matches!(plan.realm, Realm::Machine | Realm::Account) && !context.is_private())
                .then(|| say!("approval-others-read")),
            (!plan.always_asks).then(|| {
                plan.scope
                    .as_ref()
                    .map_or_else(|| say!("approval-scope-exact"), |it| say!("approval-scope", tool = tool, scope = it))
            }),
        ];
        let read_back = [Block::Sentence(say!("approval-misheard")), Block::Quote(context.own_words.to_owned())];
        let read_back = read_back.into_iter().filter(|_| context.is_doubtful && decider == context.caller.id);
        let blocks = read_back
            .chain(plan.dry_run.iter().cloned())
            .chain(remarks.into_iter().flatten().map(Block::Sentence))
            .collect();
        let choices =
            [(APPROVE, say!("button-approve")), (REJECT, say!("button-reject")), (ALWAYS, say!("button-always"))];
        let mut ask = self.ask("approval", decider, blocks, choices);
        ask.choices.retain(|choice| choice.key != ALWAYS || !plan.always_asks);
        ask
    }

    /// The dry run may show the owner's files, so the asker sees only what they would be showing.
    fn consent(&self) -> Ask {
        let blocks = vec![
            Block::Sentence(say!("approval-consent", tool = self.tool)),
            Block::code(&format!("{:#}", self.arguments)),
        ];
        self.ask(
            "consent",
            self.context.caller.id,
            blocks,
            [(APPROVE, say!("button-ask-owner")), (REJECT, say!("button-cancel"))],
        )
    }

    fn overriding(&self) -> Ask {
        let blocks = self.plan.dry_run.iter().cloned().chain([Block::Sentence(say!("approval-forbidden"))]).collect();
        self.ask(
            OVERRIDE,
            PersonId::OWNER,
            blocks,
            [(REJECT, say!("button-leave-refused")), (OVERRIDE, say!("button-override"))],
        )
    }

    fn ask<const N: usize>(
        &self,
        stage: &str,
        decider: PersonId,
        blocks: Vec<Block>,
        choices: [(&str, String); N],
    ) -> Ask {
        let choices = choices.map(|(key, label)| Choice::new(key, label)).into();
        Ask { key: format!("{stage} {}", self.key), decider, blocks, choices }
    }
}
