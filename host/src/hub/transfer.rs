//! Fetching one file's bytes: resumed where an earlier try stopped, checked, and only then put in place.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use reqwest::StatusCode;
use reqwest::header::RANGE;
use tokio::fs::{self, File};
use tokio::io::{AsyncWriteExt, BufWriter};
use tokio::sync::broadcast;
use tokio::time::timeout;

use super::{Download, Listing, STALL_TIMEOUT};

const TRIES: usize = 3;
const REPORT_EVERY: Duration = Duration::from_millis(100);
const BUFFER: usize = 1 << 20;

pub(super) struct Transfer<'a> {
    pub url: &'a str,
    pub listing: &'a Listing,
    pub name: String,
    pub progress: &'a broadcast::Sender<Download>,
}

impl Transfer<'_> {
    /// The caller holds the blob's lock.
    pub async fn save_as(&self, blob: &Path) -> anyhow::Result<()> {
        let partial = blob.with_added_extension("incomplete");
        let mut tries = 1;
        let size = loop {
            match self.complete(&partial).await {
                Ok(size) => break size,
                Err(error) if tries == TRIES => return Err(error),
                Err(_) => tries += 1,
            }
        };
        fs::rename(&partial, blob).await?;
        self.report(size, size);
        Ok(())
    }

    async fn complete(&self, partial: &Path) -> anyhow::Result<u64> {
        let size = self.fetch_rest(partial).await?;
        let intact = match self.listing.sha256() {
            Some(expected) => sha256(partial).await?.eq_ignore_ascii_case(expected),
            None => self.listing.size.is_none_or(|expected| expected == size),
        };
        if !intact {
            fs::remove_file(partial).await?;
            bail!("it arrived damaged");
        }
        Ok(size)
    }

    /// Returns the file's length afterwards.
    async fn fetch_rest(&self, partial: &Path) -> anyhow::Result<u64> {
        let unwritable = || format!("cannot write {}", partial.display());
        let file = File::options().create(true).append(true).open(partial).await.with_context(unwritable)?;
        let kept = file.metadata().await?.len();
        let mut request = crate::http().get(self.url);
        // Only a checksum can show that the two parts belong together.
        if self.listing.sha256().is_some() && self.listing.size.is_some_and(|size| (1..size).contains(&kept)) {
            request = request.header(RANGE, format!("bytes={kept}-"));
        }
        let mut response = super::send(request).await?;
        let mut done = if response.status() == StatusCode::PARTIAL_CONTENT { kept } else { 0 };
        file.set_len(done).await.with_context(unwritable)?;
        let total = self.listing.size.or(response.content_length()).unwrap_or(0);

        let mut file = BufWriter::with_capacity(BUFFER, file);
        let mut next_report = Instant::now();
        let ending = loop {
            if done < total && Instant::now() >= next_report {
                self.report(done, total);
                next_report = Instant::now() + REPORT_EVERY;
            }
            match timeout(STALL_TIMEOUT, response.chunk()).await {
                Ok(Ok(Some(chunk))) => {
                    file.write_all(&chunk).await.with_context(unwritable)?;
                    done += chunk.len() as u64;
                }
                Ok(Ok(None)) => break Ok(done),
                Ok(Err(error)) => break Err(error.without_url()).context("the connection broke"),
                Err(elapsed) => break Err(elapsed).context("the model hub stopped sending"),
            }
        };
        // Also after a failure, so that the next try finds no write still under way.
        file.flush().await.with_context(unwritable)?;
        file.get_ref().sync_all().await.with_context(unwritable)?;
        ending
    }

    fn report(&self, done: u64, total: u64) {
        // Nobody need be listening.
        let _ = self.progress.send(Download { name: self.name.clone(), done, total });
    }
}

async fn sha256(path: &Path) -> anyhow::Result<String> {
    let file = std::io::BufReader::with_capacity(BUFFER, std::fs::File::open(path)?);
    Ok(tokio::task::spawn_blocking(move || crate::sha256(file)).await??)
}
