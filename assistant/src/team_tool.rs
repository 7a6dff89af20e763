//! The model's way to a team.

use std::sync::{Arc, Weak};

use anyhow::{Result, ensure};
use async_trait::async_trait;
use matins_config::say;
use matins_config::text::unique_key;
use matins_models::ToolSpec;
use matins_skills::{CallContext, Listing, Output, Permit, Plan, Realm, Risk, Tool, arguments, spec, text_parameter};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::tools::upgraded;
use crate::{Assistant, terminal};

struct TeamTool(Weak<Assistant>);

pub(crate) fn tools(assistant: &Weak<Assistant>) -> Vec<Arc<dyn Tool>> {
    vec![Arc::new(TeamTool(assistant.clone()))]
}

#[derive(Deserialize)]
struct Wanted {
    team: String,
    request: String,
}

#[async_trait]
impl Tool for TeamTool {
    fn spec(&self) -> ToolSpec {
        let team = text_parameter(
            "council (decisions), recon (web research), infra, record, brand, career, academy or trend.",
        );
        let properties = json!({ "team": team, "request": text_parameter("") });
        spec(
            "ask_team",
            "Hand a large task to a team, which reports later by itself.",
            properties,
            &["team", "request"],
        )
    }

    async fn listing(&self) -> Listing {
        Listing::Core
    }

    async fn plan(&self, input: &Value, context: &CallContext<'_>) -> Result<Plan> {
        let (assistant, Wanted { team, request }) = (upgraded(&self.0)?, arguments(input)?);
        ensure!(
            assistant.store.run(context.run).await?.kind == crate::turn::KIND,
            "Only a conversation can start a team."
        );
        let name = assistant.check_team(context.caller, &team, &request)?;
        Ok(Plan::new(Risk::Change, Realm::Workspace, &name).showing(say!("dry-run-team", name = name), &request))
    }

    async fn call(&self, input: &Value, context: &CallContext<'_>, _: Permit) -> Result<Output> {
        let (assistant, Wanted { team, request }) = (upgraded(&self.0)?, arguments(input)?);
        let at = assistant.store.run(context.run).await?.lane.unwrap_or_default();
        let at =
            if at.starts_with(terminal::SCHEME) { terminal::address_for(context.caller, &unique_key()) } else { at };
        assistant.start_team_at(context.caller, &team, &request, &at, context.prompt.origin).await.map(Output::text)
    }
}
