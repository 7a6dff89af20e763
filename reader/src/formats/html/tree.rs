//! A parsed page.

use html5ever::tendril::TendrilSink;
use markup5ever_rcdom::{Handle, NodeData, RcDom};

#[derive(Clone)]
pub(super) struct Node(Handle);

impl Node {
    /// The root. Dropping it empties every node below it.
    pub fn parse(markup: &str) -> Self {
        Self(html5ever::parse_document(RcDom::default(), Default::default()).one(close_empty_tags(markup)).document)
    }

    /// Empty unless it is an element.
    pub fn name(&self) -> &str {
        if let NodeData::Element { name, .. } = &self.0.data { &name.local } else { "" }
    }

    pub fn attribute(&self, name: &str) -> Option<String> {
        let NodeData::Element { attrs, .. } = &self.0.data else { return None };
        attrs.borrow().iter().find(|known| &*known.name.local == name).map(|known| known.value.to_string())
    }

    /// `None` unless it is a text node.
    pub fn text(&self) -> Option<String> {
        if let NodeData::Text { contents } = &self.0.data { Some(contents.borrow().to_string()) } else { None }
    }

    pub fn children(&self) -> Vec<Self> {
        self.0.children.borrow().iter().cloned().map(Self).collect()
    }

    /// Itself and everything below it, in the page's order.
    pub fn all(&self) -> impl Iterator<Item = Self> + use<> {
        let mut pending = vec![self.clone()];
        std::iter::from_fn(move || pending.pop().inspect(|node| pending.extend(node.children().into_iter().rev())))
    }

    pub fn named(&self, name: &'static str) -> impl Iterator<Item = Self> + use<> {
        self.all().filter(move |node| node.name() == name)
    }

    pub fn remove(&self, unwanted: impl Fn(&Self) -> bool) {
        for node in self.all().collect::<Vec<_>>() {
            node.0.children.borrow_mut().retain(|child| !unwanted(&Self(child.clone())));
        }
    }
}

/// XHTML allows `<title/>` and `<script/>`, after which an HTML parser takes the rest of the file for their content.
fn close_empty_tags(markup: &str) -> String {
    let mut closed = String::with_capacity(markup.len());
    for piece in markup.split_inclusive("/>") {
        closed += piece;
        let tag = piece.rsplit('<').next().filter(|tag| tag.find('>') == Some(tag.len().wrapping_sub(1)));
        if let Some(name @ ("title" | "script" | "style")) = tag.and_then(|tag| tag.split([' ', '/', '\n']).next()) {
            closed += &format!("</{name}>");
        }
    }
    closed
}
