//! The first DM after set-up.

use anyhow::Result;
use matins_config::say;
use matins_outbox::Piece;

use crate::Bot;
use crate::alert::post_once;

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
        post_once(&bot.rest, dm, &Piece { text: say!("welcome"), ..Piece::default() }, &format!("w{dm}")).await?;
        bot.marks.set_welcomed(true).await?;
    }
    Ok(std::fs::remove_file(due)?)
}
