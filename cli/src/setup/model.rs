//! The model, and what it may cost.

use anyhow::{Context, Result, anyhow, bail, ensure};
use matins_assistant::{Command, Order, Request, Response};
use matins_config::{BudgetSettings, Change, ModelSettings, Provider, Role, Settings, say};
use url::Url;

use super::Setup;
use super::dialogue::Typing;
use crate::reports;
use crate::session::Session;

/// Each provider's variables for its key and its address, in the order that Matins looks for a model.
const VARIABLES: [(Provider, Option<&str>, &str); 3] = [
    (Provider::Anthropic, Some("ANTHROPIC_API_KEY"), "ANTHROPIC_BASE_URL"),
    (Provider::Openai, Some("OPENAI_API_KEY"), "OPENAI_BASE_URL"),
    (Provider::Ollama, None, "OLLAMA_HOST"),
];

/// A model that is to be tried first.
#[derive(Default)]
struct Entry<'a> {
    provider: &'a str,
    model: Option<&'a str>,
    url: Option<&'a str>,
    key_env: Option<&'a str>,
}

impl Entry<'_> {
    fn kind(&self) -> Result<Provider> {
        Ok(serde_json::from_value(self.provider.into())?)
    }

    /// The variable that its key is read from, if it needs one.
    fn key(&self) -> Result<Option<&str>> {
        let kind = self.kind()?;
        let usual = VARIABLES.iter().find(|(provider, ..)| *provider == kind).and_then(|(_, key, _)| *key);
        Ok(self.key_env.or(usual.filter(|_| self.url.is_none())))
    }

    fn put_first(&self, change: &mut Change) -> Result<()> {
        let (models, kind) = (change.config()?.settings.models, self.kind()?);
        let main = models.iter().find(|model| model.roles.contains(&Role::Main));
        let is_same = |first: &ModelSettings| {
            (first.provider, first.url.as_ref().map(Url::as_str)) == (kind, self.url)
                && self.model.is_none_or(|name| first.model.as_deref() == Some(name))
                && first.key_env.first().map(String::as_str) == self.key_env
        };
        if main.or(models.first()).is_some_and(is_same) {
            return Ok(());
        }
        let texts =
            [("provider", Some(self.provider)), ("model", self.model), ("url", self.url), ("key_env", self.key_env)];
        let texts = texts.into_iter().filter_map(|(key, text)| Some((key, text?.into())));
        change.prepend("models", texts.chain(main.map(|_| ("roles", ["main"].into_iter().collect()))))
    }
}

impl Setup {
    pub(super) async fn model(&self) -> Result<()> {
        let answering = match &self.options.provider {
            Some(provider) => self.stated_model(provider).await?,
            None => self.found_model().await?,
        };
        let sentence =
            answering.map_or_else(|| say!("setup-model-starter"), |it| say!("setup-model-works", model = it));
        self.dialogue.tell("model", sentence)
    }

    async fn stated_model(&self, provider: &str) -> Result<Option<String>> {
        let (model, key_env) = (self.options.model.as_deref(), self.options.key_env.as_deref());
        let is_name = |name: &str| {
            name.starts_with(|it: char| it.is_ascii_uppercase())
                && name.chars().all(|it| matches!(it, 'A'..='Z' | '0'..='9' | '_'))
        };
        ensure!(key_env.is_none_or(is_name), say!("setup-bad-key-env"));
        let entry = Entry { provider, model, url: self.options.model_url.as_ref().map(Url::as_str), key_env };
        let secrets = self.config()?.secrets;
        let Some(name) = entry.key()?.filter(|name| secrets.get(name).is_none()) else {
            return self.try_entry(&entry, None).await;
        };
        let take = async |key: &str| self.try_entry(&entry, Some(key)).await;
        let tried = self.dialogue.ask(say!("setup-ask-named-key", name = name), Typing::Hidden, take).await?;
        tried.with_context(|| say!("setup-key-missing", name = name))
    }

    /// The one that Matins would use as things stand, or else one that a key is given for.
    async fn found_model(&self) -> Result<Option<String>> {
        let is_chosen = !self.config()?.settings.models.is_empty();
        let found = self.try_model(Change::of(&self.home)).await;
        match &found {
            Ok(None) if !is_chosen => self.dialogue.explain(&say!("setup-model-how")),
            Err(error) => self.dialogue.explain(&format!("{error:#}")),
            Ok(_) => return found,
        }
        let take = async |key: &str| {
            // OpenRouter's keys begin as OpenAI's do.
            ensure!(key.starts_with("sk-") && !key.starts_with("sk-or-"), say!("setup-key-unknown"));
            let provider = if key.starts_with("sk-ant-") { "anthropic" } else { "openai" };
            self.try_entry(&Entry { provider, ..Entry::default() }, Some(key)).await
        };
        self.dialogue.ask(say!("setup-ask-key"), Typing::Hidden, take).await?.map_or(found, Ok)
    }

    async fn try_entry(&self, entry: &Entry<'_>, key: Option<&str>) -> Result<Option<String>> {
        let mut change = Change::of(&self.home);
        if let Some((name, key)) = entry.key()?.zip(key) {
            change.secret(name, key)?;
        }
        entry.put_first(&mut change)?;
        self.try_model(change).await
    }

    /// Keeps the change if the first model answers. Gives its name, or `None` for the built-in one, which is not tried.
    async fn try_model(&self, mut change: Change) -> Result<Option<String>> {
        let config = change.config()?;
        let found = VARIABLES.iter().find(|(_, key, _)| key.is_none_or(|key| config.secrets.get(key).is_some()));
        for name in variables_in_use(&config.settings, found.map(|(provider, ..)| *provider)) {
            change.inherit(name)?;
        }
        let answering = Session::with(self.home.clone(), first_answer).await;
        let answering =
            answering.map_err(|error| anyhow!(config.secrets.redacted(&format!("{error:#}")).into_owned()))?;
        // At boot, Matins may look for Ollama before it is up.
        if let Some(model) = answering.as_ref().and_then(|name| name.strip_prefix("ollama/"))
            && config.settings.models.is_empty()
        {
            Entry { provider: "ollama", model: Some(model), ..Entry::default() }.put_first(&mut change)?;
        }
        change.keep();
        Ok(answering)
    }

    pub(super) fn cap(&self) -> Result<()> {
        let mut change = Change::of(&self.home);
        for (key, dollars) in [("daily", self.options.daily_cap), ("monthly", self.options.monthly_cap)] {
            dollars.map_or(Ok(()), |dollars| change.set("budget", key, dollars))?;
        }
        change.keep();
        let (caps, (daily, monthly)) = (self.config()?.settings.budget.overall(), BudgetSettings::USUAL_DOLLARS);
        let (daily, monthly) = (caps.daily.map_or(daily, |it| it.0), caps.monthly.map_or(monthly, |it| it.0));
        self.dialogue.tell("budget", say!("setup-cap", daily = daily, monthly = monthly))
    }
}

/// Those of the listed models, or else of the provider that would be `found`.
fn variables_in_use(settings: &Settings, found: Option<Provider>) -> Vec<&str> {
    let models = &settings.models;
    let mut names: Vec<_> = models.iter().flat_map(|model| &model.key_env).map(String::as_str).collect();
    for (provider, key, address) in VARIABLES {
        let is_found = models.is_empty() && found == Some(provider);
        let any = |test: fn(&ModelSettings) -> bool| {
            is_found || models.iter().any(|model| model.provider == provider && test(model))
        };
        names.extend(key.filter(|_| any(|model| model.key_env.is_empty())));
        names.extend(any(|model| model.url.is_none()).then_some(address));
    }
    names
}

/// By the doctor's check, which asks each model for a word.
async fn first_answer(session: &Session) -> Result<Option<String>> {
    let Response::Status(status) = session.request(Request::Status, drop).await? else {
        bail!(say!("holder-other-version"))
    };
    // Matins is serving with earlier settings, so the check would be of those.
    if let Some(problem) = status.settings_problem.filter(|problem| *problem != say!("settings-need-restart")) {
        bail!(problem);
    } else if status.model.starter {
        return Ok(None);
    }
    let checks = reports::request(session, Command::Night(Order::Doctor { fix: false })).await?.data;
    let check = checks.as_array().into_iter().flatten().find(|check| check["name"] == "model");
    let check = check.with_context(|| say!("holder-other-version"))?;
    ensure!(check["verdict"] == "ok", say!("setup-model-failed", cause = check["detail"].as_str().unwrap_or_default()));
    Ok(status.model.models.into_iter().next())
}
