//! The MCP servers in `mcp.json`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{read_if_present, say};

/// As other programs write it, so keys that mean nothing here are passed over.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct McpServer {
    pub command: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: Option<String>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    pub url: Option<String>,
    pub headers: BTreeMap<String, String>,
    #[serde(rename = "type")]
    pub transport: Option<String>,
    pub disabled: bool,
    /// The name of a shipped server, whose keys stand in for those that are left out.
    #[serde(skip_serializing)]
    preset: Option<String>,
}

#[derive(Deserialize)]
struct File<T> {
    #[serde(rename = "mcpServers", alias = "servers")]
    servers: BTreeMap<String, T>,
}

/// Those that are not disabled, with their presets filled in.
pub(crate) fn servers(path: &Path) -> Result<BTreeMap<String, McpServer>> {
    let Some(text) = read_if_present(path)?.filter(|text| !text.trim().is_empty()) else { return Ok(BTreeMap::new()) };
    let mut servers = parse::<McpServer>(&text).with_context(|| path.display().to_string())?;
    servers.retain(|_, server| !server.disabled);
    let written = parse::<Value>(&text)?;
    let presets: BTreeMap<String, McpServer> = serde_json::from_str(include_str!("../presets.json"))?;
    let unknown =
        || say!("mcp-no-preset", path = path.display(), names = Vec::from_iter(presets.keys().cloned()).join(", "));
    for (name, server) in &mut servers {
        if let Some(preset) = server.preset.take() {
            server.fill_in(presets.get(&preset).with_context(unknown)?.clone(), written[name].get("args").is_some());
        }
    }
    Ok(servers)
}

/// The parser's own error can quote a key.
fn parse<T: DeserializeOwned>(text: &str) -> Result<BTreeMap<String, T>> {
    let file = serde_json::from_str::<File<T>>(text).map(|file| file.servers);
    file.map_err(|error| anyhow!(say!("settings-bad-mcp", line = error.line(), column = error.column())))
}

impl McpServer {
    fn fill_in(&mut self, preset: Self, has_args: bool) {
        // A command wins over an address, so neither is added where the other is stated.
        if self.command.is_none() && self.url.is_none() {
            (self.command, self.url) = (preset.command, preset.url);
        }
        if !has_args {
            self.args = preset.args;
        }
        self.env = preset.env.into_iter().chain(std::mem::take(&mut self.env)).collect();
        self.headers = preset.headers.into_iter().chain(std::mem::take(&mut self.headers)).collect();
    }
}
