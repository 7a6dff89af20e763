//! Searching and indexing, when a person asks for it directly.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, anyhow, ensure};
use matins_agent::passage_detail;
use matins_config::say;
use matins_config::text::one_line;
use matins_rag::{Asker, Depth, ImportReport, IndexReport, Search};
use matins_store::{Audience, Origin, PassageKind, Provenance};
use serde::{Deserialize, Serialize};

use crate::request::Reporter;
use crate::{Assistant, Caller, Progress};

const MAX_HITS: usize = 1000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Found {
    pub source: String,
    pub text: String,
    pub score: f32,
    pub kind: PassageKind,
    /// The heading within a file; the author and date of anything else.
    pub detail: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Indexing {
    pub paths: Vec<PathBuf>,
    /// Lets the files be used in every channel. Otherwise they are private to the caller.
    pub share: bool,
    /// For the vectors.
    pub wait: bool,
}

impl Found {
    pub(crate) fn of(passage: matins_store::Passage, score: f32, zone: &jiff::tz::TimeZone) -> Self {
        Self {
            detail: passage_detail(&passage, zone),
            source: passage.source,
            text: passage.text,
            score,
            kind: passage.kind,
        }
    }
}

impl Assistant {
    /// The results are for the caller's eyes only.
    pub async fn search(&self, caller: Caller, query: &str, limit: usize, depth: Depth) -> Result<Vec<Found>> {
        ensure!((1..=MAX_HITS).contains(&limit), say!("search-bad-limit", limit = MAX_HITS));
        let person = self.person(caller)?;
        let (alone, zone) = (person.alone(), self.zone(&person));
        let asker = Asker { person: person.id, readers: &alone, zone: &zone };
        let hits = self.memory.search(Search { query, asker, except: &HashSet::new(), limit, depth }).await?;
        Ok(hits.into_iter().map(|hit| Found::of(hit.passage, hit.score, &zone)).collect())
    }

    pub(crate) async fn index(&self, caller: Caller, indexing: Indexing, report: Reporter<'_>) -> Result<IndexReport> {
        let private = self.owner(caller)?.alone();
        let indexed =
            self.memory.index(&indexing.paths, &if indexing.share { Audience::everyone() } else { private }).await?;
        self.wait_for_vectors(indexing.wait, report).await?;
        Ok(indexed)
    }

    /// An export holds other people's words, so it is outside text.
    pub(crate) async fn import_chat(
        &self,
        caller: Caller,
        path: &Path,
        wait: bool,
        report: Reporter<'_>,
    ) -> Result<ImportReport> {
        let imported = self
            .memory
            .import_chat(
                path,
                &Provenance { origin: Origin::Outside, ..Provenance::household(self.owner(caller)?.alone()) },
            )
            .await?;
        self.wait_for_vectors(wait, report).await?;
        Ok(imported)
    }

    /// The text that indexing the file would give, and what could not be read of it.
    pub(crate) async fn read(&self, caller: Caller, path: &Path) -> Result<(String, Option<String>)> {
        self.owner(caller)?;
        let reading = self
            .memory
            .read(path)
            .await
            .map_err(|reason| anyhow!(say!("read-failed", path = path.display(), reason = reason)))?;
        Ok((reading.text(), reading.gap))
    }

    async fn wait_for_vectors(&self, wait: bool, report: Reporter<'_>) -> Result<()> {
        if !wait {
            return Ok(());
        }
        let (total, done) = (self.memory.counts().await?.waiting_for_vectors, AtomicU64::new(0));
        let progress = |batch: usize| {
            let done = done.fetch_add(batch as u64, Ordering::Relaxed) + batch as u64;
            report(Progress::Embedding { done: done.min(total), total });
        };
        self.memory.catch_up(&progress).await.with_context(|| say!("index-keywords-only"))
    }
}

/// A source as a person would name it.
pub fn source_label(kind: PassageKind, source: &str, detail: &str) -> String {
    let name = match kind {
        PassageKind::File => source.to_owned(),
        PassageKind::Fact => say!("source-fact"),
        PassageKind::Said | PassageKind::Reply => say!("source-conversation"),
    };
    if detail.is_empty() { name } else { format!("{name} ({detail})") }
}

/// The start of a passage, on one line.
pub fn excerpt(text: &str, characters: usize) -> String {
    let line = one_line(text);
    match line.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", line[..end].trim_end()),
        None => line,
    }
}
