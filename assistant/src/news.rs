//! The news briefing. It is complete without a model, which only proposes action items.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use jiff::civil::Date;
use matins_agent::Minutes;
use matins_config::say;
use matins_connectors::{News, Story};
use matins_models::Role;
use matins_ops::Ending;
use matins_outbox::Block;
use matins_scheduler::Running;
use matins_store::{Entry, EntryKind, Origin, Passage, Person, Provenance, SlotState};
use serde_json::{Value, json};

use crate::{Assistant, Report, excerpt};

const STORIES: usize = 8;
const INTERESTS: usize = 60;
const SEEN_KEPT: usize = 3000;

impl Assistant {
    /// A story that was sent unasked is left out of later briefings that are `only_new`.
    pub(crate) async fn news(
        &self,
        running: &Running,
        person: &Person,
        only_new: bool,
    ) -> Result<(Report, Provenance)> {
        let (config, alone, mark) = (self.config.get(), person.alone(), format!("news seen by {}", person.id));
        ensure!(person.is_household() && !config.settings.news.feeds.is_empty(), say!("news-no-feeds"));
        let mut seen: Vec<String> = self.store.mark(&mark).await?.filter(|_| only_new).unwrap_or_default();
        let (News { stories, problems }, facts) = self.stories_for(person, &seen, STORIES).await?;
        let (mut report, mut provenance) =
            (Report::default(), Provenance { origin: Origin::Outside, ..Provenance::household(alone) });
        for (number, story) in (1..).zip(&stories) {
            report.blocks.push(Block::Link {
                text: format!("{number}. {} ({})", story.title, story.feed),
                url: story.link.clone(),
            });
            report.blocks.extend((!story.summary.is_empty()).then(|| Block::Quote(excerpt(&story.summary, 160))));
        }
        report.blocks.extend(stories.is_empty().then(|| Block::Sentence(say!("news-none"))));
        let bearing: Vec<_> = BTreeSet::from_iter(stories.iter().filter_map(|story| story.interest))
            .into_iter()
            .map(|at| &facts[at])
            .collect();
        bearing.iter().for_each(|fact| provenance.derive_from_passage(fact));
        let actions = self.actions_from(running, &stories, &bearing).await.unwrap_or_else(|error| {
            report.say(say!("news-no-actions", cause = error));
            Vec::new()
        });
        for (at, action) in actions.iter().enumerate() {
            report.say(format!("{}: {action}", say!("minutes-action")));
            let entry = Entry::new(
                EntryKind::Proposal,
                format!("news {at} of run {}", running.run.id),
                person.id,
                action,
                provenance.clone(),
            );
            self.propose(Entry { detail: json!({ "from": "news" }), ..entry }).await?;
        }
        if only_new {
            seen.extend(stories.iter().flat_map(|story| story.keys.clone()));
            self.store.set_mark(&mark, &&seen[seen.len().saturating_sub(SEEN_KEPT)..]).await?;
        }
        report.data = json!({ "stories": stories, "actions": actions, "problems": problems });
        if problems.len() == config.settings.news.feeds.len() {
            report.failure = Some(problems.join("\n"));
        } else {
            report.blocks.extend(problems.into_iter().map(Block::Sentence));
        }
        Ok((report, provenance))
    }

    /// Also gives the facts that stood for their interests.
    pub(crate) async fn stories_for(
        &self,
        person: &Person,
        seen: &[String],
        count: usize,
    ) -> Result<(News, Vec<Passage>)> {
        let facts = self.memory.facts_about(None, &person.alone(), INTERESTS).await?;
        let interests: Vec<_> = facts.iter().map(|fact| fact.text.as_str()).collect();
        Ok((
            matins_connectors::gather(&self.config.get().settings.news.feeds, &self.memory, &interests, seen, count)
                .await,
            facts,
        ))
    }

    /// Each ends in the link of its story. One that names no story is dropped.
    async fn actions_from(&self, running: &Running, stories: &[Story], interests: &[&Passage]) -> Result<Vec<String>> {
        if stories.is_empty() || !self.agent.models.is_capable(Role::Fast).await {
            return Ok(Vec::new());
        }
        let numbered: Value = (1..)
            .zip(stories)
            .map(|(number, it): (u32, _)| json!({ "number": number, "title": it.title, "summary": it.summary }))
            .collect();
        let input =
            json!({ "interests": Value::from_iter(interests.iter().map(|it| it.text.clone())), "stories": numbered });
        let instructions = self.prompts.get().news.clone();
        let reply = self.agent.models.work(Role::Fast, &instructions, &input.to_string(), running.run.id).await?;
        let action = |line: &str| {
            let story = (1..).zip(stories).find(|(number, _): &(u32, _)| line.contains(&format!("[{number}]")))?.1;
            Some(format!("{} {}", Minutes::take_from(&mut line.to_owned(), Date::MAX).actions.pop()?, story.link))
        };
        Ok(reply.text.lines().filter_map(action).take(3).collect())
    }

    pub(crate) async fn news_job(&self, running: &Running, owner: &Person) -> Result<Ending> {
        if self.config.get().settings.news.feeds.is_empty() {
            return Ok(Ending::because(SlotState::Skipped, say!("slot-no-feeds")));
        }
        let (report, provenance) = self.news(running, owner, true).await?;
        Ok(match &report.failure {
            Some(cause) => Ending::because(SlotState::Failed, cause.clone()),
            None if report.data["stories"] == json!([]) => {
                Ending::because(SlotState::Skipped, say!("slot-nothing-new"))
            }
            None => Ending { provenance: Some(provenance), ..Ending::ran(report.text(), Some(report.letter())) },
        })
    }
}
