//! The one page that is open.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use matins_config::{BrowserSettings, Home};
use matins_host::locked;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};
use url::Url;

use super::cdp::Connection;
use super::traffic::Traffic;
use crate::breaker::Declined;

/// A page has settled once it has loaded and made no request for this long.
const QUIET: Duration = Duration::from_millis(300);
const LOADING_TIME: Duration = Duration::from_secs(15);
const DESCRIBE: &str = "function () {
    const form = this.form ?? this.closest('form'), shown = it => it.type === 'password' ? '•••' : it.value;
    const isSent = it => it.name && (it.checked || !['checkbox', 'radio'].includes(it.type));
    const fields = [...form?.elements ?? []].filter(it => isSent(it) && it.type !== 'hidden');
    const label = this.labels?.[0]?.innerText || this.ariaLabel || this.innerText || this.placeholder || this.name;
    return {
        label: (label || this.value || '').trim(),
        submits: !!form && ['submit', 'image'].includes(this.type),
        fields: fields.map(it => `${it.name}: ${shown(it)}`),
        page: location.href,
    };
}";
const CLICK: &str =
    "function () { this.closest('a')?.removeAttribute('target'); this.scrollIntoView(); this.click(); }";
/// True if the text is still to be typed.
const FOCUS: &str = "function (text) {
    this.focus();
    if (!this.options) { this.select ? this.select() : getSelection().selectAllChildren(this); return true; }
    this.value = [...this.options].find(it => it.text.trim() === text || it.value === text).value;
    this.dispatchEvent(new Event('change', { bubbles: true }));
}";

pub(super) struct Page {
    pub connection: Connection,
    session: String,
    traffic: Arc<Mutex<Traffic>>,
}

#[derive(Deserialize)]
pub(super) struct Element {
    pub label: String,
    pub submits: bool,
    /// Of its form.
    pub fields: Vec<String>,
    pub page: String,
}

impl Page {
    pub async fn start(settings: &BrowserSettings, home: &Home) -> Result<Self> {
        let traffic = Arc::new(Mutex::new(Traffic::new(false)));
        let watched = traffic.clone();
        let connection =
            Connection::new(super::launch::start(settings, home)?, move |event| locked(&watched).react(event));
        // On the browser itself, it also meets the requests of frames and workers.
        connection.call(None, "Fetch.enable", json!({})).await?;
        connection.call(None, "Browser.setDownloadBehavior", json!({ "behavior": "deny" })).await?;
        let target = connection.call(None, "Target.createTarget", json!({ "url": "about:blank" })).await?;
        let attached = connection
            .call(None, "Target.attachToTarget", json!({ "targetId": target["targetId"], "flatten": true }))
            .await?;
        let page =
            Self { session: attached["sessionId"].as_str().context("no session")?.to_owned(), connection, traffic };
        page.call("Page.enable", json!({})).await.map(|_| page)
    }

    async fn call(&self, method: &str, parameters: Value) -> Result<Value> {
        self.connection.call(Some(&self.session), method, parameters).await
    }

    async fn evaluate(&self, expression: &str) -> Result<Value> {
        Ok(
            self.call("Runtime.evaluate", json!({ "expression": expression, "returnByValue": true })).await?["result"]
                ["value"]
                .take(),
        )
    }

    async fn on(&self, element: u64, function: &str, text: &str) -> Result<Value> {
        let gone = || Declined(format!("The page has no element {element} that takes this. Read it again."));
        let found = self.call("DOM.resolveNode", json!({ "backendNodeId": element })).await.map_err(|_| gone())?;
        let call = json!({
            "objectId": found["object"]["objectId"], "functionDeclaration": function, "arguments": [{ "value": text }],
            "returnByValue": true, "userGesture": true,
        });
        let mut answer = self.call("Runtime.callFunctionOn", call).await?;
        ensure!(answer["exceptionDetails"].is_null(), gone());
        Ok(answer["result"]["value"].take())
    }

    pub async fn describe(&self, element: u64) -> Result<Element> {
        Ok(serde_json::from_value(self.on(element, DESCRIBE, "").await?)?)
    }

    /// Unless it `submits`, the page can send nothing. Gives whether it has tried to.
    pub async fn open(&self, url: &Url, submits: bool) -> Result<bool> {
        if submits {
            // The approval is not for what the page before it sends on leaving.
            *locked(&self.traffic) = Traffic::new(false);
            self.call("Page.navigate", json!({ "url": "about:blank" })).await?;
            self.settle().await;
        }
        *locked(&self.traffic) = Traffic::new(submits);
        let answer = self.call("Page.navigate", json!({ "url": url })).await?;
        match answer["errorText"].as_str() {
            Some(error) if error.contains("PROXY") => {
                bail!(Declined("The page leads to an origin that the owner has not allowed.".to_owned()))
            }
            Some(error) if !error.contains("HTTP_RESPONSE_CODE") => {
                bail!(Declined(format!("The page could not be opened: {error}")))
            }
            _ => Ok(self.settle().await),
        }
    }

    /// Types the text if there is one, or else clicks. `submits` and the result are as for [`Self::open`].
    pub async fn act(&self, element: u64, text: Option<&str>, submits: bool) -> Result<bool> {
        *locked(&self.traffic) = Traffic::new(submits);
        match text {
            Some(text) if self.on(element, FOCUS, text).await? == true => {
                drop(self.call("Input.insertText", json!({ "text": text })).await?)
            }
            Some(_) => {}
            None => drop(self.on(element, CLICK, "").await?),
        }
        for kind in ["keyDown", "keyUp"].into_iter().filter(|_| submits && text.is_some()) {
            self.call(
                "Input.dispatchKeyEvent",
                json!({ "type": kind, "key": "Enter", "code": "Enter", "text": "\r", "windowsVirtualKeyCode": 13 }),
            )
            .await?;
        }
        locked(&self.traffic).last_request = Instant::now();
        Ok(self.settle().await)
    }

    /// Gives whether a request was held back.
    async fn settle(&self) -> bool {
        let began = Instant::now();
        while began.elapsed() < LOADING_TIME {
            sleep(QUIET / 6).await;
            // A slow page may begin something as it ends loading, while it is being asked.
            let is_quiet = || locked(&self.traffic).last_request.elapsed() > QUIET;
            if is_quiet() && self.evaluate("document.readyState").await.is_ok_and(|it| it == "complete") && is_quiet() {
                break;
            }
        }
        locked(&self.traffic).was_held
    }

    /// Its address, and what it shows.
    pub async fn read(&self) -> Result<(String, String)> {
        let (address, tree) =
            (self.evaluate("location.href").await?, self.call("Accessibility.getFullAXTree", json!({})).await?);
        Ok((
            address.as_str().unwrap_or_default().to_owned(),
            super::outline::outline(tree["nodes"].as_array().map_or(&[], Vec::as_slice)),
        ))
    }

    /// A PNG in base64.
    pub async fn picture(&self) -> Result<String> {
        Ok(self.call("Page.captureScreenshot", json!({})).await?["data"].as_str().context("no picture")?.to_owned())
    }
}
