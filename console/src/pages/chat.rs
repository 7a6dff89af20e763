//! A conversation of the reader's own, which is the same in each of their browsers.

use anyhow::Result;
use matins_assistant::Command;
use matins_config::say;
use maud::html;
use serde_json::json;

use super::View;
use crate::offered::CONVERSATION;
use crate::parts::{empty, markdown};
use crate::visit::Visit;

pub(super) async fn view(visit: &Visit) -> Result<View> {
    let (exchanges, asking) =
        tokio::try_join!(visit.assistant.conversation(&visit.person, CONVERSATION), visit.command(Command::Questions))?;
    let draft = visit.desk.borrow().draft.clone();
    let under_way = exchanges.iter().position(|it| it.outcome.is_none());
    let live = html! {
        @if exchanges.is_empty() { (empty(&say!("console-chat-empty"))) }
        @for (at, it) in exchanges.iter().enumerate() {
            p.asked { (it.asked) }
            .reply {
                @match (&it.reply, &it.outcome, &draft) {
                    (Some(reply), ..) => (markdown(reply)),
                    (None, Some(_), _) => p.faint { (say!("console-no-reply")) },
                    (None, None, Some(draft)) if under_way == Some(at) => (markdown(&draft.text)),
                    _ => p.faint { "…" },
                }
                @if it.outcome.is_some() {
                    a.faint href={ "/turns?id=" (it.turn) } { (visit.time(it.time)) " · " (say!("console-trace")) }
                }
            }
        }
        @for question in &asking.questions { (visit.question(question)) }
    };
    let label = say!("console-message");
    let fields = html! {
        textarea name="text" rows="2" required autofocus aria-label=(label) placeholder=(label) {}
        button { (say!("console-send")) }
    };
    let below = visit.form("field compose", &fields);
    Ok(View { below, ..View::live(live, json!({ "exchanges": exchanges, "questions": asking.questions })) })
}
