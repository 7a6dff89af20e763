//! Keys and tokens, from the environment and the data folder's `.env`.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use anyhow::{Context, anyhow};

use crate::say;

const SECRET_WORDS: [&str; 5] = ["KEY", "TOKEN", "SECRET", "PASSWORD", "CREDENTIAL"];
/// Anything shorter turns up in ordinary text.
const SHORTEST: usize = 8;

/// A value that `Debug` never prints.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(…)")
    }
}

/// The file's values never enter the process environment, so no child process inherits them.
#[derive(Clone, Debug, Default)]
pub struct Secrets(HashMap<String, Secret>);

impl Secrets {
    pub(crate) fn load(path: &Path) -> anyhow::Result<Self> {
        let Some(text) = crate::settings::read_if_present(path)? else { return Ok(Self::default()) };
        dotenvy::from_read_iter(text.as_bytes())
            .enumerate()
            // The parser's own error quotes the line, which is a secret.
            .map(|(at, entry)| {
                entry
                    .map(|(name, value)| (name, Secret(value)))
                    .map_err(|_| anyhow!(say!("secrets-bad-entry", entry = at + 1)))
            })
            .collect::<anyhow::Result<_>>()
            .map(Self)
            .with_context(|| path.display().to_string())
    }

    /// Every value that must not be stored or sent on: the file's, and those of variables that are named like secrets.
    pub fn known(&self) -> Vec<Secret> {
        let from_file = self.0.iter().map(|(name, secret)| (name.clone(), secret.0.clone()));
        let inherited =
            std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        let is_secret = |name: &str| SECRET_WORDS.iter().any(|word| name.to_uppercase().contains(word));
        let is_address = |name: &str| name.ends_with("_URL") || name.ends_with("_HOST");
        let all = from_file.filter(|(name, _)| !is_address(name)).chain(inherited.filter(|(name, _)| is_secret(name)));
        all.map(|(_, value)| Secret(value.trim().to_owned())).filter(|secret| secret.0.len() >= SHORTEST).collect()
    }

    /// The environment wins over the file. A blank value counts as unset.
    pub fn get(&self, name: &str) -> Option<Secret> {
        let from_file = self.0.get(name).map(|secret| secret.0.clone());
        [std::env::var(name).ok(), from_file]
            .into_iter()
            .flatten()
            .map(|value| value.trim().to_owned())
            .find(|value| !value.is_empty())
            .map(Secret)
    }
}
