//! Reading the wiki, and its nightly and weekly work when it is asked for.

use anyhow::Result;
use matins_config::say;
use matins_outbox::Block;
use matins_store::Person;
use matins_wiki::{Flaw, cause_name};
use serde_json::json;

use crate::learning::Work;
use crate::{Assistant, Caller, Report, excerpt};

impl Assistant {
    pub async fn page_names(&self, caller: Caller) -> Result<Vec<String>> {
        self.wiki.page_names(&self.person(caller)?).await
    }

    pub(crate) async fn list_pages(&self, person: &Person) -> Result<Report> {
        let names = self.wiki.page_names(person).await?;
        let heading = if names.is_empty() { say!("wiki-empty") } else { say!("wiki-pages", count = names.len()) };
        let blocks = [Block::Sentence(heading)].into_iter().chain(names.iter().cloned().map(Block::Quote));
        Ok(Report::of(blocks.collect(), json!(names)))
    }

    pub(crate) async fn read_page(&self, person: &Person, name: &str) -> Result<Report> {
        let page = self.wiki.page(person, name).await?;
        Ok(Report::of(vec![Block::Page(page.text.clone())], json!(page)))
    }

    pub(crate) async fn page_history(&self, person: &Person, name: &str) -> Result<Report> {
        let (mut blocks, mut data) = (Vec::new(), Vec::new());
        for version in self.wiki.history(person, name).await? {
            let time = version.created_at.timestamp();
            let local = time.to_zoned_datetime(self.zone(person)).strftime("%Y-%m-%d %H:%M");
            blocks.push(Block::Sentence(format!("{} · {local} · {}", version.id, cause_name(version.cause))));
            data.push(json!({ "version": version.id, "time": time, "cause": version.cause, "text": version.content }));
        }
        Ok(Report::of(blocks, data.into()))
    }

    pub(crate) async fn restore_page(&self, person: &Person, name: &str, version: i64) -> Result<Report> {
        self.wiki.restore(person, name, version).await?;
        Ok(Report::saying(say!("wiki-restored", version = version)))
    }

    /// It works on everyone's pages, and reports on the caller's.
    pub(crate) async fn synthesise(&self, caller: Caller) -> Result<Report> {
        let owner = self.owner(caller)?;
        let mut rewritten = self.wiki.unsynthesised(&owner).await?;
        let failure = self.work_for_everyone(Work::Synthesise).await?;
        let rejected = self.wiki.unsynthesised(&owner).await?;
        rewritten.retain(|page| !rejected.contains(page));
        let sentence = match &rewritten[..] {
            [] if rejected.is_empty() => say!("synthesis-nothing"),
            pages => say!("synthesis-done", count = pages.len(), pages = pages.join(", ")),
        };
        let failure =
            failure.or((!rejected.is_empty()).then(|| say!("synthesis-rejected", pages = rejected.join(", "))));
        Ok(Report {
            failure,
            ..Report::of(vec![Block::Sentence(sentence)], json!({ "rewritten": rewritten, "rejected": rejected }))
        })
    }

    /// Other people are asked about their own contradictions, and nothing of theirs is reported here.
    pub(crate) async fn lint(&self, caller: Caller) -> Result<Report> {
        let owner = self.owner(caller)?;
        let failure = self.work_for_everyone(Work::Lint).await?.map(|cause| say!("lint-unreviewed", cause = cause));
        let findings = self.wiki.lint(&owner).await?;
        let mut blocks = Vec::new();
        for finding in &findings {
            let page = &finding.page;
            blocks.push(Block::Sentence(match finding.flaw {
                Flaw::Contradiction => say!("lint-contradiction", page = page),
                Flaw::Stale => say!("lint-stale", page = page),
                Flaw::Orphan => say!("lint-orphan", page = page),
                Flaw::BrokenLink => say!("lint-broken-link", page = page),
            }));
            blocks.extend(finding.texts.iter().map(|text| Block::Quote(excerpt(text, 200))));
        }
        blocks.extend(findings.is_empty().then(|| Block::Sentence(say!("lint-clean"))));
        Ok(Report { failure, ..Report::of(blocks, json!(findings)) })
    }

    pub(crate) async fn work_for_everyone(&self, work: Work) -> Result<Option<String>> {
        let mut failure = None;
        for person in self.paired() {
            failure = failure.or(self.await_work(&person, work.clone()).await?);
        }
        Ok(failure)
    }
}
