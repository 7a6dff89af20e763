//! Which tools there are, and who is offered which.

use std::sync::Arc;

use anyhow::{Result, bail};
use matins_models::ToolSpec;
use matins_store::Person;

use crate::finder::{self, Finder};
use crate::mcp::Servers;
use crate::{Kit, Listing, Tool, files, library, shell, web};

/// Its tools can be called only through [`Toolbox::gate`].
pub struct Toolbox {
    pub kit: Arc<Kit>,
    tools: Vec<(ToolSpec, Arc<dyn Tool>)>,
    servers: Arc<Servers>,
}

impl Toolbox {
    /// `others` are those that the crates above bring.
    pub fn new(kit: Arc<Kit>, others: Vec<Arc<dyn Tool>>) -> Self {
        let servers = Servers::new(kit.clone());
        let mut tools =
            [others, shell::tools(&kit), files::tools(&kit), web::tools(&kit), library::tools(&kit)].concat();
        tools.push(Arc::new(Finder { kit: kit.clone(), tools: tools.clone(), servers: servers.clone() }));
        Self { kit, tools: tools.into_iter().map(|tool| (tool.spec(), tool)).collect(), servers }
    }

    /// Those that go into the person's prompts. They change only with the settings and the skills, so that caches hit.
    pub async fn specs(&self, person: &Person) -> Result<Vec<ToolSpec>> {
        let (most, mut specs) = (if person.is_household() { Listing::Core } else { Listing::ForAnyone }, Vec::new());
        for (spec, tool) in &self.tools {
            specs.extend((tool.listing().await <= most).then(|| spec.clone()));
        }
        if person.is_household() {
            specs.extend(finder::specs(&self.kit).await?);
        }
        Ok(specs)
    }

    /// Those of these names that exist. A `*` at the end stands for any ending.
    pub async fn specs_named(&self, names: &[String]) -> Vec<ToolSpec> {
        let foreign =
            if names.iter().any(|name| name.contains("__")) { self.servers.specs().await } else { Vec::new() };
        let all = self.tools.iter().map(|(spec, _)| spec.clone()).chain(foreign);
        all.filter(|spec| !spec.description.is_empty() && names.iter().any(|name| is_named(name, &spec.name))).collect()
    }

    pub fn spec_of(&self, name: &str) -> Option<ToolSpec> {
        self.tools.iter().find(|(spec, _)| spec.name == name).map(|(spec, _)| spec.clone())
    }

    pub(crate) async fn tool(&self, name: &str, person: &Person) -> Result<Arc<dyn Tool>> {
        if let Some((_, tool)) = self.tools.iter().find(|(spec, _)| spec.name == name) {
            return Ok(tool.clone());
        }
        if person.is_household()
            && let Some(tool) = self.servers.tool(name).await?
        {
            return Ok(tool);
        }
        let names: Vec<_> = self.specs(person).await?.into_iter().map(|spec| spec.name).collect();
        bail!("There is no tool {name}. The tools are: {}.", names.join(", "))
    }

    /// A lockdown also ends the calls that are under way, and the MCP servers.
    pub async fn set_lockdown(&self, locked: bool) -> Result<()> {
        let stored = self.kit.set_locked(locked).await;
        self.servers.stop();
        stored
    }

    /// Each MCP server that could not be used when it was last needed, and why.
    pub fn problems(&self) -> Vec<(String, String)> {
        self.servers.problems()
    }

    pub fn close(&self) {
        self.servers.stop();
    }
}

pub(crate) fn is_named(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start))
}
