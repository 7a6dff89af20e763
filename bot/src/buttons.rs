//! The buttons under a reply. They carry no state: the reply is found by its message, so they outlive a restart.

use std::sync::Arc;

use anyhow::{Context as _, Result};
use matins_assistant::{Control, Kind};
use matins_config::say;
use serenity::all::{
    ButtonStyle, ComponentInteraction, Context, CreateActionRow, CreateAllowedMentions, CreateButton,
    CreateInteractionResponse, CreateInteractionResponseFollowup, CreateInteractionResponseMessage,
};

use crate::channels::shared;
use crate::{Bot, address};

const IDS: [(Control, &str); 3] =
    [(Control::Stop, "stop"), (Control::Regenerate, "regenerate"), (Control::Summarise, "summarise")];

pub(crate) fn rows(kind: Option<Kind>) -> Vec<CreateActionRow> {
    let controls: &[Control] = match kind {
        Some(Kind::Writing) => &[Control::Stop],
        Some(Kind::Answer) => &[Control::Regenerate, Control::Summarise],
        Some(Kind::Failure) => &[Control::Regenerate],
        Some(Kind::Notice) | None => return Vec::new(),
    };
    let button = |(control, id): (Control, &str)| {
        let label = match control {
            Control::Stop => say!("button-stop"),
            Control::Regenerate => say!("button-regenerate"),
            Control::Summarise => say!("button-summarise"),
        };
        CreateButton::new(id).label(label).style(ButtonStyle::Secondary)
    };
    vec![CreateActionRow::Buttons(
        IDS.into_iter().filter(|(control, _)| controls.contains(control)).map(button).collect(),
    )]
}

pub(crate) async fn pressed(bot: Arc<Bot>, context: Context, click: ComponentInteraction) {
    if let Err(error) = respond(&bot, &context, &click).await {
        tracing::warn!("a button could not be answered: {}", crate::commands::without_address(&error));
    }
}

async fn respond(bot: &Bot, context: &Context, click: &ComponentInteraction) -> serenity::Result<()> {
    let silent = CreateAllowedMentions::new;
    if let Err(refusal) = bot.caller(click.user.id).person() {
        let message = CreateInteractionResponseMessage::new()
            .content(refusal.to_string())
            .ephemeral(true)
            .allowed_mentions(silent());
        return click.create_response(context, CreateInteractionResponse::Message(message)).await;
    }
    let (acknowledged, done) =
        tokio::join!(click.create_response(context, CreateInteractionResponse::Acknowledge), act(bot, click));
    acknowledged?;
    if let Err(error) = done {
        click
            .create_followup(
                context,
                CreateInteractionResponseFollowup::new()
                    .content(error.to_string())
                    .ephemeral(true)
                    .allowed_mentions(silent()),
            )
            .await?;
    }
    Ok(())
}

async fn act(bot: &Bot, click: &ComponentInteraction) -> Result<()> {
    let (control, _) =
        IDS.into_iter().find(|(_, id)| *id == click.data.custom_id).with_context(|| say!("control-unknown-reply"))?;
    let channel = click.channel_id;
    let readers = if control == Control::Stop { None } else { bot.readers(channel).await.ok() };
    bot.assistant
        .control(
            bot.caller(click.user.id),
            control,
            &click.message.id.to_string(),
            &address(channel),
            readers.unwrap_or_else(|| shared(channel)),
        )
        .await
}
