//! All that Matins keeps of a person, as one file.

use std::fmt::Write;

use anyhow::Result;
use matins_config::say;
use matins_store::{Facts, MessageId, Person};
use serde_json::{Value, json};

use crate::{Assistant, Report};

impl Assistant {
    /// Their settings, facts, conversations, summaries and pages.
    pub(crate) async fn export(&self, person: &Person) -> Result<Report> {
        let mut pages = Vec::new();
        for name in self.wiki.page_names(person).await? {
            pages.push(self.wiki.page(person, &name).await?);
        }
        let summaries =
            self.store.all_summaries().await?.into_iter().filter(|it| it.provenance.audience == person.alone());
        let summaries: Value =
            summaries.map(|it| json!({ "conversation": it.conversation, "text": it.text })).collect();
        let entries: Value = self
            .store
            .all_entries()
            .await?
            .iter()
            .filter(|it| it.person == person.id)
            .map(crate::entries::data)
            .collect();
        let facts: Value = self.store.facts(Facts::Of(person.id)).await?.iter().map(crate::facts::data).collect();
        let rest = json!({
            "name": person.name, "role": person.role, "profile": person.profile,
            "facts": facts, "summaries": summaries, "pages": pages, "entries": entries,
        });
        let mut text = format!("{rest:#}");
        text.replace_range(text.len() - "\n}".len().., ",\n  \"messages\": [");
        self.write_messages(person, &mut text).await?;
        text += "\n  ]\n}";
        Ok(Report { file: Some(("matins-memory.json".to_owned(), text)), ..Report::saying(say!("export-done")) })
    }

    /// One on each line. They can be a million, which as values would take many times the memory.
    async fn write_messages(&self, person: &Person, text: &mut String) -> Result<()> {
        let (mut after, mut separator) = (MessageId::default(), "");
        while let lot @ [.., last] = &self.store.messages_of(person.id, after, 1000).await?[..] {
            after = last.id;
            for message in lot {
                let message = json!({
                    "id": message.id, "conversation": message.conversation, "author": message.author,
                    "time": message.sent_at.timestamp(), "text": message.content.text,
                    "quotes": message.content.quotes, "attachments": message.content.attachments,
                });
                write!(text, "{}\n    {message}", std::mem::replace(&mut separator, ","))?;
            }
        }
        Ok(())
    }
}
