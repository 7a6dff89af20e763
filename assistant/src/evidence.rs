//! What a team is given to work from. Each piece is named by how its reader can open it.

use std::time::Duration;

use anyhow::Result;
use jiff::tz::TimeZone;
use matins_agent::{DataSource, Recalled};
use matins_ops::Order;
use matins_store::{
    Audience, ChunkId, Entry, EntryKind, Grouping, Millis, Origin, Passage, PassageKind, Person, PersonId, Provenance,
    Source,
};

use crate::{Assistant, Caller};

const LONGEST: usize = 3000;
const STORIES: usize = 10;
const DECISIONS_SHOWN: Duration = Duration::from_secs(30 * 24 * 60 * 60);

fn piece(source: &str, heading: &str, mut text: String, provenance: Provenance) -> Recalled {
    matins_models::shorten(&mut text, LONGEST);
    let (source, heading, time) = (source.to_owned(), heading.to_owned(), Millis::now());
    let passage = Passage {
        id: ChunkId::default(),
        kind: PassageKind::File,
        source,
        heading,
        page: None,
        text,
        links: Vec::new(),
        time,
        fact: None,
        provenance,
    };
    Recalled { passage, close: false }
}

/// As one piece, of those that the readers may see.
fn of_entries(source: &str, entries: &[Entry], readers: &Audience, zone: &TimeZone) -> Option<Recalled> {
    let (mut provenance, mut lines) = (Provenance::household(readers.clone()), Vec::new());
    for entry in entries.iter().filter(|entry| entry.provenance.audience.admits(readers)) {
        provenance.derive_from(Source::Entry(entry.id), &entry.provenance);
        lines.push(crate::entries::line(entry, zone));
    }
    (!lines.is_empty()).then(|| piece(source, "", lines.join("\n"), provenance))
}

impl Assistant {
    /// The board's shared context comes first. A source that fails says so, and hides none of the others.
    pub(crate) async fn evidence(
        &self,
        person: &Person,
        sources: &[DataSource],
        readers: &Audience,
        request: &str,
    ) -> Result<Vec<Recalled>> {
        let context = self.store.open_entries(PersonId::OWNER, &[EntryKind::Context]).await?;
        let mut evidence = Vec::from_iter(of_entries("matins decisions", &context, readers, &self.zone(person)));
        let mut fetches = Vec::new();
        sources.iter().for_each(|source| fetches.push(self.fetch(person, *source, readers, request)));
        for (source, fetched) in sources.iter().zip(futures::future::join_all(fetches).await) {
            let failed = |error: anyhow::Error| {
                vec![piece(
                    &format!("{source:?}"),
                    "",
                    format!("It could not be read: {error}"),
                    Provenance::household(readers.clone()),
                )]
            };
            for found in
                fetched.unwrap_or_else(failed).into_iter().filter(|it| it.passage.provenance.audience.admits(readers))
            {
                evidence.extend(evidence.iter().all(|known| known.passage.text != found.passage.text).then_some(found));
            }
        }
        Ok(evidence)
    }

    async fn fetch(
        &self,
        person: &Person,
        source: DataSource,
        readers: &Audience,
        request: &str,
    ) -> Result<Vec<Recalled>> {
        let (zone, config) = (self.zone(person), self.config.get());
        let own = |source: &str, text: String| vec![piece(source, "", text, Provenance::household(person.alone()))];
        let outside = || Provenance { origin: Origin::Outside, ..Provenance::household(Audience::everyone()) };
        let is_owners = matches!(source, DataSource::Audit | DataSource::Spend | DataSource::Watches);
        if is_owners && *readers != Audience::person(PersonId::OWNER) {
            let text = "This is the owner's own, and cannot be shown here. They can ask in private.".to_owned();
            return Ok(vec![piece(&format!("{source:?}"), "", text, Provenance::household(readers.clone()))]);
        }
        Ok(match source {
            DataSource::Memory => self.recall_for(person, readers, request).await?,
            DataSource::Goals => {
                let goals = self.memory.facts_about(Some("goals"), readers, 15).await?;
                matins_agent::worth_recalling(
                    goals.into_iter().map(|passage| Recalled { passage, close: false }).collect(),
                    person,
                )
            }
            DataSource::Commitments => Vec::from_iter(of_entries(
                "matins commitments",
                &self.store.open_entries(person.id, &[EntryKind::Commitment]).await?,
                readers,
                &zone,
            )),
            DataSource::Decisions => {
                let mut log = self.store.entries_since(person.id, EntryKind::Decision, Millis::default()).await?;
                log.retain(|decision| {
                    decision.outcome.is_none() || Millis::now().since(decision.created_at) < DECISIONS_SHOWN
                });
                Vec::from_iter(of_entries("matins decisions", &log, readers, &zone))
            }
            DataSource::Audit => own("matins audit", Box::pin(self.ops.audit(person)).await?.text()),
            DataSource::Spend => own("matins usage", self.usage(Caller::OWNER, 7, Grouping::Kind).await?.text()),
            DataSource::Watches => own("matins watch", self.ops.list_watches(None).await?.text()),
            DataSource::Jobs => own("matins jobs", self.ops.obey(person, Order::Jobs).await?.text()),
            DataSource::Feeds => {
                let news =
                    matins_connectors::gather(&config.settings.news.feeds, &self.memory, &[request], &[], STORIES)
                        .await;
                let stories = news
                    .stories
                    .iter()
                    .map(|it| piece(&it.link, &it.feed, format!("{}\n{}", it.title, it.summary), outside()));
                stories
                    .chain(news.problems.into_iter().map(|problem| piece("matins news", "", problem, outside())))
                    .collect()
            }
            DataSource::Prices => {
                let quotes = matins_connectors::quotes(&config, &self.store).await?;
                quotes.into_iter().map(|quote| piece(&quote.host, &quote.name, quote.text, outside())).collect()
            }
        })
    }
}
