//! A PDF's outline.

use std::collections::{HashMap, HashSet};

use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::{self, Array, Dict, Object, ObjectIdentifier};

pub(super) struct Bookmark {
    pub title: String,
    pub level: usize,
    /// From 0.
    pub page: usize,
}

pub(super) fn of(pdf: &Pdf) -> Vec<Bookmark> {
    let Some(catalog) = pdf.xref().get::<Dict>(pdf.xref().root_id()) else { return Vec::new() };
    let Some(outline) = catalog.get::<Dict>("Outlines") else { return Vec::new() };
    let pages: HashMap<_, _> = pdf.pages().iter().zip(0..).map(|(page, index)| (page.raw().obj_id(), index)).collect();
    let named = named_destinations(&catalog);
    let (mut bookmarks, mut seen) = (Vec::new(), HashSet::new());
    let mut pending = Vec::from_iter(outline.get::<Dict>("First").map(|first| (first, 1)));
    while let Some((item, level)) = pending.pop() {
        // Damaged files have loops.
        if !seen.insert(item.obj_id()) {
            continue;
        }
        pending.extend(item.get::<Dict>("Next").map(|next| (next, level)));
        pending.extend(item.get::<Dict>("First").map(|child| (child, level + 1)));
        let destination = item.get::<Object>("Dest").or_else(|| item.get::<Dict>("A")?.get("D"));
        let target = destination.and_then(|destination| match &destination {
            Object::String(name) => named.get(name.as_bytes()).copied(),
            Object::Name(name) => page_of(catalog.get::<Dict>("Dests")?.get(name)?),
            _ => page_of(destination),
        });
        if let (Some(&page), Some(title)) =
            (target.and_then(|id| pages.get(&Some(id))), item.get::<object::String>("Title"))
        {
            bookmarks.push(Bookmark { title: decode(title.as_bytes()), level, page });
        }
    }
    bookmarks
}

fn named_destinations(catalog: &Dict) -> HashMap<Vec<u8>, ObjectIdentifier> {
    let (mut named, mut seen) = (HashMap::new(), HashSet::new());
    let mut pending = Vec::from_iter(catalog.get::<Dict>("Names").and_then(|names| names.get::<Dict>("Dests")));
    while let Some(node) = pending.pop() {
        let (kids, entries) = (node.get::<Array>("Kids"), node.get::<Array>("Names"));
        let kids = kids.iter().flat_map(Array::filter_iter::<Dict>);
        pending.extend(kids.filter(|kid| seen.insert(kid.obj_id())));
        let mut entries = entries.iter().flat_map(Array::filter_iter::<Object>);
        while let (Some(Object::String(name)), Some(destination)) = (entries.next(), entries.next()) {
            named.extend(page_of(destination).map(|page| (name.as_bytes().to_vec(), page)));
        }
    }
    named
}

fn page_of(destination: Object) -> Option<ObjectIdentifier> {
    let array = match destination {
        Object::Dict(wrapper) => wrapper.get::<Array>("D")?,
        other => other.into_array()?,
    };
    Some(array.raw_iter().next()?.as_obj_ref()?.into())
}

/// Titles are Unicode with a byte order mark, or else in PDF's own encoding, whose letters are those of Windows-1252.
pub(super) fn decode(title: &[u8]) -> String {
    encoding_rs::WINDOWS_1252.decode(title).0.replace('\0', "")
}
