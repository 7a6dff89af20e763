//! Search: keywords and vectors put candidates forward, and each is then scored in the company of its neighbours.

mod facts;
mod graph;
mod keywords;
mod mentions;
mod pool;
mod query;
mod rank;
mod recall;
mod rerank;
mod when;

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use matins_store::{Audience, ChunkId, MessageId, Passage, PersonId, Totals};
use serde::{Deserialize, Serialize};

pub(crate) use rerank::Reranker;

use crate::Memory;
use crate::vectors::{Nearby, Space};
use keywords::Keywords;
use pool::Pool;
use query::Query;
use rank::Ranked;

/// How many each of the searches puts forward, beyond those asked for.
const CANDIDATES: usize = 40;
/// How many of the best have their neighbours looked at, at least.
const SEEDS: usize = 24;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Depth {
    #[default]
    Quick,
    /// Also reads the best passages with a cross-encoder, and follows the names in them.
    Deep,
}

#[derive(Clone, Copy)]
pub struct Asker<'a> {
    pub person: PersonId,
    /// Who will see what is found. Only what all of them may read is.
    pub readers: &'a Audience,
    /// What "yesterday" is reckoned in.
    pub zone: &'a TimeZone,
}

#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub query: &'a str,
    pub asker: Asker<'a>,
    /// Messages whose chunks are left out.
    pub except: &'a HashSet<MessageId>,
    pub limit: usize,
    pub depth: Depth,
}

#[derive(Clone, Debug)]
pub struct Hit {
    pub passage: Passage,
    /// From 0 to 1, relative to the best that this search found.
    pub score: f32,
    /// A good match in itself, and not just the best there is.
    pub close: bool,
}

/// What one search may see.
struct Scope {
    totals: Vec<Totals>,
    audiences: Vec<Audience>,
    sees_all: bool,
    withheld_topics: Vec<String>,
    except: HashSet<MessageId>,
}

impl Scope {
    /// `None` spares a query its filter.
    fn filter(&self) -> Option<&[Audience]> {
        (!self.sees_all).then_some(&self.audiences)
    }
}

impl Memory {
    /// Best first, and nothing at all if nothing is relevant.
    pub async fn search(&self, search: Search<'_>) -> Result<Vec<Hit>> {
        self.mending(|| self.search_once(search)).await
    }

    /// Whether the person has memory that cannot be used before these readers. It says nothing of what that is about.
    pub async fn withholds(&self, asker: Asker<'_>) -> Result<bool> {
        let alone = Audience::person(asker.person);
        let is_withheld = |total: &Totals| total.audience.admits(&alone) && !total.audience.admits(asker.readers);
        Ok(*asker.readers != alone && self.store.chunk_totals().await?.iter().any(is_withheld))
    }

    /// The one place that decides what readers may see.
    async fn scope(&self, readers: &Audience) -> Result<Scope> {
        let totals = self.store.chunk_totals().await?;
        let audiences: Vec<_> =
            totals.iter().map(|total| &total.audience).filter(|audience| audience.admits(readers)).cloned().collect();
        let withheld_topics = match readers.only_person() {
            Some(_) => Vec::new(),
            None => self.config.get().settings.memory.sensitive_topics.clone(),
        };
        Ok(Scope {
            sees_all: audiences.len() == totals.len(),
            totals,
            audiences,
            withheld_topics,
            except: HashSet::new(),
        })
    }

    async fn search_once(&self, Search { query, asker, except, limit, depth }: Search<'_>) -> Result<Vec<Hit>> {
        let scope = Scope { except: except.clone(), ..self.scope(asker.readers).await? };
        if scope.audiences.is_empty() || query.trim().is_empty() {
            return Ok(Vec::new());
        }
        let query = Query::read(
            &self.store,
            query,
            self.chunker.usual,
            &Timestamp::now().to_zoned_datetime(asker.zone.clone()),
        )
        .await?;
        let space = self.spaces.serving().filter(|space| space.embedder.is_ready());
        let trust = space.as_ref().map_or(0.0, |space| space.embedder.trust[usize::from(!query.is_english)]);
        let space = space.filter(|_| trust > 0.0);

        let wanted = limit + CANDIDATES + except.len();
        let by_keyword = async {
            let keywords = Keywords::weigh(&self.store, &query, &scope.totals).await?;
            let mut ids = keywords.candidates(&self.store, scope.filter(), wanted).await?;
            if let Some(when) = &query.when {
                ids.extend(self.store.said_during(&when.ranges, &scope.audiences, 2 * CANDIDATES).await?);
            }
            if let Some(authors) = query.by_authors.as_ref().filter(|_| query.is_only_circumstances) {
                ids.extend(self.store.newest_matches(authors, scope.filter(), wanted).await?);
            }
            anyhow::Ok((keywords, ids))
        };
        let (by_keyword, nearby) = tokio::join!(by_keyword, self.by_meaning(space.as_deref(), &query, &scope, wanted));
        let (keywords, mut ids) = by_keyword?;
        ids.extend(nearby.iter().flat_map(|nearby| &nearby.ids));

        let mut pool = Pool::new(
            &self.store,
            &scope,
            &query,
            &keywords,
            space.zip(nearby).map(|(space, nearby)| (space.id, nearby)),
            trust,
        );
        pool.add(&ids).await?;
        let reach = if depth == Depth::Deep { rerank::PASSAGES } else { SEEDS };
        pool.surround(&rank::seeds(&pool, reach.max(limit))).await?;
        let mut ranked = rank::in_context(&pool);
        if ranked.is_empty() {
            return Ok(Vec::new());
        }
        if depth == Depth::Deep {
            self.deepen(&mut pool, &mut ranked).await?;
        }
        ranked.truncate(limit);
        self.hits(&ranked, &scope).await
    }

    /// A fault here leaves the search to its keywords, and the repair to the background.
    async fn by_meaning(
        &self,
        space: Option<&Space>,
        query: &Query<'_>,
        scope: &Scope,
        limit: usize,
    ) -> Option<Nearby> {
        let wordings: Vec<_> = query.without_authors.as_deref().into_iter().chain([query.text]).collect();
        space?.nearby(&wordings, scope.filter(), limit).await.unwrap_or_else(|error| {
            tracing::warn!("searching by keyword only: {error:#}");
            self.notice_changes();
            None
        })
    }

    async fn deepen(&self, pool: &mut Pool<'_>, ranked: &mut Vec<Ranked>) -> Result<()> {
        let best: Vec<_> = ranked.iter().take(rerank::PASSAGES).map(|ranked| ranked.id).collect();
        let questions = best.iter().filter_map(|id| pool.question_before(*id));
        let passages = self.passages(questions.chain(best.iter().copied()), pool.scope).await?;
        // The cross-encoder knows only English.
        if pool.query.is_english && rank::reads_as_english(pool) {
            pool.judged = self.reranker.judge(pool, &best, &passages).await?;
            *ranked = rank::in_context(pool);
        }
        graph::follow_names(pool, ranked, &passages).await
    }

    async fn hits(&self, ranked: &[Ranked], scope: &Scope) -> Result<Vec<Hit>> {
        let mut passages = self.passages(ranked.iter().map(|ranked| ranked.id), scope).await?;
        let best = ranked.first().map_or(1.0, |best| best.score.max(f32::EPSILON));
        let hit = |ranked: &Ranked| {
            Some(Hit { passage: passages.remove(&ranked.id)?, score: ranked.score / best, close: ranked.close })
        };
        Ok(ranked.iter().filter_map(hit).collect())
    }

    async fn passages(&self, ids: impl Iterator<Item = ChunkId>, scope: &Scope) -> Result<HashMap<ChunkId, Passage>> {
        let passages =
            self.store.passages(&ids.collect::<Vec<_>>(), Some(&scope.audiences), &scope.withheld_topics).await?;
        Ok(passages.into_iter().map(|passage| (passage.id, passage)).collect())
    }
}
