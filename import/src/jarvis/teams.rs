//! Jarvis' teams, as the files of Matins' own.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use matins_config::say;
use serde_json::{Value, json};

use crate::{Belongings, Item, Thing, elements, files, filled, members};

const MOST_MEMBERS: usize = 8;
/// Only those that read: an imported team gains no right to change anything.
const TOOLS: [(&str, &str); 6] = [
    ("Read", "read_file"),
    ("Glob", "list_files"),
    ("Grep", "list_files"),
    ("WebSearch", "web_search"),
    ("WebFetch", "web_fetch"),
    ("nexus", "search_memory"),
];

pub fn read(found: &mut Belongings, teams: &Path, owner: Option<&str>) {
    for folder in found.list(teams) {
        let Some(text) = found.text(&folder.join("team.yml")) else { continue };
        let item = convert(found, &folder, &text, owner);
        found.attempt(&found.label(&folder), item).into_iter().for_each(|item| found.push(item));
    }
}

fn convert(found: &mut Belongings, folder: &Path, text: &str, owner: Option<&str>) -> Result<Item> {
    let team: Value = serde_yaml_ng::from_str(text).map_err(|_| anyhow!(say!("import-bad-yaml")))?;
    let (name, home) = (files::name(folder), found.root.display().to_string());
    let placeholders = [
        ("{{DATE}}", "(today's date)"),
        ("{{WEEK}}", "(this week)"),
        ("{{DATE_MONTH}}", "(this month)"),
        ("{{BOT_HOME}}", &home),
        ("{{OWNER_NAME}}", owner.unwrap_or("the owner")),
    ];
    let fill =
        |text: &str| placeholders.iter().fold(text.trim().to_owned(), |text, (mark, words)| text.replace(mark, words));
    let about = filled(&team["name"]).unwrap_or(&name);
    let prompts = [found.text(&folder.join("system.md")), found.text(&folder.join("prompt.md"))];
    let prompts: Vec<_> = prompts.iter().flatten().map(String::as_str).chain(filled(&team["prompt"])).collect();
    let lead = fill(&if prompts.is_empty() { about.to_owned() } else { prompts.join("\n\n") });

    let mut lost = BTreeSet::new();
    let mut member = |name: &str, role: String, tools: &Value| {
        let mut kept = BTreeSet::new();
        for tool in elements(tools).filter_map(filled) {
            match TOOLS.iter().find(|(theirs, _)| *theirs == tool) {
                Some((_, ours)) => kept.insert(*ours),
                None => lost.insert(tool.to_owned()),
            };
        }
        json!({ "name": name, "role": role, "tools": kept })
    };
    let mut all = Vec::new();
    for (name, agent) in members(&team["agents"]) {
        let role: Vec<_> = [&agent["description"], &agent["prompt"]].into_iter().filter_map(filled).collect();
        all.push(member(name, fill(&role.join("\n\n")), agent.get("tools").unwrap_or(&team["tools"])));
    }
    if all.is_empty() {
        all.push(member(about, lead.clone(), &team["tools"]));
    }
    ensure!(all.len() <= MOST_MEMBERS, say!("team-bad-members", limit = MOST_MEMBERS));
    let file = toml::to_string(&json!({ "about": about, "lead": lead, "members": all }))?;
    let note = (!lost.is_empty()).then(|| say!("import-not-carried", names = Vec::from_iter(lost).join(", ")));
    Ok(Item { notes: Vec::from_iter(note), ..Item::new(&name, Thing::Team(file)) })
}
