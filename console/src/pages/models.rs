//! The models in use. Of a key, only its name and whether it is set.

use anyhow::Result;
use matins_assistant::{Command, Order};
use matins_config::say;
use maud::html;
use serde_json::json;

use super::View;
use crate::parts::{badge, table, text};
use crate::visit::Visit;

pub(super) async fn view(visit: &Visit) -> Result<View> {
    let models = visit.assistant.models(visit.caller()).await?;
    let rows = models.iter().map(|it| {
        html! {
            td.wide {
                strong { (it.name) }
                " " @for role in &it.roles { (badge(text(&json!(role)))) " " }
                @if it.resting { span.badge.bad { (say!("console-resting")) } }
            }
            td {
                (it.endpoint.address.as_deref().unwrap_or_default()) " "
                (badge(&if it.local { say!("console-local") } else { say!("console-hosted") }))
            }
            td { @if let Some(name) = &it.endpoint.key_name {
                code { (name) }
                " " @if it.endpoint.has_key { span.badge.good { (say!("console-key-set")) } }
                @else { (badge(&say!("console-key-unset"))) }
            } }
        }
    });
    let above = html! { section.card {
        p { (visit.assistant.model_choice().await.sentence) }
        (table(&say!("console-model-columns"), rows, ""))
        p.faint { (say!("console-keys-advice")) }
        .actions { (visit.button(&say!("console-doctor"), &Command::Night(Order::Doctor { fix: false }))) }
    } };
    Ok(View::fixed(above, json!({ "models": models })))
}
