//! Web search: SearXNG or Brave if one is set up, and otherwise the model's provider.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use matins_config::say;
use matins_models::{ToolSpec, WebHit};
use reqwest::RequestBuilder;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{CallContext, Kit, Listing, Output, Permit, Plan, Realm, Risk, Tool, arguments, spec, text_parameter};

const BRAVE: &str = "https://api.search.brave.com";
pub const BRAVE_KEY: &str = "BRAVE_API_KEY";
const HITS: usize = 8;
/// Brave's limit.
const LONGEST_QUERY: usize = 400;
const TIME: Duration = Duration::from_secs(20);

pub(super) struct Search(pub Arc<Kit>);

#[derive(Deserialize)]
struct Input {
    query: String,
}

#[async_trait]
impl Tool for Search {
    fn spec(&self) -> ToolSpec {
        spec("web_search", "Search the web.", json!({ "query": text_parameter("") }), &["query"])
    }

    async fn listing(&self) -> Listing {
        if self.engine("").is_some() || self.0.models.can_search().await { Listing::Core } else { Listing::OnDemand }
    }

    /// A search engine may open an address that it is given, and SearXNG sends a `!bang` on to another site.
    async fn plan(&self, input: &Value, context: &CallContext<'_>) -> Result<Plan> {
        let Input { query } = arguments(input)?;
        ensure!(
            (1..=LONGEST_QUERY).contains(&query.trim().chars().count()),
            "invalid arguments: a query has 1 to {LONGEST_QUERY} characters"
        );
        let is_new_page =
            |place: String| !context.places.contains(&place) && place.trim_end_matches('/').matches('/').count() > 2;
        let leads_elsewhere = query.contains("://")
            || query.split(' ').any(|word| word.starts_with('!'))
            || super::places_in(&query).any(is_new_page);
        let risk = if context.is_tainted() && leads_elsewhere { Risk::Outward } else { Risk::Read };
        Ok(Plan::new(risk, Realm::Web, &query).showing(say!("dry-run-search"), &query))
    }

    async fn call(&self, input: &Value, context: &CallContext<'_>, _: Permit) -> Result<Output> {
        let Input { query } = arguments(input)?;
        let mut hits = match self.engine(&query) {
            Some((request, results)) => ask(request, results).await?,
            None if self.0.models.can_search().await => self.0.models.search(&query, context.run).await?,
            None => anyhow::bail!(
                "No search is set up. The owner can set `searxng` under [tools] in matins.toml, or {BRAVE_KEY}."
            ),
        };
        hits.truncate(HITS);
        if hits.is_empty() {
            return Ok(Output::text("Nothing was found."));
        }
        let places = hits.iter().filter_map(|hit| super::address(&hit.url)).map(String::from).collect();
        let entries: Vec<_> =
            hits.iter().map(|WebHit { title, url, text }| format!("{title}\n{url}\n{text}")).collect();
        Ok(Output { places, ..Output::outside(entries.join("\n\n")) })
    }
}

impl Search {
    /// The request, and where the results are in its answer.
    fn engine(&self, query: &str) -> Option<(impl FnOnce() -> RequestBuilder + use<>, &'static str)> {
        let (config, query) = (self.0.config.get(), query.to_owned());
        let (url, key, results) = match &config.settings.tools.searxng {
            Some(url) => (
                format!("{}/search?format=json", url.as_str().trim_end_matches('/').trim_end_matches("/search")),
                None,
                "/results",
            ),
            None => {
                let origin = config.secrets.get("BRAVE_API_URL");
                let origin = origin.as_ref().map_or(BRAVE, |origin| origin.expose().trim_end_matches('/'));
                (
                    format!("{origin}/res/v1/web/search?count={HITS}&text_decorations=false"),
                    Some(config.secrets.get(BRAVE_KEY)?),
                    "/web/results",
                )
            }
        };
        let request = move || {
            let request =
                matins_host::http().get(url).query(&[("q", query)]).header("accept", "application/json").timeout(TIME);
            key.into_iter().fold(request, |request, key| request.header("x-subscription-token", key.expose()))
        };
        Some((request, results))
    }
}

async fn ask(request: impl FnOnce() -> RequestBuilder, results: &str) -> Result<Vec<WebHit>> {
    let response = request().send().await.ok().context("The search engine could not be reached.")?;
    let status = response.status();
    ensure!(
        status.is_success(),
        "The search engine answered with status {}. Brave needs a valid key, and SearXNG `json` among its formats.",
        status.as_u16()
    );
    let answer: Value = response.json().await.ok().context("The search engine's answer is not JSON.")?;
    let results = answer.pointer(results).and_then(Value::as_array).into_iter().flatten();
    let hit = |result: &Value| {
        let field = |names: &[&str]| names.iter().find_map(|name| result[name].as_str()).unwrap_or_default().to_owned();
        WebHit { title: field(&["title"]), url: field(&["url"]), text: field(&["content", "description"]) }
    };
    Ok(results.map(hit).collect())
}
