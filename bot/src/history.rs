//! Reading a channel's history.

use serde::Deserialize;
use serde_json::Value;
use serenity::all::{ChannelId, Message};

use crate::Bot;
use crate::rest::RestError;

pub(crate) const PAGE: usize = 100;

/// One page, oldest first: the messages just after `after`, or else the latest.
/// A message of a kind that serenity cannot read is there by its id alone.
pub(crate) async fn history(
    bot: &Bot,
    channel: ChannelId,
    after: Option<u64>,
) -> Result<Vec<(u64, Option<Message>)>, RestError> {
    let after = after.map(|id| format!("&after={id}")).unwrap_or_default();
    let page: Vec<Value> = bot.rest.get(&format!("/channels/{channel}/messages?limit={PAGE}{after}")).await?;
    let read = |message: &Value| Some((message["id"].as_str()?.parse().ok()?, Message::deserialize(message).ok()));
    let mut page: Vec<_> = page.iter().filter_map(read).collect();
    page.sort_by_key(|(id, _)| *id);
    Ok(page)
}
