//! A page's accessibility tree as text.

use std::collections::HashMap;

use serde_json::{Value, json};

const ACTIVE: [&str; 16] = [
    "link",
    "button",
    "textbox",
    "searchbox",
    "checkbox",
    "radio",
    "combobox",
    "listbox",
    "option",
    "menuitem",
    "tab",
    "switch",
    "slider",
    "spinbutton",
    "treeitem",
    "DisclosureTriangle",
];
const CHALLENGES: [&str; 8] = [
    "captcha",
    "verify you are human",
    "verify that you are human",
    "are you a robot",
    "not a robot",
    "just a moment...",
    "security challenge",
    "unusual traffic",
];
/// A longer page only speaks of such things.
const LONGEST_CHALLENGE: usize = 1500;

/// A line for each thing in reading order. What can be used has its number in brackets.
pub(super) fn outline(nodes: &[Value]) -> String {
    let by_id: HashMap<_, _> = nodes.iter().map(|node| (node["nodeId"].as_str(), node)).collect();
    let (mut lines, mut stack) = (Vec::new(), Vec::from_iter(nodes.first().map(|root| (root, ""))));
    while let Some((node, above)) = stack.pop() {
        let [role, name] = ["role", "name"].map(|key| node[key]["value"].as_str().unwrap_or_default());
        let value = Some(&node["value"]["value"])
            .filter(|it| !it.is_null() && **it != "")
            .map(|it| format!(" = {it}"))
            .unwrap_or_default();
        let properties = node["properties"].as_array().into_iter().flatten();
        let is_set = |it: &&Value| {
            ["checked", "disabled", "selected"].iter().any(|key| it["name"] == *key)
                && [json!(true), json!("true")].contains(&it["value"]["value"])
        };
        let states: String =
            properties.filter(is_set).map(|it| format!(" ({})", it["name"].as_str().unwrap_or_default())).collect();
        match role {
            _ if node["ignored"] == true => {}
            _ if ACTIVE.contains(&role) => {
                lines.push(format!("[{}] {role} {name:?}{value}{states}", node["backendDOMNodeId"]))
            }
            "StaticText" if !above.contains(name.trim()) => lines.push(name.trim().to_owned()),
            "heading" | "image" | "Iframe" | "dialog" | "RootWebArea" if !name.is_empty() => {
                lines.push(format!("{}: {name}", role.replace("RootWebArea", "title")))
            }
            _ => {}
        }
        let shown = if ACTIVE.contains(&role) || role == "heading" { name } else { above };
        let children = node["childIds"]
            .as_array()
            .into_iter()
            .flatten()
            .rev()
            .filter(|_| !["textbox", "searchbox"].contains(&role));
        stack.extend(children.filter_map(|id| Some((*by_id.get(&id.as_str())?, shown))));
    }
    lines.join("\n")
}

pub(super) fn wants_a_human(outline: &str) -> bool {
    let text = outline.to_lowercase().replace("protected by recaptcha", "");
    text.len() < LONGEST_CHALLENGE && CHALLENGES.iter().any(|sign| text.contains(sign))
}
