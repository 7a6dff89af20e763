//! The model's way to the webhooks that the owner has listed.

use std::sync::Arc;

use anyhow::{Context, Result};
use async_trait::async_trait;
use futures::FutureExt;
use matins_config::say;
use matins_skills::{CallContext, Output, Permit, Plan, Realm, Risk, ToolSpec, spec, text_parameter};
use serde_json::{Value, json};

use crate::Errands;
use crate::tool::{Service, one_line};
use crate::web::{body, send};

pub(crate) struct Tools(pub Arc<Errands>);

impl Tools {
    /// Its name and its address.
    fn hook(&self, input: &Value) -> Result<(String, String)> {
        let hooks = &self.0.config.get().settings.webhooks.outgoing;
        let found = input["name"].as_str().and_then(|name| hooks.get_key_value(name));
        let (name, url) = found.with_context(|| format!("The webhooks are: {:?}.", Vec::from_iter(hooks.keys())))?;
        Ok((name.clone(), self.0.filled(url)?))
    }
}

#[async_trait]
impl Service for Tools {
    fn specs(&self) -> Vec<ToolSpec> {
        let name = text_parameter("Leave it out to learn the names.");
        let properties = json!({ "name": name, "body": { "type": "object", "additionalProperties": true } });
        vec![spec("webhook", "Post JSON to one of the owner's webhooks, to trigger an automation.", properties, &[])]
    }

    async fn plan(&self, _: &str, input: &Value, _: &CallContext<'_>) -> Result<Plan> {
        let (name, _) = self.hook(input)?;
        let plan = Plan { scope: Some(name.clone()), ..Plan::new(Risk::Outward, Realm::Machine, &name) };
        Ok(plan
            .showing(say!("dry-run-webhook", name = name), &format!("{:#}", input.get("body").unwrap_or(&json!({})))))
    }

    /// A redirect is not followed, since it would lead off the list.
    async fn call(&self, _: &str, input: &Value, _: &CallContext<'_>, _: Permit) -> Result<Output> {
        let (name, url) = self.hook(input)?;
        let request = matins_host::direct_http(false).post(url).json(input.get("body").unwrap_or(&json!({})));
        let post = async { body(send(request).await?).await };
        // A hook may have the name of another service.
        let answer = self.0.breakers.guard_as(&format!("webhook {name}"), &name, post.boxed()).await?;
        Ok(if answer.is_empty() {
            Output::text("Posted.")
        } else {
            Output::outside(format!("Posted. It answered: {}", one_line(&String::from_utf8_lossy(&answer), 1000)))
        })
    }
}
