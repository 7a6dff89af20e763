//! The ledger, and a copy of its head outside the database, by which a removal of its newest entries shows.

use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use anyhow::Result;
use matins_config::Live;
use matins_store::{Deed, Head, PersonId, Receipt, RunId, Stage, Store, Tampering, digest};

pub struct Ledger {
    store: Store,
    file: PathBuf,
    anchored: Live<Head>,
}

impl Ledger {
    pub(crate) fn open(store: Store, file: PathBuf) -> Self {
        let text = std::fs::read_to_string(&file).unwrap_or_default();
        let head = text
            .trim()
            .split_once(' ')
            .and_then(|(id, hash)| Some(Head { id: id.parse().ok()?, hash: hash.to_owned() }));
        Self { store, file, anchored: Live::new(head.unwrap_or_default()) }
    }

    pub(crate) async fn append(&self, deed: &mut Deed, entries: &[(Stage, &str, &str)]) -> Result<Head> {
        self.store.append_to_ledger(deed, entries, self.anchored.get().id).await
    }

    /// Only for a head that is on the disk, or a power cut would look like a removal.
    pub(crate) fn anchor(&self, head: &Head) -> Result<()> {
        self.anchored.set(head.clone());
        // In place, since a file that is emptied and rewritten is flushed on closing. The line never gets shorter.
        let file = std::fs::File::options().write(true).create(true).truncate(false).open(&self.file)?;
        Ok(file.write_all_at(format!("{:012} {}\n", head.id, head.hash).as_bytes(), 0)?)
    }

    /// Records something that a person did themselves.
    pub async fn note(&self, person: PersonId, action: &str, subject: &str) -> Result<()> {
        self.record(person, action, subject, "run: by_hand").await
    }

    /// Records something that a rule of the owner's called for.
    pub async fn note_by_rule(&self, action: &str, subject: &str) -> Result<()> {
        self.record(PersonId::OWNER, action, subject, "run: by_rule").await
    }

    async fn record(&self, person: PersonId, action: &str, subject: &str, decision: &str) -> Result<()> {
        let mut deed = Deed {
            receipt: Receipt::default(),
            run: RunId::default(),
            step: String::new(),
            person,
            tool: action.to_owned(),
        };
        let of = digest(subject);
        let entries =
            [(Stage::Intent, "change", of.as_str()), (Stage::Decision, decision, ""), (Stage::Result, "done", "")];
        self.append(&mut deed, &entries).await.map(drop)
    }

    pub async fn verify(&self) -> Result<Result<Head, Tampering>> {
        self.store.verify_ledger(&Head::clone(&self.anchored.get())).await
    }
}
