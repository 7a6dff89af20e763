//! What the extraction call finds beside facts: promises, promises kept, and corrections.

use anyhow::Result;
use jiff::civil::Date;
use matins_store::{Audience, Entry, EntryKind, Message, Person, Provenance, Source};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Lesson, Mistake, Wiki};

const LONGEST: usize = 300;
const SAME: f32 = 0.9;

/// A field that makes no sense counts as left out.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Undertakings {
    commitments: Value,
    kept: Value,
    corrections: Value,
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl Wiki {
    /// Those that the readers may see.
    pub(crate) async fn commitments(&self, person: &Person, readers: &Audience) -> Result<Vec<Entry>> {
        let mut open = self.store.open_entries(person.id, &[EntryKind::Commitment]).await?;
        open.retain(|entry| entry.provenance.audience.admits(readers));
        Ok(open)
    }

    /// `said` are the messages that the model saw, by their numbers.
    pub(crate) async fn take_undertakings(
        &self,
        person: &Person,
        found: &Undertakings,
        said: &[&Message],
        provenance: &Provenance,
    ) -> Result<Vec<Lesson>> {
        let (zone, open) = (self.zone(person), self.commitments(person, &provenance.audience).await?);
        let read = |item: &Value| {
            let message = said.get((item["message"].as_u64().unwrap_or(1) as usize).wrapping_sub(1))?;
            Some((
                *message,
                item["text"]
                    .as_str()
                    .filter(|text| (1..=LONGEST).contains(&text.trim().len()) && self.check(text).is_ok())?
                    .to_owned(),
            ))
        };
        for id in items(&found.kept).filter_map(Value::as_i64).filter(|id| open.iter().any(|entry| entry.id == *id)) {
            self.store.close_entry(id, "done").await?;
        }
        for (at, item) in items(&found.commitments).enumerate() {
            let Some((message, text)) = read(item) else { continue };
            let due = Date::deserialize(&item["due"]).ok().and_then(|date| crate::forecasts::end_of(date, &zone));
            let known: Vec<_> = open.iter().map(|entry| entry.text.as_str()).collect();
            let likeness = self.memory.likeness(&[&text], &known).await.remove(0);
            match open.iter().zip(likeness).find(|(_, likeness)| *likeness >= SAME) {
                Some((same, _)) if due.is_none() || same.due == due => continue,
                Some((same, _)) => drop(self.store.close_entry(same.id, "moved").await?),
                None => {}
            }
            let provenance = Provenance { sources: [Source::Message(message.id)].into(), ..provenance.clone() };
            let entry = Entry::new(
                EntryKind::Commitment,
                format!("commitment {at} of message {}", message.id),
                person.id,
                &text,
                provenance,
            );
            let detail =
                json!({ "by": if item["by"] == "assistant" { "assistant" } else { "person" }, "link": message.link });
            self.store
                .add_entry(&Entry { detail, due, message: Some(message.id), created_at: message.sent_at, ..entry })
                .await?;
        }
        let mut lessons = Vec::new();
        for (message, rule) in items(&found.corrections).filter_map(read).collect::<Vec<_>>() {
            lessons.extend(self.note_mistake(person, message, Mistake::Correction(rule)).await?);
        }
        Ok(lessons)
    }
}
