//! The repositories that tasks may be in, and their commands.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use matins_config::say;
use serde::{Deserialize, Serialize};
use serde_json::Value;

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

    /// By the files that are committed.
    async fn propose_commands(&mut self) -> Result<()> {
        let git = Git::at(&self.path);
        let (tip, mut setup) = (git.tip(&self.branch).await?, Vec::new());
        let files = git.list(&["ls-tree", "-r", "--name-only", "-z", &tip]).await?;
        let (has, read) =
            (|name: &str| files.iter().any(|file| file == name), async |name: &str| git.text(&tip, name).await);
        let mut add = |install: Option<&str>, check: Option<&str>, linter: Option<&str>| {
            setup.extend(install.map(str::to_owned));
            self.checks.extend(check.map(str::to_owned));
            self.linters.extend(linter.map(str::to_owned));
        };
        if has("Cargo.toml") {
            add(
                Some("cargo fetch"),
                Some("cargo test --workspace --no-fail-fast"),
                Some("cargo clippy --workspace --all-targets -- -D warnings"),
            );
        }
        if has("package.json") {
            let package: Value = serde_json::from_str(&read("package.json").await).unwrap_or_default();
            let install = if has("package-lock.json") { "npm ci" } else { "npm install --no-package-lock" };
            let needs = ["dependencies", "devDependencies"]
                .iter()
                .any(|key| package[key].as_object().is_some_and(|all| !all.is_empty()));
            let script = |name: &str, command| {
                package["scripts"][name].as_str().filter(|it| !it.contains("no test specified")).map(|_| command)
            };
            add(needs.then_some(install), script("test", "npm test"), script("lint", "npm run lint"));
        }
        let is_test = |file: &&String| file.ends_with(".py") && crate::guard::is_test_file(file);
        if let Some(test) = files.iter().find(is_test) {
            let (project, mut wanted) = (read("pyproject.toml").await, String::new());
            wanted.extend(
                ["requirements.txt", "requirements-dev.txt"]
                    .iter()
                    .filter(|it| has(it))
                    .map(|file| format!(" -r {file}")),
            );
            wanted.extend((project.contains("[project]") || has("setup.py")).then_some(" -e ."));
            let ruff = project.contains("[tool.ruff") || has("ruff.toml");
            if wanted.is_empty() && !ruff && read(test).await.contains("unittest") {
                let is_package = !test.starts_with("tests/") || has("tests/__init__.py");
                add(
                    None,
                    Some(if is_package { "python3 -m unittest" } else { "python3 -m unittest discover -s tests" }),
                    None,
                );
            } else {
                let install = format!(
                    "python3 -m venv .venv && .venv/bin/pip install -q pytest{}{wanted}",
                    if ruff { " ruff" } else { "" }
                );
                add(Some(&install), Some(".venv/bin/python -m pytest -q"), ruff.then_some(".venv/bin/ruff check"));
            }
        }
        if has("go.mod") {
            add(Some("go mod download"), Some("go test ./..."), Some("go vet ./..."));
        }
        if self.checks.is_empty() && read("Makefile").await.lines().any(|line| line.starts_with("test:")) {
            self.checks.push("make test".to_owned());
        }
        self.setup = Some(setup.join(" && ")).filter(|setup| !setup.is_empty());
        Ok(())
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
