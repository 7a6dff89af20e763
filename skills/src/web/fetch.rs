//! One page as readable text.

use std::collections::HashSet;
use std::error::Error;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use async_trait::async_trait;
use matins_config::text::{one_line, regex};
use matins_config::{Config, say};
use matins_host::NotPublic;
use matins_models::ToolSpec;
use regex::Regex;
use reqwest::Response;
use reqwest::header::{CONTENT_TYPE, LOCATION};
use serde::Deserialize;
use serde_json::{Value, json};
use url::{Host, Url};

use super::address;
use crate::tool::Limit;
use crate::{CallContext, Kit, Listing, Output, Permit, Plan, Realm, Risk, Tool, arguments, spec, text_parameter};

const TIME: Duration = Duration::from_secs(30);
const MOST_LINKS: usize = 40;
const REDIRECTS: usize = 5;
const LARGEST_PAGE: usize = 10 << 20;
const LOCAL_ENDINGS: [&str; 5] = ["localhost", "local", "internal", "lan", "arpa"];

pub(super) struct Fetch(pub Arc<Kit>);

#[derive(Deserialize)]
struct Input {
    url: String,
    #[serde(default)]
    from: usize,
}

#[async_trait]
impl Tool for Fetch {
    fn spec(&self) -> ToolSpec {
        spec(
            "web_fetch",
            "Read a web page.",
            json!({ "url": text_parameter(""), "from": { "type": "integer" } }),
            &["url"],
        )
    }

    async fn listing(&self) -> Listing {
        Listing::Core
    }

    /// No name is looked up here, since a name can carry data out by itself.
    async fn plan(&self, input: &Value, context: &CallContext<'_>) -> Result<Plan> {
        let url = parse(&arguments::<Input>(input)?.url)?;
        let realm = if is_listed(&url, &self.0.config.get(), true)? { Realm::Machine } else { Realm::Web };
        let risk =
            if context.is_tainted() && !context.places.contains(url.as_str()) { Risk::Outward } else { Risk::Read };
        let plan = Plan { scope: Some(url.origin().ascii_serialization()), ..Plan::new(risk, realm, url.as_str()) };
        Ok(plan.showing(say!("dry-run-fetch"), url.as_str()))
    }

    async fn call(&self, input: &Value, _: &CallContext<'_>, _: Permit) -> Result<Output> {
        let Input { url, from } = arguments(input)?;
        let fetch = async {
            let response = follow(parse(&url)?, &self.0.config.get()).await?;
            anyhow::Ok((response.url().clone(), body(response).await?))
        };
        let (base, (kind, bytes)) =
            tokio::time::timeout(TIME, fetch).await.ok().context("The page did not come in time.")??;
        let links = if kind == "html" { links(&base, &String::from_utf8_lossy(&bytes)) } else { String::new() };
        let text = match kind {
            "txt" => tokio::task::spawn_blocking(move || matins_host::decode_text(&bytes)).await?,
            _ => matins_reader::text_of(&self.0.reader.read_bytes(&format!("page.{kind}"), bytes).await?.sections),
        };
        ensure!(!text.trim().is_empty(), "The page has no text, or needs a browser to show it.");
        // So that the rest of it can be read without asking again.
        Ok(Output {
            places: vec![parse(&url)?.into()],
            page: Some(parse(&url)?.into()),
            ..Output::outside(Output::part(&(text + &links), from).text)
        })
    }
}

/// The reader keeps a link's words only.
fn links(base: &Url, page: &str) -> String {
    static LINK: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"(?is)<a\s[^>]*?href=["']([^"'\x23][^"']*)["'][^>]*>\s*([^<]{0,80})"#));
    let mut seen = HashSet::new();
    let line = |found: regex::Captures<'_>| {
        let url = super::address(base.join(&found[1].replace("&amp;", "&")).ok()?.as_str())
            .filter(|url| seen.insert(url.clone()))?;
        Some(format!("\n{} {url}", one_line(&found[2])))
    };
    let lines: String = LINK.captures_iter(page).filter_map(line).take(MOST_LINKS).collect();
    if lines.is_empty() { lines } else { format!("\n\nLinks:{lines}") }
}

fn parse(text: &str) -> Result<Url> {
    address(text).ok_or_else(|| Limit("only http and https addresses can be fetched.".to_owned()).into())
}

/// An error if the address itself shows that it may not be fetched.
fn is_listed(url: &Url, config: &Config, may_be: bool) -> Result<bool> {
    ensure!(!config.secrets.is_in(url.as_str()), Limit("the address holds a secret.".to_owned()));
    if may_be && config.settings.tools.origins.contains(&url.origin()) {
        return Ok(true);
    }
    let may_be_public = match url.host() {
        Some(Host::Ipv4(address)) => matins_host::is_elsewhere(address.into()),
        Some(Host::Ipv6(address)) => matins_host::is_elsewhere(address.into()),
        Some(Host::Domain(name)) => {
            name.trim_end_matches('.').rsplit_once('.').is_some_and(|(_, end)| !LOCAL_ENDINGS.contains(&end))
        }
        None => false,
    };
    if may_be_public { Ok(false) } else { Err(not_public()) }
}

fn not_public() -> anyhow::Error {
    Limit("the address is private or local, and the owner has not listed its origin.".to_owned()).into()
}

/// A public page cannot send the request on to a listed origin.
async fn follow(mut url: Url, config: &Config) -> Result<Response> {
    let mut listed = true;
    for _ in 0..=REDIRECTS {
        listed = is_listed(&url, config, listed)?;
        let client = tokio::task::spawn_blocking(move || matins_host::direct_http(!listed)).await?;
        let request = client
            .get(url.clone())
            .header("accept", "text/html, text/markdown, text/plain, application/pdf, */*;q=0.5");
        let response = request.send().await.map_err(|error| {
            let mut causes = std::iter::successors(error.source(), |cause| (*cause).source());
            if causes.any(|cause| cause.is::<NotPublic>()) {
                not_public()
            } else {
                anyhow!("The server could not be reached.")
            }
        })?;
        match response.headers().get(LOCATION).filter(|_| response.status().is_redirection()) {
            Some(next) => url = parse(url.join(&String::from_utf8_lossy(next.as_bytes()))?.as_str())?,
            None if response.status().is_success() => return Ok(response),
            None => bail!("The server answered with status {}.", response.status().as_u16()),
        }
    }
    bail!("The page redirects more than {REDIRECTS} times.")
}

/// With the ending that a file of its kind has.
async fn body(response: Response) -> Result<(&'static str, Vec<u8>)> {
    let declared =
        response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or("text/html").to_lowercase();
    let kinds = [
        ("html", "html"),
        ("pdf", "pdf"),
        ("wordprocessingml", "docx"),
        ("spreadsheetml", "xlsx"),
        ("presentationml", "pptx"),
    ];
    let mut kinds = kinds.into_iter().chain(["text/", "json", "xml", "yaml", "javascript"].map(|text| (text, "txt")));
    let (_, kind) = kinds.find(|(mark, _)| declared.contains(mark)).context("It is neither a page nor a document.")?;
    let bytes = matins_host::body_within(response, LARGEST_PAGE).await.ok().context("The page broke off.")?;
    let bytes = bytes.with_context(|| format!("The page is larger than {} MB.", LARGEST_PAGE >> 20))?;
    Ok((kind, bytes))
}
