//! The one message that is sent without being stored, since storing is what fails.

use std::convert::Infallible;
use std::time::Duration;

use matins_config::say;
use matins_outbox::Piece;
use serde::de::IgnoredAny;

use crate::{Bot, render};

/// A disk that is nearly full fails on and off.
const BETWEEN_ALERTS: Duration = Duration::from_secs(60 * 60);

pub(crate) async fn on_database_faults(bot: &Bot) -> Infallible {
    let store = bot.assistant.store();
    loop {
        let piece = Piece {
            text: say!("discord-cannot-store", cause = store.until_fault(true).await.unwrap_or_default()),
            buttons: Vec::new(),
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
