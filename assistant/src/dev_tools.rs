//! The model's way to the dev-queue.

use std::sync::{Arc, Weak};

use anyhow::{Result, ensure};
use async_trait::async_trait;
use matins_coder::Draft;
use matins_models::ToolSpec;
use matins_skills::{CallContext, Output, Permit, Plan, Realm, Risk, Tool, arguments, spec, text_parameter};
use matins_store::Provenance;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Assistant;
use crate::tools::upgraded;

struct QueueTask(Weak<Assistant>);
struct DevStatus(Weak<Assistant>);

pub(crate) fn tools(assistant: &Weak<Assistant>) -> Vec<Arc<dyn Tool>> {
    vec![Arc::new(QueueTask(assistant.clone())), Arc::new(DevStatus(assistant.clone()))]
}

#[derive(Deserialize)]
struct Wanted {
    text: String,
    repo: Option<String>,
    check: Option<String>,
}

#[async_trait]
impl Tool for QueueTask {
    fn spec(&self) -> ToolSpec {
        let (repo, check) = (
            text_parameter("A registered repository's name."),
            text_parameter("A command that passes once it is done."),
        );
        let properties = json!({ "text": text_parameter(""), "repo": repo, "check": check });
        spec(
            "queue_task",
            "Queue a dev task: a coder changes a git repository, for the owner to review.",
            properties,
            &["text"],
        )
    }

    async fn plan(&self, input: &Value, _: &CallContext<'_>) -> Result<Plan> {
        let Wanted { text, repo, .. } = arguments(input)?;
        ensure!(
            !repo.is_some_and(|repo| repo.starts_with('/')),
            "Give a registered repository's name. Only the owner can register one."
        );
        Ok(Plan::new(Risk::Change, Realm::Machine, text))
    }

    async fn call(&self, input: &Value, context: &CallContext<'_>, _: Permit) -> Result<Output> {
        let (assistant, Wanted { text, repo, check }) = (upgraded(&self.0)?, arguments(input)?);
        let provenance = Provenance { origin: context.prompt.origin, ..Provenance::owners() };
        let task = assistant
            .coder
            .add(Draft { text, repo, checks: Vec::from_iter(check), ..Draft::default() }, provenance)
            .await?;
        Ok(Output::text(format!("It is queued as task {}, and is worked on while Matins serves.", task.id)))
    }
}

#[async_trait]
impl Tool for DevStatus {
    fn spec(&self) -> ToolSpec {
        spec("dev_status", "Show the status of the git repositories and the dev tasks.", json!({}), &[])
    }

    async fn plan(&self, _: &Value, _: &CallContext<'_>) -> Result<Plan> {
        Ok(Plan::new(Risk::Read, Realm::Machine, ""))
    }

    async fn call(&self, _: &Value, _: &CallContext<'_>, _: Permit) -> Result<Output> {
        let assistant = upgraded(&self.0)?;
        Ok(Output::outside(format!(
            "{}\nTasks:\n{}",
            assistant.list_repositories().await?.text(),
            assistant.list_tasks().await?.text()
        )))
    }
}
