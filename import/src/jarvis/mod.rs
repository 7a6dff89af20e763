//! Jarvis' `runtime` folder, and the parts of the code tree around it that people edit.

mod memory;
mod tasks;
mod teams;

use anyhow::{Result, ensure};
use matins_config::say;

use crate::{Belongings, files, filled, members};

const SIGNS: [&str; 6] =
    ["config/tasks.json", "config/effective-tasks.json", "config/user_profiles.json", "state/users", "wiki", "teams"];

pub fn read(found: &mut Belongings) -> Result<()> {
    if found.root.join("runtime").is_dir() {
        found.root.push("runtime");
    }
    let root = found.root.clone();
    ensure!(SIGNS.iter().any(|part| root.join(part).exists()), say!("import-not-jarvis", path = root.display()));
    let code = (files::name(&root) == "runtime").then(|| root.with_file_name("infra"));
    let places: Vec<_> = [root.clone()].into_iter().chain(code).collect();

    let mut owner = None;
    for file in places.iter().flat_map(|place| [place.join("discord/.env"), place.join(".env")]) {
        let mut variables = found.environment(&file);
        found.owners.extend(variables.remove("OWNER_DISCORD_ID"));
        owner = owner.or(variables.remove("OWNER_NAME"));
    }
    memory::read(found);
    for place in &places {
        let personas = found.json(&place.join("discord/personas.json"));
        for (channel, text) in members(&personas).filter(|(key, _)| !key.starts_with('_')) {
            filled(text).into_iter().for_each(|text| found.persona(channel, text));
        }
        teams::read(found, &place.join("teams"), owner.as_deref());
        found.skills(&place.join("skills"));
    }
    for file in found.list(&root.join("config")).iter().filter(|file| files::name(file).ends_with("mcp.json")) {
        let servers = found.json(file);
        found.servers(&servers["mcpServers"]);
    }
    tasks::read(found);
    Ok(())
}
