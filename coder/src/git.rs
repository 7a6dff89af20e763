//! git on the machine itself. It never runs a hook, since a change may have written one.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use matins_config::say;

const SETTINGS: [&str; 7] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
    "checkout.workers=0",
];
const IDENTITY: [(&str, &str); 4] = [
    ("GIT_AUTHOR_NAME", "Matins"),
    ("GIT_AUTHOR_EMAIL", "matins@localhost"),
    ("GIT_COMMITTER_NAME", "Matins"),
    ("GIT_COMMITTER_EMAIL", "matins@localhost"),
];
const TIME: Duration = Duration::from_mins(10);

#[derive(Clone, Debug)]
pub(crate) struct Git {
    pub folder: PathBuf,
    /// Of a task's worktree, whose own `.git` is not believed.
    pub records: Option<PathBuf>,
}

impl Git {
    pub fn at(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), records: None }
    }

    /// What it printed, without the last line break.
    pub async fn run(&self, words: &[&str]) -> Result<String> {
        let mut command = matins_host::plain_command("git");
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).arg("-C").arg(&self.folder).args(words);
        command.envs(IDENTITY).envs([("GIT_TERMINAL_PROMPT", "0"), ("GIT_OPTIONAL_LOCKS", "0")]);
        if let Some(records) = &self.records {
            command.env("GIT_DIR", records).env("GIT_WORK_TREE", &self.folder).kill_on_drop(true);
        }
        let output = tokio::time::timeout(TIME, command.output()).await?.with_context(|| say!("dev-no-git"))?;
        ensure!(output.status.success(), "git {}: {}", words[0], String::from_utf8_lossy(&output.stderr).trim());
        let text = String::from_utf8_lossy(&output.stdout);
        Ok(text.strip_suffix('\n').unwrap_or(&text).to_owned())
    }

    /// For a command that ends each item with a NUL.
    pub async fn list(&self, words: &[&str]) -> Result<Vec<String>> {
        Ok(self.run(words).await?.split_terminator('\0').map(str::to_owned).collect())
    }

    pub async fn tip(&self, branch: &str) -> Result<String> {
        let tip = self.run(&["rev-parse", "--verify", &format!("refs/heads/{branch}^{{commit}}")]).await;
        tip.map_err(|_| anyhow!(say!("dev-no-branch", path = self.folder.display(), branch = branch)))
    }

    /// Empty if the commit has no such file.
    pub async fn text(&self, commit: &str, path: &str) -> String {
        self.run(&["cat-file", "blob", &format!("{commit}:{path}")]).await.map(|text| text + "\n").unwrap_or_default()
    }

    pub async fn diff(&self, base: &str, head: &str) -> Result<String> {
        let options = ["diff-tree", "-r", "-p", "--text", "--no-renames", "--no-ext-diff", "--no-textconv"];
        self.run(&[&options[..], &[base, head]].concat()).await
    }

    /// Sets or removes a task's branch, unless the owner has moved it from `was` or has it checked out.
    pub async fn move_branch(&self, branch: &str, was: Option<&str>, to: Option<&str>) -> Result<()> {
        let Ok(tip) = self.tip(branch).await else {
            return if let Some(to) = to {
                self.run(&["branch", "--no-track", branch, to]).await.map(drop)
            } else {
                Ok(())
            };
        };
        let is_own =
            Some(tip.as_str()) == was || self.run(&["log", "-1", "--format=%ce", &tip]).await? == IDENTITY[3].1;
        ensure!(is_own, say!("dev-branch-touched", branch = branch));
        match to {
            Some(to) => self.run(&["branch", "--no-track", "--force", branch, to]).await.map(drop),
            None => self.run(&["branch", "-D", branch]).await.map(drop),
        }
    }
}
