//! The set-up, checks and linters that a repository is likely to have.

use anyhow::Result;
use serde_json::Value;

use crate::Repository;
use crate::git::Git;

impl Repository {
    /// By the files that are committed.
    pub(crate) async fn propose_commands(&mut self) -> Result<()> {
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
}
