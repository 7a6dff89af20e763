//! Which of a page's requests go out.

use serde_json::{Value, json};
use tokio::time::Instant;

const READING: [&str; 3] = ["GET", "HEAD", "OPTIONS"];

/// Since the last opening, click or typing.
pub(super) struct Traffic {
    /// Only if that was approved.
    may_send: bool,
    /// Where a form is about to be sent, whatever its method.
    form: Option<String>,
    pub was_held: bool,
    pub last_request: Instant,
}

impl Traffic {
    pub fn new(may_send: bool) -> Self {
        Self { may_send, form: None, was_held: false, last_request: Instant::now() }
    }

    /// The command that answers an event of the browser's.
    pub fn react(&mut self, event: &Value) -> Option<Value> {
        let details = &event["params"];
        let (method, parameters) = match event["method"].as_str()? {
            "Fetch.requestPaused" if self.lets_out(&details["request"]) => {
                ("Fetch.continueRequest", json!({ "requestId": details["requestId"] }))
            }
            "Fetch.requestPaused" => {
                self.was_held = true;
                ("Fetch.failRequest", json!({ "requestId": details["requestId"], "errorReason": "Aborted" }))
            }
            "Page.frameRequestedNavigation" => {
                let is_form = details["reason"] == "formSubmissionGet";
                self.form = details["url"].as_str().filter(|_| is_form).map(str::to_owned);
                self.last_request = Instant::now();
                return None;
            }
            "Page.javascriptDialogOpening" => {
                ("Page.handleJavaScriptDialog", json!({ "accept": self.may_send || details["type"] == "beforeunload" }))
            }
            _ => return None,
        };
        let mut command = json!({ "method": method, "params": parameters });
        if let Some(session) = event.get("sessionId") {
            command["sessionId"] = session.clone();
        }
        Some(command)
    }

    fn lets_out(&mut self, request: &Value) -> bool {
        self.last_request = Instant::now();
        let is_form = self.form.take_if(|url| request["url"] == url.split('#').next().unwrap_or_default()).is_some();
        self.may_send || !is_form && READING.iter().any(|method| request["method"] == *method)
    }
}
