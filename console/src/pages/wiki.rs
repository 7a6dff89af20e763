//! The wiki's pages and its map.

use anyhow::Result;
use matins_assistant::Command;
use matins_config::say;
use maud::{Markup, html};
use serde_json::json;

use super::View;
use crate::parts::{card, empty, link, markdown, text};
use crate::visit::Visit;

pub(super) async fn view(visit: &Visit) -> Result<View> {
    if let Some(name) = &visit.wanted.name {
        let page = visit.command(Command::Page(name.clone())).await?;
        let shown = linked(visit, text(&page.data["name"]), text(&page.data["text"])).await?;
        return Ok(View::fixed(card(text(&page.data["name"]), &shown), page.data));
    }
    let (names, map) = (visit.assistant.page_names(visit.caller()).await?, visit.assistant.map(&visit.person).await?);
    let drawn = if map.nodes.is_empty() { empty(&say!("console-no-map")) } else { crate::pictures::map(&map) };
    let pages = if names.is_empty() { empty(&say!("wiki-empty")) } else { names_of(names.iter()) };
    let above = html! { (card(&say!("console-map"), &drawn)) (card(&say!("console-pages"), &pages)) };
    Ok(View::fixed(above, json!({ "pages": names, "map": map })))
}

fn names_of<'a>(names: impl Iterator<Item = &'a String>) -> Markup {
    html! { .actions { @for name in names { a.button href=(link("wiki", "name", name)) { (name) } } } }
}

/// With the pages that it names beneath it.
async fn linked(visit: &Visit, own: &str, words: &str) -> Result<Markup> {
    let names = visit.assistant.page_names(visit.caller()).await?;
    let is_named = |name: &&String| {
        *name != own && [format!("[[{name}"), format!("{name}.md")].iter().any(|it| words.contains(it))
    };
    Ok(html! { (markdown(words)) (names_of(names.iter().filter(is_named))) })
}
