//! Which models there are: those in the settings, or else the best that the machine offers.

use anyhow::Context;
use matins_config::{Config, ModelSettings, Provider as Kind, say};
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
    pub(crate) members: Vec<Member>,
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
        let Config { settings, secrets, home, .. } = config;
        let mut members = Vec::new();
        for (model, entry) in settings.models.iter().zip(1..) {
            let keys = if model.key_env.is_empty() {
                vec![Vec::new()]
            } else {
                model.key_env.chunks(1).map(<[_]>::to_vec).collect()
            };
            for key_env in keys {
                let member = Member::new(&ModelSettings { key_env, ..model.clone() }, config, hub);
                members.push(
                    member.with_context(|| say!("model-entry", path = home.settings().display(), entry = entry))?,
                );
            }
        }
        if !members.is_empty() {
            members.retain(|member| is_allowed(member, config));
            anyhow::ensure!(!members.is_empty(), say!("model-none-allowed", path = home.settings().display()));
            return Ok(Some(Self { members, reason: Reason::Settings }));
        }
        let mut keyed = [(Kind::Anthropic, ANTHROPIC.key_env), (Kind::Openai, OPENAI.key_env)].into_iter();
        let found = keyed.find_map(|(kind, key)| key.filter(|key| secrets.get(key).is_some()).map(|key| (kind, key)));
        let lineup = found.map(|(kind, key)| Self::only(&defaults(kind), Reason::Key(key), config, hub)).transpose()?;
        Ok(lineup.filter(|lineup| is_allowed(&lineup.members[0], config)))
    }

    /// A local Ollama's model, or else the built-in one.
    pub async fn found(config: &Config, hub: &Hub) -> Self {
        let mut ollama = defaults(Kind::Ollama);
        ollama.model = Ollama::discover(&ollama, &config.secrets).await;
        let ollama =
            Self::only(&ollama, Reason::LocalOllama, config, hub).ok().filter(|it| is_allowed(&it.members[0], config));
        let builtin = || Self::only(&defaults(Kind::Builtin), Reason::NothingElse, config, hub);
        ollama.unwrap_or_else(|| builtin().expect("the built-in model needs no settings"))
    }

    fn only(settings: &ModelSettings, reason: Reason, config: &Config, hub: &Hub) -> anyhow::Result<Self> {
        Ok(Self { members: vec![Member::new(settings, config, hub)?], reason })
    }

    /// Every model: the one that is `named`, those preferred for the role, those for the main role, then the rest.
    pub fn for_role(&self, role: Role, named: Option<&str>) -> Vec<&Member> {
        let mut members: Vec<_> = self.members.iter().collect();
        members.sort_by_key(|it| (named != Some(&it.provider.name()), !it.serves(role), !it.serves(Role::Main)));
        members
    }

    pub fn choice(&self) -> Choice {
        let members = self.for_role(Role::Main, None);
        if members.iter().any(|member| !member.is_starter()) {
            // The choice is announced at start-up, which is the time to get ready for the first message.
            tokio::spawn(remote::warm_up());
        }
        let mut models: Vec<_> = members.iter().map(|member| member.provider.name()).collect();
        models.dedup();
        let (model, others) = (&models[0], &models[1..]);
        let sentence = match self.reason {
            Reason::Settings if others.is_empty() => say!("model-chosen-settings", model = model),
            Reason::Settings => say!("model-chosen-list", model = model, others = others.join(", ")),
            Reason::Key(key) => say!("model-chosen-key", model = model, key = key),
            Reason::LocalOllama => say!("model-chosen-ollama", model = model),
            Reason::NothingElse => say!("model-chosen-builtin", model = model),
        };
        Choice { sentence, starter: members[0].is_starter(), models }
    }
}

fn is_allowed(member: &Member, Config { settings, .. }: &Config) -> bool {
    (!settings.local_only || member.terms().local) && (!settings.zero_spend || member.is_free())
}

pub fn defaults(provider: Kind) -> ModelSettings {
    ModelSettings {
        provider,
        model: None,
        url: None,
        key_env: Vec::new(),
        roles: Vec::new(),
        context: None,
        idle_timeout: None,
        price: None,
        local: None,
        memory_gb: None,
    }
}
