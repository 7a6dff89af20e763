//! An agent's workspace: its memory, its persona and its skills.

use std::path::Path;

use matins_config::say;

use crate::markdown::{Entry, body, entries};
use crate::{Belongings, Thing};

const INSTRUCTIONS: [&str; 4] = ["AGENTS.md", "TOOLS.md", "BOOT.md", "BOOTSTRAP.md"];

/// `channels` are those that the agent is bound to.
pub fn read(found: &mut Belongings, folder: &Path, is_default: bool, channels: &[String]) {
    let mut entries_of = |name| entries(&found.text(&folder.join(name)).unwrap_or_default());
    let (memory, mut user, identity) = (entries_of("MEMORY.md"), entries_of("USER.md"), entries_of("IDENTITY.md"));
    // The template's own advice stands above this heading.
    let directives = user.iter().position(|entry| entry.heading == "Directives").unwrap_or(0);
    let user = user.drain(directives..).filter(Entry::is_filled_in).map(|entry| entry.statement);
    let memory = memory.into_iter().map(Entry::under_heading);
    found.add(&found.label(&folder.join("MEMORY.md")), Thing::Facts(None, memory.collect()));
    found.add(&found.label(&folder.join("USER.md")), Thing::Facts(None, user.collect()));

    let pages = found.pages(&folder.join("memory"));
    found.notes(&folder.join("memory"), &pages, "OpenClaw");

    let traits = identity.into_iter().filter(|entry| entry.is_filled_in() && entry.statement.text.starts_with("**"));
    let (soul, label) = (found.text(&folder.join("SOUL.md")), found.label(&folder.join("SOUL.md")));
    let parts: Vec<_> = traits.map(|entry| entry.statement.text).chain(soul.as_deref().map(body)).collect();
    let persona = parts.join("\n");
    channels.iter().for_each(|channel| found.persona(channel, &persona));
    if is_default {
        found.add(&label, Thing::Persona(None, persona));
    } else if channels.is_empty() && !persona.is_empty() {
        found.skip(&label, say!("import-persona-unbound"));
    }

    found.skills(&folder.join("skills"));
    found.skills(&folder.join(".agents/skills"));
    for file in INSTRUCTIONS.map(|name| folder.join(name)).iter().filter(|file| file.exists()) {
        found.skip(&found.label(file), say!("import-instructions"));
    }
}
