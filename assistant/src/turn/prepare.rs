//! Gathers what the model will read: the question, the history and what memory has to say.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use matins_agent::{
    Fullness, HISTORY_ROWS, Prompt, Question, Recalled, history_cut, quarantine_earlier, role_for, usable_summaries,
    worth_recalling,
};
use matins_rag::Asker;
use matins_store::{Message, MessageId, Person, Provenance, RunId, Source};
use serde::{Deserialize, Serialize};

use super::{Task, Turn, attachments};
use crate::Assistant;

const STEP: &str = ".prompt";
const UPLOAD_EMBEDDING: Duration = Duration::from_millis(500);

#[derive(Serialize, Deserialize)]
pub(super) struct Prepared {
    /// `None` if there is nothing to ask a model.
    pub prompt: Option<Prompt>,
    /// What became of each attachment.
    pub notes: Vec<String>,
    #[serde(flatten)]
    pub sequel: Sequel,
}

/// What is needed once the answer is there.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Sequel {
    pub asked: Vec<MessageId>,
    /// The asker has memory that could not be used here.
    pub withheld: bool,
    /// It is time to summarise the conversation.
    pub is_long: bool,
}

impl Assistant {
    pub(crate) async fn asked_in(&self, turn: RunId) -> Result<Vec<Message>> {
        Ok(self.store.turn_messages(turn).await?.into_iter().filter(|message| message.person.is_some()).collect())
    }
}

impl Turn<'_> {
    /// `None` if what was asked about has been deleted.
    pub(super) async fn prepare(
        &self,
        person: &Person,
        asked: Vec<Message>,
        notes: Vec<String>,
    ) -> Result<Option<Prepared>> {
        if let Some(prepared) = self.running.output(STEP)? {
            return Ok(Some(prepared));
        }
        let prepared = match self.input.task {
            Task::Summarise(turn) => self.prepare_summary(turn).await?,
            Task::Privately(turn) => {
                self.prepare_question(person, turn, self.assistant.asked_in(turn).await?, notes).await?
            }
            _ => self.prepare_question(person, self.subject, asked, notes).await?,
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
            prompt: Some(self.assistant.prompts.get().summary(&reply.content.text, provenance)),
            sequel: Sequel::default(),
            notes: Vec::new(),
        }))
    }

    async fn prepare_question(
        &self,
        person: &Person,
        turn: RunId,
        mut asked: Vec<Message>,
        notes: Vec<String>,
    ) -> Result<Option<Prepared>> {
        let Assistant { store, agent, memory, .. } = self.assistant;
        let (readers, zone) = (&self.envelope.provenance.audience, self.assistant.zone(person));
        let mut channel = self.assistant.channel(self.conversation, self.input.parent.as_deref());
        if self.conversation.starts_with(crate::voice::SCHEME) {
            channel.persona = Some(format!("{} {}", channel.persona.unwrap_or_default(), crate::voice::MANNER));
        }
        let Some(conversation) = asked.first().map(|message| message.conversation.clone()) else { return Ok(None) };
        let own_words = asked.iter().map(|message| message.content.text.as_str()).collect::<Vec<_>>().join("\n");
        if let [message] = &asked[..]
            && self.input.is_fresh_question()
            && message.content.heard().is_none_or(|heard| !heard.is_doubtful)
            && let Some(sentence) = self.assistant.remind_in_passing(person, message).await?
        {
            return Ok(Some(Prepared { prompt: None, sequel: Sequel::default(), notes: vec![sentence] }));
        }
        let role = role_for(&own_words, &self.assistant.config.get().settings.rules);
        let window = agent.models.window(role, channel.model.as_deref()).await;
        let skill = match self.assistant.skill_asked_for(person, &own_words).await {
            Ok(skill) => skill,
            Err(error) => {
                return Ok(Some(Prepared { prompt: None, sequel: Sequel::default(), notes: vec![error.to_string()] }));
            }
        };
        let ((mut history, is_long), summaries) =
            tokio::try_join!(self.history(&conversation, turn, window), store.summaries(&conversation))?;
        quarantine_earlier(&mut history, asked[0].sent_at, person);
        let mut files = attachments::Read { notes, images: Vec::new() };
        for message in &mut asked {
            if files.add(memory, message).await {
                self.assistant.rewrite(message).await?;
            }
        }
        if asked.iter().all(attachments::is_only_uploads) && !files.notes.is_empty() {
            return Ok(Some(Prepared { prompt: None, sequel: Sequel::default(), notes: files.notes }));
        }
        if asked.iter().flat_map(|message| &message.content.attachments).any(|attachment| attachment.receipt.is_some())
        {
            // So that a question about the upload finds its passages by meaning too, if that takes only a moment.
            let _ = tokio::time::timeout(UPLOAD_EMBEDDING, memory.catch_up_briefly(usize::MAX)).await;
        }
        let earlier_images =
            if files.images.is_empty() { attachments::recent_images(&history).await } else { Vec::new() };

        let whole = history.iter().filter(|message| !matins_agent::is_quarantined(message));
        let mut in_prompt: HashSet<_> = whole.chain(&asked).map(|message| message.id).collect();
        for earlier in [turn, self.subject].into_iter().filter(|_| !self.input.is_fresh_question()) {
            in_prompt.extend(store.turn_messages(earlier).await?.iter().map(|message| message.id));
        }
        let query = asked.iter().rev().map(search_words).collect::<Vec<_>>().join("\n");
        let asker = Asker { person: person.id, readers, zone: &zone };
        let (hits, withheld, tools, guidance) = tokio::try_join!(
            async {
                let _share = self.assistant.turns.recalling.take(person.id).await;
                memory.recall(&query, asker, &in_prompt).await
            },
            memory.withholds(asker),
            agent.tools.specs(person),
            self.assistant.wiki.guidance(person, readers, &own_words)
        )?;
        let recalled = hits.into_iter().map(|hit| Recalled { passage: hit.passage, close: hit.close }).collect();

        let prompt = self.assistant.prompts.get().question(Question {
            person,
            channel,
            asked: &asked,
            images: files.images,
            earlier_images,
            summaries: &usable_summaries(summaries, readers, window),
            history: &history,
            guidance: &guidance,
            recalled: worth_recalling(recalled, person),
            readers,
            tools,
            role,
            skill,
            now: Timestamp::now().to_zoned_datetime(zone),
            window,
        });
        let is_long = is_long && self.input.is_fresh_question();
        let sequel = Sequel { asked: asked.iter().map(|message| message.id).collect(), withheld, is_long };
        Ok(Some(Prepared { prompt: Some(prompt), notes: files.notes, sequel }))
    }

    /// Without what was said while fewer people could read the conversation; and whether it is time to summarise.
    /// If no summary has come in time, turns are dropped without one, so that a failing model never traps a
    /// conversation.
    async fn history(&self, conversation: &str, turn: RunId, window: usize) -> Result<(Vec<Message>, bool)> {
        let store = &self.assistant.store;
        let mut history = store.history(conversation, turn, HISTORY_ROWS).await?;
        let is_long = history_cut(&history, window, Fullness::Nearly).is_some();
        if let Some(cut) = history_cut(&history, window, Fullness::Full) {
            store.leave_history_behind(conversation, cut).await?;
            history.retain(|message| message.turn > cut);
        }
        history.retain(|message| message.provenance.audience.admits(&self.envelope.provenance.audience));
        Ok((history, is_long))
    }
}

/// The person's own words come first, since a query is read only so far. A question about a file is searched without
/// the file.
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
