//! One look at a watched thing, and at its log.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::tz::TimeZone;
use matins_config::{say, span_text};
use matins_host::quoted;
use matins_store::Millis;
use tokio::task::spawn_blocking;

use super::definition::{container_program, path};
use crate::Ops;
use crate::watch::Watch;
use crate::watch::definition::Target;

const USUAL_TIMEOUT: Duration = Duration::from_secs(10);
const USUAL_DISK_LIMIT: f64 = 90.0;
const USUAL_NOTICE: Duration = crate::DAY.saturating_mul(14);
const LARGEST_PAGE: usize = 2 << 20;
const LOG_BYTES: u64 = 3000;
const LOG_LINES: usize = 30;

impl Watch {
    /// What was seen, whether that is well or not.
    pub(crate) async fn probe(&self) -> Result<String, String> {
        let time = self.timeout.map_or(USUAL_TIMEOUT, |it| it.0);
        match tokio::time::timeout(time, self.look(time)).await {
            Ok(seen) => seen.map_err(|error| error.root_cause().to_string()),
            Err(_) => Err(say!("probe-silent", time = span_text(time))),
        }
    }

    async fn look(&self, time: Duration) -> Result<String> {
        let verdict = |is_well: bool, seen: String| if is_well { Ok(seen) } else { Err(anyhow!(seen)) };
        match self.kind() {
            Target::Http(url) => self.fetch(url).await,
            Target::Tcp(address) => Ok(tokio::net::TcpStream::connect(address).await.map(|_| say!("probe-open"))?),
            Target::Process(pattern) => {
                let pattern = pattern.to_owned();
                let runs = spawn_blocking(move || matins_host::is_process_running(&pattern)).await?;
                verdict(runs, if runs { say!("probe-runs") } else { say!("probe-no-process") })
            }
            Target::Unit(name, manager) => {
                self.script(&format!("systemctl {manager} is-active -- {}", quoted(name)), time).await
            }
            Target::Container(name) => {
                let format = "'{{.State.Status}} {{if .State.Health}}{{.State.Health.Status}}{{end}}'";
                let state = self
                    .script(
                        &format!(
                            "{} inspect --type container --format {format} -- {}",
                            container_program(),
                            quoted(name)
                        ),
                        time,
                    )
                    .await?;
                verdict(state.starts_with("running") && !state.ends_with("unhealthy"), state)
            }
            Target::Command(command) => self.script(command, time).await,
            Target::Disk(place) => {
                let place = path(place)?;
                let (free, used) = spawn_blocking(move || matins_host::disk_space(&place)).await??;
                let percent = 100.0 * used as f64 / (used + free).max(1) as f64;
                verdict(
                    percent <= self.limit.map_or(USUAL_DISK_LIMIT, |it| it.0),
                    say!("probe-full", percent = percent.round(), free = crate::bytes_text(free)),
                )
            }
            Target::Memory(limit) => {
                let free = matins_host::free_memory();
                let percent = 100.0 - 100.0 * free as f64 / matins_host::total_memory().max(1) as f64;
                verdict(percent <= limit, say!("probe-full", percent = percent.round(), free = crate::bytes_text(free)))
            }
            Target::Certificate(place) => {
                let expiry = expiry(place, time).await?;
                let is_well = expiry.since(Millis::now()) > self.age.map_or(USUAL_NOTICE, |it| it.0);
                verdict(is_well, say!("probe-expires", date = expiry.date(&TimeZone::UTC)))
            }
            Target::File(place) => {
                let age = tokio::fs::metadata(path(place)?).await?.modified()?.elapsed().unwrap_or_default();
                verdict(self.age.is_some_and(|most| age <= most.0), say!("probe-age", age = span_text(age)))
            }
        }
    }

    async fn fetch(&self, url: &str) -> Result<String> {
        let mut response = matins_host::http().get(url).send().await?;
        let (seen, mut page) = (say!("route-answered", status = response.status()), Vec::new());
        ensure!(response.status().is_success(), seen);
        let Some(wanted) = &self.contains else { return Ok(seen) };
        while page.len() < LARGEST_PAGE
            && let Some(chunk) = response.chunk().await?
        {
            page.extend(chunk);
        }
        ensure!(matins_host::decode_text(&page).contains(wanted), say!("probe-lacks", text = wanted));
        Ok(seen)
    }

    async fn script(&self, script: &str, time: Duration) -> Result<String> {
        let finished = matins_host::run_script(script, self.folder().as_deref(), "", 2 * time).await?;
        let output = last_lines(finished.output.trim(), 5);
        match crate::jobs::complaint(finished.ending, time) {
            Some(complaint) => bail!(format!("{output}\n{complaint}").trim().to_owned()),
            None if output.is_empty() => Ok(say!("probe-succeeded")),
            None => Ok(output),
        }
    }
}

/// Of the certificate in a PEM file, or of the one that a server shows.
async fn expiry(place: &str, time: Duration) -> Result<Millis> {
    let der = match matins_config::full_path(place) {
        Some(file) => {
            let text = tokio::fs::read(file).await?;
            let mut blocks = x509_parser::pem::Pem::iter_from_buffer(&text).map_while(Result::ok);
            blocks.find(|block| block.label == "CERTIFICATE").map(|block| block.contents).unwrap_or_default()
        }
        None => {
            matins_host::certificate_of(place.trim_start_matches("https://").split('/').next().unwrap_or(place), time)
                .await?
        }
    };
    let (_, certificate) =
        x509_parser::parse_x509_certificate(&der).ok().with_context(|| say!("probe-no-certificate"))?;
    Ok(Millis(certificate.validity().not_after.timestamp() * 1000))
}

fn last_lines(text: &str, count: usize) -> String {
    let lines: Vec<_> = text.lines().collect();
    lines[lines.len().saturating_sub(count)..].join("\n")
}

impl Ops {
    /// Where its remedies write.
    pub(super) fn log_of(&self, name: &str) -> PathBuf {
        self.config.get().home.logs().join(format!("{name}.log"))
    }

    /// The end of its own log, and of what its remedies have printed.
    pub(crate) async fn logs_of(&self, name: &str, watch: &Watch) -> String {
        let script = match watch.kind() {
            Target::Unit(name, manager) => {
                Some(format!("journalctl {manager} --no-pager --lines {LOG_LINES} --unit={}", quoted(name)))
            }
            Target::Container(name) => {
                Some(format!("{} logs --tail {LOG_LINES} -- {}", container_program(), quoted(name)))
            }
            _ => None,
        };
        let mut texts = Vec::new();
        if let Some(script) = script {
            texts.extend(
                matins_host::run_script(&script, None, "", USUAL_TIMEOUT).await.map(|finished| finished.output),
            );
        }
        let files = watch.log.iter().filter_map(|log| path(log).ok()).chain([self.log_of(name)]);
        texts.extend(files.filter_map(|file| matins_host::tail(&file, LOG_BYTES).ok()));
        self.redacted(texts.iter().map(|text| last_lines(text.trim(), LOG_LINES)).collect::<Vec<_>>().join("\n").trim())
    }
}
