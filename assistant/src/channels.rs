//! A channel's persona, its model, and when Matins answers there.

use anyhow::{Context, Result, ensure};
use matins_config::say;
use matins_outbox::Block;
use matins_store::{Answers, Channel};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::profile::{named, set};
use crate::{Assistant, Caller, Report};

const LONGEST_PERSONA: usize = 1500;

/// As typed. What is left out stays as it is, and "default" gives up a choice.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ChannelEdit {
    pub persona: Option<String>,
    pub model: Option<String>,
    pub answers: Option<String>,
}

impl Assistant {
    /// A thread has whatever it does not set itself from its `parent`.
    pub fn channel(&self, address: &str, parent: Option<&str>) -> Channel {
        let channels = self.channels.get();
        let [own, parent] =
            [Some(address), parent].map(|address| channels.get(address?).cloned()).map(Option::unwrap_or_default);
        Channel {
            persona: own.persona.or(parent.persona),
            model: own.model.or(parent.model),
            answers: own.answers.or(parent.answers),
        }
    }

    /// What a channel's model can be. Only the owner is told.
    pub async fn model_names(&self, caller: Caller) -> Result<Vec<String>> {
        self.owner(caller)?;
        Ok(self.model_choice().await.models)
    }

    /// The caller holds `administering`.
    pub(crate) async fn save_channel(&self, address: &str, channel: &Channel) -> Result<()> {
        self.store.save_channel(address, channel).await?;
        self.channels.set(self.store.channels().await?.into_iter().collect());
        Ok(())
    }

    /// If any of it is bad, nothing changes.
    pub(crate) async fn edit_channel(
        &self,
        caller: Caller,
        address: &str,
        parent: Option<&str>,
        edit: ChannelEdit,
    ) -> Result<Report> {
        let models = self.model_names(caller).await?;
        let is_private = self.owner(caller)?.reach.as_deref() == Some(address);
        let _administering = self.administering.lock().await;
        let mut channel = self.channel(address, None);
        set(&mut channel.persona, edit.persona.as_ref(), |typed| {
            ensure!(typed.chars().count() <= LONGEST_PERSONA, say!("channel-bad-persona", limit = LONGEST_PERSONA));
            Ok(typed.to_owned())
        })?;
        set(&mut channel.model, edit.model.as_ref(), |typed| {
            let is_meant =
                |name: &&String| *name == typed || name.split_once('/').is_some_and(|(_, model)| model == typed);
            models.iter().find(is_meant).cloned().with_context(|| say!("channel-bad-model", models = models.join(", ")))
        })?;
        set(&mut channel.answers, edit.answers.as_ref(), |typed| {
            ensure!(!is_private, say!("channel-answers-private"));
            named(typed).with_context(|| say!("channel-bad-answers"))
        })?;
        self.save_channel(address, &channel).await?;

        let channel = self.channel(address, parent);
        let mut blocks = vec![
            Block::Sentence(match channel.answers {
                Some(Answers::Always) => say!("channel-always"),
                Some(Answers::Mentions) => say!("channel-mentions"),
                Some(Answers::Never) => say!("channel-never"),
                None => say!("channel-as-usual"),
            }),
            Block::Sentence(match &channel.model {
                Some(model) if !models.contains(model) => say!("channel-model-gone", model = model, usual = models[0]),
                model => say!("channel-model", model = model.as_ref().unwrap_or(&models[0])),
            }),
        ];
        blocks.extend(match &channel.persona {
            Some(persona) => vec![Block::Sentence(say!("channel-persona")), Block::Quote(persona.clone())],
            None => vec![Block::Sentence(say!("channel-no-persona"))],
        });
        Ok(Report::of(blocks, json!(channel)))
    }
}
