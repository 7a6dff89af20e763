//! A task's worktree, and the sandbox around it.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use matins_config::say;
use matins_host::{Ending, Limits, Mount, Sandbox, View};
use serde::{Deserialize, Serialize};

use crate::Ran;
use crate::git::Git;

const COMMAND_TIME: Duration = Duration::from_mins(30);
pub(crate) const SET_UP: &str = "set-up";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Tree {
    /// It holds the worktree, and what must be out of a command's reach.
    pub folder: PathBuf,
    pub path: PathBuf,
    pub repo: PathBuf,
    /// The repository's `.git`, and this worktree's folder in there.
    common: PathBuf,
    records: PathBuf,
    /// Only a set-up command may write there.
    downloads: PathBuf,
    hidden: PathBuf,
}

impl Tree {
    /// Where it would be. Nothing is made yet.
    pub async fn named(home: &matins_config::Home, repo: &Path, name: &str) -> Result<Self> {
        let common = Git::at(repo).run(&["rev-parse", "--path-format=absolute", "--git-common-dir"]).await?;
        let (hidden, common) = (home.path().canonicalize()?, Path::new(&common).canonicalize()?);
        let short = |path: &Path| matins_store::digest(path.as_os_str().as_encoded_bytes())[..8].to_owned();
        fs::create_dir_all(home.dev())?;
        let (dev, name) = (home.dev().canonicalize()?, format!("matins-{name}-{}", short(&hidden)));
        let (folder, downloads) = (dev.join(&name), dev.join("downloads").join(short(repo)));
        let (path, records) = (folder.join(&name), common.join("worktrees").join(&name));
        Ok(Self { folder, path, repo: repo.to_owned(), common, records, downloads, hidden })
    }

    pub fn git(&self) -> Git {
        Git { folder: self.path.clone(), records: Some(self.records.clone()) }
    }

    pub async fn open(&self, commit: &str) -> Result<()> {
        self.remove().await?;
        [&self.folder.join("home"), &self.downloads].into_iter().try_for_each(fs::create_dir_all)?;
        fs::write(self.folder.join("empty"), "")?;
        Git::at(&self.repo)
            .run(&["worktree", "add", "--detach", "--no-checkout", &self.path.to_string_lossy(), commit])
            .await?;
        self.switch_to(commit).await
    }

    /// `git worktree prune` would also drop those of the owner's that are on a disk that is not mounted.
    pub async fn remove(&self) -> Result<()> {
        remove_folder(&self.folder).await?;
        remove_folder(&self.records).await
    }

    /// Files that git does not track stay.
    pub async fn switch_to(&self, commit: &str) -> Result<()> {
        self.git().run(&["reset", "--hard", "--quiet", commit]).await.map(drop)
    }

    /// Nothing is left that a command has made or changed.
    pub async fn renew(&self, commit: &str) -> Result<()> {
        self.switch_to(commit).await?;
        self.git().run(&["clean", "-ffdxq"]).await?;
        for module in self.submodules().await? {
            remove_folder(&self.path.join(module)).await?;
        }
        remove_folder(&self.folder.join("home")).await?;
        Ok(fs::create_dir(self.folder.join("home"))?)
    }

    async fn submodules(&self) -> Result<Vec<String>> {
        let entries = self.git().list(&["ls-files", "--stage", "-z"]).await?;
        Ok(entries
            .iter()
            .filter_map(|entry| Some(entry.strip_prefix("160000 ")?.split_once('\t')?.1.to_owned()))
            .collect())
    }

    /// What git neither tracks nor ignores.
    pub async fn untracked(&self) -> Result<Vec<String>> {
        self.git().list(&["ls-files", "--others", "--exclude-standard", "-z"]).await
    }

    /// The files as one commit on `base`, without the `litter` that checks leave.
    pub async fn snapshot(&self, base: &str, message: &str, litter: &HashSet<String>) -> Result<String> {
        // git would look into a submodule with that one's own settings, which a command may have written.
        let modules = self.submodules().await?.into_iter().map(|path| format!(":(exclude,literal){path}"));
        let is_new = |path: &String| {
            !litter.contains(path) && !path.split('/').any(|part| ["__pycache__", ".pytest_cache"].contains(&part))
        };
        let new: Vec<_> =
            self.untracked().await?.into_iter().filter(is_new).map(|path| format!(":(literal){path}")).collect();
        let (git, list) = (self.git(), self.folder.join("paths"));
        for (option, paths) in [("--update", modules.chain([".".to_owned()]).collect()), ("--all", new)] {
            if !paths.is_empty() {
                fs::write(&list, paths.join("\0"))?;
                git.run(&["add", option, "--pathspec-file-nul", &format!("--pathspec-from-file={}", list.display())])
                    .await?;
            }
        }
        git.run(&["commit-tree", "--no-gpg-sign", "-p", base, "-m", message, &git.run(&["write-tree"]).await?]).await
    }

    /// Only the stage [`SET_UP`] has a network.
    pub async fn run(&self, stage: &str, command: &str) -> Result<Ran> {
        let (sandbox, has_network) = (Sandbox::find().await.with_context(|| say!("dev-no-sandbox"))?, stage == SET_UP);
        let (home, tools) =
            (self.folder.join("home"), crate::toolchains::find(&self.hidden, &self.downloads, has_network));
        let mut mounts: Vec<_> = tools.folders.into_iter().map(Mount::Readable).collect();
        mounts.extend([
            Mount::Writable(home.clone()),
            if has_network { Mount::Writable(self.downloads.clone()) } else { Mount::Readable(self.downloads.clone()) },
            Mount::Readable(self.common.clone()),
            // A remote's address may hold a password.
            Mount::Covered { place: self.common.join("config"), with: self.folder.join("empty") },
            Mount::Covered { place: Path::new(Sandbox::WORKSPACE).join(".git"), with: self.path.join(".git") },
        ]);
        let view = View {
            workspace: &self.path,
            may_write: true,
            extra: None,
            hidden: &self.hidden,
            mounts: &mounts,
            has_network,
        };
        let mut process = sandbox.command(&view, &[matins_host::shell(), "-o", "pipefail", "-c", command]);
        process.envs(tools.variables).env("HOME", &home).env("CARGO_TARGET_DIR", home.join("target"));
        let limits = Limits { time: COMMAND_TIME, memory: matins_host::total_memory() / 2 };
        let finished = matins_host::run(process, limits).await?;
        let exit = if let Ending::Exited(code) = finished.ending { Some(code) } else { None };
        Ok(Ran { stage: stage.to_owned(), command: command.to_owned(), exit, output: finished.output })
    }

    pub async fn run_all(&self, stage: &str, commands: &[String]) -> Result<Vec<Ran>> {
        let mut all = Vec::<Ran>::new();
        for command in commands {
            if all.iter().all(|ran| ran.command != *command) {
                all.push(self.run(stage, command).await?);
            }
        }
        Ok(all)
    }

    /// No link leads out of it.
    pub fn files(&self) -> std::io::Result<cap_std::fs::Dir> {
        cap_std::fs::Dir::open_ambient_dir(&self.path, cap_std::ambient_authority())
    }

    pub fn write(&self, path: &str, text: &str) -> std::io::Result<()> {
        let files = self.files()?;
        Path::new(path)
            .parent()
            .filter(|it| *it != Path::new(""))
            .map_or(Ok(()), |folder| files.create_dir_all(folder))?;
        files.write(path, text)
    }
}

pub(crate) async fn remove_folder(folder: &Path) -> Result<()> {
    if tokio::fs::remove_dir_all(folder).await.is_err() && folder.exists() {
        // Some tools take the right to write from what they have made.
        matins_host::plain_command("chmod").args(["-R", "u+rwX"]).arg(folder).output().await?;
        tokio::fs::remove_dir_all(folder).await?;
    }
    Ok(())
}
