//! Tool calls from other agents. Each is a run, and passes the gate as if from a model that has read outside text.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use async_trait::async_trait;
use matins_config::say;
use matins_models::{ToolCall, ToolSpec};
use matins_scheduler::{Outcome, Runner, Running};
use matins_skills::{CallContext, Gated, Output};
use matins_store::{NewRun, Origin, Provenance};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Assistant, Caller};

const KIND: &str = "call";
const OFFERED: [&str; 4] = ["search_memory", "list_facts", "read_wiki", "remember"];

impl Assistant {
    pub(crate) fn tools_for_agents(&self) -> Vec<ToolSpec> {
        OFFERED.iter().filter_map(|name| self.agent.tools.spec_of(name)).collect()
    }

    pub(crate) async fn call_for_agent(&self, caller: Caller, name: String, arguments: Value) -> Result<String> {
        ensure!(OFFERED.contains(&name.as_str()), "There is no tool {name}.");
        let (owner, (id, result)) = (self.owner(caller)?, self.calls.add());
        let input = json!({ "matter": ToolCall { id: id.clone(), name, arguments } });
        let provenance = Provenance { origin: Origin::Outside, ..Provenance::household(owner.alone()) };
        self.engine
            .enqueue(&NewRun { kind: KIND, key: id, parent: None, caller: owner.id, lane: None, input, provenance })
            .await?;
        result.await?
    }
}

pub(crate) struct CallRunner(pub Arc<Assistant>);

impl CallRunner {
    fn answer(&self, running: &Running, result: Result<String>) {
        let id = running.run.input["matter"]["id"].as_str().unwrap_or_default();
        self.0.calls.take(id).map(|waiter| waiter.send(result));
    }
}

#[async_trait]
impl Runner for CallRunner {
    fn kind(&self) -> &'static str {
        KIND
    }

    async fn run(&self, running: &Running) -> Result<Outcome> {
        let (assistant, run) = (&self.0, &running.run);
        let Some(call) = Option::<ToolCall>::deserialize(&run.input["matter"])?.filter(|_| !running.is_stopped())
        else {
            self.answer(running, Err(anyhow!(say!("turn-stopped"))));
            assistant.withdraw_approvals(Some(run.id)).await?;
            return assistant.store.drop_matter(run.id).await.map(|()| Outcome::Done("stopped"));
        };
        let person = assistant.person(Caller::Known(run.caller))?;
        let (zone, agent) = (assistant.zone(&person), say!("mcp-agent"));
        let context = CallContext {
            run: run.id,
            caller: &person,
            agent: Some(&agent),
            zone: &zone,
            asked: None,
            readers: &run.provenance.audience,
            prompt: &run.provenance,
            own_words: "",
            is_doubtful: false,
            places: &BTreeSet::new(),
            commit: &|| true,
        };
        match assistant.agent.tools.gate(running, "tool", &call, &context).await.context("the gate failed")? {
            Gated::Asks(ask) => {
                let parked = assistant.park(run, ask).await?;
                self.answer(running, Ok(say!("mcp-waiting")));
                Ok(parked.outcome)
            }
            Gated::Done(Output { text, passages, is_error, .. }) => {
                assistant.store.drop_matter(run.id).await?;
                let passages =
                    (1..).zip(&passages).map(|(number, passage)| matins_agent::labelled(number, passage, &zone));
                let text = [text].into_iter().chain(passages).collect::<Vec<_>>().join("\n\n").trim().to_owned();
                self.answer(running, if is_error { Err(anyhow!(text)) } else { Ok(text) });
                Ok(Outcome::Done("called"))
            }
        }
    }

    async fn give_up(&self, running: &Running, error: &anyhow::Error) -> Result<()> {
        self.answer(running, Err(anyhow!("{error:#}")));
        self.0.store.drop_matter(running.run.id).await
    }
}
