//! The ledger: entries that are only ever added, each with a hash of the one before.

use anyhow::Result;
use futures::TryStreamExt;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::{Millis, PersonId, Receipt, RunId, Store};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(rename_all = "lowercase")]
pub enum Stage {
    Intent,
    Decision,
    Result,
}

/// What the entries of one action have in common.
#[derive(Clone, Debug, Serialize, Deserialize, sqlx::FromRow)]
pub struct Deed {
    /// Zero until its intent is recorded.
    pub receipt: Receipt,
    pub run: RunId,
    pub step: String,
    pub person: PersonId,
    pub tool: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, sqlx::FromRow)]
pub struct LedgerEntry {
    pub id: i64,
    pub time: Millis,
    #[serde(flatten)]
    #[sqlx(flatten)]
    pub deed: Deed,
    pub stage: Stage,
    pub finding: String,
    pub digest: String,
    pub hash: String,
}

/// An entry's id and hash, which vouch for all before it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, sqlx::FromRow)]
pub struct Head {
    pub id: i64,
    pub hash: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tampering {
    Edited(i64),
    Removed(i64),
}

pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

impl LedgerEntry {
    fn hash_after(&self, previous: &str) -> String {
        let Self { id, time, deed: Deed { receipt, run, step, person, tool }, stage, finding, digest: of, .. } = self;
        digest(json!([previous, id, receipt, time, run, step, person, tool, stage, finding, of]).to_string())
    }
}

impl Store {
    /// Each entry is a stage, a finding and a digest. Ids go on from `known` even if entries were removed, so that the
    /// gap shows.
    pub async fn append_to_ledger(&self, deed: &mut Deed, entries: &[(Stage, &str, &str)], known: i64) -> Result<Head> {
        let mut transaction = self.begin().await?;
        let query = sqlx::query_as(
            "SELECT max(?, coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'ledger'), 0)) AS id,
                    coalesce((SELECT hash FROM ledger ORDER BY id DESC LIMIT 1), '') AS hash",
        );
        let mut head: Head = query.bind(known).fetch_one(&mut *transaction).await?;
        for &(stage, finding, digest) in entries {
            let id = head.id + 1;
            if stage == Stage::Intent {
                deed.receipt = Receipt(id);
            }
            let (time, finding, digest) = (Millis::now(), finding.to_owned(), digest.to_owned());
            let entry = LedgerEntry { id, time, deed: deed.clone(), stage, finding, digest, hash: String::new() };
            head = Head { id, hash: entry.hash_after(&head.hash) };
            let query =
                sqlx::query("INSERT INTO ledger VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)").bind(id).bind(deed.receipt);
            let query = query.bind(time).bind(deed.run).bind(&deed.step).bind(deed.person).bind(&deed.tool).bind(stage);
            query.bind(&entry.finding).bind(&entry.digest).bind(&head.hash).execute(&mut *transaction).await?;
        }
        transaction.commit().await?;
        Ok(head)
    }

    /// The latest of that step.
    pub async fn intent_of(&self, run: RunId, step: &str) -> Result<Option<LedgerEntry>> {
        let query =
            sqlx::query_as("SELECT * FROM ledger WHERE run = ? AND step = ? AND stage = 'intent' ORDER BY id DESC");
        Ok(query.bind(run).bind(step).fetch_optional(&self.readers).await?)
    }

    /// The entries of the last `actions`, oldest first.
    pub async fn ledger_tail(&self, actions: u32) -> Result<Vec<LedgerEntry>> {
        let query = sqlx::query_as(
            "WITH last AS (SELECT id FROM ledger WHERE stage = 'intent' ORDER BY id DESC LIMIT ?)
             SELECT * FROM ledger WHERE id >= (SELECT min(id) FROM last) AND receipt IN last ORDER BY receipt, id",
        );
        Ok(query.bind(actions).fetch_all(&self.readers).await?)
    }

    /// Gives its head, or the first entry that is not as it was written. `known` is a head that it once had.
    pub async fn verify_ledger(&self, known: &Head) -> Result<Result<Head, Tampering>> {
        let query = sqlx::query_scalar("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'ledger'");
        let issued: i64 = query.fetch_one(&self.readers).await?;
        let mut entries = sqlx::query_as::<_, LedgerEntry>("SELECT * FROM ledger ORDER BY id").fetch(&self.readers);
        let mut head = Head::default();
        while let Some(entry) = entries.try_next().await? {
            if entry.id != head.id + 1 {
                return Ok(Err(Tampering::Removed(head.id + 1)));
            }
            if entry.hash != entry.hash_after(&head.hash) || entry.id == known.id && entry.hash != known.hash {
                return Ok(Err(Tampering::Edited(entry.id)));
            }
            head = Head { id: entry.id, hash: entry.hash };
        }
        Ok(if head.id < issued.max(known.id) { Err(Tampering::Removed(head.id + 1)) } else { Ok(head) })
    }

    /// The tools that have lately done something for the person, as opposed to reading.
    pub async fn tools_done_for(&self, person: PersonId) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(
            "WITH recent AS (SELECT * FROM ledger WHERE id > (SELECT max(id) FROM ledger) - 3000 AND person = ?)
             SELECT DISTINCT tool FROM recent WHERE stage = 'result' AND finding = 'done'
               AND receipt IN (SELECT receipt FROM recent WHERE stage = 'decision' AND finding GLOB 'report:*')",
        );
        Ok(query.bind(person).fetch_all(&self.readers).await?)
    }
}
