//! The servers in `mcp.json`. Each starts when it is needed, and again after it has crashed or left for being idle.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use matins_config::{McpServer, say};
use matins_host::OnDemand;
use matins_models::ToolSpec;
use matins_store::digest;
use rmcp::model::Tool as Described;
use serde_json::json;
use tokio::sync::watch;

use super::connection::Connection;
use super::tool::{McpTool, SEPARATOR};
use crate::{Kit, Tool};

const IDLE: Duration = Duration::from_mins(10);

pub(crate) struct Servers {
    kit: Arc<Kit>,
    slots: watch::Sender<BTreeMap<String, Slot>>,
}

#[derive(Clone)]
struct Slot {
    settings: McpServer,
    connection: Arc<OnDemand<Connection>>,
    problem: Option<String>,
}

impl Servers {
    pub fn new(kit: Arc<Kit>) -> Arc<Self> {
        Arc::new(Self { kit, slots: Default::default() })
    }

    /// Of every server that can be reached or has been before.
    pub async fn specs(self: &Arc<Self>) -> Vec<ToolSpec> {
        let config = self.kit.config.get();
        let lists = futures::future::join_all(config.mcp.keys().map(|name| self.tools(name))).await;
        lists.into_iter().flatten().flatten().map(|tool| tool.spec()).collect()
    }

    pub async fn tool(self: &Arc<Self>, name: &str) -> Result<Option<Arc<dyn Tool>>> {
        let config = self.kit.config.get();
        let Some(server) = config.mcp.keys().rfind(|server| name.starts_with(&format!("{server}{SEPARATOR}"))) else {
            return Ok(None);
        };
        Ok(self.tools(server).await?.into_iter().find(|tool| tool.name() == name).map(|tool| Arc::new(tool) as _))
    }

    /// As it last listed them, so that looking for a tool starts no server twice.
    async fn tools(self: &Arc<Self>, server: &str) -> Result<Vec<McpTool>> {
        let tools = match self.kit.store.mark::<(String, Vec<Described>)>(&mark(server)).await? {
            Some((settings, tools)) if settings == digest(json!(self.kit.config.get().mcp.get(server)).to_string()) => {
                tools
            }
            _ => self.connection(server).await?.tools.clone(),
        };
        Ok(tools
            .into_iter()
            .map(|described| McpTool { servers: self.clone(), server: server.to_owned(), described })
            .collect())
    }

    pub(super) async fn connection(&self, server: &str) -> Result<Arc<Connection>> {
        ensure!(!self.kit.is_locked(), say!("lockdown-on"));
        let config = self.kit.config.get();
        let settings = config.mcp.get(server).context("The server is no longer in the settings.")?.clone();
        let mut slot = Slot { settings: settings.clone(), connection: Arc::new(OnDemand::new(IDLE)), problem: None };
        self.slots.send_modify(|slots| {
            slots.retain(|name, slot| config.mcp.get(name) == Some(&slot.settings));
            slot = slots.entry(server.to_owned()).or_insert(slot.clone()).clone();
        });
        let open = || {
            let (kit, settings, mark) = (self.kit.clone(), settings.clone(), mark(server));
            async move {
                let connection = Connection::open(&settings, &kit.config.get()).await?;
                kit.store.set_mark(&mark, &(digest(json!(settings).to_string()), &connection.tools)).await?;
                Ok(connection)
            }
        };
        let mut connection = slot.connection.get(open).await;
        if connection.as_ref().is_ok_and(|it| it.service.is_transport_closed()) {
            slot.connection.discard();
            connection = slot.connection.get(open).await;
        }
        let problem = connection.as_ref().err().map(|error| format!("{error:#}"));
        self.slots
            .send_modify(|slots| slots.get_mut(server).into_iter().for_each(|slot| slot.problem.clone_from(&problem)));
        connection.with_context(|| say!("mcp-unusable", name = server))
    }

    pub(super) fn discard(&self, server: &str) {
        self.slots.borrow().get(server).inspect(|slot| slot.connection.discard());
    }

    pub fn stop(&self) {
        self.slots.send_replace(BTreeMap::new());
    }

    pub fn problems(&self) -> Vec<(String, String)> {
        let (config, slots) = (self.kit.config.get(), self.slots.borrow());
        let current = slots.iter().filter(|(name, slot)| config.mcp.get(*name) == Some(&slot.settings));
        current.filter_map(|(name, slot)| Some((name.clone(), slot.problem.clone()?))).collect()
    }
}

fn mark(server: &str) -> String {
    format!("tools of {server}")
}
