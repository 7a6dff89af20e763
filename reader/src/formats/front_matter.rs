//! The YAML properties at the top of a Markdown note.

use serde_yaml_ng::{Mapping, Value};

pub(super) struct FrontMatter {
    pub title: Option<String>,
    /// A line for each property: `tags: garden, spring`.
    pub text: String,
}

/// The front matter, and the note below it.
pub(super) fn split(note: &str) -> Option<(FrontMatter, &str)> {
    let (fence, rest) = note.trim_start_matches('\n').split_once('\n')?;
    if fence.trim_end() != "---" {
        return None;
    }
    let mut lines = rest.split_inclusive('\n');
    let length = lines.by_ref().take_while(|line| !matches!(line.trim_end(), "---" | "...")).map(str::len).sum();
    let (yaml, closed) = rest.split_at(length);
    let body = closed.get(3..)?;
    let front_matter = match serde_yaml_ng::from_str::<Mapping>(yaml) {
        Ok(properties) => FrontMatter { title: properties.get("title").map(words), text: pairs(&properties, "\n") },
        // People write `title: Plans: 2026`, which is no YAML but reads well as it is.
        Err(_) => FrontMatter { title: None, text: yaml.to_owned() },
    };
    Some((front_matter, body))
}

fn pairs(properties: &Mapping, between: &str) -> String {
    let pairs = properties.iter().map(|(name, value)| (words(name), words(value)));
    let set = pairs.filter(|(_, value)| !value.is_empty());
    set.map(|(name, value)| format!("{name}: {value}")).collect::<Vec<_>>().join(between)
}

fn words(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Bool(truth) => truth.to_string(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => text.trim().to_owned(),
        Value::Sequence(items) => match items.as_slice() {
            // To YAML, an unquoted `[[link]]` is a list in a list.
            [inner @ Value::Sequence(_)] => format!("[[{}]]", words(inner).trim_matches(['[', ']'])),
            _ => items.iter().map(words).collect::<Vec<_>>().join(", "),
        },
        Value::Mapping(properties) => pairs(properties, ", "),
        Value::Tagged(tagged) => words(&tagged.value),
    }
}
