//! What a model is told of a repository before it looks for itself.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::tree::Tree;

const FOLDERS: usize = 40;
const FILE_BYTES: usize = 3000;
const NOTES_BYTES: usize = 8000;

/// Its top folders, the files whose paths are most like the task, and its `AGENTS.md`.
pub(crate) async fn outline(tree: &Tree, task: &str) -> Result<String> {
    let (mut files, task) = (tree.git().list(&["ls-files", "-z"]).await?, task.to_lowercase());
    let words: Vec<_> = task.split(|it: char| !it.is_alphanumeric()).filter(|word| word.len() > 2).take(50).collect();
    let mut folders = BTreeMap::<&str, usize>::new();
    files
        .iter()
        .filter_map(|file| file.split_once('/'))
        .for_each(|(folder, _)| *folders.entry(folder).or_default() += 1);
    let folders: String = folders.iter().take(FOLDERS).map(|(folder, count)| format!(" {folder}/ ({count})")).collect();
    let mut text = format!("The repository has {} files.{folders}\nAmong them:", files.len());
    files.sort_by_cached_key(|file| {
        let name = file.to_lowercase();
        (std::cmp::Reverse(words.iter().filter(|word| name.contains(**word)).count()), file.matches('/').count())
    });
    let full = text.len() + FILE_BYTES;
    for file in &files {
        text.extend((text.len() + file.len() < full).then(|| format!("\n{file}")));
    }
    if let Ok(mut notes) = tree.read("AGENTS.md") {
        matins_models::shorten(&mut notes, NOTES_BYTES);
        text += &format!("\n\nIts AGENTS.md:\n{notes}");
    }
    Ok(text)
}
