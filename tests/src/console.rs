//! Reaching the web console: by plain requests, and in a real Chromium.

use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};
use songbird_tungstenite::tungstenite::Message as Frame;
use songbird_tungstenite::{MaybeTlsStream, WebSocketStream};

use crate::services::http;
use crate::{Process, Scene, eventually, optional_program};

pub const PAGES: [&str; 13] = [
    "today",
    "chat",
    "memory",
    "wiki",
    "jobs",
    "incidents",
    "approvals",
    "teams",
    "turns",
    "dev",
    "usage",
    "models",
    "exits",
];

pub struct Visitor {
    pub origin: String,
    pub cookie: String,
    client: reqwest::Client,
}

pub struct Tab {
    socket: WebSocketStream<MaybeTlsStream<tokio::net::TcpStream>>,
    calls: u64,
    browser: Process,
}

impl Scene {
    pub async fn console_link(&self, more: &[&str]) -> String {
        self.run(&[&["console"], more].concat()).await.ok().trim().to_owned()
    }

    pub async fn visitor(&self, more: &[&str]) -> Visitor {
        let (link, client) = (self.console_link(more).await, http());
        let answer = client.get(&link).send().await.expect("the console");
        let cookie =
            answer.headers()["set-cookie"].to_str().expect("text").split(';').next().unwrap_or_default().to_owned();
        Visitor { origin: link.split("/login").next().unwrap_or_default().to_owned(), cookie, client }
    }

    /// Signed in as the owner. It can resolve no name, so it reaches nothing else.
    pub async fn tab(&self) -> Option<Tab> {
        let profile = format!("--user-data-dir={}", self.path("tab").display());
        let arguments = [
            "--headless",
            "--no-sandbox",
            "--remote-debugging-port=0",
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            &profile,
            "about:blank",
        ];
        let (browser, mut address) = (self.start_other(&optional_program("chromium")?, &arguments), None);
        eventually("Chromium", async || {
            let find = async {
                let port =
                    std::fs::read_to_string(self.path("tab/DevToolsActivePort")).ok()?.lines().next()?.to_owned();
                let all: Vec<Value> =
                    http().get(format!("http://127.0.0.1:{port}/json")).send().await.ok()?.json().await.ok()?;
                Some(all.iter().find(|it| it["type"] == "page")?["webSocketDebuggerUrl"].as_str()?.to_owned())
            };
            address = find.await;
            address.is_some()
        })
        .await;
        let mut tab = Tab {
            socket: songbird_tungstenite::connect_async(address?).await.expect("its socket").0,
            calls: 0,
            browser,
        };
        tab.call("Page.navigate", json!({ "url": self.console_link(&[]).await })).await;
        tab.shows("Your day").await;
        Some(tab)
    }
}

impl Visitor {
    pub fn get(&self, path: &str) -> reqwest::RequestBuilder {
        self.client.get(format!("{}/{path}", self.origin)).header("cookie", &self.cookie)
    }

    pub async fn page(&self, path: &str) -> (u16, String) {
        let answer = self.get(path).send().await.expect("the console");
        (answer.status().as_u16(), answer.text().await.expect("a page"))
    }

    pub fn post_json(&self, path: &str, body: &str) -> reqwest::RequestBuilder {
        let request = self.client.post(format!("{}/{path}", self.origin));
        request.header("content-type", "application/json").body(body.to_owned())
    }

    /// The one that its forms carry.
    pub async fn key(&self) -> String {
        self.page("chat").await.1.split("name=\"key\" value=\"").nth(1).expect("a form")[..64].to_owned()
    }

    /// The fields are as a browser would encode them.
    pub fn post(&self, path: &str, fields: &str) -> reqwest::RequestBuilder {
        let request = self.client.post(format!("{}/{path}", self.origin)).header("cookie", &self.cookie);
        request.header("content-type", "application/x-www-form-urlencoded").body(fields.to_owned())
    }
}

impl Tab {
    async fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.calls += 1;
        let call = json!({ "id": self.calls, "method": method, "params": parameters });
        self.socket.send(Frame::text(call.to_string())).await.expect("Chromium");
        loop {
            let frame = self.socket.next().await.expect("an answer").expect("a frame");
            let mut answer: Value = serde_json::from_slice(&frame.into_data()).unwrap_or_default();
            if answer["id"] == self.calls {
                return answer["result"].take();
            }
        }
    }

    pub async fn evaluate(&mut self, script: &str) -> Value {
        self.call("Runtime.evaluate", json!({ "expression": script, "returnByValue": true })).await["result"]["value"]
            .take()
    }

    async fn until(&mut self, script: &str) {
        let script = format!("document.readyState === 'complete' && !!({script})");
        eventually(&script, async || self.evaluate(&script).await == true).await;
    }

    pub async fn shows(&mut self, text: &str) {
        self.until(&format!("document.body.innerText.includes({})", json!(text))).await;
    }

    /// The first link or button with that label.
    pub async fn clicks(&mut self, label: &str) {
        self.until(&format!(
            "[...document.querySelectorAll('a, button')].some(it => it.innerText === {} && !it.click())",
            json!(label)
        ))
        .await;
    }

    /// Into the message field, with Enter at the end.
    pub async fn types(&mut self, text: &str) {
        self.until("document.activeElement.matches('textarea')").await;
        self.call("Input.insertText", json!({ "text": text })).await;
        self.call("Input.dispatchKeyEvent", json!({ "type": "keyDown", "key": "Enter" })).await;
    }

    pub async fn close(self) {
        drop(self.browser.terminate().await);
    }
}
