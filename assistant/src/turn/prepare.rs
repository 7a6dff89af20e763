//! Gathers what the model will read: the question, the history and what memory has to say.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use matins_agent::{Prompt, Question, Recalled, history_cut};
use matins_models::Role;
use matins_store::{Message, MessageId, Provenance, RunId, Source};
use serde::{Deserialize, Serialize};

use super::{Task, Turn, attachments};
use crate::Assistant;

const STEP: &str = ".prompt";
const UPLOAD_EMBEDDING: Duration = Duration::from_millis(500);
/// More than a history is allowed to hold, so that the excess is seen and cut.
const HISTORY_ROWS: u32 = 80;

#[derive(Serialize, Deserialize)]
pub(super) struct Prepared {
    /// `None` if there is nothing to ask a model.
    pub prompt: Option<Prompt>,
    pub asked: Vec<MessageId>,
    /// What became of each attachment.
    pub notes: Vec<String>,
}

impl Assistant {
    pub(crate) async fn asked_in(&self, turn: RunId) -> Result<Vec<Message>> {
        Ok(self.store.turn_messages(turn).await?.into_iter().filter(|message| message.person.is_some()).collect())
    }
}

impl Turn<'_> {
    /// `None` if what was asked about has been deleted.
    pub(super) async fn prepare(&self) -> Result<Option<Prepared>> {
        if let Some(prepared) = self.running.output(STEP)? {
            return Ok(Some(prepared));
        }
        let prepared = match self.input.task {
            Task::Summarise(turn) => self.prepare_summary(turn).await?,
            _ => self.prepare_question().await?,
        };
        if let Some(prepared @ Prepared { prompt: Some(prompt), .. }) = &prepared {
            self.running.finish(STEP, prepared, &prompt.provenance).await?;
        }
        Ok(prepared)
    }

    async fn prepare_summary(&self, turn: RunId) -> Result<Option<Prepared>> {
        let Some(reply) =
            self.assistant.store.turn_messages(turn).await?.pop().filter(|message| message.person.is_none())
        else {
            return Ok(None);
        };
        let mut provenance = Provenance::household(self.envelope.provenance.audience.clone());
        provenance.derive_from(Source::Message(reply.id), &reply.provenance);
        Ok(Some(Prepared {
            prompt: Some(self.assistant.prompts.summary(&reply.content.text, provenance)),
            asked: Vec::new(),
            notes: Vec::new(),
        }))
    }

    async fn prepare_question(&self) -> Result<Option<Prepared>> {
        let Assistant { store, agent, memory, prompts, .. } = self.assistant;
        let readers = &self.envelope.provenance.audience;
        let window = agent.models.window(Role::Main).await;
        let (mut asked, history) = tokio::try_join!(self.assistant.asked_in(self.subject), self.history(window))?;
        if asked.is_empty() {
            return Ok(None);
        }
        let mut files = attachments::Read::default();
        for message in &mut asked {
            if files.add(memory, message).await {
                self.assistant.rewrite(message).await?;
            }
        }
        if asked.iter().all(attachments::is_only_uploads) && !files.notes.is_empty() {
            return Ok(Some(Prepared { prompt: None, asked: Vec::new(), notes: files.notes }));
        }
        if asked.iter().flat_map(|message| &message.content.attachments).any(|attachment| attachment.receipt.is_some())
        {
            // So that a question about the upload finds its passages by meaning too, if that takes only a moment.
            let _ = tokio::time::timeout(UPLOAD_EMBEDDING, memory.catch_up_briefly(usize::MAX)).await;
        }
        let earlier_images =
            if files.images.is_empty() { attachments::recent_images(&history).await } else { Vec::new() };

        let mut in_prompt: HashSet<_> = history.iter().chain(&asked).map(|message| message.id).collect();
        if self.input.rewrites.is_some() {
            in_prompt.extend(store.turn_messages(self.subject).await?.iter().map(|message| message.id));
        }
        let query: Vec<_> = asked.iter().rev().map(search_words).collect();
        let hits = memory.recall(&query.join("\n"), readers, &in_prompt).await?;

        let prompt = prompts.question(Question {
            asked: &asked,
            images: files.images,
            earlier_images,
            history: &history,
            recalled: hits.into_iter().map(|hit| Recalled { passage: hit.passage, close: hit.close }).collect(),
            readers,
            tools: agent.tools.specs(),
            now: Timestamp::now().to_zoned(agent.zone.clone()),
            window,
        });
        Ok(Some(Prepared {
            prompt: Some(prompt),
            asked: asked.iter().map(|message| message.id).collect(),
            notes: files.notes,
        }))
    }

    /// Without what was said while fewer people could read the conversation.
    async fn history(&self, window: usize) -> Result<Vec<Message>> {
        let store = &self.assistant.store;
        let mut history = store.history(self.conversation, self.subject, HISTORY_ROWS).await?;
        if let Some(cut) = history_cut(&history, window) {
            store.leave_history_behind(self.conversation, Some(cut)).await?;
            history.retain(|message| message.turn > cut);
        }
        history.retain(|message| message.provenance.audience.admits(&self.envelope.provenance.audience));
        Ok(history)
    }
}

/// The person's own words come first, since a query is read only so far. A question about a file is searched without the file.
fn search_words(message: &Message) -> String {
    let content = &message.content;
    let pastes = content
        .attachments
        .iter()
        .filter(|attachment| attachment.receipt.is_none())
        .filter_map(|paste| paste.text.as_ref());
    [&content.text]
        .into_iter()
        .chain(content.quotes.iter().map(|quote| &quote.text))
        .chain(pastes)
        .cloned()
        .collect::<Vec<_>>()
        .join("\n")
}
