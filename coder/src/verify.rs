//! Holds a change against its checks, on a clean checkout.

use anyhow::Result;
use matins_config::say;
use matins_models::Role;
use serde::Deserialize;

use crate::attempt::Attempt;
use crate::diff::File;
use crate::{Ran, diff, guard};

const LONGEST_DIFF: usize = 1 << 20;

#[derive(Deserialize)]
struct Review {
    concerns: Vec<String>,
}

impl Attempt<'_> {
    /// Gives what is wrong with it. Leaves the worktree at `head`.
    pub async fn verify(&mut self, head: &str) -> Result<Vec<String>> {
        let (config, git) = (self.coder.config.get(), crate::git::Git::at(&self.repo.path));
        let (whole, checks) = (git.diff(&self.task.base, head).await?, self.checks());
        let files = diff::files(&whole);
        let (recipes, words) = (
            [git.text(&self.task.base, "Makefile").await, git.text(&self.task.base, "package.json").await],
            self.task.brief(),
        );
        let mut found = guard::inspect(
            &files,
            &guard::Terms { checks: &checks, recipes: &recipes, words: &words, most_lines: config.settings.dev.lines },
            &config.secrets,
        );
        found.faults.extend((whole.len() > LONGEST_DIFF).then(|| say!("dev-too-heavy")));
        self.task.diff =
            if found.has_secret || whole.len() > LONGEST_DIFF { String::new() } else { format!("{whole}\n") };
        self.task.evidence.retain(|ran| ran.stage == "before");
        if found.faults.is_empty() {
            // The set-up has the network, so it never sees the change.
            self.tree.renew(&self.task.base).await?;
            self.set_up().await?;
            self.tree.switch_to(head).await?;
            for ran in self.tree.run_all("after", &checks).await? {
                self.judge(&ran, &mut found);
                self.task.evidence.push(ran);
            }
            self.note_litter().await?;
        }
        if found.faults.is_empty() && !self.fails_without(&files, head, &mut found.flags).await? {
            match self.task.is_bug {
                true => found.faults.push(say!("dev-unproven")),
                false => found.flags.push(say!("dev-flag-unproven")),
            }
        }
        let trespass = std::fs::read_to_string(self.tree.folder.join(crate::workbench::TRESPASS));
        found.flags.extend(trespass.map(|what| say!("dev-flag-trespass", what = what)));
        self.task.flags = found.flags;
        Ok(found.faults)
    }

    /// The task's own checks must pass. Another may go on failing, but only as it did before.
    fn judge(&self, ran: &Ran, found: &mut guard::Findings) {
        let before =
            self.task.evidence.iter().find(|it| it.stage == "before" && it.command == ran.command && !it.passed());
        let before = before.filter(|_| !self.task.checks.contains(&ran.command)).map(|it| guard::failures(&it.output));
        let now = guard::failures(&ran.output);
        match before {
            _ if ran.passed() => {}
            Some(before) if now.is_subset(&before) && now.is_empty() == before.is_empty() => {
                found.flags.push(say!("dev-flag-failing", command = ran.command));
            }
            _ => found.faults.push(say!("dev-check-failed", account = ran.account())),
        }
    }

    /// Whether the task's checks fail with the change's tests and nothing else of it.
    async fn fails_without(&mut self, files: &[File<'_>], head: &str, flags: &mut Vec<String>) -> Result<bool> {
        let (git, mut tests, mut has_code) = (self.tree.git(), Vec::new(), false);
        for File { path, .. } in files {
            let (old, new) = (git.text(&self.task.base, path).await, git.text(head, path).await);
            let ((old_code, old_tests), (new_code, new_tests)) =
                (guard::code_and_tests(path, &old), guard::code_and_tests(path, &new));
            has_code |= old_code.trim() != new_code.trim();
            tests.extend(
                (old_tests != new_tests && !new_tests.is_empty()).then(|| (path, format!("{old_code}{new_tests}"))),
            );
        }
        let failed_before = self.task.failing_before().next().is_some();
        flags.extend((!has_code && failed_before).then(|| say!("dev-flag-only-tests")));
        if tests.is_empty() || !has_code {
            return Ok(failed_before);
        }
        self.tree.switch_to(&self.task.base).await?;
        tests.iter().try_for_each(|(path, text)| self.tree.write(path, text))?;
        let without = self.tree.run_all("without the fix", &self.task.checks).await?;
        let fails = without.iter().any(|ran| !ran.passed());
        self.task.evidence.extend(without);
        self.tree.switch_to(head).await.map(|()| fails)
    }

    /// A model that has not seen the work reads the diff. It can only raise flags.
    pub async fn second_opinion(&mut self) -> Result<()> {
        let (models, mut diff) = (&self.coder.models, self.task.diff.clone());
        let is_cut = matins_models::shorten(&mut diff, 2 * models.window(Role::Reasoning, None).await);
        let instructions =
            self.coder.config.get().home.prompt("code-review.md", include_str!("../prompts/code-review.md"))?;
        let reply = models
            .work(Role::Reasoning, &instructions, &format!("{}\n\nThe diff:\n{diff}", self.task.brief()), self.run)
            .await;
        let concerns = reply
            .ok()
            .and_then(|reply| matins_models::json_in::<Review>(&reply.text).ok())
            .map(|review| review.concerns);
        self.task.flags.extend((concerns.is_none() || is_cut).then(|| say!("dev-flag-unreviewed")));
        let flag = |concern: &String| say!("dev-flag-concern", concern = concern.chars().take(300).collect::<String>());
        self.task.flags.extend(concerns.iter().flatten().take(5).map(flag));
        Ok(())
    }
}
