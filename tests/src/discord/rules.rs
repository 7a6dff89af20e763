//! Discord's limits on request bodies, and Matins' own rule that nothing it writes may ping.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::text::{items, string};

/// For every send, edit and interaction reply.
pub(super) fn message(body: &Value) -> Result<()> {
    length("content", &body["content"], 0..=2000)?;
    for embed in items(&body["embeds"]) {
        ensure!(body["flags"].as_u64().unwrap_or_default() & 4 == 0, "its own flag hides the embed");
        length("an embed's title", &embed["title"], 1..=256)?;
        length("an embed's description", &embed["description"], 0..=4096)?;
        length("an embed's footer", &embed["footer"]["text"], 1..=2048)?;
    }
    silent(&body["allowed_mentions"])?;
    components(items(&body["components"]))?;
    ensure!(
        body["nonce"].is_null() || body["nonce"].is_number() || body["nonce"].is_string(),
        "the nonce has a bad type"
    );
    length("nonce", &body["nonce"], 0..=25)
}

pub(super) fn voice_message(body: &Value, files: usize) -> Result<()> {
    let described = &body["attachments"][0];
    ensure!(
        files == 1 && body["content"].is_null() && body["components"].is_null(),
        "a voice message is one file and nothing else"
    );
    ensure!(described["duration_secs"].as_f64() > Some(0.0), "a voice message needs its duration");
    length("a waveform of up to 256 bytes, in base64,", &described["waveform"], 1..=344)
}

fn silent(mentions: &Value) -> Result<()> {
    ensure!(mentions.is_object(), "without allowed_mentions, this could ping");
    let pings = ["parse", "users", "roles"].iter().any(|kind| !items(&mentions[kind]).is_empty());
    ensure!(!pings && mentions["replied_user"] != true, "allowed_mentions lets this ping: {mentions}");
    Ok(())
}

fn components(rows: &[Value]) -> Result<()> {
    ensure!(rows.len() <= 5, "there are more than five rows of components");
    let mut ids = HashSet::new();
    for row in rows {
        let buttons = items(&row["components"]);
        ensure!(row["type"] == 1 && (1..=5).contains(&buttons.len()), "a row holds one to five buttons");
        for button in buttons {
            ensure!(button["type"] == 2, "the stand-in models only buttons");
            length("a button's label", &button["label"], 0..=80)?;
            if button["style"] == 5 {
                length("a button's URL", &button["url"], 1..=512)?;
            } else {
                length("custom_id", &button["custom_id"], 1..=100)?;
                ensure!(ids.insert(string(&button["custom_id"])), "a custom_id is repeated");
            }
        }
    }
    Ok(())
}

pub(super) fn commands(body: &Value) -> Result<()> {
    let commands = body.as_array().context("commands are sent as a list")?;
    ensure!(commands.len() <= 100, "there are more than 100 commands");
    named_things(commands)
}

/// Commands and their options follow the same rules.
fn named_things(things: &[Value]) -> Result<()> {
    let mut names = HashSet::new();
    for thing in things {
        let (name, options) = (string(&thing["name"]), items(&thing["options"]));
        length("a name", &thing["name"], 1..=32)?;
        let allowed = |c: char| c == '-' || c == '_' || c.is_alphanumeric() && !c.is_uppercase();
        ensure!(name.chars().all(allowed) && names.insert(name), "the name {name:?} is invalid or repeated");
        length("a description", &thing["description"], 1..=100)?;
        ensure!(options.len() <= 25 && items(&thing["choices"]).len() <= 25, "{name} has too many options or choices");
        ensure!(options.is_sorted_by_key(|option| option["required"] != true), "{name}: required options come first");
        named_things(options)?;
    }
    Ok(())
}

/// Suggestions, or a form.
pub(super) fn offer(data: &Value) -> Result<()> {
    ensure!(items(&data["choices"]).len() <= 25, "there are more than 25 suggestions");
    items(&data["choices"]).iter().try_for_each(|choice| length("a suggestion", &choice["name"], 1..=100))?;
    for field in items(&data["components"]).iter().flat_map(|row| items(&row["components"])) {
        length("a form's title", &data["title"], 1..=45)?;
        length("custom_id", &data["custom_id"], 1..=100)?;
        length("a field's label", &field["label"], 1..=45)?;
        length("a field's value", &field["value"], 0..=4000)?;
    }
    Ok(())
}

pub(super) fn thread(body: &Value) -> Result<()> {
    let duration = body["auto_archive_duration"].as_u64();
    ensure!(matches!(duration, None | Some(60 | 1440 | 4320 | 10080)), "no such auto_archive_duration");
    length("a thread's name", &body["name"], 1..=100)
}

/// Discord counts code points.
fn length(what: &str, value: &Value, allowed: RangeInclusive<usize>) -> Result<()> {
    let length = string(value).chars().count();
    ensure!(allowed.contains(&length), "{what} has {length} characters, and {allowed:?} are allowed");
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn quiet(content: &str) -> Value {
        json!({ "content": content, "allowed_mentions": { "parse": [] } })
    }

    #[test]
    fn content_is_limited_in_code_points() {
        assert!(message(&quiet(&"🌅".repeat(2000))).is_ok());
        assert!(message(&quiet(&"a".repeat(2001))).is_err());
    }

    #[test]
    fn anything_that_could_ping_is_refused() {
        for mentions in [json!(null), json!({ "parse": ["users"] }), json!({ "parse": [], "replied_user": true })] {
            assert!(message(&json!({ "content": "Hello", "allowed_mentions": mentions })).is_err(), "{mentions}");
        }
    }
}
