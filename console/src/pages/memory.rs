//! Facts and their sources, and a search of everything that the reader may recall.

use anyhow::Result;
use matins_assistant::{Command, Depth, FactId, excerpt};
use matins_config::say;
use maud::html;
use serde_json::json;

use super::View;
use crate::parts::{badge, blocks, card, list, passages, table, text};
use crate::visit::Visit;

const HITS: usize = 10;

pub(super) async fn view(visit: &Visit) -> Result<View> {
    if let Some(id) = visit.wanted.id {
        return fact(visit, FactId(id)).await;
    }
    let query = visit.wanted.q.as_deref().map(str::trim).filter(|it| !it.is_empty());
    let facts = visit
        .command(query.map_or(Command::Facts(visit.wanted.page.unwrap_or(1)), |it| Command::FindFacts(it.to_owned())));
    let search = async {
        match query {
            Some(query) => visit.assistant.search(visit.caller(), query, HITS, Depth::Quick).await,
            None => Ok(Vec::new()),
        }
    };
    let (mut facts, mut found) = tokio::try_join!(facts, search)?;
    facts.actions.retain(|action| !matches!(action.command, Command::Fact(_)));
    found.retain(|hit| list(&facts.data).iter().all(|fact| !hit.text.contains(text(&fact["text"]))));
    let rows = list(&facts.data).iter().map(|it| {
        html! {
            td.wide { a href={ "/memory?id=" (it["id"]) } { (excerpt(text(&it["text"]), 200)) } }
            td { (text(&it["topic"])) } td { (visit.time_in(&it["since"])) }
            td {
                @if it["pinned"] == true { (badge(&say!("console-pinned"))) }
                @if it["shared"] == true { (badge(&say!("console-shared"))) }
            }
        }
    });
    let advice = if query.is_some() { say!("console-no-such-fact") } else { say!("console-no-facts") };
    let remember = Command::Remember { text: String::new(), share: false };
    let listed = card(
        &say!("console-facts"),
        &html! {
            @if !list(&facts.data).is_empty() { .faint { (blocks(&facts.blocks[..1])) } }
            (table(&say!("console-fact-columns"), rows, &advice)) (visit.buttons(&facts.actions))
        },
    );
    let above = html! {
        form.field role="search" {
            input type="search" name="q" value=[query] aria-label=(say!("console-search"))
                placeholder=(say!("console-search-hint"));
            button { (say!("console-search")) }
        }
        @if query.is_some() { (listed) }
        @if !found.is_empty() { (card(&say!("console-passages-found"), &passages(&found))) }
        (visit.field(&say!("console-remember"), &remember, "", &say!("console-remember-hint")))
        (visit.field(&say!("button-forget"), &Command::Forget(String::new()), "", &say!("console-forget-hint")))
    };
    // A search is not made again at each change.
    let live = query.is_none().then_some(listed);
    Ok(View { live, ..View::fixed(above, json!({ "facts": facts.data, "passages": found })) })
}

async fn fact(visit: &Visit, id: FactId) -> Result<View> {
    let mut report = visit.command(Command::Fact(id)).await?;
    for action in &mut report.actions {
        if let Command::Edit(_, words) = &mut action.command {
            text(&report.data["text"]).clone_into(words);
        }
    }
    Ok(View::fixed(html! { section.card { (visit.report(&report)) } }, report.data))
}
