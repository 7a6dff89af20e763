//! The built-in coder: any model, in a bounded loop with the workbench.

use anyhow::Result;
use matins_models::{Message, Request, Role, ToolResult};
use matins_store::RunId;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Coder;
use crate::tree::Tree;

const MOST_CALLS: usize = 50;
/// A model that asks for the very same this many times in a row is stuck.
const STUCK: usize = 4;
const OLD_RESULT: usize = 300;

/// How a model with no tool calling asks for one.
#[derive(Deserialize)]
struct Written {
    tool: String,
    arguments: Value,
}

impl Coder {
    /// What it says of its work counts for nothing, so none of that is given back.
    pub(crate) async fn write_with_model(&self, tree: &Tree, system: String, brief: String, run: RunId) -> Result<()> {
        let said = |text| Message::User { text, images: Vec::new() };
        let mut request =
            Request { system, tools: crate::workbench::specs(), messages: vec![said(brief)], ..Request::default() };
        let (room, mut asked) = (self.models.window(Role::Coding, None).await * 2 / 3, Vec::new());
        for _ in 0..MOST_CALLS {
            make_room(&mut request, room);
            request.stable = request.messages.len();
            let reply = self.models.respond(Role::Coding, &request, run, &mut drop).await?;
            let written = matins_models::json_in::<Written>(&reply.text).ok().filter(|_| reply.calls.is_empty());
            let mut calls: Vec<_> = reply
                .calls
                .iter()
                .map(|call| (Some(call.id.clone()), call.name.clone(), call.arguments.clone()))
                .collect();
            calls.extend(written.map(|it| (None, it.tool, it.arguments)));
            asked.push(Value::from_iter(calls.iter().map(|(_, name, arguments)| json!([name, arguments]))));
            if calls.is_empty() || asked.iter().rev().take_while(|it| Some(*it) == asked.last()).count() == STUCK {
                break;
            }
            request.messages.push(Message::Assistant(reply));
            for (id, name, arguments) in calls {
                let result = tree.call(&name, &arguments).await;
                let (is_error, text) = (result.is_err(), result.unwrap_or_else(|error| format!("{error:#}")));
                let text = format!("{}\n", self.config.get().secrets.redacted(&text));
                request.messages.push(match id {
                    Some(call_id) => Message::Tool(ToolResult { call_id, name, text, is_error }),
                    None => said(text),
                });
            }
        }
        Ok(())
    }
}

/// The oldest results go first, since a file can be read again.
fn make_room(request: &mut Request, room: usize) {
    for at in 1..request.messages.len().saturating_sub(1) {
        if request.tokens() <= room {
            return;
        }
        if let Message::Tool(ToolResult { text, .. }) | Message::User { text, .. } = &mut request.messages[at] {
            matins_models::shorten(text, OLD_RESULT);
        }
        for message in &mut request.messages {
            if let Message::Assistant(reply) = message {
                reply.native = None;
            }
        }
    }
}
