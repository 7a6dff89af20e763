//! Every call is planned, judged, recorded and run here, and an effect happens at most once.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use matins_config::say;
use matins_config::text::one_line;
use matins_models::{ToolCall, shorten};
use matins_scheduler::{Effect, Running};
use matins_store::{Deed, Grant, PersonId, Receipt, Stage, digest};
use serde_json::{Value, json};

use crate::asking::{ALWAYS, Petition};
use crate::policy::{Reason, Situation, Verdict, judge, outlasts_lockdown};
use crate::tool::Limit;
use crate::{APPROVE, Ask, CallContext, Decided, OVERRIDE, Output, Permit, Plan, Risk, Tool, Toolbox};

const LONGEST_OUTPUT: usize = 50_000;
/// Nobody reads more before they approve.
const LONGEST_DRY_RUN: usize = 16_000;
const LONGEST_SUMMARY: usize = 80;
const INTERRUPTED: &str = "This call was cut off. It may or may not have taken effect, so check before repeating it.";
const LOCKED: &str = "Refused: the owner has locked Matins down, so no tool has any effect.";
const REJECTED: &str = "Refused: it was not approved. Do not try it in another way.";
const FORBIDDEN: &str = "Refused: the owner's policy forbids it. Do not try it in another way. The owner can override \
    such a refusal once they have set a passphrase with `matins approvals passphrase`.";

pub enum Gated {
    Done(Output),
    /// Call again with the same step once this has been answered.
    Asks(Ask),
}

/// One call on its way through.
struct Passing<'a> {
    toolbox: &'a Toolbox,
    run: &'a Running,
    context: &'a CallContext<'a>,
    deed: Deed,
    arguments: &'a Value,
    /// The risk and the digest, until the ledger has them.
    intent: Option<(String, String)>,
}

impl Toolbox {
    /// Refusals and failures are outputs too, so that the model can change course. An error is the store's.
    pub async fn gate(&self, run: &Running, step: &str, call: &ToolCall, context: &CallContext<'_>) -> Result<Gated> {
        if let Some(output) = run.output(step)? {
            return Ok(Gated::Done(output));
        }
        let (name, arguments) = crate::finder::unwrapped(call);
        let deed = Deed {
            receipt: Receipt::default(),
            run: run.run.id,
            step: step.to_owned(),
            person: context.caller.id,
            tool: "unknown".to_owned(),
        };
        let intent = Some(("unknown".to_owned(), digest(json!([name, arguments]).to_string())));
        let mut passing = Passing { toolbox: self, run, context, deed, arguments: &arguments, intent };
        let mut gated = if run.has_effect(step) {
            Gated::Done(self.interrupted(run, step).await?)
        } else {
            passing.pass(&name).await?
        };
        if let Gated::Done(output) = &mut gated {
            output.text = self.kit.config.get().secrets.redacted(&output.text).into_owned();
            shorten(&mut output.text, LONGEST_OUTPUT);
            let mut provenance = context.prompt.clone();
            provenance.origin = provenance.origin.max(output.origin);
            output.passages.iter().for_each(|passage| provenance.derive_from_passage(passage));
            run.finish(step, output, &provenance).await?;
        }
        Ok(gated)
    }

    /// Records that nobody knows what came of the call in that step.
    pub async fn interrupted(&self, run: &Running, step: &str) -> Result<Output> {
        let mut deed = self.kit.store.intent_of(run.run.id, step).await?.context("the call has no intent")?.deed;
        self.kit.ledger.append(&mut deed, &[(Stage::Result, "unknown", "")]).await?;
        let receipt = Some(say!("receipt-unknown", receipt = deed.receipt, tool = deed.tool));
        Ok(Output { receipt, ..Output::error(INTERRUPTED) })
    }
}

impl Passing<'_> {
    async fn pass(&mut self, name: &str) -> Result<Gated> {
        let (kit, context) = (&self.toolbox.kit, self.context);
        let (tool, plan) = match self.plan(name).await {
            Ok(planned) => planned,
            Err(error) => {
                return self.refuse(if error.is::<Limit>() { "limit" } else { "invalid" }, format!("{error:#}")).await;
            }
        };
        let bound = digest(json!([name, self.arguments, plan.dry_run]).to_string());
        self.intent = Some((code(plan.risk), bound.clone()));
        // A call that was asked about stays so, lest a rejection be lost to a grant that was given meanwhile.
        let was_asked = self.run.has_effect(&self.asked_step());
        if was_asked
            && let Some(earlier) =
                kit.store.intent_of(self.deed.run, &self.deed.step).await?.filter(|it| it.digest == bound)
        {
            (self.deed, self.intent) = (earlier.deed, None);
        }
        let mut situation = Situation {
            role: context.caller.role,
            risk: plan.risk,
            realm: plan.realm,
            is_tainted: context.is_tainted() && !plan.is_vouched,
            is_private: context.is_private(),
            is_granted: false,
            is_locked: kit.is_locked(),
        };
        if !was_asked && !plan.always_asks && matches!(judge(situation).0, Verdict::Ask | Verdict::AskOwner) {
            let grant = self.grant(&plan, PersonId::NOBODY);
            situation.is_granted = kit.store.is_granted(&grant.holder, &grant.tool, &grant.scope).await?;
        }
        let ruling = match judge(situation) {
            (Verdict::Report, _) if context.is_doubtful && plan.risk != Risk::Read => (Verdict::Ask, Reason::Misheard),
            ruling => ruling,
        };
        match ruling {
            (Verdict::Refuse, Reason::Forbidden) if context.is_owner() && kit.has_passphrase().await? => {}
            (Verdict::Refuse, reason) => return self.refuse(&code(reason), refusal(reason).to_owned()).await,
            (verdict @ (Verdict::Run | Verdict::Report), reason) if !was_asked => {
                return self.carry_out(&*tool, &plan, verdict, &code(reason), false).await;
            }
            _ => {}
        }
        self.petition(&*tool, &plan, &bound, ruling).await
    }

    async fn plan(&mut self, name: &str) -> Result<(Arc<dyn Tool>, Plan)> {
        let (config, context) = (self.toolbox.kit.config.get(), self.context);
        let tool = self.toolbox.tool(name, context.caller).await?;
        self.deed.tool = name.to_owned();
        ensure!(
            !holds(self.arguments, &|text| config.secrets.is_in(text)),
            Limit("the call holds a secret.".to_owned())
        );
        let mut plan = tool.plan(self.arguments, context).await?;
        if plan.realm != crate::Realm::Machine || context.is_owner() && context.is_private() {
            plan.flaw.take().map_or(Ok(()), |flaw| Err(anyhow::Error::msg(flaw)))?;
        }
        if plan.always_asks && plan.risk != Risk::Forbidden {
            plan.risk = Risk::Outward;
        }
        if config.settings.tools.forbid.iter().any(|pattern| crate::toolbox::is_named(pattern, name)) {
            plan.risk = Risk::Forbidden;
        }
        if plan.dry_run.is_empty() {
            plan = plan.showing(say!("dry-run-call", tool = name), &format!("{:#}", self.arguments));
        }
        for block in &mut plan.dry_run {
            if let matins_outbox::Block::Code(text) = block {
                *text = config.secrets.redacted(text).into_owned();
            }
        }
        Ok((tool, plan))
    }

    async fn petition(
        &mut self,
        tool: &dyn Tool,
        plan: &Plan,
        bound: &str,
        (verdict, reason): (Verdict, Reason),
    ) -> Result<Gated> {
        if plan.dry_run.iter().map(|block| block.text().len()).sum::<usize>() > LONGEST_DRY_RUN {
            return self
                .refuse(
                    "too_long",
                    "Refused: it needs approval, and is too long to be shown. Do it in smaller parts.".to_owned(),
                )
                .await;
        }
        let (store, context, key) =
            (&self.toolbox.kit.store, self.context, format!("{} {} {bound}", self.deed.run, self.deed.step));
        let questions = Petition { key, tool: &self.deed.tool, arguments: self.arguments, plan, context }
            .questions(verdict, reason);
        let mut ruling = String::new();
        for ask in questions {
            match Decided::of(store, &ask.key).await? {
                Decided::NotYet => return self.wait_for(ask, verdict, reason).await,
                Decided::As(answer) if [APPROVE, ALWAYS, OVERRIDE].contains(&answer.as_str()) => {
                    if answer == ALWAYS {
                        store.add_grant(&self.grant(plan, ask.decider)).await?;
                    }
                    ruling =
                        format!("{} by {}", if answer == OVERRIDE { "overridden" } else { "approved" }, ask.decider);
                }
                Decided::As(_) => {
                    return self.refuse(&format!("rejected by {}", ask.decider), REJECTED.to_owned()).await;
                }
                Decided::Never if self.toolbox.kit.is_locked() => {
                    return self.refuse("lockdown", LOCKED.to_owned()).await;
                }
                Decided::Never => return self.refuse("unanswered", REJECTED.to_owned()).await,
            }
        }
        self.carry_out(tool, plan, Verdict::Report, &ruling, true).await
    }

    async fn wait_for(&mut self, ask: Ask, verdict: Verdict, reason: Reason) -> Result<Gated> {
        if !(self.context.commit)() {
            return Ok(Gated::Done(Output::error(REJECTED)));
        }
        if self.intent.is_some() {
            self.record(Stage::Decision, &format!("{}: {}", code(verdict), code(reason)), "").await?;
        }
        self.run.begin::<()>(&self.asked_step(), Effect::Once, self.context.prompt).await?;
        Ok(Gated::Asks(ask))
    }

    async fn carry_out(
        &mut self,
        tool: &dyn Tool,
        plan: &Plan,
        verdict: Verdict,
        reason: &str,
        is_approved: bool,
    ) -> Result<Gated> {
        let (kit, context) = (&self.toolbox.kit, self.context);
        let effect = if verdict == Verdict::Run { Effect::None } else { Effect::Once };
        if effect == Effect::Once && !(context.commit)() {
            return self.refuse("withdrawn", REJECTED.to_owned()).await;
        }
        let head = self.record(Stage::Decision, &format!("{}: {reason}", code(verdict)), "").await?;
        if effect == Effect::Once {
            // This write reaches the disk, and takes the ledger's entries with it.
            self.run.begin::<Output>(&self.deed.step, effect, context.prompt).await?;
            kit.ledger.anchor(&head)?;
        }
        let permit = Permit { receipt: self.deed.receipt, risk: plan.risk, is_approved };
        let result = tokio::select! {
            biased;
            () = kit.lockdown(), if !outlasts_lockdown(plan.risk, plan.realm) => None,
            result = tool.call(self.arguments, context, permit) => Some(result),
        };
        let (ending, mut output) = match result {
            None => ("stopped", Output::error(format!("{LOCKED} {INTERRUPTED}"))),
            Some(Ok(output)) => (if output.is_error { "failed" } else { "done" }, output),
            Some(Err(error)) => {
                (if error.is::<Limit>() { "limit" } else { "failed" }, Output::error(format!("{error:#}")))
            }
        };
        self.record(Stage::Result, ending, &digest(&output.text)).await?;
        tracing::debug!(run.id = %self.deed.run, tool = self.deed.tool, ending, "a tool ran");
        if verdict == Verdict::Report {
            output.done_by = (!output.is_error).then(|| self.deed.tool.clone());
            output.text += &format!("\n[receipt {}]", permit.receipt);
            output.receipt = output.receipt.take().or_else(|| Some(self.receipt(&plan.summary, &output)));
        }
        Ok(Gated::Done(output))
    }

    async fn refuse(&mut self, reason: &str, sentence: String) -> Result<Gated> {
        self.record(Stage::Decision, &format!("{}: {reason}", code(Verdict::Refuse)), "").await?;
        Ok(Gated::Done(Output::error(sentence)))
    }

    async fn record(&mut self, stage: Stage, finding: &str, digest: &str) -> Result<matins_store::Head> {
        let intent = self.intent.take();
        let intent = intent.as_ref().map(|(risk, digest)| (Stage::Intent, risk.as_str(), digest.as_str()));
        let entries: Vec<_> = intent.into_iter().chain([(stage, finding, digest)]).collect();
        self.toolbox.kit.ledger.append(&mut self.deed, &entries).await.context("the ledger could not be written")
    }

    /// The summary holds the model's words, so it is set as code.
    fn receipt(&self, summary: &str, output: &Output) -> String {
        let words = one_line(&summary.replace('`', "'"));
        let cut =
            words.char_indices().nth(LONGEST_SUMMARY).map_or(words.clone(), |(end, _)| format!("{}…", &words[..end]));
        let (receipt, action) = (self.deed.receipt, format!("{} {cut}", self.deed.tool).trim().to_owned());
        match (output.can_be_undone, output.is_error) {
            (true, _) => say!("receipt-undoable", receipt = receipt, action = action),
            (false, true) => say!("receipt-failed", receipt = receipt, action = action),
            (false, false) => say!("receipt-done", receipt = receipt, action = action),
        }
    }

    /// One that was given in private does not hold where others read, nor for a job.
    fn grant(&self, plan: &Plan, given_by: PersonId) -> Grant {
        let (context, person) = (self.context, self.context.caller.id);
        let holder = context.agent.map_or_else(|| format!("{person} in {}", context.readers.name()), str::to_owned);
        let scope = plan.scope.clone().unwrap_or_else(|| self.arguments.to_string());
        Grant { id: 0, holder, tool: self.deed.tool.clone(), scope, given_by, person }
    }

    fn asked_step(&self) -> String {
        format!("asked {}", self.deed.step)
    }
}

fn refusal(reason: Reason) -> &'static str {
    match reason {
        Reason::Lockdown => LOCKED,
        Reason::Role => "Refused: a guest may not do that.",
        _ => FORBIDDEN,
    }
}

/// A variant's name as the ledger has it.
fn code(value: impl std::fmt::Debug) -> String {
    let name = format!("{value:?}");
    let words = name
        .char_indices()
        .flat_map(|(at, it)| [(at > 0 && it.is_uppercase()).then_some('_'), Some(it.to_ascii_lowercase())]);
    words.flatten().collect()
}

fn holds(value: &Value, is_secret: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => is_secret(text),
        Value::Array(items) => items.iter().any(|item| holds(item, is_secret)),
        Value::Object(fields) => fields.iter().any(|(name, value)| is_secret(name) || holds(value, is_secret)),
        other => is_secret(&other.to_string()),
    }
}
