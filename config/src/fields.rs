//! Readers for the kinds of value that several tables have.

use std::path::PathBuf;

use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Deserializer, de};
use url::{Origin, Url};

use crate::{full_path, say};

pub(crate) fn web_address<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Url>, D::Error> {
    let url = Url::parse(&String::deserialize(input)?).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.map(Some).ok_or_else(|| de::Error::custom(say!("settings-bad-url")))
}

pub fn pattern<'de, D: Deserializer<'de>>(input: D) -> Result<Regex, D::Error> {
    RegexBuilder::new(&String::deserialize(input)?).case_insensitive(true).build().map_err(de::Error::custom)
}

pub fn one_or_more<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a name or a list of names")]
    enum Names {
        One(String),
        More(Vec<String>),
    }
    Ok(match Names::deserialize(input)? {
        Names::One(name) => vec![name],
        Names::More(names) => names,
    })
}

pub(crate) fn folder<'de, D: Deserializer<'de>>(input: D) -> Result<Option<PathBuf>, D::Error> {
    full_path(&String::deserialize(input)?).map(Some).ok_or_else(|| de::Error::custom(say!("settings-bad-folder")))
}

pub(crate) fn folders<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<PathBuf>, D::Error> {
    #[derive(Deserialize)]
    struct Folder(#[serde(deserialize_with = "folder")] Option<PathBuf>);
    Ok(Vec::deserialize(input)?.into_iter().filter_map(|Folder(path)| path).collect())
}

pub(crate) fn origins<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Origin>, D::Error> {
    #[derive(Deserialize)]
    struct Address(#[serde(deserialize_with = "web_address")] Option<Url>);
    Ok(Vec::deserialize(input)?.into_iter().filter_map(|Address(url)| Some(url?.origin())).collect())
}

/// A WebSocket has an origin of its own, with `ws` or `wss`.
pub(crate) fn origins_or_sockets<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Origin>, D::Error> {
    let origin = |text: &String| {
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "ws" | "wss"));
        url.map(|url| url.origin()).ok_or_else(|| de::Error::custom(say!("settings-bad-url")))
    };
    Vec::<String>::deserialize(input)?.iter().map(origin).collect()
}
