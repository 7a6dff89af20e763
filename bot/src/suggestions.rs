//! What is offered while a command's option is typed. Each is checked like the command itself.

use serenity::all::CreateAutocompleteResponse as Offer;

use crate::commands::{Context, caller};

const MOST: usize = 25;
const LONGEST: usize = 100;

fn matching(all: impl IntoIterator<Item = impl Into<String>>, typed: &str) -> Offer {
    let typed = typed.trim().to_lowercase();
    let fits = |value: &String| value.to_lowercase().contains(&typed) && value.chars().count() <= LONGEST;
    let values = all.into_iter().map(Into::into).filter(fits).take(MOST);
    values.fold(Offer::new(), |offer, value| offer.add_string_choice(value.clone(), value))
}

pub(crate) async fn pages(context: Context<'_>, typed: &str) -> Offer {
    matching(context.data().assistant.page_names(caller(context)).await.unwrap_or_default(), typed)
}

pub(crate) async fn models(context: Context<'_>, typed: &str) -> Offer {
    let names = context.data().assistant.model_names(caller(context)).await;
    matching(names.map(|names| [names, vec!["default".to_owned()]].concat()).unwrap_or_default(), typed)
}

pub(crate) async fn zones(_: Context<'_>, typed: &str) -> Offer {
    matching(jiff::tz::db().available().map(|name| name.to_string()), &typed.replace(' ', "_"))
}

pub(crate) async fn roles(_: Context<'_>, typed: &str) -> Offer {
    matching(["family", "guest"], typed)
}

pub(crate) async fn answers(_: Context<'_>, typed: &str) -> Offer {
    matching(["mentions", "always", "never", "default"], typed)
}

pub(crate) async fn verbosities(_: Context<'_>, typed: &str) -> Offer {
    matching(["brief", "normal", "detailed"], typed)
}

pub(crate) async fn skills(context: Context<'_>, typed: &str) -> Offer {
    matching(context.data().assistant.skill_names(caller(context)).await.unwrap_or_default(), typed)
}

pub(crate) async fn jobs(context: Context<'_>, typed: &str) -> Offer {
    matching(context.data().assistant.job_names(caller(context)).unwrap_or_default(), typed)
}

pub(crate) async fn watches(context: Context<'_>, typed: &str) -> Offer {
    matching(context.data().assistant.watch_names(caller(context)).await.unwrap_or_default(), typed)
}

pub(crate) async fn job_actions(_: Context<'_>, typed: &str) -> Offer {
    matching(["pause", "resume", "remove"], typed)
}

pub(crate) async fn severities(_: Context<'_>, typed: &str) -> Offer {
    matching(["info", "warning", "critical"], typed)
}

pub(crate) async fn watch_actions(_: Context<'_>, typed: &str) -> Offer {
    matching(["restart", "logs", "diagnose", "pause", "resume", "remove"], typed)
}

pub(crate) async fn watch_kinds(_: Context<'_>, typed: &str) -> Offer {
    matching("http tcp process unit user_unit container command disk memory certificate file".split(' '), typed)
}

pub(crate) async fn teams(context: Context<'_>, typed: &str) -> Offer {
    matching(context.data().assistant.team_names(caller(context)), typed)
}

pub(crate) async fn lists(_: Context<'_>, typed: &str) -> Offer {
    matching(["reports", "decisions", "proposals", "forecasts"], typed)
}

pub(crate) async fn voices(_: Context<'_>, typed: &str) -> Offer {
    matching(["text", "when-spoken-to", "always"], typed)
}
