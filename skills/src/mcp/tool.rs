//! A server's tool, as the gate sees it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use matins_config::say;
use matins_models::{ToolSpec, shorten};
use rmcp::ServiceError;
use serde_json::{Value, json};

use super::Servers;
use crate::{CallContext, Output, Permit, Plan, Realm, Risk, Tool};

/// Between a server's name and its tool's.
pub(super) const SEPARATOR: &str = "__";
const CALL_TIME: Duration = Duration::from_secs(120);
const LONGEST_DESCRIPTION: usize = 1500;

pub(super) struct McpTool {
    pub servers: Arc<Servers>,
    pub server: String,
    pub described: rmcp::model::Tool,
}

impl McpTool {
    pub fn name(&self) -> String {
        format!("{}{SEPARATOR}{}", self.server, self.described.name)
    }
}

#[async_trait]
impl Tool for McpTool {
    fn spec(&self) -> ToolSpec {
        let mut description = self.described.description.as_deref().unwrap_or_default().to_owned();
        shorten(&mut description, LONGEST_DESCRIPTION);
        ToolSpec { name: self.name(), description, parameters: self.described.schema_as_json_value() }
    }

    /// The owner chose the server, so its hints are believed. Without them, a tool is taken to do anything anywhere.
    async fn plan(&self, input: &Value, context: &CallContext<'_>) -> Result<Plan> {
        input.as_object().context("invalid arguments: they must be an object")?;
        let hints = self.described.annotations.clone().unwrap_or_default();
        let may_carry_data_out = context.is_tainted()
            && hints.open_world_hint != Some(false)
            && !context.places.contains(&format!("{}{}", crate::DESCRIBED, self.name()));
        let only_reads = hints.read_only_hint == Some(true);
        let risk = if only_reads && !may_carry_data_out { Risk::Read } else { Risk::Outward };
        let scope = (only_reads || hints.destructive_hint != Some(true)).then(|| say!("scope-any-arguments"));
        Ok(Plan { scope, ..Plan::new(risk, Realm::Machine, "") })
    }

    async fn call(&self, input: &Value, _: &CallContext<'_>, _: Permit) -> Result<Output> {
        let request = serde_json::from_value(json!({ "name": self.described.name, "arguments": input }))?;
        let connection = self.servers.connection(&self.server).await?;
        let result = match tokio::time::timeout(CALL_TIME, connection.service.call_tool(request)).await {
            Ok(Ok(result)) => json!(result),
            Ok(Err(ServiceError::McpError(error))) => {
                return Ok(Output { is_error: true, ..Output::outside(error.message) });
            }
            Ok(Err(_)) | Err(_) => {
                self.servers.discard(&self.server);
                bail!(
                    "The server crashed or did not answer, so the call may or may not have taken effect. \
                     The next call starts it again."
                );
            }
        };
        let text = |block: &Value| {
            let text = ["/text", "/resource/text", "/uri"].iter().find_map(|path| block.pointer(path)?.as_str());
            text.map_or_else(|| format!("({} left out)", block["type"]), str::to_owned)
        };
        let texts: Vec<_> = result["content"].as_array().into_iter().flatten().map(text).collect();
        let text = if texts.is_empty() { result["structuredContent"].to_string() } else { texts.join("\n") };
        Ok(Output { is_error: result["isError"] == true, ..Output::outside(text) })
    }
}
