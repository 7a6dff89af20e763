//! Chat exports.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::tz::TimeZone;
use matins_config::say;
use matins_reader::{ChatMessage, read_chat};
use matins_store::{ImportedMessage, Millis, Provenance};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;

use crate::{Chunker, Memory};

const BATCH: usize = 512;

type Batch = HashMap<String, Vec<ImportedMessage>>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ImportReport {
    /// New or changed.
    pub messages: usize,
    pub unchanged: usize,
}

impl Memory {
    /// `path` is an export or a folder of them. Nothing is imported unless all of it can be read.
    pub async fn import_chat(&self, path: &Path, provenance: &Provenance) -> Result<ImportReport> {
        let (path, zone, chunker) = (path.to_owned(), self.config.get().settings.timezone.clone(), self.chunker);
        let (sender, mut batches) = mpsc::channel(2);
        let reading = tokio::task::spawn_blocking(move || read(&path, &zone, chunker, &sender));
        let mut report = ImportReport::default();
        while let Some(batch) = batches.recv().await {
            let added = self.mending(|| self.store.import_messages(&batch, provenance)).await?;
            report.messages += added;
            report.unchanged += batch.values().map(Vec::len).sum::<usize>() - added;
            self.precedence.give_way().await;
        }
        self.notice_changes();
        reading.await?.map(|()| report)
    }

    /// One message of a conversation that Matins takes no part in.
    pub async fn overhear(&self, message: ChatMessage, provenance: &Provenance) -> Result<()> {
        let mut batch = Batch::new();
        add(&mut batch, self.chunker, message);
        self.mending(|| self.store.import_messages(&batch, provenance)).await?;
        self.notice_changes();
        Ok(())
    }
}

fn read(path: &Path, zone: &TimeZone, chunker: Chunker, batches: &mpsc::Sender<Batch>) -> Result<()> {
    let files = exports(path).with_context(|| say!("import-unreadable", path = path.display()))?;
    let each = |each: &mut dyn FnMut(ChatMessage) -> Result<()>| {
        files.iter().try_for_each(|file| {
            read_chat(file, zone, each).with_context(|| say!("import-unreadable", path = file.display()))
        })
    };
    let mut count = 0;
    each(&mut |_| {
        count += 1;
        Ok(())
    })?;
    ensure!(count > 0, say!("import-empty", path = path.display()));

    let (mut batch, mut size) = (Batch::new(), 0);
    each(&mut |message| {
        add(&mut batch, chunker, message);
        size += 1;
        if size % BATCH == 0 {
            batches.blocking_send(std::mem::take(&mut batch))?;
        }
        Ok(())
    })?;
    Ok(batches.blocking_send(batch)?)
}

fn exports(path: &Path) -> Result<Vec<PathBuf>> {
    if !std::fs::metadata(path)?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = std::fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| {
        file.extension()
            .is_some_and(|extension| ["json", "jsonl"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
    });
    files.sort();
    Ok(files)
}

fn add(batch: &mut Batch, chunker: Chunker, message: ChatMessage) {
    let (time, chunks) = (Millis(message.time.as_millisecond()), chunker.said(&message.author, &message.text));
    batch.entry(message.conversation).or_default().push(ImportedMessage { id: message.id, time, chunks });
}
