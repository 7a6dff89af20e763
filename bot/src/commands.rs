//! Slash commands. Each replies to the caller alone, so it may show what is private.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Context as _, Error, Result, bail};
use matins_assistant::{Caller, ChannelEdit, Command, Depth, ProfileEdit, Report, USAGE_DAYS, role_named};
use matins_config::say;
use poise::{FrameworkContext, FrameworkError, FrameworkOptions};
use reqwest::Method;
use serde::de::IgnoredAny;
use serenity::all::{FullEvent, Interaction, ShardManager};

use crate::channels::parent_of;
use crate::responder::{Responder, Shown};
use crate::{Bot, address, render, suggestions};

use matins_assistant::{Grouping, Receipt, SKILL_PREFIX};

pub(crate) type Context<'a> = poise::Context<'a, Arc<Bot>, Error>;

/// A command, what it does, and what each of its options is.
pub(crate) type Described = (poise::Command<Arc<Bot>, Error>, String, Vec<String>);

const SEARCH_HITS: usize = 5;

static OPTIONS: LazyLock<FrameworkOptions<Arc<Bot>, Error>> = LazyLock::new(|| {
    let described = [
        (search(), say!("command-search"), vec![say!("command-search-query")]),
        (remember(), say!("command-remember"), vec![say!("command-remember-content"), say!("command-remember-share")]),
        (memory(), say!("command-memory"), vec![say!("command-memory-query")]),
        (forget(), say!("command-forget"), vec![say!("command-forget-text")]),
        (wiki(), say!("command-wiki"), vec![say!("command-wiki-page")]),
        (
            me(),
            say!("command-me"),
            vec![
                say!("command-me-address"),
                say!("command-me-language"),
                say!("command-me-timezone"),
                say!("command-me-verbosity"),
                say!("command-me-keep"),
                say!("command-me-voice"),
            ],
        ),
        (
            people(),
            say!("command-people"),
            vec![say!("command-people-role"), say!("command-people-code"), say!("command-people-person")],
        ),
        (
            channel(),
            say!("command-channel"),
            vec![say!("command-channel-persona"), say!("command-channel-model"), say!("command-channel-answers")],
        ),
        (approve(), say!("command-approve"), Vec::new()),
        (undo(), say!("command-undo"), vec![say!("command-undo-receipt")]),
        (lockdown(), say!("command-lockdown"), vec![say!("command-lockdown-lift")]),
        (skill(), say!("command-skill"), vec![say!("command-skill-name"), say!("command-skill-request")]),
        (status(), say!("command-status"), Vec::new()),
        (clear(), say!("command-clear"), Vec::new()),
        (stop(), say!("command-stop"), Vec::new()),
        (usage(), say!("command-usage"), Vec::new()),
    ];
    let commands = described
        .into_iter()
        .chain(crate::night::commands())
        .chain(crate::advice::commands())
        .chain(crate::dev::commands())
        .chain(crate::calls::commands())
        .map(|(mut command, description, arguments)| {
            command.description = Some(description.into());
            for (parameter, description) in command.parameters.iter_mut().zip(arguments) {
                parameter.description = Some(description.into());
            }
            command
        });
    FrameworkOptions {
        commands: commands.collect(),
        on_error: |error| Box::pin(report(error)),
        ..FrameworkOptions::default()
    }
});

#[poise::command(slash_command)]
async fn search(context: Context<'_>, query: String) -> Result<()> {
    let assistant = &context.data().assistant;
    answer(context, async {
        Ok(render::hits(&assistant.search(caller(context), &query, SEARCH_HITS, Depth::Quick).await?))
    })
    .await
}

#[poise::command(slash_command)]
async fn remember(context: Context<'_>, content: String, share: Option<bool>) -> Result<()> {
    carry_out(context, Command::Remember { text: content, share: share.unwrap_or_default() }).await
}

#[poise::command(slash_command)]
async fn memory(context: Context<'_>, query: Option<String>) -> Result<()> {
    carry_out(context, query.map_or(Command::Facts(1), Command::FindFacts)).await
}

#[poise::command(slash_command)]
async fn forget(context: Context<'_>, text: String) -> Result<()> {
    carry_out(context, Command::Forget(text)).await
}

#[poise::command(slash_command)]
async fn wiki(context: Context<'_>, #[autocomplete = "suggestions::pages"] page: Option<String>) -> Result<()> {
    carry_out(context, page.map_or(Command::Pages, Command::Page)).await
}

#[poise::command(slash_command)]
async fn me(
    context: Context<'_>,
    address: Option<String>,
    language: Option<String>,
    #[autocomplete = "suggestions::zones"] timezone: Option<String>,
    #[autocomplete = "suggestions::verbosities"] verbosity: Option<String>,
    keep: Option<String>,
    #[autocomplete = "suggestions::voices"] voice: Option<String>,
) -> Result<()> {
    carry_out(context, Command::Profile(ProfileEdit { address, language, timezone, verbosity, keep, voice })).await
}

#[poise::command(slash_command)]
async fn people(
    context: Context<'_>,
    #[autocomplete = "suggestions::roles"] role: Option<String>,
    code: Option<String>,
    person: Option<String>,
) -> Result<()> {
    let work = async {
        let assistant = &context.data().assistant;
        assistant.owner(caller(context))?;
        let role = role.as_deref().map(role_named).transpose()?;
        let command = match (code, person) {
            (None, None) if role.is_none() => Command::People,
            (Some(code), None) => Command::Pair { code, role: role.with_context(|| say!("people-usage"))? },
            (None, Some(person)) if role.is_some() => Command::SetRole { person, role },
            _ => bail!(say!("people-usage")),
        };
        assistant.command(caller(context), command).await
    };
    answer(context, work).await
}

#[poise::command(slash_command)]
async fn channel(
    context: Context<'_>,
    persona: Option<String>,
    #[autocomplete = "suggestions::models"] model: Option<String>,
    #[autocomplete = "suggestions::answers"] answers: Option<String>,
) -> Result<()> {
    let (bot, edit) = (context.data(), ChannelEdit { persona, model, answers });
    let work = async {
        bot.assistant.owner(caller(context))?;
        let parent = bot.server_channel(context.channel_id()).await?.as_ref().and_then(parent_of);
        bot.assistant
            .command(caller(context), Command::Channel { address: address(context.channel_id()), parent, edit })
            .await
    };
    answer(context, work).await
}

#[poise::command(slash_command)]
async fn status(context: Context<'_>) -> Result<()> {
    tell(context, async { Ok(context.data().assistant.status(caller(context)).await?.lines().join("\n")) }).await
}

#[poise::command(slash_command)]
async fn clear(context: Context<'_>) -> Result<()> {
    let (conversation, is_private) = (address(context.channel_id()), context.guild_id().is_none());
    tell(context, context.data().assistant.clear(caller(context), &conversation, is_private)).await
}

#[poise::command(slash_command)]
async fn stop(context: Context<'_>) -> Result<()> {
    tell(context, context.data().assistant.stop(caller(context), &address(context.channel_id()))).await
}

#[poise::command(slash_command)]
async fn usage(context: Context<'_>) -> Result<()> {
    carry_out(context, Command::Usage { days: USAGE_DAYS, by: Grouping::Model }).await
}

#[poise::command(slash_command)]
async fn approve(context: Context<'_>) -> Result<()> {
    carry_out(context, Command::Questions).await
}

#[poise::command(slash_command)]
async fn undo(context: Context<'_>, receipt: Option<u32>) -> Result<()> {
    carry_out(context, Command::Undo(receipt.map(|receipt| Receipt(receipt.into())))).await
}

#[poise::command(slash_command)]
async fn lockdown(context: Context<'_>, lift: Option<bool>) -> Result<()> {
    carry_out(context, Command::Lockdown(lift != Some(true))).await
}

#[poise::command(slash_command)]
async fn skill(
    context: Context<'_>,
    #[autocomplete = "suggestions::skills"] name: String,
    request: Option<String>,
) -> Result<()> {
    start_skill(context, &name, request).await
}

pub(crate) async fn start_skill(context: Context<'_>, name: &str, request: Option<String>) -> Result<()> {
    let (bot, text) = (context.data(), format!("{SKILL_PREFIX}{} {}", name.trim(), request.unwrap_or_default()));
    let work = async {
        bot.assistant.skill_asked_for(&bot.assistant.person(caller(context))?, &text).await?;
        bot.assistant
            .receive(vec![bot.commanded(context.author(), context.channel_id(), text.trim_end()).await?])
            .await?;
        Ok(say!("skill-started", name = name))
    };
    tell(context, work).await
}

pub(crate) fn caller(context: Context<'_>) -> Caller {
    context.data().caller(context.author().id)
}

pub(crate) async fn carry_out(context: Context<'_>, command: Command) -> Result<()> {
    answer(context, context.data().assistant.command(caller(context), command)).await
}

async fn tell(context: Context<'_>, work: impl Future<Output = Result<String>>) -> Result<()> {
    answer(context, async { work.await.map(Report::saying) }).await
}

pub(crate) async fn answer(context: Context<'_>, work: impl Future<Output = Result<Report>>) -> Result<()> {
    if let poise::Context::Application(poise::ApplicationContext { interaction, .. }) = context {
        Responder { http: context.http(), id: interaction.id, token: &interaction.token }
            .answer(Shown::AsReply, work)
            .await;
    }
    Ok(())
}

async fn report(error: FrameworkError<'_, Arc<Bot>, Error>) {
    match error.ctx() {
        Some(context) => drop(tell(context, async { Ok(say!("command-failed")) }).await),
        None => tracing::warn!("an interaction was not understood"),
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
pub(crate) async fn sync(bot: &Bot) -> ! {
    let attempt = async || {
        let commands = serde_json::to_value(poise::builtins::create_application_commands(&OPTIONS.commands))?;
        let digest = matins_store::digest(commands.to_string());
        if bot.marks.commands().await?.as_ref() != Some(&digest) {
            bot.rest
                .request::<IgnoredAny>(
                    Method::PUT,
                    &format!("/applications/{}/commands", bot.application.0.id),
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
