//! The entries of an `.env` file. Its parser drops an unset `$name` from a value without a word.

use anyhow::{Result, anyhow, bail};

use crate::say;

/// Hides a `$` from the parser.
const DOLLAR: &str = "\u{e000}";

type Entry = (String, String);

/// With variables filled in. An error never quotes a line, which is a secret.
pub(crate) fn entries(text: &str) -> Result<Vec<Entry>> {
    let located = |error: dotenvy::Error| {
        let part = if let dotenvy::Error::LineParse(part, _) = &error { part.lines().next() } else { None };
        let line = text.lines().position(|line| line.trim_end().ends_with(part.unwrap_or_default().trim_end()));
        anyhow!(say!("secrets-bad-entry", line = line.unwrap_or_default() + 1))
    };
    let entries = dotenvy::from_read_iter(text.as_bytes()).collect::<Result<Vec<_>, _>>().map_err(located)?;
    for (at, ((name, value), (_, written))) in
        entries.iter().zip(entries_as_written(text).into_iter().flatten()).enumerate()
    {
        let is_set = |after: &str| {
            let name = match after.strip_prefix('{') {
                Some(braced) => braced.split('}').next(),
                None => after.split(|it: char| !it.is_alphanumeric()).next(),
            };
            name.is_some_and(|name| std::env::var_os(name).is_some() || entries[..at].iter().any(|it| it.0 == name))
        };
        if *value != written && !written.split('$').skip(1).all(is_set) {
            bail!(say!("secrets-dollar", name = name));
        }
    }
    Ok(entries)
}

/// With no variable filled in. `None` for one that cannot be read.
pub fn entries_as_written(text: &str) -> Vec<Option<Entry>> {
    let hidden = text.replace('$', DOLLAR).replace(&format!("\\{DOLLAR}"), "\\$");
    let restored = |(name, value): Entry| (name, value.replace(DOLLAR, "$"));
    dotenvy::from_read_iter(hidden.as_bytes()).map(|entry| entry.ok().map(restored)).collect()
}
