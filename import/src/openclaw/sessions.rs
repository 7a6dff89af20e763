//! What people and the agents said, from JSON Lines files and from each agent's database.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use jiff::Timestamp;
use matins_config::say;
use matins_config::text::regex;
use matins_reader::ChatMessage;
use regex::Regex;
use serde_json::Value;

use crate::sqlite::Snapshot;
use crate::{Belongings, Thing, elements, files, filled, plain};

const PLAIN: &str = "SELECT json_array(session_id, seq, json(event_json)) FROM transcript_events
    WHERE json_valid(event_json) AND event_json ->> '$.message.role' IN ('user', 'assistant')";
/// Long events are compressed, but the search index has their words.
const COMPRESSED: &str = "SELECT json_array(words.session_id, seq, json_object('id', message_id,
        'message', json_object('role', role, 'content', text, 'timestamp', CAST(timestamp AS INTEGER))))
    FROM session_transcript_fts words
    CROSS JOIN transcript_event_identities known ON known.session_id = words.session_id AND event_id = message_id
    CROSS JOIN transcript_events USING (session_id, seq) WHERE event_json IS NULL";
const ALL_COMPRESSED: &str = "SELECT json_array(session_id, seq) FROM transcript_events
    WHERE event_json IS NULL AND navigation_json ->> '$.navigation.message.role' = 'user'";
const ARCHIVED: [&str; 2] = [
    "SELECT json_quote(session_id) FROM session_transcript_archives WHERE reason <> 'deleted'",
    "SELECT json_quote(session_id) FROM session_transcript_cold_archives",
];

/// What OpenClaw says to itself.
static MACHINERY: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"^(?:(?:HEARTBEAT_OK|NO_REPLY)$|\[cron:|Job ID: |Read HEARTBEAT\.md|\[OpenClaw heartbeat)")
});
static ENVELOPE: LazyLock<Regex> = LazyLock::new(|| regex(r"(?s)[^\n]*\(untrusted metadata\):\n```json\n.*?```\s*"));

/// By Discord id.
pub type Names = BTreeMap<String, String>;

#[derive(Default)]
struct Talk {
    /// By session and id, since a migrated message is in both kinds of storage.
    messages: BTreeMap<(String, String), ChatMessage>,
    names: Names,
}

pub fn read(found: &mut Belongings, scratch: &Path) -> Names {
    let mut talk = Talk::default();
    for agent in found.list(&found.root.join("agents")) {
        for file in found.list(&agent.join("sessions")) {
            talk.read_file(found, &file);
        }
        let database = agent.join("agent/openclaw-agent.sqlite");
        if database.exists() {
            let (label, read) = (found.label(&database), talk.read_database(found, &database, scratch));
            found.attempt(&label, read);
        }
        found.add(&found.label(&agent), Thing::Transcripts(std::mem::take(&mut talk.messages).into_values().collect()));
    }
    talk.names
}

impl Talk {
    fn read_file(&mut self, found: &mut Belongings, file: &Path) {
        let (name, label) = (files::name(file), found.label(file));
        let Some((session, ending)) = name.split_once(".jsonl").filter(|_| !name.ends_with(".lock")) else { return };
        if ending.starts_with(".deleted") {
            return found.skip(&label, say!("import-deleted-session"));
        }
        if ending.ends_with(".zst") {
            return found.skip(&label, say!("import-archived", count = 1));
        }
        let (text, mut bad) = (found.text(file).unwrap_or_default(), 0);
        for (number, line) in text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
            match serde_json::from_str(line) {
                Ok(event) => self.hear(session, &number.to_string(), &event),
                Err(_) => bad += 1,
            }
        }
        if bad > 0 {
            found.skip(&label, say!("import-bad-lines", count = bad));
        }
    }

    fn read_database(&mut self, found: &mut Belongings, path: &Path, scratch: &Path) -> Result<()> {
        let (mut database, label) = (Snapshot::of(path, scratch)?, found.label(path));
        let mut hear =
            |rows: &[Value]| rows.iter().for_each(|row| self.hear(&plain(&row[0]), &plain(&row[1]), &row[2]));
        hear(&database.rows(PLAIN)?);
        let archived = database.rows(ARCHIVED[0])?.len() + database.rows(ARCHIVED[1])?.len();
        if archived > 0 {
            found.skip(&label, say!("import-archived", count = archived));
        }
        // Earlier schemas compress nothing, and lack the columns.
        if !database.rows("SELECT '1' FROM transcript_events WHERE event_json IS NULL LIMIT 1")?.is_empty() {
            let recovered = database.rows(COMPRESSED)?;
            hear(&recovered);
            let from_people = recovered.iter().filter(|row| row[2]["message"]["role"] == "user").count();
            let lost = database.rows(ALL_COMPRESSED)?.len().saturating_sub(from_people);
            if lost > 0 {
                found.skip(&label, say!("import-compressed", count = lost));
            }
        }
        Ok(())
    }

    /// Tool calls, their results and a model's thinking are left out.
    fn hear(&mut self, session: &str, place: &str, event: &Value) {
        let (message, sender) = (&event["message"], &event["message"]["__openclaw"]);
        let author = match message["role"].as_str() {
            Some("user") => filled(&sender["senderName"]).unwrap_or("User"),
            Some("assistant") => "OpenClaw",
            _ => return,
        };
        if let Some((id, name)) = filled(&sender["senderId"]).zip(filled(&sender["senderName"])) {
            self.names.insert(id.to_owned(), name.to_owned());
        }
        let parts = elements(&message["content"]).filter(|part| part["type"] == "text").map(|part| &part["text"]);
        let text = [&message["content"]].into_iter().chain(parts).filter_map(filled).collect::<Vec<_>>().join("\n");
        let text = ENVELOPE.replace_all(&text, "").trim().to_owned();
        if text.is_empty() || MACHINERY.is_match(&text) {
            return;
        }
        let time = filled(&event["timestamp"]).and_then(|time| time.parse().ok());
        let time =
            time.or_else(|| Timestamp::from_millisecond(message["timestamp"].as_i64()?).ok()).unwrap_or_default();
        let (id, conversation) = (filled(&event["id"]).unwrap_or(place).to_owned(), format!("OpenClaw {session}"));
        let key = (session.to_owned(), id.clone());
        self.messages.entry(key).or_insert(ChatMessage { id, conversation, author: author.to_owned(), time, text });
    }
}
