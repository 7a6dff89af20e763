//! What Matins believes, each with its source and the time in which it holds.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;

use crate::chunks::Parent;
use crate::provenance::BindProvenance;
use crate::{Audience, FactId, MessageId, Millis, NewChunk, PersonId, Provenance, RunId, Store, Transaction, chunks};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(rename_all = "lowercase")]
pub enum FactKind {
    #[default]
    Fact,
    Preference,
    Correction,
    Plan,
    /// Someone asked for it to be remembered.
    Note,
    /// A line that someone wrote into a page.
    Written,
    /// What a conversation was about.
    Digest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(rename_all = "lowercase")]
pub enum FactState {
    /// Only these are recalled and shown on pages.
    Kept,
    /// It contradicts another, and the person has yet to say which is right.
    Held,
    /// Its line was taken off the page by hand.
    Struck,
    /// It was corrected: it never held.
    Wrong,
}

#[derive(Clone, Debug, Serialize, Deserialize, sqlx::FromRow)]
pub struct Fact {
    /// Zero until it is stored.
    pub id: FactId,
    pub person: PersonId,
    pub kind: FactKind,
    pub topic: String,
    /// The person, project or month that has a page of its own.
    pub subject: String,
    pub text: String,
    /// How much it matters, from 1 to 5.
    pub score: u8,
    pub confidence: f64,
    pub since: Millis,
    pub until: Option<Millis>,
    pub replaced_by: Option<FactId>,
    /// The fact that it contradicts, until the person has said which is right.
    pub disputes: Option<FactId>,
    pub state: FactState,
    pub pinned: bool,
    /// With the household.
    pub shared: bool,
    pub reviewed: bool,
    pub page: String,
    pub run: Option<RunId>,
    pub message: Option<MessageId>,
    pub link: Option<String>,
    pub created_at: Millis,
    #[sqlx(flatten)]
    pub provenance: Provenance,
}

impl Fact {
    /// Something that a person stated outright, just now.
    pub fn stated(person: PersonId, kind: FactKind, text: &str, provenance: Provenance) -> Self {
        Self {
            id: FactId::default(),
            person,
            kind,
            topic: String::new(),
            subject: String::new(),
            text: text.trim().to_owned(),
            score: 4,
            confidence: 1.0,
            since: Millis::now(),
            until: None,
            replaced_by: None,
            disputes: None,
            state: FactState::Kept,
            pinned: false,
            shared: false,
            reviewed: false,
            page: String::new(),
            run: None,
            message: None,
            link: None,
            created_at: Millis::now(),
            provenance,
        }
    }

    pub fn is_current(&self) -> bool {
        self.state == FactState::Kept && self.until.is_none()
    }
}

/// Which facts to fetch.
#[derive(Clone, Copy, Debug)]
pub enum Facts<'a> {
    Ids(&'a [FactId]),
    Of(PersonId),
    OnPage(&'a str),
    /// Those that begin like this text, in any case.
    Like(&'a str),
    /// The earlier forms of this one.
    Before(FactId),
    /// Those shared with a household other than this one.
    SharedOutside(&'a Audience),
    Unreviewed,
    Disputed(PersonId),
}

impl Store {
    /// Oldest first.
    pub async fn facts(&self, which: Facts<'_>) -> Result<Vec<Fact>> {
        macro_rules! facts {
            ($condition:literal) => {
                sqlx::query_as::<_, Fact>(concat!("SELECT * FROM facts WHERE ", $condition))
            };
        }
        let query = match which {
            Facts::Ids(ids) => facts!("id IN (SELECT value FROM json_each(?))").bind(Json(ids)),
            Facts::Of(person) => facts!("person = ?").bind(person),
            Facts::OnPage(page) => facts!("page = ?").bind(page),
            Facts::Like(text) => facts!("lower(substr(text, 1, 48)) = lower(substr(?, 1, 48))").bind(text),
            Facts::Before(id) => facts!(
                "id IN (WITH RECURSIVE earlier (id) AS (SELECT id FROM facts WHERE replaced_by = ?
                        UNION SELECT facts.id FROM facts JOIN earlier ON replaced_by = earlier.id) SELECT id
                            FROM earlier)"
            )
            .bind(id),
            Facts::SharedOutside(household) => facts!("shared AND audience <> ?").bind(household),
            Facts::Unreviewed => facts!("NOT reviewed"),
            Facts::Disputed(person) => facts!("person = ? AND (disputes IS NOT NULL OR state = 'held')").bind(person),
        };
        let mut facts = query.fetch_all(&self.readers).await?;
        facts.sort_by_key(|fact| fact.id);
        Ok(facts)
    }

    pub async fn fact(&self, id: FactId) -> Result<Option<Fact>> {
        Ok(self.facts(Facts::Ids(&[id])).await?.pop())
    }

    /// A person's current facts, the pinned and the newest first, without digests; and how many there are.
    pub async fn browse_facts(&self, person: PersonId, skip: usize, limit: usize) -> Result<(Vec<Fact>, u64)> {
        macro_rules! current {
            () => {
                " FROM facts WHERE person = ? AND state = 'kept' AND until IS NULL AND kind <> 'digest'"
            };
        }
        let listed = sqlx::query_as(concat!("SELECT *", current!(), " ORDER BY pinned DESC, id DESC LIMIT ? OFFSET ?"));
        let counted = sqlx::query_scalar(concat!("SELECT count(*)", current!())).bind(person);
        Ok(tokio::try_join!(
            listed.bind(person).bind(limit as i64).bind(skip as i64).fetch_all(&self.readers),
            counted.fetch_one(&self.readers)
        )?)
    }

    /// Adds or changes each, with the chunks that it is to have. Gives their ids, or `None` for one that has been
    /// removed meanwhile or that is new and made from a deleted message.
    pub async fn save_facts(&self, facts: &[(Fact, Vec<NewChunk>)]) -> Result<Vec<Option<FactId>>> {
        let mut transaction = self.begin().await?;
        let mut ids = Vec::new();
        for (fact, pieces) in facts {
            let id = save(&mut transaction, fact).await?;
            if let Some(id) = id {
                sqlx::query("DELETE FROM chunks WHERE fact = ?").bind(id).execute(&mut *transaction).await?;
                chunks::insert(&mut transaction, Parent::fact(id, fact.since, &fact.provenance).rows(pieces)).await?;
            }
            ids.push(id);
        }
        transaction.commit().await?;
        Ok(ids)
    }

    pub async fn plan_ending(&self, fact: FactId, until: Millis, successor: Option<FactId>) -> Result<()> {
        let query = sqlx::query("INSERT OR REPLACE INTO endings VALUES (?, ?, ?)");
        query.bind(fact).bind(until).bind(successor).execute(&self.writer).await?;
        Ok(())
    }

    pub async fn due_endings(&self, now: Millis) -> Result<Vec<(FactId, Millis, Option<FactId>)>> {
        Ok(sqlx::query_as("SELECT * FROM endings WHERE until <= ?").bind(now).fetch_all(&self.readers).await?)
    }

    pub async fn remove_ending(&self, fact: FactId) -> Result<()> {
        sqlx::query("DELETE FROM endings WHERE fact = ?").bind(fact).execute(&self.writer).await?;
        Ok(())
    }

    pub async fn mark_reviewed(&self, ids: &[FactId]) -> Result<()> {
        let query = sqlx::query("UPDATE facts SET reviewed = 1 WHERE id IN (SELECT value FROM json_each(?))");
        query.bind(Json(ids)).execute(&self.writer).await?;
        Ok(())
    }

    pub async fn remove_facts(&self, ids: &[FactId]) -> Result<()> {
        let query = sqlx::query("DELETE FROM facts WHERE id IN (SELECT value FROM json_each(?))");
        query.bind(Json(ids)).execute(&self.writer).await?;
        Ok(())
    }

    /// It changes when a fact is added, ended or removed.
    pub async fn fact_turnover(&self) -> Result<(i64, i64, i64)> {
        Ok(sqlx::query_as("SELECT coalesce(max(id), 0), count(*), count(until) FROM facts")
            .fetch_one(&self.readers)
            .await?)
    }

    /// The person's facts that begin or end at a time still to come, each with that time and whether it is an end.
    pub async fn coming_dates(&self, person: PersonId, now: Millis) -> Result<Vec<(String, Millis, bool)>> {
        let query = sqlx::query_as(
            "SELECT text, iif(since > ?2, since, endings.until - 1), since <= ?2
             FROM facts LEFT JOIN endings ON fact = id
             WHERE person = ?1 AND state = 'kept' AND facts.until IS NULL AND (since > ?2 OR endings.until > ?2)",
        );
        Ok(query.bind(person).bind(now).fetch_all(&self.readers).await?)
    }
}

async fn save(transaction: &mut Transaction, fact: &Fact) -> Result<Option<FactId>> {
    let query = sqlx::query_scalar(
        "INSERT INTO facts (id, person, kind, topic, subject, text, score, confidence, since, until, replaced_by,
         state, pinned,
                            shared, reviewed, page, run, message, link, created_at, disputes, audience, origin, sources)
         SELECT nullif(?1, 0), ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, (SELECT id FROM facts WHERE id = ?11), ?12, ?13,
                ?14, ?15, ?16, ?17, (SELECT id FROM messages WHERE id = ?18), ?19, ?20, (SELECT id FROM facts
                    WHERE id = ?21), ?22, ?23, ?24
         WHERE iif(?1 = 0, NOT EXISTS (SELECT 1 FROM json_each(?24) AS source
                                       JOIN messages ON messages.id = source.value ->> 'message' WHERE deleted),
                   EXISTS (SELECT 1 FROM facts WHERE id = ?1))
         ON CONFLICT DO UPDATE SET topic = ?4, subject = ?5, since = ?9, until = ?10,
             replaced_by = excluded.replaced_by,
                                   state = ?12, pinned = ?13, shared = ?14, reviewed = ?15, page = ?16, audience = ?22,
                                   disputes = excluded.disputes
         RETURNING id",
    );
    let query = query.bind(fact.id).bind(fact.person).bind(fact.kind).bind(&fact.topic).bind(&fact.subject);
    let query = query.bind(&fact.text).bind(fact.score).bind(fact.confidence).bind(fact.since).bind(fact.until);
    let query = query.bind(fact.replaced_by).bind(fact.state).bind(fact.pinned).bind(fact.shared).bind(fact.reviewed);
    let query = query.bind(&fact.page).bind(fact.run).bind(fact.message).bind(&fact.link).bind(fact.created_at);
    Ok(query.bind(fact.disputes).bind_provenance(&fact.provenance).fetch_optional(&mut **transaction).await?)
}
