//! What the pages are made of. Stored text is always escaped, and loads nothing.

use matins_assistant::{Block, Found, excerpt};
use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::Value;
use url::Url;

fn is_web(address: &str) -> bool {
    Url::parse(address).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
}

/// HTML in it is shown as text, and a picture as a link. Only links to the web are links.
pub(crate) fn markdown(text: &str) -> Markup {
    let (mut html, mut links) = (String::new(), Vec::new());
    let events =
        Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).filter_map(|event| match event {
            Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
            Event::SoftBreak => Some(Event::HardBreak),
            // An alignment would be a style, which the content policy forbids.
            Event::Start(Tag::Table(_)) => Some(Event::Start(Tag::Table(Vec::new()))),
            Event::Start(
                Tag::Link { link_type, dest_url, title, id } | Tag::Image { link_type, dest_url, title, id },
            ) => {
                links.push(is_web(&dest_url));
                is_web(&dest_url).then_some(Event::Start(Tag::Link { link_type, dest_url, title, id }))
            }
            Event::End(TagEnd::Link | TagEnd::Image) => links.pop()?.then_some(Event::End(TagEnd::Link)),
            event => Some(event),
        });
    pulldown_cmark::html::push_html(&mut html, events);
    html! { .prose { (PreEscaped(html)) } }
}

/// Matins' own sentences set commands between backticks.
pub(crate) fn sentence(text: &str) -> Markup {
    let pieces = if text.matches('`').count().is_multiple_of(2) { text.split('`').collect() } else { vec![text] };
    html! {
        p { @for (at, piece) in pieces.iter().enumerate() { @if at % 2 == 1 { code { (piece) } } @else { (piece) } } }
    }
}

pub(crate) fn blocks(all: &[Block]) -> Markup {
    html! { @for block in all { @match block {
        Block::Sentence(text) => (sentence(text)),
        Block::Page(text) => (markdown(text)),
        Block::Code(text) => pre tabindex="0" { (text) },
        Block::Link { text, url } if is_web(url) => p.quote { a href=(url) { (text) } },
        Block::Quote(text) | Block::Link { text, .. } => p.quote { (text) },
    } } }
}

pub(crate) fn passages<'a>(all: impl IntoIterator<Item = &'a Found>) -> Markup {
    html! { @for it in all {
        p { strong { (it.source) } " " span.faint { (it.detail) } }
        p.quote { (excerpt(&it.text, 400)) }
    } }
}

pub(crate) fn card(heading: &str, content: &Markup) -> Markup {
    html! { section.card { h2 { (heading) } (content) } }
}

pub(crate) fn empty(advice: &str) -> Markup {
    html! { p.empty { (advice) } }
}

/// The headings are parted by `|`. Without rows, it gives the advice.
pub(crate) fn table(headings: &str, rows: impl IntoIterator<Item = Markup>, advice: &str) -> Markup {
    let rows = Vec::from_iter(rows);
    html! { @if rows.is_empty() { (empty(advice)) } @else { .scroll { table {
        thead { tr { @for heading in headings.split('|') { th scope="col" { (heading.trim()) } } } }
        tbody { @for row in rows { tr { (row) } } }
    } } } }
}

pub(crate) fn tone(state: &str) -> &'static str {
    match state {
        "ran" | "done" | "ok" => "good",
        "failed" | "missed" | "interrupted" => "bad",
        "running" | "waiting" | "review" | "queued" | "proposed" => "busy",
        _ => "faint",
    }
}

pub(crate) fn badge(state: &str) -> Markup {
    html! { @if !state.is_empty() { span.badge.(tone(state)) { (state) } } }
}

pub(crate) fn link(page: &str, parameter: &str, value: &str) -> String {
    format!("/{page}?{}", url::form_urlencoded::Serializer::new(String::new()).append_pair(parameter, value).finish())
}

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn length(millis: Option<u64>) -> String {
    millis
        .map(|millis| if millis < 1000 { format!("{millis} ms") } else { format!("{:.1} s", millis as f64 / 1e3) })
        .unwrap_or_default()
}
