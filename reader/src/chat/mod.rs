//! Chat exports: DiscordChatExporter's JSON, and JSON Lines.

mod discord;

use std::path::Path;

use anyhow::anyhow;
use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};
use matins_config::say;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::file;
use crate::limits::MAX_CHAT_BYTES;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChatMessage {
    pub id: String,
    pub conversation: String,
    pub author: String,
    pub time: Timestamp,
    pub text: String,
}

/// Calls `each` for every message with text, in the file's order. Blocks. `zone` is for times without an offset.
pub fn read_chat(
    path: &Path,
    zone: &TimeZone,
    each: &mut dyn FnMut(ChatMessage) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let text = matins_host::decode_text(&file::load(path, MAX_CHAT_BYTES)?);
    let mut pass_on = |message: ChatMessage| if message.text.trim().is_empty() { Ok(()) } else { each(message) };
    if discord::is_export(&text) {
        return discord::messages(&text)?.try_for_each(pass_on);
    }
    let mut lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    lines.try_for_each(|(line, number)| pass_on(message(line, number, zone)?))
}

fn message(line: &str, number: usize, zone: &TimeZone) -> anyhow::Result<ChatMessage> {
    let fields: Map<String, Value> =
        serde_json::from_str(line).map_err(|_| anyhow!(say!("read-chat-not-json", line = number)))?;
    let field = |name: &str| match fields.get(name) {
        Some(Value::String(text)) => Ok(text.clone()),
        Some(Value::Number(digits)) => Ok(digits.to_string().trim_end_matches(".0").to_owned()),
        Some(Value::Null) if name == "text" => Ok(String::new()),
        _ => Err(anyhow!(say!("read-chat-field", line = number, field = name))),
    };
    let time = field("time")?;
    Ok(ChatMessage {
        id: field("id")?,
        conversation: field("conversation")?,
        author: field("author")?,
        time: instant(time.trim(), zone).ok_or_else(|| anyhow!(say!("read-chat-time", line = number, time = time)))?,
        text: field("text")?,
    })
}

/// Forms such as 01/02/2026 are refused, because they can be read in two ways.
fn instant(time: &str, zone: &TimeZone) -> Option<Timestamp> {
    match time.parse::<f64>() {
        // Unix time since 1973, in seconds or milliseconds. Smaller numbers are dates such as 20260314.
        Ok(seconds @ 1e8..1e10) => Timestamp::from_millisecond((seconds * 1000.0) as i64).ok(),
        Ok(milliseconds @ 1e11..1e13) => Timestamp::from_millisecond(milliseconds as i64).ok(),
        _ => time.parse().ok().or_else(|| zone.to_timestamp(time.parse::<civil::DateTime>().ok()?).ok()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_time_without_an_offset_is_in_the_given_zone() {
        let zone = TimeZone::fixed(jiff::tz::offset(2));
        for time in ["2026-03-14T10:00:00+01:00", "2026-03-14 11:00", "1773478800", "1773478800000"] {
            assert_eq!(instant(time, &zone), "2026-03-14T09:00:00Z".parse().ok(), "{time}");
        }
        assert_eq!(instant("01/02/2026", &zone), None);
    }
}
