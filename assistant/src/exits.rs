//! What can leave this machine under the present settings, and where to.

use std::collections::BTreeSet;

use anyhow::Result;
use matins_config::{DevEngine, EmbedderProvider, say};
use matins_models::ModelOverview;
use serde::Serialize;
use url::Url;

use crate::{Assistant, Caller, Link};

#[derive(Clone, Debug, Serialize)]
pub struct Exit {
    /// A host or a name. Never a whole address, which may hold a secret.
    pub to: String,
    pub what: String,
}

impl Assistant {
    pub async fn models(&self, caller: Caller) -> Result<Vec<ModelOverview>> {
        self.owner(caller)?;
        Ok(self.agent.models.overview().await)
    }

    pub async fn exits(&self, caller: Caller) -> Result<Vec<Exit>> {
        let (models, config, mut exits) = (self.models(caller).await?, self.config().await, Vec::new());
        let settings = &config.settings;
        let searcher = self.agent.models.can_search().await.then(|| say!("exit-vendor"));
        let host =
            |address: &str| Some(Url::parse(&config.secrets.expanded(address).ok()?).ok()?.host_str()?.to_owned());
        let host_of = |url: &Url| url.host_str().map(str::to_owned);
        let mut add = |what: String, to: &mut dyn Iterator<Item = String>| {
            exits.extend(BTreeSet::from_iter(to).into_iter().map(|to| Exit { to: marked(to), what: what.clone() }));
        };
        let has_discord = self.presence().discord != Link::Off;
        add(say!("exit-discord"), &mut has_discord.then(|| "Discord".to_owned()).into_iter());
        let served = models.into_iter().filter(|it| !it.local || it.endpoint.address.is_some());
        add(say!("exit-model"), &mut served.map(|it| it.endpoint.address.unwrap_or(it.name)));
        let embedder = Some(&settings.embedder)
            .filter(|it| matches!(it.provider, EmbedderProvider::Ollama | EmbedderProvider::Openai));
        add(
            say!("exit-embedder"),
            &mut embedder
                .map(|it| it.url.as_ref().and_then(host_of).unwrap_or_else(|| format!("{:?}", it.provider)))
                .into_iter(),
        );
        add(say!("exit-speech"), &mut settings.voice.server.iter().filter_map(|it| host_of(&it.url)));
        let routes = settings
            .alerts
            .routes
            .iter()
            .map(|it| it.url.as_deref().and_then(host).unwrap_or_else(|| format!("{:?}", it.kind)));
        add(say!("exit-alerts"), &mut routes.into_iter());
        add(say!("exit-calendar"), &mut settings.calendars.iter().filter_map(|it| host(&it.url)));
        add(
            say!("exit-mail"),
            &mut settings.mail.iter().flat_map(|it| it.smtp.iter().chain([&it.imap])).filter_map(host_of),
        );
        add(say!("exit-home"), &mut settings.home.iter().filter_map(|it| host_of(&it.url)));
        add(
            say!("exit-browser"),
            &mut settings.browser.iter().flat_map(|it| &it.origins).map(|it| it.ascii_serialization()),
        );
        add(
            say!("exit-weather"),
            &mut settings
                .weather
                .iter()
                .map(|it| it.url.as_ref().and_then(host_of).unwrap_or_else(|| "Open-Meteo".to_owned())),
        );
        add(say!("exit-webhook"), &mut settings.webhooks.outgoing.values().filter_map(|it| host(it)));
        add(say!("exit-mcp"), &mut config.mcp.iter().filter(|(_, it)| !it.disabled).map(|(name, _)| name.clone()));
        let engine = Some(settings.dev.engine).filter(|it| *it != DevEngine::BuiltIn);
        add(say!("exit-engine"), &mut engine.map(|it| format!("{it:?}")).into_iter());
        let polled = settings
            .news
            .prices
            .iter()
            .map(|it| &it.url)
            .chain(&settings.supervisor.heartbeat_url)
            .filter_map(|it| host(it));
        let feeds = settings.news.feeds.iter().chain(&settings.releases).filter_map(host_of);
        add(say!("exit-polled"), &mut polled.chain(feeds));
        let brave = config.secrets.get(matins_skills::BRAVE_KEY).map(|_| "Brave Search".to_owned());
        add(say!("exit-search"), &mut settings.tools.searxng.iter().filter_map(host_of).chain(brave).chain(searcher));
        add(say!("exit-web"), &mut [say!("exit-anywhere")].into_iter());
        add(say!("exit-hub"), &mut [say!("exit-the-hub")].into_iter());
        Ok(exits)
    }
}

/// What listens on loopback may still pass it on, so it is listed.
fn marked(place: String) -> String {
    let is_loopback = |address: &str| Url::parse(address).is_ok_and(|url| matins_host::is_loopback(&url));
    let is_here = is_loopback(&place) || is_loopback(&format!("http://{place}"));
    if is_here { say!("exit-here", place = place) } else { place }
}
