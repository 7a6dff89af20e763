//! The DevTools protocol: JSON messages, each ended by a zero byte.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use matins_host::Group;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot};

use crate::breaker::Declined;

const LEAVING_TIME: Duration = Duration::from_secs(5);

type Call = (Value, oneshot::Sender<Value>);

/// Dropping it lets the browser save its profile and leave.
pub(super) struct Connection(mpsc::UnboundedSender<Call>);

impl Connection {
    /// `react` is given each event, and may answer it with a command.
    pub fn new(browser: Group, react: impl Fn(&Value) -> Option<Value> + Send + 'static) -> Self {
        let (calls, inbox) = mpsc::unbounded_channel();
        tokio::spawn(relay(browser, inbox, react));
        Self(calls)
    }

    pub fn is_open(&self) -> bool {
        !self.0.is_closed()
    }

    pub async fn call(&self, session: Option<&str>, method: &str, parameters: Value) -> Result<Value> {
        let ((sender, answer), mut command) = (oneshot::channel(), json!({ "method": method, "params": parameters }));
        if let Some(session) = session {
            command["sessionId"] = session.into();
        }
        let _ = self.0.send((command, sender));
        let mut answer = answer.await.ok().context("it has closed, or its profile is open in a window")?;
        match answer["error"]["message"].as_str() {
            Some(error) => bail!(Declined(error.to_owned())),
            None => Ok(answer["result"].take()),
        }
    }
}

async fn relay(
    mut browser: Group,
    mut calls: mpsc::UnboundedReceiver<Call>,
    react: impl Fn(&Value) -> Option<Value>,
) -> Option<()> {
    let (mut input, mut messages) =
        (browser.child.stdin.take()?, BufReader::new(browser.child.stdout.take()?).split(0));
    let mut waiting = HashMap::<u64, oneshot::Sender<Value>>::new();
    for id in 1.. {
        let command = tokio::select! {
            call = calls.recv() => {
                let Some((command, sender)) = call else { break };
                waiting.insert(id, sender);
                Some(command)
            }
            message = messages.next_segment() => {
                let message: Value = serde_json::from_slice(&message.ok()??).unwrap_or_default();
                match message["id"].as_u64().and_then(|id| waiting.remove(&id)) {
                    Some(sender) => sender.send(message).err().and(None),
                    None => react(&message),
                }
            }
        };
        if let Some(mut command) = command {
            command["id"] = id.into();
            input.write_all(format!("{command}\0").as_bytes()).await.ok()?;
        }
    }
    drop(input);
    tokio::time::timeout(LEAVING_TIME, browser.child.wait()).await.ok().map(drop)
}
