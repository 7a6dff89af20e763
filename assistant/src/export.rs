//! All that Matins keeps of a person, as one file.

use anyhow::Result;
use matins_config::say;
use matins_outbox::Block;
use matins_store::{Facts, MessageId, Person};
use serde_json::{Value, json};

use crate::{Assistant, Report};

impl Assistant {
    /// Their settings, facts, conversations, summaries and pages.
    pub(crate) async fn export(&self, person: &Person) -> Result<Report> {
        let (mut messages, mut after) = (Vec::new(), MessageId::default());
        while let lot @ [.., last] = &self.store.messages_of(person.id, after, 1000).await?[..] {
            after = last.id;
            messages.extend(lot.iter().map(|message| {
                json!({
                    "id": message.id, "conversation": message.conversation, "author": message.author,
                    "time": message.sent_at.timestamp(), "text": message.content.text,
                    "quotes": message.content.quotes, "attachments": message.content.attachments,
                })
            }));
        }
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
        let data = json!({
            "name": person.name, "role": person.role, "profile": person.profile,
            "facts": facts, "messages": messages, "summaries": summaries, "pages": pages, "entries": entries,
        });
        Ok(Report {
            file: Some("matins-memory.json".to_owned()),
            ..Report::of(vec![Block::Sentence(say!("export-done"))], data)
        })
    }
}
