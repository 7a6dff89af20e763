//! What an import would bring or has brought, and what it leaves behind.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use matins_config::say;
use matins_outbox::Block;
use matins_scheduler::local_time;
use matins_store::Millis;
use serde::Serialize;
use serde_json::json;

use super::Importing;
use crate::{Report, excerpt};

const DESCRIBED: usize = 100;

#[derive(Default, Serialize)]
pub(super) struct Line {
    pub kind: &'static str,
    /// As it is called here.
    pub name: String,
    pub new: usize,
    /// Brought by an earlier run.
    pub known: usize,
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub does: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub next: Vec<Timestamp>,
}

impl Line {
    fn blocks(&self, zone: &TimeZone) -> Vec<Block> {
        let counted = matches!(self.kind, "facts" | "notes" | "transcripts").then(|| self.new.to_string());
        let to = self.to.as_ref().map(|to| say!("import-job-to", to = to));
        let head: Vec<_> = [Some(self.name.clone()), counted, self.when.clone(), to].into_iter().flatten().collect();
        let times: Vec<_> = self.next.iter().map(|time| local_time(Millis(time.as_millisecond()), zone)).collect();
        let next = (!times.is_empty()).then(|| say!("import-job-next", times = times.join("; ")));
        let details = self.does.iter().map(|text| excerpt(text, DESCRIBED)).chain(next).chain(self.notes.clone());
        [head.join(" · ")].into_iter().chain(details.map(|text| format!("    {text}"))).map(Block::Quote).collect()
    }
}

impl Importing<'_> {
    pub(super) fn report(self) -> Report {
        let headings = [
            ("facts", say!("import-facts")),
            ("notes", say!("import-notes")),
            ("transcripts", say!("import-transcripts")),
            ("person", say!("import-people")),
            ("persona", say!("import-personas")),
            ("team", say!("import-teams")),
            ("skill", say!("import-skills")),
            ("mcp", say!("import-servers")),
            ("job", say!("import-jobs")),
            ("secret", say!("import-secrets")),
        ];
        let (zone, mut blocks) = (self.assistant.zone(&self.owner), Vec::new());
        let mut section = |heading, entries: Vec<Block>| {
            blocks.extend((!entries.is_empty()).then_some(Block::Sentence(heading)).into_iter().chain(entries));
        };
        for (kind, heading) in headings {
            let lines = self.lines.iter().filter(|line| line.kind == kind && line.new > 0);
            section(heading, lines.flat_map(|line| line.blocks(&zone)).collect());
        }
        let skipped = self.skipped.iter().map(|it| Block::Quote(format!("{}: {}", it.name, it.reason)));
        section(say!("import-skipped"), skipped.collect());

        let (new, known) = self.lines.iter().fold((0, 0), |(new, known), line| (new + line.new, known + line.known));
        let (path, skipped) = (self.order.path.display().to_string(), self.skipped.len());
        blocks.push(Block::Sentence(match (new, self.order.apply) {
            (0, _) => say!("import-nothing-new", path = path, known = known),
            (_, false) => say!("import-preview", path = path, new = new, known = known, skipped = skipped),
            (_, true) => say!("import-applied", path = path, new = new, known = known, skipped = skipped),
        }));
        let data = json!({
            "path": path, "applied": self.order.apply, "new": new, "known": known, "items": self.lines,
            "skipped": self.skipped,
        });
        Report::of(blocks, data)
    }
}
