//! Prices from whatever source the owner has named, each beside its earlier values.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use matins_config::{Config, PriceSource};
use matins_store::{Millis, Store};
use serde_json::Value;
use url::Url;

const DAYS_KEPT: usize = 8;
const LONGEST_TEXT: usize = 1500;

pub struct Quote {
    pub name: String,
    /// The source's host.
    pub host: String,
    /// The values by day, or why there is none for today.
    pub text: String,
}

pub async fn quotes(config: &Config, store: &Store) -> Result<Vec<Quote>> {
    futures::future::try_join_all(config.settings.news.prices.iter().map(|source| quote(source, config, store))).await
}

async fn quote(source: &PriceSource, config: &Config, store: &Store) -> Result<Quote> {
    let host = Url::parse(&source.url).ok().and_then(|url| url.host_str().map(str::to_owned)).unwrap_or_default();
    let read = async {
        let text = matins_host::decode_text(&crate::web::fetch(&config.secrets.expanded(&source.url)?).await?);
        let Some(pointer) = &source.pointer else { return Ok(text.chars().take(LONGEST_TEXT).collect::<String>()) };
        let value = serde_json::from_str::<Value>(&text)?
            .pointer(pointer)
            .map(|it| it.to_string().trim_matches('"').to_owned());
        value
            .filter(|value| value.parse::<f64>().is_ok())
            .with_context(|| format!("its answer has no number at {pointer}"))
    };
    let text = match read.await {
        Ok(price) if source.pointer.is_some() => {
            let mark = format!("prices of {}", source.name);
            let mut days: BTreeMap<String, String> = store.mark(&mark).await?.unwrap_or_default();
            days.insert(Millis::now().date(&config.settings.timezone).to_string(), price);
            if days.len() > DAYS_KEPT {
                days.pop_first();
            }
            store.set_mark(&mark, &days).await?;
            days.iter().map(|(day, price)| format!("{day}: {price}")).collect::<Vec<_>>().join("\n")
        }
        Ok(text) => config.secrets.redacted(&text).into_owned(),
        Err(error) => format!("No price could be had: {error}"),
    };
    Ok(Quote { name: source.name.clone(), host, text })
}
