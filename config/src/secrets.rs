//! Keys and tokens, from the environment and the data folder's `.env`, and how to tell that a text holds one.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, anyhow};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use regex::{Captures, Regex};

use crate::say;
use crate::text::regex;

const SECRET_WORDS: [&str; 6] = ["KEY", "TOKEN", "SECRET", "PASSWORD", "CREDENTIAL", "AUTHORIZATION"];
/// Anything shorter turns up in ordinary text.
const SHORTEST: usize = 8;
const HIDDEN: &str = "[a secret]";

/// A value that `Debug` never prints.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Secret {
    fn from(value: &str) -> Self {
        Self(value.to_owned())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(…)")
    }
}

/// The file's values never enter the process environment, so no child process inherits them.
#[derive(Clone, Debug, Default)]
pub struct Secrets {
    file: HashMap<String, Secret>,
    /// Every spelling of every value that must not be stored or sent on.
    known: Vec<Secret>,
}

impl Secrets {
    /// The variables that are `named` hold secrets whatever they are called. So may the values from `elsewhere`.
    pub(crate) fn load<'a>(
        path: &Path,
        named: impl Iterator<Item = &'a String>,
        elsewhere: impl Iterator<Item = (&'a str, &'a String)>,
    ) -> anyhow::Result<Self> {
        let text = crate::read_if_present(path)?.unwrap_or_default();
        let entries = crate::env_file::entries(&text).with_context(|| path.display().to_string())?;
        let file = entries.into_iter().map(|(name, value)| (name, Secret(value))).collect();
        let mut secrets = Self { file, known: Vec::new() };

        let is_plain_address = |name: &str, value: &str| {
            (name.ends_with("_URL") || name.ends_with("_HOST")) && !value.contains('@') && !name.contains("HOOK")
        };
        let is_secret = |(name, value): &(String, String)| {
            SECRET_WORDS.iter().any(|word| name.to_uppercase().contains(word))
                && !value.starts_with('/')
                && !value.contains("${")
        };
        let from_file = secrets.file.iter().filter(|(name, secret)| !is_plain_address(name, &secret.0));
        let inherited =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let filled = |(name, value): (&str, &String)| Some((name.to_owned(), secrets.expanded(value).ok()?));
        let others: Vec<_> = inherited.chain(elsewhere.filter_map(filled)).collect();
        let addresses = others.iter().map(|(_, value)| value).chain(secrets.file.values().map(|secret| &secret.0));
        let passwords: Vec<_> =
            addresses.filter_map(|value| Some(url::Url::parse(value).ok()?.password()?.to_owned())).collect();
        let others = others.into_iter().filter(is_secret);
        let values = from_file.map(|(_, secret)| secret.0.clone()).chain(others.map(|(_, value)| value));
        let values = values.chain(passwords).chain(named.filter_map(|name| Some(secrets.get(name)?.0)));
        let mut known: Vec<_> =
            values.flat_map(|value| spellings(value.trim().trim_start_matches("Bearer "))).collect();
        known.sort_by_key(|spelling| std::cmp::Reverse(spelling.len()));
        secrets.known = known.into_iter().map(Secret).collect();
        Ok(secrets)
    }

    /// The environment wins over the file. A blank value counts as unset.
    pub fn get(&self, name: &str) -> Option<Secret> {
        let from_file = self.file.get(name).map(|secret| secret.0.clone());
        let values = [std::env::var(name).ok(), from_file].into_iter().flatten();
        values.map(|value| value.trim().to_owned()).find(|value| !value.is_empty()).map(Secret)
    }

    /// Whether the text holds a known secret: as it is, in another case, percent-encoded, in hex or in base64.
    pub fn is_in(&self, text: &str) -> bool {
        let decoded = percent_encoding::percent_decode_str(text).decode_utf8_lossy();
        let texts = [text.to_lowercase(), decoded.to_lowercase()];
        self.known.iter().any(|secret| texts.iter().any(|text| text.contains(&secret.0.to_lowercase())))
    }

    pub fn redacted<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let hide = |text: Cow<'a, str>, Secret(secret): &Secret| {
            if text.contains(secret) { text.replace(secret, HIDDEN).into() } else { text }
        };
        self.known.iter().fold(text.into(), hide)
    }

    /// Fills in `${NAME}` and `${NAME:-default}`.
    pub fn expanded(&self, text: &str) -> anyhow::Result<String> {
        static VARIABLE: LazyLock<Regex> = LazyLock::new(|| regex(r"\$\{(?:env:)?([A-Za-z0-9_]+)(?::-([^}]*))?\}"));
        let mut missing = None;
        let filled = VARIABLE.replace_all(text, |found: &Captures| {
            let value = self.get(&found[1]).map(|secret| secret.0).or(found.get(2).map(|it| it.as_str().to_owned()));
            missing = missing.take().or(value.is_none().then(|| found[1].to_owned()));
            value.unwrap_or_default()
        });
        missing.map_or(Ok(filled.into_owned()), |name| Err(anyhow!(say!("secrets-unset", name = name))))
    }
}

fn spellings(value: &str) -> Vec<String> {
    if value.len() < SHORTEST {
        return Vec::new();
    }
    // Within a longer text, its base64 depends on where in a group of three bytes it begins.
    let encoded = (0..3).map(|skipped| {
        let rest = &value.as_bytes()[skipped..];
        BASE64_STANDARD_NO_PAD.encode(&rest[..rest.len() / 3 * 3])
    });
    let hex = value.bytes().map(|byte| format!("{byte:02x}")).collect();
    let escaped = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
    [value.to_owned(), value.to_uppercase(), escaped, hex]
        .into_iter()
        .chain(encoded.filter(|text| text.len() >= SHORTEST))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_found_in_its_usual_encodings() {
        let value = "pale/heron+41z9";
        let secrets = Secrets { known: spellings(value).into_iter().map(Secret).collect(), ..Secrets::default() };
        let encoded = ["", "a", "a=", "ab="].map(|before| BASE64_STANDARD_NO_PAD.encode(format!("{before}{value}\n")));
        for text in encoded.iter().map(String::as_str).chain(["?k=pale%2Fheron%2B41z9", "PALE/HERON+41Z9"]) {
            assert!(secrets.is_in(text), "{text}");
        }
        assert!(!secrets.is_in("a pale heron"));
        assert_eq!(secrets.redacted("KEY=pale/heron+41z9\n"), "KEY=[a secret]\n");
    }
}
