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
/// In one transaction, which replies wait for.
const DELETED_AT_ONCE: usize = 200;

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

    /// Messages are gone, whoever wrote them, and are not to be recalled: not from a quote of them either.
    pub async fn deleted(&self, conversation: &str, external_ids: &[String]) -> Result<()> {
        for external_ids in external_ids.chunks(DELETED_AT_ONCE) {
            let (mut retractions, mut messages, mut replies) = (Vec::new(), Vec::new(), Vec::new());
            for id in external_ids {
                let deleted = Retraction::Deleted { conversation: conversation.to_owned(), id: id.clone() };
                if let Some(message) = self.store.message(id).await? {
                    retractions.extend((!message.deleted).then_some(deleted));
                    messages.push(message);
                } else if let Some(letter) = self.store.letter_sent_as(id).await?
                    && letter.state == LetterState::Delivered
                {
                    retractions.push(deleted);
                    replies.push(letter.envelope.subject);
                }
            }
            self.ops.retract_all(retractions).await?;
            let ids = Vec::from_iter(messages.iter().map(|message| message.id));
            if !ids.is_empty() {
                self.memory.mending(|| self.store.delete_messages(&ids)).await?;
            }
            for message in messages {
                self.turns.supersede(&message.conversation, |turn| turn.run == message.turn);
            }
            for turn in replies {
                self.store.delete_reply(turn).await?;
            }
            self.unquote(self.store.messages_quoting(conversation, external_ids).await?).await?;
        }
        Ok(())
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
        self.deleted(conversation, &self.store.latest_external_ids(conversation, u32::MAX).await?).await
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
