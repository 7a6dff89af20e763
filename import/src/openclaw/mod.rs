//! OpenClaw's state folder, in both generations of its storage: plain files, and SQLite.

mod cron;
mod sessions;
mod workspace;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use matins_config::{full_path, say};
use serde_json::Value;

use crate::{Belongings, discord_id, elements, files, filled, members, plain};

/// It has had each of these names.
const NAMES: [&str; 3] = ["openclaw", "clawdbot", "moltbot"];

pub fn usual_folder() -> Option<PathBuf> {
    let stated = std::env::var_os("OPENCLAW_STATE_DIR").filter(|path| !path.is_empty()).map(PathBuf::from);
    let home = |name| Some(dirs::home_dir()?.join(format!(".{name}")));
    stated.or_else(|| NAMES.into_iter().filter_map(home).find(|folder| folder.is_dir()))
}

pub fn read(found: &mut Belongings, scratch: &Path) -> Result<()> {
    let root = found.root.clone();
    let file = NAMES.map(|name| root.join(format!("{name}.json"))).into_iter().find(|file| file.exists());
    let has_state = ["workspace", "cron", "state/openclaw.sqlite"].iter().any(|part| root.join(part).exists());
    ensure!(file.is_some() || has_state, say!("import-not-openclaw", path = root.display()));
    let config = file.map(|file| found.json(&file)).unwrap_or_default();
    let owners = elements(&config["commands"]["ownerAllowFrom"]).map(plain);
    found.owners.extend(owners.filter_map(|owner| Some(discord_id(&owner)?.to_owned())));

    let workspaces = workspaces(found, &config);
    for (number, (agent, folder)) in workspaces.iter().enumerate() {
        let bindings = elements(&config["bindings"]).filter(|binding| binding["agentId"] == *agent);
        let peers = bindings.filter(|it| it["match"]["channel"] == "discord").map(|it| &it["match"]["peer"]);
        let channels: Vec<_> = peers.filter(|peer| peer["kind"] == "channel").map(|peer| plain(&peer["id"])).collect();
        workspace::read(found, folder, number == 0, &channels);
    }
    let extra = elements(&config["skills"]["load"]["extraDirs"]).filter_map(|folder| full_path(folder.as_str()?));
    for folder in [root.with_file_name(".agents").join("skills"), root.join("skills")].into_iter().chain(extra) {
        found.skills(&folder);
    }
    let names = sessions::read(found, scratch);
    let discord = &config["channels"]["discord"];
    for account in [discord].into_iter().chain(members(&discord["accounts"]).map(|(_, account)| account)) {
        read_discord(found, account, &names);
    }
    found.servers(&config["mcp"]["servers"]);
    cron::read(found, &config, &workspaces[0].1, scratch);

    for (name, provider) in members(&config["models"]["providers"]) {
        found.secret(&format!("{name}_API_KEY"), filled(&provider["apiKey"]).unwrap_or_default());
    }
    for (name, value) in members(&config["env"]).chain(members(&config["env"]["vars"])) {
        found.secret(name, filled(value).unwrap_or_default());
    }
    found.environment(&root.join(".env"));
    for (name, _) in members(&config["channels"]).filter(|(name, _)| !["discord", "defaults"].contains(&name.as_str()))
    {
        found.skip(&format!("channels.{name}"), say!("import-other-channel"));
    }
    if config.get("models").or(config["agents"]["defaults"].get("model")).is_some() {
        found.skip("models", say!("import-models"));
    }
    Ok(())
}

/// Each agent's, the default agent's first.
fn workspaces(found: &mut Belongings, config: &Value) -> Vec<(String, PathBuf)> {
    let (agents, root) = (&config["agents"], found.root.clone());
    let listed = elements(&agents["list"]).map(|agent| (plain(&agent["id"]), agent));
    let mut all: Vec<_> = members(&agents["entries"]).map(|(id, agent)| (id.clone(), agent)).chain(listed).collect();
    all.sort_by_key(|(id, agent)| (agent["default"] != true, id != "main"));
    if all.is_empty() {
        all.push(("main".to_owned(), &Value::Null));
    }
    let mut workspaces = Vec::new();
    for (number, (id, agent)) in all.into_iter().enumerate() {
        let stated = filled(&agent["workspace"]).or(filled(&agents["defaults"]["workspace"]).filter(|_| number == 0));
        let usual = root.join(if number == 0 { "workspace".to_owned() } else { format!("workspace-{id}") });
        // A folder that was copied from another machine names paths on that one.
        let folder = stated.and_then(full_path).filter(|folder| folder.is_dir()).unwrap_or(usual);
        if let Some(stated) = stated.filter(|_| !folder.is_dir()) {
            found.skip(stated, say!("import-missing"));
        }
        workspaces.push((id, folder));
    }
    for folder in found.list(&root) {
        let id = files::name(&folder).strip_prefix("workspace-").map(str::to_owned);
        let is_new = workspaces.iter().all(|(_, known)| *known != folder);
        workspaces.extend(id.filter(|_| is_new).map(|id| (id, folder)));
    }
    workspaces
}

fn read_discord(found: &mut Belongings, account: &Value, names: &sessions::Names) {
    found.secret("DISCORD_TOKEN", filled(&account["token"]).unwrap_or_default());
    let mut lists = vec![&account["allowFrom"], &account["dm"]["allowFrom"]];
    for (_, guild) in members(&account["guilds"]) {
        lists.push(&guild["users"]);
        for (channel, settings) in members(&guild["channels"]) {
            lists.push(&settings["users"]);
            filled(&settings["systemPrompt"]).into_iter().for_each(|text| found.persona(channel, text));
        }
    }
    for user in lists.into_iter().flat_map(elements).map(plain) {
        match discord_id(&user) {
            Some(id) => drop(found.person(id, names.get(id).map(String::as_str))),
            None => found.skip(&user, say!("import-person-no-id")),
        }
    }
}
