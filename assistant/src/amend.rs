//! Messages are edited and deleted, and memory follows.

use std::collections::HashSet;

use anyhow::Result;
use matins_ops::Retraction;
use matins_store::{LetterState, Message, Millis};

use crate::Assistant;
use crate::admit::{chunks, searchable};
use crate::turn::upload_key;

/// Shorter words are in any text by chance.
const SHORTEST_TELLING_WORD: usize = 4;

impl Assistant {
    /// Replaces a stored message's text, with no second answer. `files` holds the ids of the attachments that it still
    /// has.
    /// False if no such message was ever admitted.
    pub async fn edited(
        &self,
        external_id: &str,
        text: &str,
        files: Option<&[String]>,
        edited_at: Millis,
    ) -> Result<bool> {
        let Some(mut message) = self.store.message(external_id).await? else { return Ok(false) };
        let is_removed = |id: &Option<String>| id.as_ref().zip(files).is_some_and(|(id, files)| !files.contains(id));
        let removed: Vec<_> =
            message.content.attachments.extract_if(.., |attachment| is_removed(&attachment.id)).collect();
        if message.deleted || message.edited_at > Some(edited_at) || message.content.text == text && removed.is_empty()
        {
            return Ok(true);
        }
        let dropped: Vec<_> = telling_words(&message.content.text)
            .difference(&telling_words(text))
            .map(|word| (*word).to_owned())
            .collect();
        self.store.outdate_message(message.id, &dropped).await?;
        self.store
            .remove_documents(&removed.iter().map(|attachment| upload_key(message.id, attachment)).collect::<Vec<_>>())
            .await?;
        (message.content.text, message.edited_at) = (text.to_owned(), Some(edited_at));
        self.rewrite(&message).await?;
        self.turns.supersede(&message.conversation, |turn| turn.run == message.turn);
        self.notice_learnable();
        Ok(true)
    }

    /// A message is gone, whoever wrote it, and is not to be recalled: not from a quote of it either.
    pub async fn deleted(&self, conversation: &str, external_id: &str) -> Result<()> {
        let deleted = Retraction::Deleted { conversation: conversation.to_owned(), id: external_id.to_owned() };
        if let Some(message) = self.store.message(external_id).await? {
            if !message.deleted {
                self.ops.retract(deleted).await?;
            }
            self.memory.mending(|| self.store.delete_message(message.id)).await?;
            self.turns.supersede(&message.conversation, |turn| turn.run == message.turn);
        } else if let Some(letter) = self.store.letter_sent_as(external_id).await?
            && letter.state == LetterState::Delivered
        {
            self.ops.retract(deleted).await?;
            self.store.delete_reply(letter.envelope.subject).await?;
        }
        self.unquote(self.store.messages_quoting(conversation, external_id).await?).await
    }

    pub(crate) async fn unquote(&self, messages: Vec<Message>) -> Result<()> {
        for mut quoting in messages {
            quoting.content.quotes.clear();
            let quoted: Vec<_> =
                quoting.content.attachments.extract_if(.., |attachment| attachment.id.is_none()).collect();
            self.store
                .remove_documents(
                    &quoted.iter().map(|attachment| upload_key(quoting.id, attachment)).collect::<Vec<_>>(),
                )
                .await?;
            self.rewrite(&quoting).await?;
        }
        self.memory.notice_changes();
        Ok(())
    }

    pub async fn conversation_deleted(&self, conversation: &str) -> Result<()> {
        for id in self.store.latest_external_ids(conversation, u32::MAX).await? {
            self.deleted(conversation, &id).await?;
        }
        Ok(())
    }

    pub(crate) async fn rewrite(&self, message: &Message) -> Result<()> {
        let chunks = chunks(&self.memory, &message.author, searchable(&message.content)).await?;
        self.memory.mending(|| self.store.rewrite_message(message, &chunks)).await?;
        self.memory.notice_changes();
        Ok(())
    }
}

fn telling_words(text: &str) -> HashSet<&str> {
    let is_telling = |word: &&str| {
        word.len() >= SHORTEST_TELLING_WORD
            || word.len() > 1 && word.contains(|character: char| character.is_ascii_digit())
    };
    text.split(|character: char| !character.is_alphanumeric()).filter(is_telling).collect()
}
