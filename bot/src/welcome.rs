//! The first DM after set-up.

use anyhow::Result;
use matins_config::say;
use matins_outbox::Piece;
use serde::de::IgnoredAny;

use crate::{Bot, render};

/// For whenever a server is seen, since Discord lets a bot write only to those that it shares one with.
pub(crate) async fn send_if_due(bot: &Bot) {
    if let Err(error) = send(bot).await {
        tracing::warn!("the owner could not be welcomed, which is tried again at the next connection: {error:#}");
    }
}

async fn send(bot: &Bot) -> Result<()> {
    let due = bot.assistant.config().await.home.welcome_due();
    if !due.exists() {
        return Ok(());
    }
    if bot.marks.welcomed().await?.is_none() {
        let dm = bot.dm(bot.owner).await?;
        let mut body = render::body(&Piece { text: say!("welcome"), ..Piece::default() });
        (body["nonce"], body["enforce_nonce"]) = (format!("w{dm}").into(), true.into());
        bot.rest.post::<IgnoredAny>(&format!("/channels/{dm}/messages"), &body).await?;
        bot.marks.set_welcomed(true).await?;
    }
    Ok(std::fs::remove_file(due)?)
}
