//! Notes as Markdown files in a folder. They are only ever added to.

use std::io::Write;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use cap_std::fs::{Dir, OpenOptions};
use matins_config::{NotesSettings, say};
use matins_skills::{CallContext, Output, Permit, Plan, Risk, ToolSpec, arguments, spec, text_parameter};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::task::spawn_blocking;

use crate::Errands;
use crate::errands::usable;
use crate::tool::{Service, one_line};

const MOST_LISTED: usize = 60;

pub(crate) struct Tools(pub Arc<Errands>);

#[derive(Deserialize)]
struct Input {
    #[serde(default)]
    title: String,
    #[serde(default)]
    text: String,
    #[serde(default)]
    from: usize,
}

fn open(notes: &NotesSettings) -> Result<Dir> {
    let folder = notes.folder.as_ref().context("no folder")?;
    std::fs::create_dir_all(folder)
        .and_then(|()| Dir::open_ambient_dir(folder, cap_std::ambient_authority()))
        .with_context(|| folder.display().to_string())
}

/// The newest first.
fn titles(folder: &Dir) -> Result<Vec<String>> {
    let mut files = Vec::from_iter(folder.entries()?.flatten());
    files.sort_by_cached_key(|file| std::cmp::Reverse(file.metadata().and_then(|it| it.modified()).ok()));
    Ok(files.iter().filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".md")?.to_owned())).collect())
}

/// The file of the note that has this title in any case, or of a new one.
fn file_of(folder: &Dir, title: &str) -> Result<String> {
    let name =
        one_line(&title.trim_end_matches(".md").replace(['/', '\\', ':', '*', '?', '"', '<', '>', '|'], " "), 80)
            .trim_start_matches(['.', ' '])
            .to_owned();
    ensure!(!name.is_empty(), "Give a title.");
    Ok(titles(folder)?
        .into_iter()
        .find(|known| known == title || known.to_lowercase() == name.to_lowercase())
        .unwrap_or(name)
        + ".md")
}

pub(crate) fn examine(notes: &NotesSettings) -> Result<String> {
    Ok(say!("check-notes", count = titles(&open(notes)?)?.len()))
}

fn work(tool: &str, folder: &Dir, Input { title, text, from }: Input) -> Result<Output> {
    let read = |file: &str| folder.read(file).map(|bytes| matins_host::decode_text(&bytes));
    Ok(match tool {
        "notes_add" => {
            let file = file_of(folder, &title)?;
            let lead = read(&file).map_or_else(
                |_| format!("# {}\n\n", one_line(&title, 200)),
                |known| if known.ends_with('\n') { "" } else { "\n" }.to_owned(),
            );
            writeln!(
                folder.open_with(&file, OpenOptions::new().create(true).append(true))?,
                "{lead}{}",
                text.trim_end()
            )?;
            Output::text(format!("It is in {file}."))
        }
        _ if !title.is_empty() => Output::part(
            &read(&file_of(folder, &title)?).context("There is no such note. Leave the title out to list them.")?,
            from,
        ),
        _ => {
            let holds = |title: &String| {
                format!("{title}\n{}", read(&format!("{title}.md")).unwrap_or_default())
                    .to_lowercase()
                    .contains(&text.to_lowercase())
            };
            Output::text(format!(
                "Notes: {:?}",
                Vec::from_iter(titles(folder)?.into_iter().filter(holds).take(MOST_LISTED))
            ))
        }
    })
}

#[async_trait]
impl Service for Tools {
    fn specs(&self) -> Vec<ToolSpec> {
        let text = text_parameter("");
        vec![
            spec(
                "notes_add",
                "Write a Markdown note, or add to the one with that title, such as a list of tasks.",
                json!({ "title": text, "text": text }),
                &["title", "text"],
            ),
            spec(
                "notes_read",
                "Read a note by its title; without one, list the notes that hold the text.",
                json!({ "title": text, "text": text, "from": { "type": "integer" } }),
                &[],
            ),
        ]
    }

    async fn plan(&self, tool: &str, input: &Value, context: &CallContext<'_>) -> Result<Plan> {
        let (Input { title, text, .. }, config) = (arguments(input)?, self.0.config.get());
        let realm = self.0.realm(&usable(&config.settings.notes, context.caller), context).await?;
        Ok(match tool {
            "notes_add" => Plan::new(Risk::Change, realm, &title)
                .showing(say!("dry-run-note", title = one_line(&title, 80)), &text),
            _ => Plan::new(Risk::Read, realm, ""),
        })
    }

    async fn call(&self, tool: &str, input: &Value, context: &CallContext<'_>, _: Permit) -> Result<Output> {
        let (tool, input, config) = (tool.to_owned(), arguments(input)?, self.0.config.get());
        let folder =
            open(usable(&config.settings.notes, context.caller).first().context("That service is not set up.")?)?;
        spawn_blocking(move || work(&tool, &folder, input)).await?
    }
}
