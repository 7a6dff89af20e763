//! One file's text, with its pictures read too where there is something to read them with.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use async_trait::async_trait;
use matins_config::say;
use matins_reader::{Document, Form, Scan, Section};
use matins_store::{MessageId, Millis, NewChunk, NewDocument, Owner, Provenance};

use crate::Memory;

/// The models that find the text in a picture or a recording.
#[async_trait]
pub trait Senses: Send + Sync {
    /// `None` if there is no such model.
    async fn transcribe(&self, scan: &Scan) -> Result<Option<String>>;

    /// What is said in a recording.
    async fn listen(&self, path: &Path) -> Result<String>;
}

#[derive(Clone)]
pub struct Reading {
    pub sections: Vec<Section>,
    /// The notes that it links to.
    pub links: Vec<String>,
    /// Says which part of the file could not be read, if one could not.
    pub gap: Option<String>,
}

/// A file that came with a message.
pub struct Upload<'a> {
    pub message: MessageId,
    /// Unique among all uploads.
    pub key: String,
    pub name: String,
    pub bytes: Vec<u8>,
    pub provenance: &'a Provenance,
    /// A model is about to be shown it anyway, so none is paid to read it too.
    pub is_shown: bool,
}

impl Reading {
    /// As it is indexed, with its headings and pages.
    pub fn text(&self) -> String {
        matins_reader::text_of(&self.sections)
    }
}

impl Memory {
    /// The error is a clause that says why the file gives no text.
    pub async fn read(&self, path: &Path) -> Result<Reading> {
        ensure!(!matins_reader::is_key_file(path), say!("index-key-file"));
        let document = match matins_reader::is_audio(path) {
            true => self.reader.read_bytes("transcript.txt", self.senses.listen(path).await?.into_bytes()).await?,
            false => self.reader.read(path).await?,
        };
        self.complete(document, true).await
    }

    /// Indexes a file that came with a message, for as long as the message lasts. Gives its text and how many chunks it
    /// made.
    pub async fn index_upload(&self, upload: Upload<'_>) -> Result<(Reading, usize)> {
        let Upload { message, key, name, bytes, provenance, is_shown } = upload;
        ensure!(!matins_reader::is_key_file(Path::new(&name)), say!("index-key-file"));
        let reading = self.complete(self.reader.read_bytes(&name, bytes).await?, !is_shown).await?;
        let document = [NewDocument {
            key,
            source: name.clone(),
            owner: Owner::Upload(message),
            stamp: String::new(),
            problem: None,
            modified: Millis::now(),
            provenance: provenance.clone(),
            chunks: self.chunks(&name, reading.clone()).await?,
        }];
        self.mending(|| self.store.save_documents(&document)).await?;
        self.notice_changes();
        Ok((reading, document[0].chunks.len()))
    }

    pub(super) async fn chunks(&self, source: &str, reading: Reading) -> Result<Vec<NewChunk>> {
        let (chunker, source) = (self.chunker, source.to_owned());
        Ok(tokio::task::spawn_blocking(move || chunker.document(&source, &reading.sections, &reading.links)).await?)
    }

    async fn complete(&self, document: Document, with_eyes: bool) -> Result<Reading> {
        let Document { title, mut sections, scans, links } = document;
        let mut gap = None;
        for (at, scan) in scans.iter().enumerate() {
            match self.transcribe(scan, with_eyes).await {
                Ok(text) => sections.push(Section { heading: Vec::new(), page: scan.page, form: Form::Plain, text }),
                Err(error) => {
                    gap = Some((scans.len() - at, error));
                    break;
                }
            }
        }
        if !scans.is_empty() {
            sections.sort_by_key(|section| section.page);
        }
        sections.retain(|section| !section.text.trim().is_empty() || !section.heading.is_empty());
        match (sections.is_empty(), &gap) {
            (true, Some((_, cause))) => bail!(say!("index-only-pictures", cause = cause)),
            (true, None) => bail!(say!("index-no-text")),
            (false, _) => {}
        }
        // A title that the text does not repeat would otherwise be lost.
        if let Some(title) = title.filter(|title| {
            !sections.iter().any(|section| section.heading.contains(title) || section.text.contains(title))
        }) {
            sections.iter_mut().for_each(|section| section.heading.insert(0, title.clone()));
        }
        Ok(Reading {
            sections,
            links,
            gap: gap.map(|(count, cause)| say!("index-some-pictures", count = count, cause = cause)),
        })
    }

    /// A model that the owner has chosen for this reads better than Tesseract, which stands in when there is none or it
    /// fails.
    async fn transcribe(&self, scan: &Scan, with_eyes: bool) -> Result<String> {
        let seen = if with_eyes { self.senses.transcribe(scan).await } else { Ok(None) };
        if let Ok(Some(text)) = seen {
            return Ok(text);
        }
        match (matins_reader::recognise(scan, &self.language).await?, seen) {
            (Some(text), _) => Ok(text),
            (None, Err(error)) => Err(error),
            (None, Ok(_)) => bail!(say!("index-nothing-reads-pictures")),
        }
    }
}
