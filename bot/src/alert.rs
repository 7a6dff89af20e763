//! The messages that are sent without being stored, since storing, or the process that stores, is what fails.

use std::time::Duration;

use anyhow::Result;
use matins_config::{Config, HOUR, say};
use matins_outbox::{Letter, Piece};
use serde::de::IgnoredAny;
use serenity::all::ChannelId;
use tokio::time::sleep;

use crate::rest::{Rest, RestError};
use crate::{Bot, render};

/// A disk that is nearly full fails on and off.
const BETWEEN_ALERTS: Duration = HOUR;
const BETWEEN_TRIES: Duration = Duration::from_secs(5);

pub(crate) async fn on_database_faults(bot: &Bot) -> ! {
    let store = bot.assistant.store();
    loop {
        let text = say!("discord-cannot-store", cause = store.until_fault(true).await.unwrap_or_default());
        let (piece, nonce) = (Piece { text, ..Piece::default() }, fresh_nonce());
        let send = async || post_once(&bot.rest, bot.dm(bot.owner).await?, &piece, &nonce).await;
        while let Err(error) = send().await {
            tracing::error!("the owner could not be told that the database is out of use: {error}");
            sleep(BETWEEN_TRIES).await;
            if matches!(error, RestError::Refused { .. }) || store.fault().is_none() {
                break;
            }
        }
        store.until_fault(false).await;
        sleep(BETWEEN_ALERTS).await;
    }
}

/// For the supervisor, which has no gateway session.
pub async fn send_unstored(config: &Config, address: &str, letter: &Letter) -> Result<()> {
    let (rest, channel) = (crate::rest_of(config)?, crate::channel_at(address)?);
    for piece in render::pieces(letter) {
        post_once(&rest, channel, &piece, &fresh_nonce()).await?;
    }
    Ok(())
}

/// For as long as Discord remembers the nonce.
pub(crate) async fn post_once(rest: &Rest, channel: ChannelId, piece: &Piece, nonce: &str) -> Result<(), RestError> {
    let mut body = render::body(piece);
    (body["nonce"], body["enforce_nonce"]) = (nonce.into(), true.into());
    rest.post::<IgnoredAny>(&format!("/channels/{channel}/messages"), &body).await.map(drop)
}

fn fresh_nonce() -> String {
    jiff::Timestamp::now().as_microsecond().to_string()
}
