//! Brings in what another assistant kept. A preview takes the same steps, and leaves out the last.

mod install;
mod plan;
mod report;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use matins_config::say;
use matins_import::{Item, Skipped, Thing};
pub use matins_import::{Program, usual_openclaw_folder};
use matins_store::{Person, digest};
use serde::{Deserialize, Serialize};

use crate::{Assistant, Caller, Report};
use report::Line;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Order {
    pub program: Program,
    pub path: PathBuf,
    /// The owner's Discord id, in case the source does not say.
    pub owner: Option<String>,
    pub secrets: bool,
    /// Otherwise it is a preview.
    pub apply: bool,
}

struct Importing<'a> {
    assistant: &'a Assistant,
    owner: Person,
    order: Order,
    /// The values of the source's own secrets.
    secrets: Vec<String>,
    /// The names that this run has given out, each with its kind.
    named: BTreeSet<(&'static str, String)>,
    lines: Vec<Line>,
    skipped: Vec<Skipped>,
}

impl Assistant {
    pub(crate) async fn import(&self, caller: Caller, order: Order) -> Result<Report> {
        static ONE_AT_A_TIME: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
        let (owner, _alone) = (self.owner(caller)?, ONE_AT_A_TIME.lock().await);
        ensure!(order.owner.iter().all(|id| id.parse::<u64>().is_ok()), say!("import-bad-owner"));
        let (source, scratch) = (order.clone(), self.config.get().home.scratch());
        let found =
            tokio::task::spawn_blocking(move || source.program.read(&source.path, source.owner, &scratch)).await??;
        let secret = |item: &Item| if let Thing::Secret(value) = &item.thing { Some(value.clone()) } else { None };
        let mut importing = Importing {
            assistant: self,
            owner,
            order,
            secrets: found.items.iter().filter_map(secret).collect(),
            named: BTreeSet::new(),
            lines: Vec::new(),
            skipped: found.skipped,
        };
        self.ops.reload_jobs().await?;
        for item in found.items {
            let name = item.name.clone();
            if let Err(error) = importing.take(item).await {
                importing.skip(&name, format!("{error:#}"));
            }
        }
        Ok(importing.report())
    }
}

impl Importing<'_> {
    /// Digests of what was brought are kept, so that nothing comes twice, or comes back once removed or forgotten.
    async fn take(&mut self, mut item: Item) -> Result<()> {
        let (store, kind) = (&self.assistant.store, item.thing.kind());
        let mark = format!("imported {}", fingerprint(&format!("{:?} {kind} {}", self.order.program, item.key)));
        let mut seen: BTreeSet<String> = store.mark(&mark).await?.unwrap_or_default();
        let mut line = Line { kind, name: item.name.clone(), ..Line::default() };
        let mut is_new = |unit: &str| {
            let is_new = seen.insert(fingerprint(unit));
            *(if is_new { &mut line.new } else { &mut line.known }) += 1;
            is_new
        };
        let assistant = self.assistant;
        match &mut item.thing {
            Thing::Facts(_, facts) => {
                self.keep_fit(&item.name, facts, |fact| &fact.text, |text| assistant.wiki.check(text));
                facts.retain(|fact| is_new(&fact.text));
            }
            Thing::Notes(notes) => {
                self.keep_fit(&item.name, notes, |note| &note.text, |_| Ok(()));
                notes.retain(|note| is_new(&format!("{} {}", note.conversation, note.text)));
            }
            Thing::Transcripts(messages) => {
                self.keep_fit(&item.name, messages, |message| &message.text, |_| Ok(()));
                messages.retain(|message| is_new(&format!("{} {}", message.conversation, message.id)));
            }
            _ => drop(is_new("")),
        }
        if line.new > 0 {
            line.notes = std::mem::take(&mut item.notes);
            self.plan(&mut item, &mut line).await?;
            if self.order.apply {
                self.install(&line.name, item.thing).await?;
                store.set_mark(&mark, &seen).await?;
            }
        }
        self.lines.extend((line.new + line.known > 0).then_some(line));
        Ok(())
    }

    /// Memory takes no secret, even on request.
    fn keep_fit<T>(
        &mut self,
        name: &str,
        units: &mut Vec<T>,
        text: fn(&T) -> &str,
        check: impl Fn(&str) -> Result<()>,
    ) {
        let mut refused = std::collections::BTreeMap::<String, usize>::new();
        units.retain(|unit| {
            let reason = match self.holds_secret(text(unit)) {
                true => Some(say!("import-secret-in-memory")),
                false => check(text(unit)).err().map(|error| error.to_string()),
            };
            reason.map(|reason| *refused.entry(reason).or_default() += 1).is_none()
        });
        for (reason, count) in refused {
            self.skip(&say!("import-some-of", name = name, count = count), reason);
        }
    }

    fn holds_secret(&self, text: &str) -> bool {
        /// Anything shorter turns up in ordinary text.
        const SHORTEST: usize = 8;
        self.secrets.iter().any(|secret| secret.len() >= SHORTEST && text.contains(secret))
            || matins_wiki::holds_key(text, &self.assistant.config.get().secrets)
    }

    fn skip(&mut self, name: &str, reason: String) {
        self.skipped.push(Skipped { name: name.to_owned(), reason });
    }
}

fn fingerprint(text: &str) -> String {
    digest(text)[..16].to_owned()
}

/// A person's account or a channel's address.
fn on_discord(id: &str) -> String {
    format!("discord:{id}")
}
