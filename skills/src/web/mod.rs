//! The web. All that comes from it is outside text.

mod fetch;
mod search;

use std::sync::{Arc, LazyLock};

use matins_config::text::regex;
use regex::Regex;
use url::Url;

use crate::{Kit, Tool};

pub use search::BRAVE_KEY;

pub(crate) fn tools(kit: &Arc<Kit>) -> Vec<Arc<dyn Tool>> {
    vec![Arc::new(fetch::Fetch(kit.clone())), Arc::new(search::Search(kit.clone()))]
}

/// The address as it would be requested. One without a scheme is taken to be HTTPS.
fn address(text: &str) -> Option<Url> {
    let mut url =
        Url::parse(&if text.contains("://") { text.trim().to_owned() } else { format!("https://{}", text.trim()) })
            .ok()?;
    url.set_fragment(None);
    matches!(url.scheme(), "http" | "https").then_some(url)
}

/// The web addresses in someone's words, each with and without the punctuation after it.
pub fn places_in(text: &str) -> impl Iterator<Item = String> {
    static ADDRESS: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"(?i-u:https?://|\b[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,}\b)[^\s<>"]*"#));
    let found = text.contains('.').then(|| ADDRESS.find_iter(text)).into_iter().flatten().map(|found| found.as_str());
    found
        .flat_map(|found| [found, found.trim_end_matches(['.', ',', ';', ':', '!', '?', ')', '\''])])
        .filter_map(address)
        .map(String::from)
}
