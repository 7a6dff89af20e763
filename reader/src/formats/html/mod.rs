//! Web pages and the chapters of e-books: which parts of them are content.

mod tree;
mod writer;

use encoding_rs::Encoding;

use self::tree::Node;
use self::writer::{words, write};
use crate::draft::Draft;
use crate::problem::Problem;

pub(super) fn read_page(bytes: &[u8], draft: &mut Draft) -> Result<(), Problem> {
    let page = parse(bytes)?;
    draft.title(&page.named("title").next().as_ref().map(words).unwrap_or_default());
    let Some(body) = page.named("body").next() else { return Ok(()) };
    body.remove(is_navigation);
    for header in body.named("header") {
        header.remove(|node| matches!(node.name(), "ul" | "label"));
    }
    let size = |node: &Node| words(node).split_whitespace().map(str::len).sum::<usize>();
    let is_main = |node: &Node| node.name() == "main" || node.attribute("role").as_deref() == Some("main");
    // Some pages mark a mere teaser as their main part.
    let main = body.all().find(|node| is_main(node) && size(node) * 2 > size(&body));
    if main.is_none() {
        body.remove(|node| node.name() == "footer");
    }
    write(&main.unwrap_or(body), draft);
    Ok(())
}

pub(super) fn read_whole(bytes: &[u8], draft: &mut Draft) -> Result<(), Problem> {
    let page = parse(bytes)?;
    page.named("body").for_each(|body| write(&body, draft));
    Ok(())
}

fn parse(bytes: &[u8]) -> Result<Node, Problem> {
    let mut page = Node::parse(&super::text(bytes)?);
    // Saving a page as UTF-8 leaves its old declaration in place.
    if let Some(encoding) = declared_charset(&page).filter(|_| str::from_utf8(bytes).is_err()) {
        page = Node::parse(&encoding.decode(bytes).0);
    }
    page.remove(is_unseen);
    Ok(page)
}

fn declared_charset(page: &Node) -> Option<&'static Encoding> {
    let label = page.named("meta").find_map(|meta| {
        let in_content = || Some(meta.attribute("content")?.to_lowercase().split_once("charset=")?.1.to_owned());
        meta.attribute("charset").or_else(in_content)
    })?;
    Encoding::for_label(label.as_bytes()).filter(|encoding| encoding.output_encoding() != encoding_rs::UTF_8)
}

/// Ruby annotations are seen, but would split the words under them.
fn is_unseen(node: &Node) -> bool {
    ["script", "style", "noscript", "svg", "iframe", "select", "rt", "rp", "annotation"].contains(&node.name())
        || node.attribute("hidden").is_some_and(|how| how != "until-found")
}

fn is_navigation(node: &Node) -> bool {
    let role = node.attribute("role").unwrap_or_default();
    let classes = node.attribute("class").unwrap_or_default();
    matches!(node.name(), "nav" | "dialog")
        || matches!(role.as_str(), "navigation" | "banner" | "contentinfo" | "search" | "menu")
        || classes.split_whitespace().any(|class| class == "noprint" || class.contains("editsection"))
}

/// The words of a short fragment, such as a feed's summary.
pub fn html_text(fragment: &str) -> String {
    let page = Node::parse(&fragment.replace("<p", " <p").replace("<br", " <br").replace("<li", " <li"));
    page.remove(is_unseen);
    page.all().filter_map(|node| node.text()).collect()
}
