//! Which models there are: those in the settings, or else the best that the machine offers.

use anyhow::Context;
use matins_config::{Config, ModelSettings, Provider as Kind, Secrets, say};
use matins_host::Hub;
use serde::{Deserialize, Serialize};

use crate::Role;
use crate::member::Member;
use crate::remote::{self, ANTHROPIC, OPENAI, Ollama};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Choice {
    /// Each as `provider/model`, in the order they are tried.
    pub models: Vec<String>,
    /// Which was chosen, and why.
    pub sentence: String,
    /// The built-in model is the one that answers.
    pub starter: bool,
}

pub struct Lineup {
    /// Never empty.
    members: Vec<Member>,
    reason: Reason,
}

enum Reason {
    Settings,
    Key(&'static str),
    LocalOllama,
    NothingElse,
}

impl Lineup {
    /// What the settings or a key ask for, if they do.
    pub fn stated(config: &Config, hub: &Hub) -> anyhow::Result<Option<Self>> {
        let Config { settings, secrets, home } = config;
        if !settings.models.is_empty() {
            let member = |(at, model): (usize, _)| {
                Member::new(model, secrets, hub)
                    .with_context(|| say!("model-entry", path = home.settings().display(), entry = at + 1))
            };
            let members = settings.models.iter().enumerate().map(member).collect::<anyhow::Result<_>>()?;
            return Ok(Some(Self { members, reason: Reason::Settings }));
        }
        [(Kind::Anthropic, ANTHROPIC.key_env), (Kind::Openai, OPENAI.key_env)]
            .into_iter()
            .find_map(|(kind, key)| key.filter(|key| secrets.get(key).is_some()).map(|key| (kind, key)))
            .map(|(kind, key)| Self::only(&defaults(kind), Reason::Key(key), secrets, hub))
            .transpose()
    }

    /// A local Ollama's model, or else the built-in one.
    pub async fn found(secrets: &Secrets, hub: &Hub) -> Self {
        let mut ollama = defaults(Kind::Ollama);
        ollama.model = Ollama::discover(&ollama, secrets).await;
        Self::only(&ollama, Reason::LocalOllama, secrets, hub)
            .or_else(|_| Self::only(&defaults(Kind::Builtin), Reason::NothingElse, secrets, hub))
            .expect("the built-in model needs no settings")
    }

    fn only(settings: &ModelSettings, reason: Reason, secrets: &Secrets, hub: &Hub) -> anyhow::Result<Self> {
        Ok(Self { members: vec![Member::new(settings, secrets, hub)?], reason })
    }

    /// Every model: the one that is `named`, then those preferred for the role, then the rest.
    pub fn for_role(&self, role: Role, named: Option<&str>) -> Vec<&Member> {
        let mut members: Vec<_> = self.members.iter().collect();
        members.sort_by_key(|member| (named != Some(&member.provider.name()), !member.roles.contains(&role)));
        members
    }

    pub fn choice(&self) -> Choice {
        let members = self.for_role(Role::Main, None);
        if members.iter().any(|member| !member.starter) {
            // The choice is announced at start-up, which is the time to get ready for the first message.
            tokio::spawn(remote::warm_up());
        }
        let models: Vec<_> = members.iter().map(|member| member.provider.name()).collect();
        let (model, others) = (&models[0], &models[1..]);
        let sentence = match self.reason {
            Reason::Settings if others.is_empty() => say!("model-chosen-settings", model = model),
            Reason::Settings => say!("model-chosen-list", model = model, others = others.join(", ")),
            Reason::Key(key) => say!("model-chosen-key", model = model, key = key),
            Reason::LocalOllama => say!("model-chosen-ollama", model = model),
            Reason::NothingElse => say!("model-chosen-builtin", model = model),
        };
        Choice { sentence, starter: members[0].starter, models }
    }
}

pub fn defaults(provider: Kind) -> ModelSettings {
    ModelSettings {
        provider,
        model: None,
        url: None,
        key_env: None,
        roles: Vec::new(),
        context: None,
        idle_timeout: None,
    }
}
