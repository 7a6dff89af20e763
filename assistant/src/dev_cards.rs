//! How a dev task is put before the owner.

use anyhow::Result;
use matins_coder::{Ran, State, Task};
use matins_config::text::tail;
use matins_config::{Severity, say};
use matins_ops::Alert;
use matins_outbox::{Block, Letter};
use matins_store::{Origin, PersonId, Provenance};
use serde_json::json;

use crate::dev::Dev;
use crate::{Assistant, Command, Report};

const MOST_FLAGS: usize = 20;

pub(crate) fn line(task: &Task) -> String {
    let marks =
        [Some(task.state.name()), task.from.clone(), task.needs_person.as_ref().map(|_| say!("dev-needs-person"))];
    format!("{} · {} ({})", task.id, task.title(), marks.into_iter().flatten().collect::<Vec<_>>().join(", "))
}

pub(crate) fn ran_blocks(all: &[Ran]) -> Option<Block> {
    (!all.is_empty()).then(|| Block::code(&all.iter().map(Ran::line).collect::<Vec<_>>().join("\n")))
}

/// All of it comes from the evidence, and none from what the coder said.
pub(crate) fn card(task: &Task) -> Report {
    let (mut report, id) = (Report::of(vec![Block::Sentence(line(task))], json!(task)), task.id);
    let (reason, output) = task.reason().split_once('\n').unwrap_or((task.reason(), ""));
    report.blocks.extend(
        Some(task.needs_person.as_deref().unwrap_or(reason))
            .filter(|it| !it.is_empty())
            .map(|it| Block::Sentence(it.to_owned())),
    );
    report.blocks.extend((!output.is_empty()).then(|| Block::code(tail(output, 800))));
    if task.state == State::Review {
        let ((files, added, removed), cost) = (task.size(), matins_models::dollars(task.cost));
        report.say(say!(
            "dev-size",
            count = files,
            added = added,
            removed = removed,
            branch = task.branch,
            cost = cost
        ));
        report.blocks.extend(ran_blocks(&task.evidence));
        report.blocks.extend((!task.flags.is_empty()).then(|| Block::Sentence(say!("dev-flags"))));
        task.flags.iter().take(MOST_FLAGS).for_each(|flag| report.quote(flag.clone()));
    }
    let (discard, change) = ((say!("button-dev-discard"), Dev::Cancel(id)), Dev::Change(id, String::new()));
    let orders = match task.state {
        State::Proposed if task.log.is_empty() => vec![(say!("button-approve"), Dev::Approve(id, None)), discard],
        State::Proposed => vec![(say!("button-dev-answer"), change), discard],
        State::Queued | State::Running => vec![discard],
        State::Review => vec![
            (say!("button-dev-merge"), Dev::Merge(id, task.version())),
            (say!("button-dev-pull"), Dev::PullRequest(id, task.version())),
            (say!("button-dev-change"), change),
            discard,
        ],
        State::Done if task.is_merged && is_broken(task) => vec![(say!("button-dev-revert"), Dev::Revert(id))],
        State::Done => Vec::new(),
        State::Failed | State::Cancelled => vec![(say!("button-dev-retry"), Dev::Retry(id))],
    };
    orders.into_iter().for_each(|(label, order)| report.offer(label, Command::Dev(order)));
    report
}

/// Something has gone wrong since it was merged.
fn is_broken(task: &Task) -> bool {
    task.log.iter().rev().take_while(|transition| transition.state == State::Done).count() > 1
}

impl Assistant {
    pub(crate) async fn send_card(&self, task: &Task) -> Result<()> {
        let headline = match task.state {
            State::Review => say!("dev-card-review", title = task.title()),
            State::Failed => say!("dev-card-failed", title = task.title()),
            State::Proposed => say!("dev-card-question", title = task.title()),
            State::Done if is_broken(task) => say!("dev-card-broken", title = task.title()),
            State::Done if !task.awaits_recheck => say!("dev-card-merged", title = task.title()),
            _ => return Ok(()),
        };
        let file = (task.state == State::Review).then(|| (format!("task-{}.diff", task.id), task.diff.clone()));
        let severity = if is_broken(task) { Severity::Warning } else { Severity::Info };
        let alert =
            Alert::new(PersonId::OWNER, severity, matins_coder::KIND, headline, Letter { file, ..card(task).letter() });
        let provenance = Provenance {
            origin: Origin::Outside,
            sources: [matins_store::Source::Entry(task.id)].into(),
            ..Provenance::owners()
        };
        let alert = Alert { cover: Some(say!("dev-card-cover")), ..alert };
        self.ops.alert(format!("dev {} {}", task.id, task.log.len()), &alert, provenance, None).await.map(drop)
    }
}
