//! The messages that are sent without being stored, since storing, or the process that stores, is what fails.

use std::convert::Infallible;
use std::time::Duration;

use anyhow::Result;
use matins_config::{Config, say};
use matins_outbox::{Letter, Piece};
use serde::de::IgnoredAny;
use serde_json::json;

use crate::{Bot, render};

/// A disk that is nearly full fails on and off.
const BETWEEN_ALERTS: Duration = Duration::from_secs(60 * 60);

pub(crate) async fn on_database_faults(bot: &Bot) -> Infallible {
    let store = bot.assistant.store();
    loop {
        let piece = Piece {
            text: say!("discord-cannot-store", cause = store.until_fault(true).await.unwrap_or_default()),
            ..Piece::default()
        };
        let send = async {
            bot.rest
                .post::<IgnoredAny>(&format!("/channels/{}/messages", bot.dm(bot.owner).await?), &render::body(&piece))
                .await
        };
        if let Err(error) = send.await {
            tracing::error!("the owner could not be told that the database is out of use: {error}");
        }
        store.until_fault(false).await;
        tokio::time::sleep(BETWEEN_ALERTS).await;
    }
}

/// For the supervisor, which has no gateway session.
pub async fn send_unstored(config: &Config, address: &str, letter: &Letter) -> Result<()> {
    let (rest, path) = (crate::rest_of(config)?, format!("/channels/{}/messages", crate::channel_at(address)?));
    for piece in render::pieces(letter) {
        let mut body = render::body(&piece);
        (body["nonce"], body["enforce_nonce"]) =
            (json!(jiff::Timestamp::now().as_microsecond().to_string()), true.into());
        rest.post::<IgnoredAny>(&path, &body).await?;
    }
    Ok(())
}
