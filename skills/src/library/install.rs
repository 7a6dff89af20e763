//! Copies skills in from a folder or a git repository. Nothing in them runs.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use matins_config::say;
use matins_host::{Ending, Limits};
use matins_store::SkillRecord;

use super::Skill;
use super::skill::FILE;
use crate::{Kit, SkillState};

const DEEPEST: usize = 4;
const GIT: Limits = Limits { time: Duration::from_secs(120), memory: 2 << 30 };

impl Kit {
    /// `source` is an absolute folder, or a git URL that may end in `#revision`. With a `name`, only that skill is
    /// taken.
    /// Gives each skill's name, or why it was left out.
    pub async fn add_skills(&self, source: &str, name: Option<&str>) -> Result<Vec<Result<String>>> {
        let scratch = self.config.get().home.scratch();
        std::fs::create_dir_all(&scratch)?;
        let scratch = tempfile::tempdir_in(scratch)?;
        let (root, revision) = match Path::new(source) {
            folder if folder.is_absolute() && folder.is_dir() => (folder.to_owned(), None),
            _ => check_out(source, scratch.path().join("repository")).await?,
        };
        let found = ignore::WalkBuilder::new(&root)
            .standard_filters(false)
            .max_depth(Some(DEEPEST + 1))
            .sort_by_file_path(Path::cmp)
            .build();
        let mut folders: Vec<_> = found
            .flatten()
            .filter(|entry| entry.file_name() == FILE)
            .filter_map(|entry| Some(entry.path().parent()?.to_owned()))
            .collect();
        folders.dedup_by(|inner, outer| inner.starts_with(outer));

        let (mut added, source) = (Vec::new(), without_password(source));
        for folder in folders {
            let shown = folder.strip_prefix(&root)?.join(FILE).display().to_string();
            let skill = Skill::read(&folder);
            if name.is_none_or(|name| skill.as_ref().map_or(folder.ends_with(name), |skill| skill.name == name)) {
                let install = async { self.install(&skill?, scratch.path(), &source, revision.clone()).await };
                added.push(install.await.context(shown));
            }
        }
        ensure!(!added.is_empty(), say!("skill-none-found"));
        Ok(added)
    }

    async fn install(&self, skill: &Skill, scratch: &Path, source: &str, revision: Option<String>) -> Result<String> {
        let (name, skills) = (skill.name.clone(), self.config.get().home.skills());
        let earlier = self.skill(&name).await.ok();
        let is_edited = earlier.as_ref().is_some_and(|it| {
            it.state() == SkillState::Changed && it.skill.as_ref().is_ok_and(|it| it.hash != skill.hash)
        });
        let earlier = earlier.map(|installed| installed.record);
        let origin = |source: &str| source.split('#').next().map(str::to_owned);
        let is_update = |record: &SkillRecord| record.source.as_deref().and_then(origin) == origin(source);
        ensure!(earlier.as_ref().is_none_or(is_update), say!("skill-exists", name = name));
        let (copy, target) = (scratch.join(format!("new-{name}")), skills.join(&name));
        for (file, _) in &skill.files {
            std::fs::create_dir_all(copy.join(file).parent().unwrap_or(&copy))?;
            std::fs::copy(skill.folder.join(file), copy.join(file))?;
        }
        let record = SkillRecord {
            name: name.clone(),
            source: Some(source.to_owned()),
            revision,
            approved: earlier.and_then(|it| it.approved),
        };
        self.store.save_skill_record(&record).await?;
        std::fs::create_dir_all(&skills)?;
        if target.exists() {
            // It may hold edits that are nowhere else.
            let kept = if is_edited { self.config.get().home.backups() } else { scratch.to_owned() };
            std::fs::create_dir_all(&kept)?;
            std::fs::rename(&target, kept.join(format!("skill-{name}-{}", matins_store::Millis::now())))?;
        }
        std::fs::rename(copy, target)?;
        Ok(name)
    }
}

/// Gives the folder and the commit.
async fn check_out(source: &str, folder: PathBuf) -> Result<(PathBuf, Option<String>)> {
    let (url, revision) = source.split_once('#').unwrap_or((source, "HEAD"));
    ensure!(url.contains(':'), say!("skill-bad-source"));
    std::fs::create_dir(&folder)?;
    let git = async |arguments: &[&str]| {
        let mut command = matins_host::plain_command("git");
        command
            .current_dir(&folder)
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file");
        command.args(["-c", "core.hooksPath=/dev/null"]).args(arguments);
        let finished = matins_host::run(command, GIT).await.with_context(|| say!("skill-no-git"))?;
        let cause = finished.output.lines().find(|line| line.starts_with("fatal")).unwrap_or_default().to_owned();
        ensure!(finished.ending == Ending::Exited(0), say!("skill-git-failed", cause = cause));
        Ok(finished.output.trim().to_owned())
    };
    git(&["init", "--quiet"]).await?;
    git(&["fetch", "--quiet", "--depth=1", "--", url, revision]).await?;
    git(&["checkout", "--quiet", "FETCH_HEAD"]).await?;
    let commit = git(&["rev-parse", "HEAD"]).await?;
    Ok((folder, Some(commit)))
}

fn without_password(source: &str) -> String {
    let bare = |mut url: url::Url| {
        (url.scheme().starts_with("http") && url.set_password(None).and(url.set_username("")).is_ok())
            .then(|| url.into())
    };
    source.parse().ok().and_then(bare).unwrap_or_else(|| source.to_owned())
}
