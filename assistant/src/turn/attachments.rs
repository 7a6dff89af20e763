//! Fetches what came with a message: images for the model to see, pastes for it to read, and files to index.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use matins_config::say;
use matins_models::Image;
use matins_rag::{Memory, Upload};
use matins_store::{Attachment, Message, MessageId, Millis};

const MAX_IMAGE_BYTES: u64 = 5 << 20;
const MAX_PASTE_BYTES: u64 = 1 << 20;
const TIMEOUT: Duration = Duration::from_secs(60);
/// A second.
const SLOWEST_BYTES: u64 = 250_000;
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/// What Discord turns a long message into.
pub(crate) const PASTE: &str = "message.txt";
/// How much of an upload goes into the prompt. Recall and search reach the rest.
const SHOWN_BYTES: usize = 12_000;
/// An image is shown again for this many of the person's following messages, if they come soon.
const FOLLOW_UPS: usize = 2;
const FOLLOW_UP_TIME: Duration = Duration::from_secs(30 * 60);

pub(super) struct Read {
    pub images: Vec<Image>,
    /// What became of each file.
    pub notes: Vec<String>,
}

pub(crate) fn upload_key(message: MessageId, attachment: &Attachment) -> String {
    format!("upload:{message}:{}", attachment.id.as_ref().unwrap_or(&attachment.name))
}

/// Whether the message only hands over files, and so needs no model.
pub(super) fn is_only_uploads(message: &Message) -> bool {
    let content = &message.content;
    content.text.is_empty()
        && content.quotes.is_empty()
        && !content.attachments.iter().any(|attachment| is_image(attachment) || attachment.name == PASTE)
}

impl Read {
    /// True if the message has changed.
    pub(super) async fn add(&mut self, memory: &Memory, message: &mut Message) -> bool {
        let mut attachments = message.content.attachments.clone();
        for attachment in &mut attachments {
            match self.take(memory, message, attachment).await {
                Ok(()) => self.notes.extend(attachment.receipt.clone()),
                Err(reason) => self.notes.push(say!("attachment-unread", name = attachment.name, reason = reason)),
            }
        }
        std::mem::replace(&mut message.content.attachments, attachments) != message.content.attachments
    }

    async fn take(&mut self, memory: &Memory, message: &Message, attachment: &mut Attachment) -> Result<()> {
        if crate::voice::is_recording(attachment) {
            // It has been listened to.
        } else if is_image(attachment) {
            let bytes = fetch(attachment, MAX_IMAGE_BYTES).await?;
            self.images.push(image(attachment, &bytes));
            // Most pictures have no text, and the model sees this one either way.
            if attachment.receipt.is_none() {
                let _ = index_upload(memory, message, attachment, readable_name(attachment), bytes).await;
            }
        } else if attachment.text.is_none() && attachment.name == PASTE && attachment.size <= MAX_PASTE_BYTES {
            attachment.text = Some(matins_host::decode_text(&fetch(attachment, MAX_PASTE_BYTES).await?));
        } else if attachment.text.is_none() {
            ensure!(matins_reader::is_supported(Path::new(&readable_name(attachment))), say!("index-unsupported"));
            let bytes = fetch(attachment, matins_reader::MAX_FILE_BYTES).await?;
            index_upload(memory, message, attachment, readable_name(attachment), bytes).await?;
        }
        Ok(())
    }
}

/// `name` decides the format.
pub(crate) async fn index_upload(
    memory: &Memory,
    message: &Message,
    attachment: &mut Attachment,
    name: String,
    bytes: Vec<u8>,
) -> Result<()> {
    let (key, is_shown) = (upload_key(message.id, attachment), is_image(attachment));
    let (reading, count) = memory
        .index_upload(Upload { message: message.id, key, name, bytes, provenance: &message.provenance, is_shown })
        .await?;
    let mut text = reading.text();
    if text.len() > SHOWN_BYTES {
        text.replace_range(text.floor_char_boundary(SHOWN_BYTES).., "\n[… it goes on; search_memory finds the rest]");
    }
    let receipt = [say!("attachment-indexed", name = attachment.name, count = count)].into_iter().chain(reading.gap);
    (attachment.text, attachment.receipt) = (Some(text), Some(receipt.collect::<Vec<_>>().join(" ")));
    Ok(())
}

/// Text of a kind that has no reader of its own is read as plain text.
fn readable_name(attachment: &Attachment) -> String {
    let name = Path::new(&attachment.name);
    let is_plain = attachment.media_type.starts_with("text/")
        && !matins_reader::is_supported(name)
        && !matins_reader::is_key_file(name);
    if is_plain { format!("{}.txt", attachment.name) } else { attachment.name.clone() }
}

pub(super) async fn recent_images(history: &[Message]) -> Vec<Image> {
    let recent = history.iter().rev().filter(|message| message.person.is_some()).take(FOLLOW_UPS);
    let latest = recent
        .filter(|message| Millis::now().since(message.sent_at) < FOLLOW_UP_TIME)
        .map(|message| &message.content.attachments)
        .find(|attachments| attachments.iter().any(is_image));
    let mut images = Vec::new();
    for attachment in latest.into_iter().flatten() {
        if is_image(attachment) {
            images.extend(fetch(attachment, MAX_IMAGE_BYTES).await.map(|bytes| image(attachment, &bytes)));
        }
    }
    images
}

/// One that a model can be shown. Any other is read like a scanned document.
fn is_image(attachment: &Attachment) -> bool {
    IMAGE_TYPES.contains(&attachment.media_type.as_str()) && attachment.size <= MAX_IMAGE_BYTES
}

fn image(attachment: &Attachment, bytes: &[u8]) -> Image {
    Image { media_type: attachment.media_type.clone(), base64: BASE64_STANDARD.encode(bytes) }
}

/// The error is a clause for the person.
pub(crate) async fn fetch(attachment: &Attachment, limit: u64) -> Result<Vec<u8>> {
    let too_large = || say!("attachment-too-large", limit = limit >> 20);
    let failed = |_| anyhow!(say!("attachment-unreachable"));
    ensure!(attachment.size <= limit, too_large());
    let response = matins_host::http()
        .get(&attachment.url)
        .timeout(TIMEOUT + Duration::from_secs(attachment.size / SLOWEST_BYTES))
        .send()
        .await;
    let response = response.and_then(reqwest::Response::error_for_status).map_err(failed)?;
    matins_host::body_within(response, limit as usize).await.map_err(failed)?.with_context(too_large)
}
