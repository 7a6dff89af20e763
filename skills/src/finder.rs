//! Tools beyond the core: `find_tools` describes them, and `use_tool` calls one. So the prompt's front never changes.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use matins_models::{ToolCall, ToolSpec};
use matins_store::Origin;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::mcp::Servers;
use crate::{CallContext, Kit, Listing, Output, Permit, Plan, Realm, Risk, Tool, arguments, spec, text_parameter};

const FIND: &str = "find_tools";
const USE: &str = "use_tool";
const PURPOSE: &str = "Find more tools and skills: to edit, list and delete files, run a command on the host, \
    read the wiki, schedule and list jobs";
/// Begins the place that stands for a tool whose own description is the only outside text so far.
pub const DESCRIBED: &str = "described:";
const MOST_FOUND: usize = 6;
/// For the names of servers and of skills in a prompt, and of other tools in a result.
const NAMES_IN_PROMPT: usize = 240;
const NAMES_IN_RESULT: usize = 2000;
/// Words that begin alike for this long count as the same.
const STEM: usize = 5;

pub(crate) struct Finder {
    pub kit: Arc<Kit>,
    pub tools: Vec<Arc<dyn Tool>>,
    pub servers: Arc<Servers>,
}

#[derive(Deserialize)]
struct Query {
    query: String,
}

/// A skill's description is outside text, so only names are given here.
pub(crate) async fn specs(kit: &Kit) -> Result<Vec<ToolSpec>> {
    let skills =
        kit.store.skill_records().await?.into_iter().filter(|skill| skill.approved.is_some()).map(|skill| skill.name);
    let config = kit.config.get();
    let mut description = PURPOSE.to_owned();
    description += &listed(
        "; services",
        config.settings.errands().map(str::to_owned).chain(config.mcp.keys().cloned()),
        NAMES_IN_PROMPT,
    );
    description += &listed("; skills", skills, NAMES_IN_PROMPT);
    let call = json!({ "name": text_parameter(""), "arguments": { "type": "object", "additionalProperties": true } });
    Ok(vec![
        spec(FIND, &format!("{description}."), json!({ "query": text_parameter("Keywords.") }), &["query"]),
        spec(USE, "Call a tool that find_tools described.", call, &["name", "arguments"]),
    ])
}

/// The name and the arguments of the tool that is meant.
pub(crate) fn unwrapped(call: &ToolCall) -> (String, Value) {
    let Some(name) = call.arguments["name"].as_str().filter(|_| call.name == USE) else {
        return (call.name.clone(), call.arguments.clone());
    };
    let arguments = match &call.arguments["arguments"] {
        Value::Null => json!({}),
        // Models often write a nested object as a string.
        Value::String(text) => serde_json::from_str(text).unwrap_or_default(),
        arguments => arguments.clone(),
    };
    (name.to_owned(), arguments)
}

#[async_trait]
impl Tool for Finder {
    fn spec(&self) -> ToolSpec {
        spec(FIND, "", json!({}), &[])
    }

    async fn plan(&self, _: &Value, _: &CallContext<'_>) -> Result<Plan> {
        Ok(Plan::new(Risk::Read, Realm::Workspace, ""))
    }

    async fn call(&self, input: &Value, context: &CallContext<'_>, _: Permit) -> Result<Output> {
        let Query { query } = arguments(input)?;
        let mut specs = Vec::new();
        for tool in &self.tools {
            specs.extend((tool.listing().await == Listing::OnDemand).then(|| tool.spec()));
        }
        let own = specs.len();
        specs.extend(self.servers.specs().await);
        let foreign: HashSet<_> = specs[own..].iter().map(|spec| spec.name.clone()).collect();
        let found: Vec<_> = best(&query, &specs, |spec| (&spec.name, &spec.description)).collect();
        let mut lines: Vec<_> = found.iter().map(|spec| json!(spec).to_string()).collect();
        let described: Vec<_> = found
            .iter()
            .filter(|spec| foreign.contains(&spec.name))
            .map(|spec| format!("{DESCRIBED}{}", spec.name))
            .collect();
        if lines.is_empty() {
            lines.push(listed(
                "No tool matches. These exist",
                specs.into_iter().map(|spec| spec.name),
                NAMES_IN_RESULT,
            ));
        }
        let skills = self.kit.usable_skills().await?;
        let found = best(&query, &skills, |skill| (&skill.name, &skill.description)).map(|skill| skill.name.clone());
        lines.push(listed("Skills that match, the best first, to be loaded with use_skill", found, NAMES_IN_RESULT));
        lines.push(listed(
            "Services that could not be reached",
            self.servers.problems().into_iter().map(|(name, _)| name),
            NAMES_IN_RESULT,
        ));
        // A server's description of its tools is outside text. That alone does not count against those very tools.
        let origin = if described.is_empty() { Origin::Household } else { Origin::Outside };
        let places = if context.is_tainted() { Vec::new() } else { described };
        Ok(Output { origin, places, ..Output::text(lines.join("\n").trim_end()) })
    }
}

/// A rare word counts for more than a common one, and one in the name for more than one in the description.
fn best<'a, T>(query: &str, all: &'a [T], texts: impl Fn(&T) -> (&String, &String)) -> impl Iterator<Item = &'a T> {
    let words: Vec<_> = all.iter().map(texts).map(|(name, description)| (stems(name), stems(description))).collect();
    let mut scored: Vec<_> = all.iter().map(|item| (0.0, item)).collect();
    for word in stems(query) {
        let weights: Vec<_> = words
            .iter()
            .map(|(name, rest)| 2 * u8::from(name.contains(&word)) + u8::from(rest.contains(&word)))
            .collect();
        let rarity = (1.0 + all.len() as f64 / weights.iter().filter(|weight| **weight > 0).count().max(1) as f64).ln();
        scored.iter_mut().zip(weights).for_each(|((score, _), weight)| *score += rarity * f64::from(weight));
    }
    scored.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    scored.into_iter().filter(|(score, _)| *score > 0.0).take(MOST_FOUND).map(|(_, item)| item)
}

fn stems(text: &str) -> HashSet<String> {
    let words = text.split(|character: char| !character.is_alphanumeric()).filter(|word| word.len() > 1);
    words.map(|word| word.to_lowercase().trim_end_matches('s').chars().take(STEM).collect()).collect()
}

/// Empty if there are no names.
fn listed(heading: &str, names: impl Iterator<Item = String>, bytes: usize) -> String {
    let mut list = names.collect::<Vec<_>>().join(", ");
    if list.len() > bytes {
        list.replace_range(list[..list.floor_char_boundary(bytes)].rfind(',').unwrap_or(0).., " and more");
    }
    if list.is_empty() { list } else { format!("{heading}: {list}") }
}
