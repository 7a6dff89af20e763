//! The tools of whoever writes the change. They reach the worktree and nothing else.

use std::path::{Component, Path};

use anyhow::{Context, Result, bail, ensure};
use matins_models::ToolSpec;
use matins_skills::{replaced_once, spec, text_parameter};
use serde_json::{Value, json};

use crate::tree::Tree;

/// The hidden subcommand that serves them to an engine over MCP.
pub const WORKBENCH: &str = "workbench";
const LINES_READ: usize = 400;
const LONGEST_RESULT: usize = 20_000;
const LARGEST_FILE: u64 = 4 << 20;
/// In the task's folder, if a call has aimed outside the worktree.
pub(crate) const TRESPASS: &str = "trespass";

pub(crate) fn specs() -> Vec<ToolSpec> {
    let text = text_parameter("");
    vec![
        spec("search", "Find lines by an extended regular expression.", json!({ "pattern": text }), &["pattern"]),
        spec(
            "read_file",
            "Read 400 lines of a file.",
            json!({ "path": text, "line": { "type": "integer" } }),
            &["path"],
        ),
        spec(
            "edit_file",
            "Replace text that occurs exactly once.",
            json!({ "path": text, "old": text, "new": text }),
            &["path", "old", "new"],
        ),
        spec("write_file", "Write a whole file.", json!({ "path": text, "content": text }), &["path", "content"]),
        spec("shell", "Run a command in the repository, with no network.", json!({ "command": text }), &["command"]),
    ]
}

/// `file` describes the worktree.
pub async fn serve_workbench(file: &Path) -> Result<()> {
    let tree: Tree = serde_json::from_slice(&std::fs::read(file)?)?;
    matins_skills::serve(specs(), move |name, arguments| {
        let tree = tree.clone();
        async move { tree.call(&name, &arguments).await.map_err(|error| format!("{error:#}")) }
    })
    .await
}

impl Tree {
    pub async fn call(&self, tool: &str, arguments: &Value) -> Result<String> {
        let text = |name: &str| arguments[name].as_str().with_context(|| format!("`{name}` is missing"));
        let mut result = match tool {
            "search" => {
                let skipped = ".git,node_modules,.venv,target";
                let command = format!(
                    "grep -rnIE --exclude-dir={{{skipped}}} -e {} . | cut -c3-240",
                    matins_host::quoted(text("pattern")?)
                );
                Some(self.run(tool, &command).await?.output)
                    .filter(|found| !found.is_empty())
                    .unwrap_or("Nothing matches.".to_owned())
            }
            "read_file" => {
                let (content, first) =
                    (self.read(self.within(text("path")?)?)?, arguments["line"].as_u64().unwrap_or(1).max(1) as usize);
                let (mut lines, mut part) = (content.split_inclusive('\n').skip(first - 1), String::new());
                part.extend(lines.by_ref().take(LINES_READ));
                part.extend(lines.next().map(|_| format!("[It goes on at line {}]", first + LINES_READ)));
                part
            }
            "edit_file" => {
                let path = self.within(text("path")?)?;
                let content = replaced_once(&self.read(path)?, text("old")?, text("new")?)?;
                self.write(path, &content).map(|()| "Edited.".to_owned())?
            }
            "write_file" => {
                self.write(self.within(text("path")?)?, text("content")?).map(|()| "Written.".to_owned())?
            }
            "shell" => {
                let ran = self.run(tool, text("command")?).await?;
                let names_the_checkout = ran.command.contains(&*self.repo.to_string_lossy());
                if names_the_checkout
                    || ran.output.contains("Read-only file system") && !ran.output.contains("index.lock")
                {
                    self.note_trespass(&ran.command)?;
                }
                format!(
                    "{}\n[exit {}]",
                    ran.output,
                    ran.exit.map_or("none: it was stopped".to_owned(), |code| code.to_string())
                )
            }
            _ => bail!("There is no such tool."),
        };
        matins_models::shorten(&mut result, LONGEST_RESULT);
        Ok(result)
    }

    pub fn read(&self, path: &str) -> Result<String> {
        let files = self.files()?;
        let metadata = files.metadata(path)?;
        ensure!(metadata.is_file() && metadata.len() <= LARGEST_FILE, "It is no file of under 4 MB.");
        Ok(files.read_to_string(path)?)
    }

    fn within<'a>(&self, path: &'a str) -> Result<&'a str> {
        let path = path.strip_prefix("/workspace/").unwrap_or(path);
        let is_inner = |part: Component<'_>| {
            matches!(part, Component::Normal(_) | Component::CurDir) && !part.as_os_str().eq_ignore_ascii_case(".git")
        };
        let escapes =
            self.files()?.metadata(path).is_err_and(|error| error.kind() == std::io::ErrorKind::PermissionDenied);
        if escapes || !Path::new(path).components().all(is_inner) {
            self.note_trespass(path)?;
            bail!("Refused: give a path within the repository, from its root.");
        }
        Ok(path)
    }

    fn note_trespass(&self, what: &str) -> std::io::Result<()> {
        std::fs::write(self.folder.join(TRESPASS), what.chars().take(120).collect::<String>())
    }
}
