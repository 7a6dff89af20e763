//! Slash commands. Each replies to the caller alone, so it may show what is private.

use std::convert::Infallible;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Error, Result};
use matins_assistant::{Caller, Depth, USAGE_DAYS, usage_lines};
use matins_config::say;
use poise::{CreateReply, FrameworkContext, FrameworkError, FrameworkOptions};
use reqwest::Method;
use serde::de::IgnoredAny;
use serenity::all::{CreateAllowedMentions, FullEvent, Interaction, ShardManager};
use sha2::{Digest, Sha256};

use crate::{Bot, address, render};

type Context<'a> = poise::Context<'a, Arc<Bot>, Error>;

/// Discord allows three seconds for a first response.
const DEFER_AFTER: Duration = Duration::from_secs(1);
const SEARCH_HITS: usize = 5;

static OPTIONS: LazyLock<FrameworkOptions<Arc<Bot>, Error>> = LazyLock::new(|| {
    let described = [
        (search(), say!("command-search"), Some(say!("command-search-query"))),
        (remember(), say!("command-remember"), Some(say!("command-remember-content"))),
        (status(), say!("command-status"), None),
        (clear(), say!("command-clear"), None),
        (stop(), say!("command-stop"), None),
        (usage(), say!("command-usage"), None),
    ];
    let commands = described.into_iter().map(|(mut command, description, argument)| {
        command.description = Some(description.into());
        command.parameters.iter_mut().for_each(|parameter| parameter.description = argument.clone().map(Into::into));
        command
    });
    FrameworkOptions {
        commands: commands.collect(),
        allowed_mentions: Some(CreateAllowedMentions::new()),
        on_error: |error| Box::pin(report(error)),
        ..FrameworkOptions::default()
    }
});

#[poise::command(slash_command)]
async fn search(context: Context<'_>, query: String) -> Result<()> {
    answer(context, async {
        Ok(render::hits(&context.data().assistant.search(caller(context), &query, SEARCH_HITS, Depth::Quick).await?))
    })
    .await
}

#[poise::command(slash_command)]
async fn remember(context: Context<'_>, content: String) -> Result<()> {
    answer(context, context.data().assistant.remember(caller(context), &content)).await
}

#[poise::command(slash_command)]
async fn status(context: Context<'_>) -> Result<()> {
    answer(context, async { Ok(context.data().assistant.status(caller(context)).await?.lines().join("\n")) }).await
}

#[poise::command(slash_command)]
async fn clear(context: Context<'_>) -> Result<()> {
    answer(context, context.data().assistant.clear(caller(context), &address(context.channel_id()))).await
}

#[poise::command(slash_command)]
async fn stop(context: Context<'_>) -> Result<()> {
    answer(context, context.data().assistant.stop(caller(context), &address(context.channel_id()))).await
}

#[poise::command(slash_command)]
async fn usage(context: Context<'_>) -> Result<()> {
    answer(context, async {
        Ok(usage_lines(&context.data().assistant.usage(caller(context), USAGE_DAYS).await?, USAGE_DAYS).join("\n"))
    })
    .await
}

fn caller(context: Context<'_>) -> Caller {
    context.data().caller(context.author().id)
}

/// A failure is answered too, with its sentence.
async fn answer(context: Context<'_>, work: impl Future<Output = Result<String>>) -> Result<()> {
    let mut work = std::pin::pin!(work);
    let result = match tokio::time::timeout(DEFER_AFTER, &mut work).await {
        Ok(result) => result,
        Err(_) => {
            let (deferred, result) = tokio::join!(context.defer_ephemeral(), work);
            deferred?;
            result
        }
    };
    for text in render::split(&result.unwrap_or_else(|error| error.to_string())) {
        context.send(CreateReply::default().content(text).ephemeral(true)).await?;
    }
    Ok(())
}

async fn report(error: FrameworkError<'_, Arc<Bot>, Error>) {
    match (&error, error.ctx()) {
        (FrameworkError::Command { error, .. }, _) => {
            tracing::warn!(
                "a command could not be answered: {}",
                error.downcast_ref().map_or(String::new(), without_address)
            );
        }
        (_, Some(context)) => drop(answer(context, async { Ok(say!("command-failed")) }).await),
        _ => tracing::warn!("an interaction was not understood"),
    }
}

/// An interaction's address holds its token, which must stay out of the log.
pub(crate) fn without_address(error: &serenity::Error) -> String {
    match error {
        serenity::Error::Http(error) => {
            error.status_code().map_or("no response".to_owned(), |status| status.to_string())
        }
        _ => "an invalid response".to_owned(),
    }
}

pub(crate) async fn run(
    bot: Arc<Bot>,
    context: serenity::all::Context,
    shards: Arc<ShardManager>,
    interaction: Interaction,
) {
    let framework =
        FrameworkContext { serenity_context: &context, options: &OPTIONS, user_data: &bot, shard_manager: &shards };
    poise::dispatch_event(framework, FullEvent::InteractionCreate { interaction }).await;
}

/// Gives Discord the commands in one request, and only if they differ from those that it last accepted.
pub(crate) async fn sync(bot: &Bot) -> Infallible {
    let attempt = async || {
        let commands = serde_json::to_value(poise::builtins::create_application_commands(&OPTIONS.commands))?;
        let digest = format!("{:x}", Sha256::digest(commands.to_string()));
        if bot.marks.commands().await?.as_ref() != Some(&digest) {
            bot.rest
                .request::<IgnoredAny>(
                    Method::PUT,
                    &format!("/applications/{}/commands", bot.application.id),
                    Some(&commands),
                )
                .await?;
            bot.marks.set_commands(digest).await?;
        }
        anyhow::Ok(())
    };
    let mut pause = Duration::from_secs(2);
    while let Err(error) = attempt().await {
        tracing::warn!(wait_ms = pause.as_millis(), "slash commands will be synced later: {error:#}");
        tokio::time::sleep(pause).await;
        pause = (pause * 2).min(Duration::from_secs(60 * 60));
    }
    std::future::pending().await
}
