//! The repositories that tasks may be in, and their commands.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use matins_config::say;
use serde::{Deserialize, Serialize};

use crate::git::Git;
use crate::tree::{SET_UP, Tree};
use crate::{Coder, Ran, Task};

const MARK: &str = "dev-repositories";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Repository {
    pub name: String,
    pub path: PathBuf,
    /// Work starts from it, and is merged into it.
    pub branch: String,
    pub setup: Option<String>,
    pub checks: Vec<String>,
    pub linters: Vec<String>,
    /// Proposals that name it run unasked.
    pub auto: bool,
}

/// What is left out stays as it is, or is proposed. An empty command stands for none.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RepositoryEdit {
    /// Or the name of one that is known.
    pub path: String,
    pub branch: Option<String>,
    pub setup: Option<String>,
    pub checks: Vec<String>,
    pub linters: Vec<String>,
    pub auto: Option<bool>,
}

impl Repository {
    pub(crate) fn is_named_in(&self, text: &str) -> bool {
        text.split(|it: char| it.is_whitespace() || ",;:`\"'()".contains(it))
            .any(|word| word.trim_end_matches('.').eq_ignore_ascii_case(&self.name))
    }

    /// Its branch, and what is not committed.
    pub async fn status(&self) -> String {
        let (git, branch) = (Git::at(&self.path), format!("refs/heads/{}", self.branch));
        let (last, changes) = (
            git.run(&["log", "-1", "--format=%h %s (%cr)", &branch, "--"]).await,
            git.run(&["status", "--porcelain"]).await,
        );
        last.and_then(|last| {
            Ok(say!("dev-repo-status", branch = self.branch, last = last, count = changes?.lines().count()))
        })
        .unwrap_or_else(|error| error.to_string())
    }
}

impl Coder {
    pub async fn repositories(&self) -> Result<Vec<Repository>> {
        Ok(self.store.mark(MARK).await?.unwrap_or_default())
    }

    pub(crate) async fn repository_of(&self, task: &Task) -> Result<Repository> {
        let found = self.repositories().await?.into_iter().find(|repo| Some(&repo.path) == task.repo.as_ref());
        found.with_context(|| say!("dev-repo-gone"))
    }

    /// A path that is not known yet is registered.
    pub(crate) async fn repository_for(&self, named: Option<&str>, text: &str) -> Result<Repository> {
        if let Some(path) = named.filter(|it| it.starts_with('/')) {
            return self.register(RepositoryEdit { path: path.to_owned(), ..RepositoryEdit::default() }).await;
        }
        let all = self.repositories().await?;
        let found = all.iter().find(|repo| {
            named.map_or(all.len() == 1 || repo.is_named_in(text), |name| repo.name.eq_ignore_ascii_case(name))
        });
        let names = all.iter().map(|repo| repo.name.as_str()).collect::<Vec<_>>().join(", ");
        found.cloned().with_context(|| say!("dev-which-repo", names = if names.is_empty() { "none" } else { &names }))
    }

    pub async fn register(&self, edit: RepositoryEdit) -> Result<Repository> {
        let mut all = self.repositories().await?;
        let known = all.iter().find(|repo| repo.name.eq_ignore_ascii_case(&edit.path)).map(|repo| repo.path.clone());
        let git = Git::at(known.as_deref().unwrap_or(Path::new(&edit.path)));
        let top = git
            .run(&["rev-parse", "--show-toplevel"])
            .await
            .map_err(|error| anyhow!(say!("dev-no-repo", path = edit.path, cause = error)))?;
        let path = Path::new(&top).canonicalize()?;
        let known = all.iter().position(|repo| repo.path == path).map(|at| all.remove(at));
        let mut repo = known.clone().unwrap_or_default();
        if known.is_none() {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let mut names = std::iter::once(name.clone()).chain((2..).map(|number| format!("{name}-{number}")));
            repo.name = names.find(|name| all.iter().all(|it| !it.name.eq_ignore_ascii_case(name))).unwrap_or_default();
            (repo.path, repo.branch) = (path, git.run(&["branch", "--show-current"]).await?);
        }
        repo.branch = edit.branch.unwrap_or(repo.branch);
        ensure!(!repo.branch.is_empty(), say!("dev-detached"));
        git.tip(&repo.branch).await?;
        if known.is_none() {
            repo.propose_commands().await?;
        }
        let or = |given: Vec<String>, old| {
            if given.is_empty() { old } else { given.into_iter().filter(|it| !it.trim().is_empty()).collect() }
        };
        repo.setup = edit.setup.or(repo.setup).filter(|it| !it.trim().is_empty());
        (repo.checks, repo.linters, repo.auto) =
            (or(edit.checks, repo.checks), or(edit.linters, repo.linters), edit.auto.unwrap_or(repo.auto));
        self.replace_repository(&repo.path, Some(&repo)).await.map(|()| repo)
    }

    pub async fn unregister(&self, name: &str) -> Result<Repository> {
        let repo = self
            .repositories()
            .await?
            .into_iter()
            .find(|repo| repo.name.eq_ignore_ascii_case(name) || repo.path == Path::new(name));
        let repo = repo.with_context(|| say!("dev-repo-unknown", name = name))?;
        self.replace_repository(&repo.path, None).await.map(|()| repo)
    }

    async fn replace_repository(&self, path: &Path, with: Option<&Repository>) -> Result<()> {
        let _alone = self.changing.lock().await;
        let mut all = self.repositories().await?;
        all.retain(|repo| repo.path != path);
        all.extend(with.cloned());
        all.sort_by(|a, b| a.name.cmp(&b.name));
        self.store.set_mark(MARK, &all).await
    }

    /// Runs the set-up and then the commands, on a clean checkout of its branch.
    pub async fn try_out(&self, repo: &Repository, name: &str, stage: &str, commands: &[String]) -> Result<Vec<Ran>> {
        ensure!(!self.kit.is_locked(), say!("dev-locked"));
        let tree = Tree::named(&self.config.get().home, &repo.path, name).await?;
        let work = async {
            tree.open(&Git::at(&repo.path).tip(&repo.branch).await?).await?;
            let mut all = tree.run_all(SET_UP, repo.setup.as_slice()).await?;
            if all.iter().all(Ran::passed) {
                all.extend(tree.run_all(stage, commands).await?);
            }
            Ok(all)
        };
        let ran = work.await;
        tree.remove().await.and(ran)
    }
}
