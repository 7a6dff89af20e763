//! Fetches the images and text files that came with a message.

use std::time::Duration;

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use matins_config::say;
use matins_models::Image;
use matins_store::{Attachment, Message, Millis};

const MAX_IMAGE_MB: u64 = 5;
const MAX_TEXT_MB: u64 = 1;
const TIMEOUT: Duration = Duration::from_secs(20);
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const TEXT_TYPES: [&str; 6] =
    ["text/", "application/json", "application/xml", "application/toml", "application/yaml", "application/x-sh"];
/// An image is shown again for this many of the person's following messages, if they come soon.
const FOLLOW_UPS: usize = 2;
const FOLLOW_UP_TIME: Duration = Duration::from_secs(30 * 60);

#[derive(Default)]
pub(super) struct Read {
    pub images: Vec<Image>,
    pub notes: Vec<String>,
}

impl Read {
    /// True if an attachment now holds text that it did not before.
    pub(super) async fn add(&mut self, attachments: &mut [Attachment]) -> bool {
        let mut found_text = false;
        for attachment in attachments.iter_mut().filter(|attachment| attachment.text.is_none()) {
            let fetched = if is_image(attachment) {
                image(attachment).await.map(|image| self.images.push(image))
            } else if TEXT_TYPES.iter().any(|kind| attachment.media_type.starts_with(kind)) {
                fetch(attachment, MAX_TEXT_MB)
                    .await
                    .map(|bytes| attachment.text = Some(matins_host::decode_text(&bytes)))
            } else {
                Err(anyhow::anyhow!(say!("attachment-unsupported", name = attachment.name)))
            };
            self.notes.extend(fetched.err().map(|error| error.to_string()));
            found_text |= attachment.text.is_some();
        }
        found_text
    }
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
            images.extend(image(attachment).await.ok());
        }
    }
    images
}

fn is_image(attachment: &Attachment) -> bool {
    IMAGE_TYPES.contains(&attachment.media_type.as_str())
}

async fn image(attachment: &Attachment) -> Result<Image> {
    Ok(Image {
        media_type: attachment.media_type.clone(),
        base64: BASE64_STANDARD.encode(fetch(attachment, MAX_IMAGE_MB).await?),
    })
}

/// The error is a sentence for the person.
async fn fetch(attachment: &Attachment, max_mb: u64) -> Result<Vec<u8>> {
    let too_large = || say!("attachment-too-large", name = attachment.name, limit = max_mb);
    let failed = |_| anyhow::anyhow!(say!("attachment-unreachable", name = attachment.name));
    ensure!(attachment.size <= max_mb << 20, too_large());
    let response = matins_host::http().get(&attachment.url).timeout(TIMEOUT).send().await;
    let (mut response, mut bytes) =
        (response.and_then(reqwest::Response::error_for_status).map_err(failed)?, Vec::new());
    while let Some(chunk) = response.chunk().await.map_err(failed)? {
        bytes.extend_from_slice(&chunk);
        ensure!(bytes.len() as u64 <= max_mb << 20, too_large());
    }
    Ok(bytes)
}
