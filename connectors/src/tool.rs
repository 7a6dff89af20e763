//! A service's tools, as the gate sees them.

use std::sync::Arc;

use anyhow::{Result, ensure};
use async_trait::async_trait;
use matins_skills::{CallContext, Kit, Listing, Output, Permit, Plan, Tool, ToolSpec};
use serde_json::Value;

use crate::Errands;

/// A tool is given by its name, which begins with that of its service.
#[async_trait]
pub(crate) trait Service: Send + Sync {
    fn specs(&self) -> Vec<ToolSpec>;
    async fn plan(&self, tool: &str, input: &Value, context: &CallContext<'_>) -> Result<Plan>;
    async fn call(&self, tool: &str, input: &Value, context: &CallContext<'_>, permit: Permit) -> Result<Output>;
}

struct Errand {
    spec: ToolSpec,
    service: Arc<dyn Service>,
    errands: Arc<Errands>,
}

pub fn tools(errands: &Arc<Errands>, kit: &Arc<Kit>) -> Vec<Arc<dyn Tool>> {
    let services: [Arc<dyn Service>; _] = [
        Arc::new(crate::calendar::Tools(errands.clone())),
        Arc::new(crate::mail::Tools(errands.clone())),
        Arc::new(crate::home::Tools(errands.clone())),
        Arc::new(crate::browser::Tools(errands.clone(), kit.clone())),
        Arc::new(crate::notes::Tools(errands.clone())),
        Arc::new(crate::weather::Tools(errands.clone())),
        Arc::new(crate::webhooks::Tools(errands.clone())),
    ];
    let specs =
        services.iter().flat_map(|service| service.specs().into_iter().map(move |spec| (service.clone(), spec)));
    specs.map(|(service, spec)| Arc::new(Errand { spec, service, errands: errands.clone() }) as _).collect()
}

#[async_trait]
impl Tool for Errand {
    fn spec(&self) -> ToolSpec {
        self.spec.clone()
    }

    async fn listing(&self) -> Listing {
        let is_on = self.errands.config.get().settings.errands().any(|service| self.spec.name.starts_with(service));
        if is_on { Listing::OnDemand } else { Listing::Off }
    }

    async fn plan(&self, input: &Value, context: &CallContext<'_>) -> Result<Plan> {
        ensure!(self.listing().await != Listing::Off, "That service is not set up.");
        ensure!(context.caller.is_household(), "Refused: a guest may not do that.");
        self.service.plan(&self.spec.name, input, context).await
    }

    async fn call(&self, input: &Value, context: &CallContext<'_>, permit: Permit) -> Result<Output> {
        self.service.call(&self.spec.name, input, context, permit).await
    }
}

/// On one line, and cut to that many characters.
pub(crate) fn one_line(text: &str, characters: usize) -> String {
    matins_config::text::one_line(text).chars().filter(|it| !it.is_control()).take(characters).collect()
}
