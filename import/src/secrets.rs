//! The keys and tokens that a source holds.

use std::collections::BTreeMap;
use std::path::Path;

use matins_config::say;

use crate::{Belongings, Thing};

const WORDS: [&str; 8] = ["KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL", "AUTH", "COOKIE", "WEBHOOK"];

pub fn names_secret(name: &str) -> bool {
    WORDS.iter().any(|word| name.to_uppercase().contains(word))
}

/// Such as `--api-key`, `TOKEN=…` or an address with a query.
pub fn passes_secret(word: &str) -> bool {
    let name = word.split_once('=').map(|(name, _)| name).or(word.strip_prefix('-'));
    !word.contains("${") && (name.is_some_and(names_secret) || word.contains("://") && word.contains('?'))
}

pub fn variable(name: &str) -> String {
    let name = name.to_uppercase().replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    if name.starts_with(|it: char| it.is_ascii_digit()) { format!("_{name}") } else { name }
}

impl Belongings {
    /// A value that only points to another variable is none.
    pub(crate) fn secret(&mut self, name: &str, value: &str) {
        let name = if name == "DISCORD_BOT_TOKEN" { "DISCORD_TOKEN" } else { name };
        if names_secret(name) && !value.trim().is_empty() && !value.contains("${") {
            self.add(&variable(name), Thing::Secret(value.to_owned()));
        }
    }

    /// Takes the secrets of an `.env` file, and gives all of its variables.
    pub(crate) fn environment(&mut self, path: &Path) -> BTreeMap<String, String> {
        let text = self.text(path).unwrap_or_default();
        let entries = matins_config::entries_as_written(&text);
        let bad = entries.iter().filter(|entry| entry.is_none()).count();
        if bad > 0 {
            self.skip(&self.label(path), say!("import-bad-lines", count = bad));
        }
        let variables: BTreeMap<_, _> = entries.into_iter().flatten().collect();
        variables.iter().for_each(|(name, value)| self.secret(name, value));
        variables
    }
}
