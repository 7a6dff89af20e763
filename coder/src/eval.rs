//! How well the configured model does on a suite of small tasks, by checks that it never sees.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use matins_config::say;
use matins_scheduler::Running;
use matins_store::Unit;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::git::Git;
use crate::{Coder, Ran, Repository, State, Task};

const MARK: &str = "dev-eval";
/// In US dollars, for each case.
const BUDGET: f64 = 0.25;

#[derive(Deserialize)]
struct Suite {
    cases: Vec<Case>,
}

/// The checks are Python, run after `from lib import *`.
#[derive(Deserialize)]
struct Case {
    name: String,
    task: String,
    code: String,
    shown: String,
    hidden: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Score {
    pub name: String,
    pub solved: bool,
    /// Why it did not reach review.
    pub failure: Option<String>,
    pub cost: f64,
    pub seconds: f64,
}

fn cases(only: Option<&str>) -> Result<Vec<Case>> {
    let mut cases = toml::from_str::<Suite>(include_str!("../eval.toml"))?.cases;
    let names = cases.iter().map(|case| case.name.as_str()).collect::<Vec<_>>().join(", ");
    cases.retain(|case| only.is_none_or(|name| case.name == name));
    ensure!(!cases.is_empty(), say!("dev-eval-unknown", names = names));
    Ok(cases)
}

impl Coder {
    pub async fn score(&self, only: Option<&str>) -> Result<Vec<Score>> {
        let run = self.start(json!({ "case": only, "budget": BUDGET * cases(only)?.len() as f64 })).await?;
        let ended = self.engine.finished(run).await?;
        let scores = self.store.mark::<(i64, Vec<Score>)>(MARK).await?.filter(|(of, _)| *of == run.0);
        scores.map(|(_, scores)| scores).with_context(|| ended.outcome.unwrap_or_default())
    }

    /// Whoever asked has gone if it was interrupted, so it is not resumed.
    pub(crate) async fn evaluate(&self, running: &Running) -> Result<()> {
        let (home, id, mut scores) = (self.config.get().home.clone(), running.run.id, Vec::new());
        let path = home.dev().join("eval");
        for case in cases(running.run.input["case"].as_str())?.into_iter().filter(|_| running.run.attempts == 1) {
            let (began, spent, git) = (Instant::now(), self.store.spent_by(id, Unit::Dollars).await?, Git::at(&path));
            crate::tree::remove_folder(&path).await?;
            std::fs::create_dir_all(&path)?;
            std::fs::write(path.join("lib.py"), &case.code)?;
            std::fs::write(path.join("check.py"), format!("from lib import *\n{}\n", case.shown))?;
            for words in [
                &["init", "--quiet", "--initial-branch=main"][..],
                &["add", "."],
                &["commit", "--no-gpg-sign", "-qm", "Begin"],
            ] {
                git.run(words).await?;
            }
            let repo = Repository { path: path.clone(), branch: "main".to_owned(), ..Repository::default() };
            let mut task = Task { text: case.task, checks: vec!["python3 check.py".to_owned()], ..Task::default() };
            crate::runs::name_branch(&mut task);
            let (state, reason) = self.attempt(&mut task, &repo, running).await;
            let hidden = format!(
                "python3 -c {}",
                matins_host::quoted(&format!("from lib import *\n{}\n{}", case.shown, case.hidden))
            );
            let result = Repository { branch: task.branch, ..repo };
            let solved = state == State::Review
                && self.try_out(&result, "0", "hidden", &[hidden]).await?.iter().all(Ran::passed);
            let cost = task.cost + self.store.spent_by(id, Unit::Dollars).await? - spent;
            scores.push(Score {
                name: case.name,
                solved,
                failure: (state != State::Review).then_some(reason),
                cost,
                seconds: began.elapsed().as_secs_f64(),
            });
        }
        crate::tree::remove_folder(&path).await?;
        if running.run.attempts == 1 { self.store.set_mark(MARK, &(id, scores)).await } else { Ok(()) }
    }
}
