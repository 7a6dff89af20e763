//! Checks each part of Matins, and repairs what can be repaired without losing anything.

use std::collections::HashSet;
use std::os::unix::fs::PermissionsExt;

use anyhow::{Context, Result, anyhow, bail, ensure};
use async_trait::async_trait;
use jiff::tz::TimeZone;
use matins_config::{Config, say};
use matins_host::Sandbox;
use matins_outbox::Chart;
use matins_rag::{Asker, Search};
use matins_store::{Audience, ChunkId, Inspection, Millis, PassageKind, PersonId, Tampering};
use serde::Serialize;
use serde_json::json;
use tokio::task::spawn_blocking;

use crate::{Ops, Order, Sheet};

const LEAST_FREE_BYTES: u64 = 500_000_000;

/// The face that knows Discord.
#[async_trait]
pub trait Examiner: Send + Sync {
    fn is_configured(&self, config: &Config) -> bool;

    /// Of the token and the intents.
    async fn examine(&self, config: &Config) -> Vec<Check>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Ok,
    /// Something is off or missing, as its owner may well intend.
    Note,
    Fixed,
    Failed,
}

#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub verdict: Verdict,
    pub detail: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Depth {
    Routine,
    /// Also tries out each component.
    SelfTest,
    /// Only here are the models called.
    ByHand,
}

impl Check {
    pub fn of(name: &'static str, result: Result<String>) -> Self {
        match result {
            Ok(detail) => Self { name, verdict: Verdict::Ok, detail },
            Err(error) => Self { name, verdict: Verdict::Failed, detail: format!("{error:#}") },
        }
    }

    pub fn note(name: &'static str, detail: String) -> Self {
        Self { name, verdict: Verdict::Note, detail }
    }

    /// A failure is no more than a note.
    fn mildly(self) -> Self {
        if self.verdict == Verdict::Failed { Self::note(self.name, self.detail) } else { self }
    }

    pub(crate) fn line(&self) -> String {
        let verdict = match self.verdict {
            Verdict::Ok => say!("check-ok"),
            Verdict::Note => say!("check-note"),
            Verdict::Fixed => say!("check-fixed"),
            Verdict::Failed => say!("check-failed"),
        };
        format!("{verdict} · {} · {}", self.name, self.detail)
    }
}

impl Ops {
    pub async fn health_check(&self, is_self_test: bool) -> Result<Sheet> {
        let mut sheet = self.doctor(if is_self_test { Depth::SelfTest } else { Depth::Routine }, true).await?;
        if !is_self_test && let Some(sentence) = self.look_for_release().await? {
            sheet.say(sentence);
        }
        Ok(sheet)
    }

    pub(crate) async fn doctor(&self, depth: Depth, fix: bool) -> Result<Sheet> {
        let config = self.config.get();
        let mut checks = self.discord.examine(&config).await;
        checks.extend(self.check_models(depth).await?);
        checks.push(self.check_database().await);
        checks.push(self.repaired(fix, || self.check_index(), self.memory.mend()).await?);
        checks.push(Check::of("disk", self.check_disk()));
        checks.push(self.repaired(fix, || async { self.check_secrets() }, async { self.close_secrets() }).await?);
        let sandbox = Sandbox::find().await.with_context(|| say!("check-no-sandbox"));
        checks.push(Check::of("sandbox", sandbox.map(|_| say!("check-sandbox"))).mildly());
        checks.push(self.check_files().await?);
        checks.extend(self.errands.examine().await.into_iter().map(|(name, found)| Check::of(name, found)));
        if depth >= Depth::SelfTest {
            checks.extend([
                self.check_ledger().await,
                self.check_backup(true).await,
                Check::of("search", self.check_search().await),
            ]);
            let chart =
                Chart { title: String::new(), labels: vec![String::new()], series: vec![(String::new(), vec![1.0])] };
            checks.push(Check::of("charts", spawn_blocking(move || chart.png()).await?.map(|_| say!("check-charts"))));
            checks.push(self.check_alerts().await?);
        }
        let mut sheet = Sheet::of(json!(checks));
        checks.iter().for_each(|check| sheet.say(self.redacted(&check.line())));
        let failed: Vec<_> =
            checks.iter().filter(|check| check.verdict == Verdict::Failed).map(|check| check.name).collect();
        if !fix && failed.iter().any(|name| ["index", "secrets"].contains(name)) {
            sheet.say(say!("doctor-can-fix"));
            sheet.offer(say!("button-fix"), Order::Doctor { fix: true });
        }
        sheet.failure = (!failed.is_empty()).then(|| say!("doctor-failed", names = failed.join(", ")));
        Ok(sheet)
    }

    /// A repair counts only if the same check passes after it.
    async fn repaired<F: Future<Output = Check>>(
        &self,
        fix: bool,
        check: impl Fn() -> F,
        repair: impl Future<Output = Result<()>>,
    ) -> Result<Check> {
        let found = check().await;
        if !fix || found.verdict != Verdict::Failed {
            return Ok(found);
        }
        let (record, attempt) =
            (self.store.begin_repair(&format!("matins {}", found.name), "", &found.detail).await?, repair.await);
        let after = match attempt {
            Ok(()) => check().await,
            Err(error) => Check::of(found.name, Err(error.context(found.detail.clone()))),
        };
        self.store.end_repair(record, after.verdict == Verdict::Ok, false).await?;
        Ok(if after.verdict == Verdict::Ok { Check { verdict: Verdict::Fixed, ..found } } else { after })
    }

    async fn check_models(&self, depth: Depth) -> Result<Vec<Check>> {
        let choice = self.models.choice().await;
        if choice.starter {
            return Ok(vec![Check::note("model", choice.sentence)]);
        } else if depth < Depth::ByHand {
            let failing = self.store.failing_models(Millis::now().minus(6 * crate::HOUR)).await?;
            let of = |name: &String| match failing.contains(name) {
                true => Check::note("model", say!("check-model-failed", model = name)),
                false => Check::of("model", Ok(say!("check-model-quiet", model = name))),
            };
            return Ok(choice.models.iter().map(of).collect());
        }
        let of = |(name, failure): (String, Option<String>)| {
            Check::of("model", failure.map_or(Ok(say!("check-model", model = name)), |cause| Err(anyhow!(cause))))
        };
        Ok(self.models.try_each().await?.into_iter().map(of).collect())
    }

    pub(crate) async fn check_database(&self) -> Check {
        let examine = async {
            let mut database =
                Inspection::of(&self.config.get().home.database()).await?.with_context(|| say!("check-no-database"))?;
            if let Some(flaw) = database.flaw().await {
                bail!(say!("check-database-damaged", flaw = flaw));
            }
            self.store.set_mark("checked-at", &Millis::now()).await?;
            Ok(say!("check-database"))
        };
        Check::of("database", examine.await)
    }

    pub(crate) async fn check_index(&self) -> Check {
        let examine = async {
            self.memory.examine().await?;
            Ok(say!("check-index", count = self.memory.counts().await?.passages))
        };
        Check::of("index", examine.await)
    }

    fn check_disk(&self) -> Result<String> {
        let (free, _) = matins_host::disk_space(self.config.get().home.path())?;
        let detail = say!("check-disk", free = crate::bytes_text(free));
        if free < LEAST_FREE_BYTES { Err(anyhow!(say!("check-disk-low", detail = detail))) } else { Ok(detail) }
    }

    fn check_secrets(&self) -> Check {
        let mode = self.config.get().home.secrets().metadata().map_or(0, |file| file.permissions().mode() & 0o777);
        // The folder around it is closed, so this matters once the file is copied or linked elsewhere.
        let detail = if mode & 0o022 == 0 {
            Ok(say!("check-secrets"))
        } else {
            Err(anyhow!(say!("check-secrets-open", mode = format!("{mode:o}"))))
        };
        Check::of("secrets", detail)
    }

    fn close_secrets(&self) -> Result<()> {
        Ok(std::fs::set_permissions(self.config.get().home.secrets(), std::fs::Permissions::from_mode(0o600))?)
    }

    /// They are the owner's own, so they are never touched.
    async fn check_files(&self) -> Result<Check> {
        let watches = self.all_watches().await?.len();
        let problems: Vec<_> =
            self.roster.problems.get().values().chain(self.watches.lock().await.problems.values()).cloned().collect();
        let fine = say!("check-files", jobs = self.roster.jobs.get().len(), watches = watches);
        let check = Check::of("jobs", if problems.is_empty() { Ok(fine) } else { Err(anyhow!(problems.join("; "))) });
        // While serving, each has an incident of its own.
        Ok(if self.serving { check.mildly() } else { check })
    }

    pub(crate) async fn check_ledger(&self) -> Check {
        let verdict = self.kit.ledger.verify().await.and_then(|verdict| match verdict {
            Ok(head) => Ok(say!("check-ledger", count = head.id)),
            Err(Tampering::Edited(id)) => Err(anyhow!(say!("ledger-edited", id = id))),
            Err(Tampering::Removed(id)) => Err(anyhow!(say!("ledger-removed", id = id))),
        });
        Check::of("ledger", verdict)
    }

    /// Looks up one of the newest passages by its own words.
    async fn check_search(&self) -> Result<String> {
        let alone = Audience::person(PersonId::OWNER);
        let mut passages = self.store.passages_before(ChunkId(i64::MAX), 200).await?;
        passages.retain(|it| it.provenance.audience.admits(&alone) && it.kind != PassageKind::Fact);
        let Some(passage) = passages.iter().filter(|it| it.text.len() > 40).max_by_key(|it| it.text.len()) else {
            return Ok(say!("check-search-empty"));
        };
        let asker = Asker { person: PersonId::OWNER, readers: &alone, zone: &TimeZone::UTC };
        let search =
            Search { query: &passage.text, asker, except: &HashSet::new(), limit: 10, depth: matins_rag::Depth::Quick };
        ensure!(!self.memory.search(search).await?.is_empty(), say!("check-search-failed"));
        Ok(say!("check-search"))
    }

    async fn check_alerts(&self) -> Result<Check> {
        let (_, dead) = self.store.count_unsent_alerts().await?;
        Ok(match (self.has_routes(), dead) {
            (false, _) => Check::note("alerts", say!("alert-no-route")),
            (true, 0) => Check::of("alerts", Ok(say!("check-alerts"))),
            (true, _) => Check::note("alerts", say!("alerts-dead", count = dead)),
        })
    }
}
