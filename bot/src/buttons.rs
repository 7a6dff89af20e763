//! Buttons. None has state on this side, so they outlive a restart, and each press is checked like a command.
//!
//! One under a reply finds that reply by its message. Any other carries its command.

use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use matins_assistant::{Command, Control, FactId, Kind, Letter, Question, Report};
use matins_config::say;
use matins_outbox::Choice;
use serde_json::{Value, json};
use serenity::all::{ActionRowComponent, ComponentInteraction, Context, MessageFlags, ModalInteraction};

use crate::readers::shared;
use crate::responder::{Responder, Shown};
use crate::{Bot, address};

const IDS: [(Control, &str); 4] = [
    (Control::Stop, "stop"),
    (Control::Regenerate, "regenerate"),
    (Control::Summarise, "summarise"),
    (Control::Privately, "privately"),
];
const LONGEST_INPUT: usize = 4000;

pub(crate) fn under(letter: &Letter) -> Vec<Choice> {
    let controls: &[Control] = match letter.kind {
        Kind::Writing => &[Control::Stop],
        Kind::Answer if letter.offers_privacy => &[Control::Regenerate, Control::Summarise, Control::Privately],
        Kind::Answer => &[Control::Regenerate, Control::Summarise],
        Kind::Failure => &[Control::Regenerate],
        Kind::Notice => return letter.question.iter().flat_map(answers_to).collect(),
    };
    let button = |(control, id): (Control, &str)| {
        let label = match control {
            Control::Stop => say!("button-stop"),
            Control::Regenerate => say!("button-regenerate"),
            Control::Summarise => say!("button-summarise"),
            Control::Privately => say!("button-privately"),
        };
        Choice { key: id.to_owned(), label }
    };
    IDS.into_iter().filter(|(control, _)| controls.contains(control)).map(button).collect()
}

pub(crate) fn answers_to(question: &Question) -> Vec<Choice> {
    question.choices.iter().map(|it| carrying(&Command::Decide(question.id, it.key.clone()), &it.label)).collect()
}

pub(crate) fn carrying(command: &Command, label: &str) -> Choice {
    Choice { key: json!(command).to_string(), label: label.to_owned() }
}

pub(crate) async fn pressed(bot: Arc<Bot>, context: Context, click: ComponentInteraction) {
    let responder = Responder { http: &context.http, id: click.id, token: &click.token };
    let is_ephemeral = click.message.flags.is_some_and(|flags| flags.contains(MessageFlags::EPHEMERAL));
    match serde_json::from_str(&click.data.custom_id) {
        Ok(Command::Edit(id, _)) => match edit_form(&bot, &click, id).await {
            Ok(form) => responder.open_form(form).await,
            Err(error) => responder.answer(Shown::AsReply, async { Err(error) }).await,
        },
        Ok(Command::Dev(matins_assistant::Dev::Change(..))) => {
            let label = say!("form-dev");
            responder.open_form(form(&click, label.clone(), json!({ "label": label }))).await;
        }
        Ok(command) => {
            let shown = match command {
                _ if is_ephemeral => Shown::InPlace,
                Command::Decide(..) => Shown::OnFailure,
                _ => Shown::AsReply,
            };
            responder.answer(shown, bot.assistant.command(bot.caller(click.user.id), command)).await;
        }
        Err(_) => responder.answer(Shown::OnFailure, control(&bot, &click)).await,
    }
}

pub(crate) async fn submitted(bot: Arc<Bot>, context: Context, form: ModalInteraction) {
    let work = async {
        let typed = form.data.components.iter().flat_map(|row| &row.components).find_map(|field| match field {
            ActionRowComponent::InputText(input) => input.value.clone(),
            _ => None,
        });
        let command = match serde_json::from_str(&form.data.custom_id) {
            Ok(Command::Edit(id, _)) => Command::Edit(id, typed.unwrap_or_default()),
            Ok(Command::Dev(matins_assistant::Dev::Change(id, _))) => {
                Command::Dev(matins_assistant::Dev::Change(id, typed.unwrap_or_default()))
            }
            _ => anyhow::bail!(say!("command-failed")),
        };
        bot.assistant.command(bot.caller(form.user.id), command).await
    };
    let is_ephemeral =
        form.message.as_ref().and_then(|it| it.flags).is_some_and(|flags| flags.contains(MessageFlags::EPHEMERAL));
    let shown = if is_ephemeral { Shown::InPlace } else { Shown::AsReply };
    Responder { http: &context.http, id: form.id, token: &form.token }.answer(shown, work).await;
}

/// Of one field for text.
fn form(click: &ComponentInteraction, title: String, mut field: Value) -> Value {
    (field["type"], field["custom_id"], field["style"]) = (4.into(), "text".into(), 2.into());
    json!({ "custom_id": click.data.custom_id, "title": title, "components": [{ "type": 1, "components": [field] }] })
}

async fn edit_form(bot: &Bot, click: &ComponentInteraction, id: FactId) -> Result<Value> {
    let text = bot.assistant.fact_of(&bot.assistant.person(bot.caller(click.user.id))?, id).await?.text;
    ensure!(text.chars().count() <= LONGEST_INPUT, say!("form-too-long", limit = LONGEST_INPUT));
    Ok(form(click, say!("form-edit"), json!({ "label": say!("form-fact"), "value": text })))
}

async fn control(bot: &Bot, click: &ComponentInteraction) -> Result<Report> {
    let (caller, channel) = (bot.caller(click.user.id), click.channel_id);
    bot.assistant.person(caller)?;
    let (control, _) =
        IDS.into_iter().find(|(_, id)| *id == click.data.custom_id).with_context(|| say!("control-unknown-reply"))?;
    let readers = if control == Control::Stop { None } else { bot.readers(channel, caller).await.ok() };
    let readers = readers.unwrap_or_else(|| shared(channel, caller));
    bot.assistant.control(caller, control, &click.message.id.to_string(), &address(channel), readers).await?;
    Ok(Report::default())
}
