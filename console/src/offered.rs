//! What may be asked over HTTP. A command that takes a face's word for where it was given is not among them.

use std::sync::LazyLock;

use anyhow::{Result, ensure};
use matins_assistant::{Command, Request};
use matins_config::say;
use serde_json::{Value, json};

pub(crate) const CONVERSATION: &str = "console";

/// One example of each, by its name.
pub(crate) fn examples() -> Vec<(String, Value)> {
    let all = json!([
        { "remember": { "text": "The spare key is with the neighbours", "share": false } },
        { "edit": [1, "The spare key is in the shed"] }, { "pin": [1, true] }, { "share": [1, true] }, { "end": 1 },
        { "forget": "spare key" }, { "forget_fact": 1 }, "export", { "restore": ["home", 1] },
        { "decide": [1, "approve"] }, { "revoke_grant": 1 }, "verify_ledger", { "undo": null }, { "lockdown": true },
        { "close": [1, "done"] }, { "close_one": ["commitment", 1, "done"] }, { "dev": { "cancel": 1 } },
        { "run_job": "backup" }, { "pause_job": ["backup", true] }, { "remove_job": "job-1" },
        { "remind": "tomorrow at 9 water the plants" }, { "emit": { "event": "arrived", "text": "" } },
        "audit", "backup", { "doctor": { "fix": false } }, { "replay": null }, { "discard": null },
    ]);
    all.as_array().into_iter().flatten().map(|example| (name_of(example).to_owned(), example.clone())).collect()
}

fn name_of(command: &Value) -> &str {
    command.as_str().or_else(|| command.as_object()?.keys().next().map(String::as_str)).unwrap_or_default()
}

pub(crate) fn is_offered(command: &Command) -> bool {
    static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| examples().into_iter().map(|(name, _)| name).collect());
    let command = json!(command);
    NAMES.iter().any(|name| name == name_of(&command))
}

/// A turn that waits for a decision is followed to its end.
pub(crate) fn request(command: Command) -> Result<Request> {
    ensure!(is_offered(&command), say!("console-not-offered"));
    Ok(match command {
        Command::Decide(id, choice) => Request::Decide { id, choice, passphrase: None },
        command => Request::Command(command),
    })
}

pub(crate) fn question(text: String) -> Request {
    Request::Ask { conversation: CONVERSATION.to_owned(), text }
}
