//! Keeps a long conversation within the model's window: old turns become summaries, and old summaries a hand-off.

use anyhow::Result;
use matins_models::{Models, Role, shorten, tokens};
use matins_store::{Audience, Provenance, RunId, Source, Store, Summary};

use crate::Prompts;
use crate::transcript::{Fullness, HISTORY_ROWS, history_cut, render_content};

const MESSAGES_SUMMARISED: u32 = 200;
const MOST_SUMMARY_TOKENS: usize = 2000;

/// How many tokens the summaries in one prompt may take.
fn allowance(window: usize) -> usize {
    (window / 8).min(MOST_SUMMARY_TOKENS)
}

/// Those that the readers may see, from the newest back for as long as there is room; oldest first.
pub fn usable_summaries(mut summaries: Vec<Summary>, readers: &Audience, window: usize) -> Vec<Summary> {
    summaries.retain(|summary| summary.provenance.audience.admits(readers));
    while summaries.iter().map(|summary| tokens(&summary.text)).sum::<usize>() > 2 * allowance(window) {
        summaries.remove(0);
    }
    summaries
}

pub struct Compaction<'a> {
    pub store: &'a Store,
    pub models: &'a Models,
    pub prompts: &'a Prompts,
    pub run: RunId,
    pub person: &'a matins_store::Person,
    pub conversation: &'a str,
    pub readers: &'a Audience,
    /// Of the model that answers there.
    pub window: usize,
}

impl Compaction<'_> {
    /// Looks at the conversation as it stood after `turn`. The raw turns stay stored and searchable.
    pub async fn carry_out(&self, turn: RunId) -> Result<()> {
        self.summarise(turn).await?;
        self.hand_off().await
    }

    async fn summarise(&self, turn: RunId) -> Result<()> {
        let history = self.store.history(self.conversation, RunId(turn.0 + 1), HISTORY_ROWS).await?;
        let already_cut = RunId(history.first().map_or(turn, |first| first.turn).0 - 1);
        let through = history_cut(&history, self.window, Fullness::Nearly).unwrap_or(already_cut);
        let mut messages = self.store.unsummarised(self.conversation, through, MESSAGES_SUMMARISED).await?;
        messages.retain(|message| message.provenance.audience.admits(self.readers));
        crate::quarantine::quarantine(&mut messages, self.person);
        let Some(first) = messages.first() else { return Ok(()) };

        let mut provenance = Provenance::household(self.readers.clone());
        let mut texts = Vec::new();
        for message in &messages {
            provenance.derive_from(Source::Message(message.id), &message.provenance);
            texts.push(format!("{}: {}", message.author, render_content(&message.content)));
        }
        let text = self.write(&self.prompts.recap, texts).await?;
        let conversation = self.conversation.to_owned();
        let summary = Summary { id: 0, conversation, first_turn: first.turn, last_turn: through, text, provenance };
        self.store.save_summary(&summary, &[]).await
    }

    async fn hand_off(&self) -> Result<()> {
        let mut summaries = self.store.summaries(self.conversation).await?;
        summaries.retain(|summary| summary.provenance.audience.admits(self.readers));
        let [first, .., last] = &summaries[..] else { return Ok(()) };
        if summaries.iter().map(|summary| tokens(&summary.text)).sum::<usize>() <= allowance(self.window) {
            return Ok(());
        }
        let mut provenance = Provenance::household(self.readers.clone());
        summaries.iter().for_each(|summary| provenance.derive_from(Source::Summary(summary.id), &summary.provenance));
        let text =
            self.write(&self.prompts.handoff, summaries.iter().map(|summary| summary.text.clone()).collect()).await?;
        let handoff = Summary { id: 0, last_turn: last.last_turn, text, provenance, ..first.clone() };
        self.store.save_summary(&handoff, &summaries.iter().map(|summary| summary.id).collect::<Vec<_>>()).await
    }

    /// The longest texts are cut until all fit half the window, and so is an answer that runs on.
    async fn write(&self, instructions: &str, mut texts: Vec<String>) -> Result<String> {
        let room = self.models.window(Role::Fast, None).await / 2;
        let mut longest = texts.iter().map(String::len).max().unwrap_or_default();
        while longest > 0 && texts.iter().map(|text| tokens(text)).sum::<usize>() > room {
            longest = longest * 3 / 4;
            for text in &mut texts {
                shorten(text, longest);
            }
        }
        let reply = self.models.work(Role::Fast, instructions, &texts.join("\n\n"), self.run).await?;
        let mut text = reply.text.rsplit("</think>").next().unwrap_or_default().trim().to_owned();
        shorten(&mut text, 2 * allowance(self.window));
        Ok(text)
    }
}
