//! The model's way to the browser, which is the owner's.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use futures::FutureExt;
use matins_config::{BrowserSettings, say};
use matins_host::{OnDemand, locked};
use matins_skills::{CallContext, Kit, Output, Permit, Plan, Realm, Risk, ToolSpec, arguments, spec, text_parameter};
use matins_store::PersonId;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::page::Page;
use crate::Errands;
use crate::breaker::Declined;
use crate::tool::{Service, one_line};

const IDLE: Duration = Duration::from_mins(10);
const SERVICE: &str = "The browser";
const HELD: &str = "The page tried to send something, which was held back. If that is needed, do this again with \
    submit = true.\n";
const CHALLENGED: &str = "The site asks whether you are a human. Do not try to pass that. Call browser_open again, \
    which waits until the owner has.";

#[derive(Default)]
pub(crate) struct Browser {
    /// With the settings that it was started under.
    running: Mutex<Option<(String, Arc<OnDemand<Page>>)>>,
    /// The page that has asked for a human.
    challenge: Mutex<Option<String>>,
}

impl Errands {
    /// So that its profile can be opened in a window.
    pub fn close_browser(&self) {
        locked(&self.browser.running).take();
    }

    /// Only with `starts` is one started.
    async fn page(&self, settings: &BrowserSettings, starts: bool) -> Result<Arc<Page>> {
        let slot = {
            let (mut running, wanted) = (locked(&self.browser.running), format!("{settings:?}"));
            running.take_if(|(known, _)| *known != wanted);
            running
                .get_or_insert_with(|| (wanted, Arc::new(OnDemand::new(settings.idle.map_or(IDLE, |idle| idle.0)))))
                .1
                .clone()
        };
        ensure!(starts || slot.loaded(), Declined("No page is open any more. Use browser_open.".to_owned()));
        let start = || {
            let (settings, home) = (settings.clone(), self.config.get().home.clone());
            async move { Page::start(&settings, &home).await }
        };
        if !slot.get(start).await?.connection.is_open() {
            slot.discard();
        }
        slot.get(start).await
    }
}

pub(crate) struct Tools(pub Arc<Errands>, pub Arc<Kit>);

#[derive(Deserialize)]
struct Input {
    url: Option<Url>,
    element: Option<u64>,
    text: Option<String>,
    #[serde(default)]
    submit: bool,
    #[serde(default)]
    from: usize,
}

impl Tools {
    async fn work(
        &self,
        tool: &str,
        input: Input,
        settings: &BrowserSettings,
        context: &CallContext<'_>,
        permit: Permit,
    ) -> Result<Output> {
        let page = self.0.page(settings, tool == "browser_open").await?;
        let was_held = match (tool, input.url, input.element) {
            ("browser_open", Some(url), _) => page.open(&url, input.submit).await?,
            ("browser_screenshot", ..) => {
                let (picture, name) = (page.picture().await?, format!("page-{:08}.png", permit.receipt.0));
                tokio::fs::write(self.1.workspace(context.readers)?.join(&name), BASE64_STANDARD.decode(&picture)?)
                    .await?;
                return Ok(Output {
                    picture: Some(picture),
                    ..Output::text(format!("It is {name} in the workspace, and is shown with your reply."))
                });
            }
            ("browser_click" | "browser_type", _, Some(element)) => {
                let text = input.text.as_deref().filter(|_| tool == "browser_type");
                page.act(element, text, permit.risk == Risk::Outward).await?
            }
            _ => false,
        };
        let remark = if was_held { HELD } else { "" };
        let (address, outline) = page.read().await?;
        ensure!(
            !address.starts_with("chrome-error:"),
            Declined("That led to a page that could not be opened, or whose origin is not allowed.".to_owned())
        );
        let is_challenge = super::outline::wants_a_human(&outline);
        *locked(&self.0.browser.challenge) = is_challenge.then(|| address.clone());
        if is_challenge {
            self.0.close_browser();
            return Ok(Output::error(CHALLENGED));
        }
        Ok(Output {
            places: vec![address.clone()],
            page: Some(address.clone()),
            ..Output::outside(format!("{remark}{address}\n{}", Output::part(&outline, input.from).text))
        })
    }
}

#[async_trait]
impl Service for Tools {
    fn specs(&self) -> Vec<ToolSpec> {
        let element = json!({ "type": "integer", "description": "Its number in the page's outline." });
        let submit =
            json!({ "type": "boolean", "description": "It is to send something, which the person must approve." });
        vec![
            spec(
                "browser_open",
                "Open a site in the owner's signed-in browser, and read it.",
                json!({ "url": text_parameter(""), "submit": submit }),
                &["url"],
            ),
            spec("browser_read", "Read the browser's page again.", json!({ "from": { "type": "integer" } }), &[]),
            spec(
                "browser_click",
                "Click a link or a button in the browser.",
                json!({ "element": element, "submit": submit }),
                &["element"],
            ),
            spec(
                "browser_type",
                "Fill in a field in the browser; with submit, press Enter.",
                json!({ "element": element, "text": text_parameter(""), "submit": submit }),
                &["element", "text"],
            ),
            spec("browser_screenshot", "Show the person a screenshot of the browser's page.", json!({}), &[]),
        ]
    }

    async fn plan(&self, tool: &str, input: &Value, context: &CallContext<'_>) -> Result<Plan> {
        let (input, config) = (arguments::<Input>(input)?, self.0.config.get());
        let settings = config
            .settings
            .browser
            .as_ref()
            .filter(|_| context.caller.id == PersonId::OWNER)
            .context("The browser is the owner's alone.")?;
        match tool {
            "browser_open" => {
                let (url, allowed) = (
                    input.url.context("Give the url.")?,
                    Vec::from_iter(settings.origins.iter().map(url::Origin::ascii_serialization)),
                );
                ensure!(
                    settings.origins.contains(&url.origin()),
                    "Refused: the browser may open only {}.",
                    allowed.join(", ")
                );
                // An address can carry data out, and a mere request can change something where one is signed in.
                let is_known = !context.is_tainted() || context.places.contains(url.as_str());
                let (origin, reading) =
                    (url.origin().ascii_serialization(), if is_known { Risk::Read } else { Risk::Change });
                let (risk, scope, sentence) = match input.submit {
                    true => (Risk::Outward, format!("{origin} (submit)"), say!("dry-run-browse-sending")),
                    false => (reading, origin, say!("dry-run-browse")),
                };
                let plan = Plan { scope: Some(scope), ..Plan::new(risk, Realm::Machine, url.as_str()) };
                Ok(match locked(&self.0.browser.challenge).as_ref() {
                    Some(page) => Plan { always_asks: true, ..plan }
                        .showing(say!("dry-run-challenge"), &format!("matins browser {}", matins_host::quoted(page))),
                    None => plan,
                }
                .showing(sentence, url.as_str()))
            }
            "browser_click" | "browser_type" => {
                let describe = async {
                    self.0.page(settings, false).await?.describe(input.element.context("Give the element.")?).await
                };
                let element = self.0.breakers.guard(SERVICE, describe.boxed()).await?;
                let (text, label) = (input.text.filter(|_| tool == "browser_type"), one_line(&element.label, 100));
                let submits = input.submit || text.is_none() && element.submits;
                let action = text.as_ref().map_or_else(|| format!("→ {label}"), |text| format!("{label} ← {text}"));
                let origin = Url::parse(&element.page)?.origin().ascii_serialization();
                let shown = [vec![element.page], if submits { element.fields } else { Vec::new() }, vec![action]]
                    .concat()
                    .join("\n");
                let is_vouched =
                    text.as_ref().is_some_and(|text| context.own_words.to_lowercase().contains(&text.to_lowercase()));
                Ok(match text {
                    _ if submits => Plan { always_asks: true, ..Plan::new(Risk::Outward, Realm::Machine, label) }
                        .showing(say!("dry-run-submit"), &shown),
                    Some(_) => {
                        Plan { is_vouched, scope: Some(origin), ..Plan::new(Risk::Change, Realm::Machine, label) }
                            .showing(say!("dry-run-type"), &shown)
                    }
                    None => Plan::new(Risk::Read, Realm::Machine, label),
                })
            }
            _ => Ok(Plan::new(Risk::Read, Realm::Machine, "")),
        }
    }

    async fn call(&self, tool: &str, input: &Value, context: &CallContext<'_>, permit: Permit) -> Result<Output> {
        let config = self.0.config.get();
        let settings = config.settings.browser.as_ref().context("That service is not set up.")?;
        let result =
            self.0.breakers.guard(SERVICE, self.work(tool, arguments(input)?, settings, context, permit).boxed()).await;
        // A page that hangs would hang every later call.
        result.inspect_err(|error| {
            if !error.is::<Declined>() {
                self.0.close_browser()
            }
        })
    }
}
