//! Jarvis' people, what it knew of each, its wiki and its transcripts.

use std::sync::LazyLock;

use matins_config::say;
use matins_config::text::regex;
use matins_reader::ChatMessage;
use regex::Regex;
use serde_json::Value;

use crate::markdown::entries;
use crate::{Belongings, Kind, Statement, Thing, discord_id, elements, files, filled, members};

static TURN: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)^## \[([0-9-]{10}) ([0-9:]+) KST\] #?(.*)$"));
static SPEAKER: LazyLock<Regex> = LazyLock::new(|| regex(r"\n\n\*\*([^*\n]+)\*\*: "));

pub fn read(found: &mut Belongings) {
    profiles(found);
    for file in found.list(&found.root.join("state/users")) {
        if let Some(id) = files::name(&file).strip_suffix(".json") {
            let user = found.json(&file);
            facts_of(found, &found.label(&file), id, filled(&user["name"]), remembered(&user));
        }
    }
    wiki(found);
    transcripts(found);
}

fn facts_of(found: &mut Belongings, label: &str, id: &str, name: Option<&str>, facts: Vec<Statement>) {
    let person = match discord_id(id) {
        Some(id) => found.person(id, name),
        None if id == "owner" => None,
        None => return found.skip(label, say!("import-person-no-id")),
    };
    found.add(label, Thing::Facts(person, facts));
}

fn profiles(found: &mut Belongings) {
    let profiles = found.json(&found.root.join("config/user_profiles.json"));
    found.owners.extend(filled(&profiles["owner"]["discordId"]).map(str::to_owned));
    for (key, profile) in members(&profiles).filter(|(key, _)| !key.starts_with('_')) {
        let id = filled(&profile["discordId"]).unwrap_or(key);
        let facts = filled(&profile["bio"]).map(|bio| Statement { text: bio.to_owned(), ..Statement::default() });
        let label = format!("config/user_profiles.json ({key})");
        facts_of(found, &label, id, filled(&profile["name"]), Vec::from_iter(facts));
        if filled(&profile["persona"]).is_some() {
            found.skip(&label, say!("import-persona-of-person"));
        }
    }
}

fn remembered(user: &Value) -> Vec<Statement> {
    let lists = [
        ("facts", Kind::Fact),
        ("preferences", Kind::Preference),
        ("corrections", Kind::Correction),
        ("plans", Kind::Plan),
    ];
    let all = lists.into_iter().flat_map(|(list, kind)| elements(&user[list]).map(move |entry| (kind, entry)));
    let statement = |(kind, entry): (Kind, &Value)| {
        let text = [entry, &entry["text"], &entry["summary"]].into_iter().find_map(filled)?;
        let since = ["addedAt", "createdAt"].iter().find_map(|key| filled(&entry[key])?.parse().ok());
        let (kind, text) = match entry["done"] == true {
            true => (Kind::Fact, say!("import-plan-done", plan = text)),
            false => (kind, text.to_owned()),
        };
        Some(Statement { text, kind, since, topic: filled(&entry["category"]).unwrap_or_default().to_owned() })
    };
    all.filter_map(statement).collect()
}

/// Lists of facts become facts. Summaries, mistakes and other pages become notes.
fn wiki(found: &mut Belongings) {
    let (wiki, mut notes) = (found.root.join("wiki"), Vec::new());
    for page in found.pages(&wiki) {
        let (name, folder) = (files::name(&page), files::name(page.parent().unwrap_or(&wiki)));
        let (person, topic) = match name.trim_end_matches(".md") {
            topic if page.starts_with(wiki.join("pages")) => (folder.as_str(), topic),
            "_facts" => ("owner", folder.as_str()),
            _ => {
                notes.push(page);
                continue;
            }
        };
        let all = entries(&found.text(&page).unwrap_or_default()).into_iter();
        let stated = all.filter(|entry| !entry.statement.text.starts_with('>'));
        let facts = stated.map(|entry| Statement { topic: topic.to_owned(), ..entry.statement }).collect();
        facts_of(found, &found.label(&page), person, None, facts);
    }
    found.notes(&wiki, &notes, "Jarvis");
}

fn transcripts(found: &mut Belongings) {
    let (folder, mut messages) = (found.root.join("context/discord-history"), Vec::new());
    for file in found.pages(&folder) {
        let (text, name, before) = (found.text(&file).unwrap_or_default(), files::name(&file), messages.len());
        for (head, turn) in TURN.captures_iter(&text).zip(TURN.split(&text).skip(1)) {
            let Ok(time) = format!("{}T{}+09:00", &head[1], &head[2]).parse() else { continue };
            // A reply can have lines in bold that look like a third speaker.
            for (speaker, words) in SPEAKER.captures_iter(turn).zip(SPEAKER.splitn(turn, 3).skip(1)) {
                messages.push(ChatMessage {
                    id: format!("{name}#{}", messages.len() - before + 1),
                    conversation: format!("Jarvis #{}", &head[3]),
                    author: speaker[1].to_owned(),
                    time,
                    text: words.trim().trim_end_matches("---").trim().to_owned(),
                });
            }
        }
        if messages.len() == before {
            found.skip(&found.label(&file), say!("import-no-turns"));
        }
    }
    found.add(&found.label(&folder), Thing::Transcripts(messages));
}
