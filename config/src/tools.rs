//! `[tools]`, and the MCP servers in `mcp.json`.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use anyhow::Context;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use url::{Origin, Url};

use crate::say;
use crate::settings::{read_if_present, web_address};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ToolSettings {
    /// Folders whose files the model may read.
    #[serde(deserialize_with = "folders")]
    pub read: Vec<PathBuf>,
    /// Folders whose files it may also change.
    #[serde(deserialize_with = "folders")]
    pub write: Vec<PathBuf>,
    /// Those that may be fetched though they are private or local.
    #[serde(deserialize_with = "origins")]
    #[schemars(with = "Vec<String>")]
    pub origins: Vec<Origin>,
    #[serde(deserialize_with = "web_address")]
    #[schemars(with = "Option<String>")]
    pub searxng: Option<Url>,
    /// Names of tools. A `*` at the end stands for any ending.
    pub forbid: Vec<String>,
    /// For which a command may run.
    pub seconds: Option<NonZeroU64>,
}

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

pub(crate) fn mcp_servers(path: &Path) -> anyhow::Result<BTreeMap<String, McpServer>> {
    #[derive(Deserialize)]
    struct File {
        #[serde(rename = "mcpServers", alias = "servers")]
        servers: BTreeMap<String, McpServer>,
    }
    let Some(text) = read_if_present(path)?.filter(|text| !text.trim().is_empty()) else { return Ok(BTreeMap::new()) };
    // The parser's own error can quote a key.
    let located = |error: serde_json::Error| say!("settings-bad-mcp", line = error.line(), column = error.column());
    let file = serde_json::from_str(&text).map_err(|error| anyhow::Error::msg(located(error)));
    let File { mut servers } = file.with_context(|| path.display().to_string())?;
    servers.retain(|_, server| !server.disabled);
    let presets: BTreeMap<String, McpServer> = serde_json::from_str(include_str!("../presets.json"))?;
    for server in servers.values_mut() {
        let Some(name) = server.preset.take() else { continue };
        let unknown =
            || say!("mcp-no-preset", path = path.display(), names = Vec::from_iter(presets.keys().cloned()).join(", "));
        let mut preset = presets.get(&name).with_context(unknown)?.clone();
        preset.env.append(&mut server.env);
        preset.headers.append(&mut server.headers);
        *server = McpServer { cwd: server.cwd.take(), url: server.url.take().or(preset.url), ..preset };
    }
    Ok(servers)
}

/// The path with `~` spelled out, if it is absolute then.
pub fn full_path(text: &str) -> Option<PathBuf> {
    let path = match Path::new(text).strip_prefix("~") {
        Ok(rest) => dirs::home_dir()?.join(rest),
        Err(_) => text.into(),
    };
    path.is_absolute().then_some(path)
}

pub(crate) fn folder<'de, D: Deserializer<'de>>(input: D) -> Result<Option<PathBuf>, D::Error> {
    full_path(&String::deserialize(input)?).map(Some).ok_or_else(|| de::Error::custom(say!("settings-bad-folder")))
}

fn folders<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<PathBuf>, D::Error> {
    #[derive(Deserialize)]
    struct Folder(#[serde(deserialize_with = "folder")] Option<PathBuf>);
    Ok(Vec::deserialize(input)?.into_iter().filter_map(|Folder(path)| path).collect())
}

pub(crate) fn origins<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Origin>, D::Error> {
    #[derive(Deserialize)]
    struct Address(#[serde(deserialize_with = "web_address")] Option<Url>);
    Ok(Vec::deserialize(input)?.into_iter().filter_map(|Address(url)| Some(url?.origin())).collect())
}
