//! One skill's folder, in the Agent Skills format.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use matins_config::say;
use matins_store::digest;
use serde::Deserialize;
use serde_json::{Value, json};

pub(super) const FILE: &str = "SKILL.md";
const MOST_FILES: usize = 2000;
const MOST_MB: u64 = 20;
const LONGEST_NAME: usize = 64;
const LONGEST_DESCRIPTION: usize = 1024;
const LEFT_OUT: [&str; 2] = [".git", ".DS_Store"];
const INTERPRETERS: [(&str, &str); 6] =
    [("py", "python3"), ("sh", "bash"), ("js", "node"), ("mjs", "node"), ("rb", "ruby"), ("pl", "perl")];
/// Among `allowed-tools`, in other programs' words and in ours.
const WRITING_TOOLS: [&str; 6] = ["bash", "write", "edit", "shell", "write_file", "edit_file"];

#[derive(Clone, Debug)]
pub struct Skill {
    pub name: String,
    pub description: String,
    pub body: String,
    /// Its `allowed-tools`.
    pub asks_for: String,
    /// Its `compatibility`.
    pub needs: String,
    pub folder: PathBuf,
    /// Within the folder, each with whether it is a script.
    pub files: Vec<(String, bool)>,
    /// Of every file's name, mode and content.
    pub hash: String,
}

#[derive(Deserialize)]
struct FrontMatter {
    name: String,
    description: String,
    #[serde(default, rename = "allowed-tools")]
    allowed_tools: Value,
    #[serde(default)]
    compatibility: Value,
}

impl Skill {
    pub(super) fn read(folder: &Path) -> Result<Self> {
        let mut walk = ignore::WalkBuilder::new(folder);
        walk.standard_filters(false)
            .sort_by_file_path(Path::cmp)
            .filter_entry(|entry| !LEFT_OUT.iter().any(|name| entry.file_name() == *name));
        let (mut files, mut digests, mut size, mut text) = (Vec::new(), Vec::new(), 0, None);
        for entry in walk.build().skip(1) {
            let path = entry?.into_path();
            let (name, metadata) =
                (path.strip_prefix(folder)?.to_string_lossy().into_owned(), path.symlink_metadata()?);
            if metadata.is_dir() {
                continue;
            }
            ensure!(metadata.is_file(), say!("skill-link", path = name));
            size += metadata.len();
            ensure!(
                files.len() < MOST_FILES && size <= MOST_MB << 20,
                say!("skill-too-large", files = MOST_FILES, megabytes = MOST_MB)
            );
            let (content, is_executable) = (std::fs::read(&path)?, metadata.permissions().mode() & 0o100 != 0);
            text = text.or((name == FILE).then(|| matins_host::decode_text(&content).replace("\r\n", "\n")));
            digests.push(json!([name, is_executable, digest(content)]));
            files.push((name.clone(), name != FILE && (is_executable || interpreter(&name).is_some())));
        }
        Self::parse(&text.with_context(|| say!("skill-no-file"))?, folder, files, digest(json!(digests).to_string()))
    }

    /// They come with Matins, and so need no approval.
    pub(super) fn shipped() -> impl Iterator<Item = Self> {
        let texts = [include_str!("../../shipped/interview.md"), include_str!("../../shipped/review-plan.md")];
        texts.into_iter().flat_map(|text| Self::parse(text, Path::new(""), Vec::new(), digest(text)))
    }

    fn parse(text: &str, folder: &Path, files: Vec<(String, bool)>, hash: String) -> Result<Self> {
        let (front, body) = text
            .trim_start()
            .strip_prefix("---")
            .and_then(|rest| rest.split_once("\n---"))
            .with_context(|| say!("skill-no-front-matter"))?;
        let FrontMatter { name, description, allowed_tools, compatibility } =
            serde_yaml_ng::from_str(front).map_err(|error| anyhow!(say!("skill-bad-front-matter", cause = error)))?;
        ensure!(is_name(&name), say!("skill-bad-name", limit = LONGEST_NAME));
        ensure!(
            (1..=LONGEST_DESCRIPTION).contains(&description.trim().chars().count()),
            say!("skill-bad-description", limit = LONGEST_DESCRIPTION)
        );
        let (description, body) = (description.trim().to_owned(), body.trim().to_owned());
        Ok(Self {
            name,
            description,
            body,
            asks_for: words(&allowed_tools),
            needs: words(&compatibility),
            folder: folder.into(),
            files,
            hash,
        })
    }

    /// Whether its scripts may change the workspace, which the owner has then approved along with it.
    pub fn may_write(&self) -> bool {
        self.asks_for.split([' ', ',', '(']).any(|tool| WRITING_TOOLS.contains(&tool.to_lowercase().as_str()))
    }

    pub fn scripts(&self) -> Vec<&str> {
        self.files.iter().filter(|(_, is_script)| *is_script).map(|(name, _)| name.as_str()).collect()
    }
}

pub(super) fn interpreter(file: &str) -> Option<&'static str> {
    let (_, ending) = file.rsplit_once('.')?;
    INTERPRETERS.iter().find(|(known, _)| *known == ending).map(|(_, program)| *program)
}

pub(super) fn is_name(name: &str) -> bool {
    let is_word =
        |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    name.len() <= LONGEST_NAME && name.split('-').all(is_word)
}

fn words(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().to_owned(),
        Value::Array(items) => items.iter().map(words).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}
