//! Reports that may call a model are runs, so that the call is charged to their person.

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use matins_scheduler::{Outcome, Runner, Running};
use matins_store::{NewRun, Person, Provenance};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Assistant, Caller, Report};

const KIND: &str = "report";

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Insights,
    News,
}

impl Assistant {
    pub(crate) async fn await_report(&self, person: &Person, kind: Kind) -> Result<Report> {
        let (key, report) = self.reporting.add();
        let (input, provenance) = (json!({ "name": kind, "waiter": key }), Provenance::household(person.alone()));
        self.engine
            .enqueue(&NewRun { kind: KIND, key, parent: None, caller: person.id, lane: None, input, provenance })
            .await?;
        report.await?
    }
}

pub(crate) struct ReportRunner(pub Arc<Assistant>);

#[async_trait]
impl Runner for ReportRunner {
    fn kind(&self) -> &'static str {
        KIND
    }

    async fn run(&self, running: &Running) -> Result<Outcome> {
        let (assistant, input) = (&self.0, &running.run.input);
        let Some(waiter) = assistant.reporting.take(input["waiter"].as_str().unwrap_or_default()) else {
            return Ok(Outcome::Done("nobody waits for it"));
        };
        let report = async {
            let person = assistant.person(Caller::Known(running.run.caller))?;
            match Kind::deserialize(&input["name"])? {
                Kind::Insights => assistant.insights(running, &person).await,
                Kind::News => assistant.news(running, &person, false).await.map(|(report, _)| report),
            }
        };
        let _ = waiter.send(report.await);
        Ok(Outcome::Done("reported"))
    }

    async fn give_up(&self, _running: &Running, _error: &anyhow::Error) -> Result<()> {
        Ok(())
    }
}
