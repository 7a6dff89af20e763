//! MCP servers. Each is switched off, and names its secrets in place of holding them.

use matins_config::{McpServer, say};
use serde_json::{Value, json};

use crate::secrets::{names_secret, passes_secret, variable};
use crate::{Belongings, Item, Thing, members, plain};

impl Belongings {
    pub(crate) fn servers(&mut self, servers: &Value) {
        for (name, entry) in members(servers).filter(|(name, _)| !name.starts_with('_')) {
            let texts = |key| members(&entry[key]).map(|(name, value)| (name.clone(), json!(plain(value))));
            let is_sse = entry["transport"] == "sse" || entry["type"] == "sse";
            let server = serde_json::from_value::<McpServer>(json!({
                "command": entry["command"], "args": entry.get("args").unwrap_or(&json!([])), "cwd": entry["cwd"],
                "url": entry["url"], "env": Value::from_iter(texts("env")),
                "headers": Value::from_iter(texts("headers")), "disabled": true,
            }));
            let Some(mut server) = server.ok().filter(|it| (it.command.is_some() || it.url.is_some()) && !is_sse)
            else {
                self.skip(name, say!("import-bad-server"));
                continue;
            };
            let mut needed = Vec::new();
            for (key, value) in server.env.iter_mut().chain(&mut server.headers) {
                if names_secret(key) && !value.is_empty() && !value.contains("${") && !value.starts_with('/') {
                    let variable = variable(&format!("{name}_{key}"));
                    self.secret(&variable, &std::mem::replace(value, format!("${{{variable}}}")));
                    needed.push(variable);
                }
            }
            let is_secret = server.args.iter().chain(&server.url).any(|word| passes_secret(word));
            let notes = Vec::from_iter((!needed.is_empty()).then(|| say!("import-needs", names = needed.join(", "))));
            self.push(Item { is_secret, notes, ..Item::new(name, Thing::Server(Box::new(server))) });
        }
    }
}
