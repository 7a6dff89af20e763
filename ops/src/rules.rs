//! Failure rules: which remedy an error calls for, how well each has worked, and learning one from a diagnosis.

use anyhow::{Context, Result, ensure};
use matins_config::say;
use matins_store::{NewRun, Origin, Person, PersonId, Provenance, RuleRecord, RunId, SlotState};
use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Action, Ops, Order, Retraction, Sheet};

/// The kind of run in which a model looks at a failure.
pub const DIAGNOSIS: &str = "diagnosis";
/// A rule that has done worse than this is no longer applied.
const LEAST_CONFIDENCE: f64 = 0.25;
const SHORTEST_PATTERN: usize = 6;
const LONGEST_REMEDY: usize = 1000;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    Job(String),
    Watch(String),
}

/// As a job's or a watch's file has it.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    #[serde(deserialize_with = "matins_config::pattern")]
    matches: Regex,
    remedy: String,
}

/// What a model makes of a failure.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Proposal {
    pub cause: String,
    /// Words of the error by which it is known again.
    pub matches: String,
    pub remedy: Option<String>,
}

impl std::fmt::Display for Subject {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", if matches!(self, Self::Job(_)) { "job" } else { "watch" }, self.name())
    }
}

impl Subject {
    pub fn name(&self) -> &str {
        let (Self::Job(name) | Self::Watch(name)) = self;
        name
    }
}

/// The share of its tries that worked, as if one had and one had not to begin with.
fn confidence(rule: &RuleRecord) -> f64 {
    f64::from(rule.successes + 1) / f64::from(rule.successes + rule.failures + 2)
}

impl Ops {
    /// Those of its file and those that were learned, each with its record.
    async fn rules_of(&self, subject: &Subject, written: &[Rule]) -> Result<Vec<RuleRecord>> {
        let (subject, mut records) = (subject.to_string(), self.store.rule_records().await?);
        let is_written =
            |record: &RuleRecord, rule: &Rule| record.pattern == rule.matches.as_str() && record.remedy == rule.remedy;
        records.retain(|record| {
            record.subject == subject && (record.learned || written.iter().any(|rule| is_written(record, rule)))
        });
        for rule in written {
            if !records.iter().any(|record| is_written(record, rule)) {
                records.push(RuleRecord {
                    subject: subject.clone(),
                    pattern: rule.matches.to_string(),
                    remedy: rule.remedy.clone(),
                    ..RuleRecord::default()
                });
            }
        }
        Ok(records)
    }

    /// Those that know the error and can be trusted, the best first.
    pub(crate) async fn rules_for(&self, subject: &Subject, written: &[Rule], error: &str) -> Result<Vec<RuleRecord>> {
        let mut rules = self.rules_of(subject, written).await?;
        let knows = |rule: &RuleRecord| {
            RegexBuilder::new(&rule.pattern).case_insensitive(true).build().is_ok_and(|it| it.is_match(error))
        };
        rules.retain(|rule| confidence(rule) >= LEAST_CONFIDENCE && knows(rule));
        rules.sort_by(|a, b| confidence(b).total_cmp(&confidence(a)));
        Ok(rules)
    }

    pub(crate) async fn begin_repair(&self, subject: &Subject, pattern: &str, remedy: &str) -> Result<i64> {
        self.kit.ledger.note_by_rule("remedy", remedy).await?;
        self.store.begin_repair(&subject.to_string(), pattern, remedy).await
    }

    pub(crate) async fn list_rules(&self) -> Result<Sheet> {
        let jobs: Vec<_> = self
            .roster
            .jobs
            .get()
            .values()
            .filter(|job| matches!(job.action, Action::Command(_)))
            .map(|job| (job.subject(), job.rules.clone()))
            .collect();
        let watches =
            self.all_watches().await?.into_iter().map(|(name, watch)| (Subject::Watch(name), watch.rules.clone()));
        let (mut sheet, mut data) = (Sheet::default(), Vec::new());
        for (subject, written) in watches.chain(jobs) {
            for rule in self.rules_of(&subject, &written).await? {
                let percent = (100.0 * confidence(&rule)).round();
                sheet.say(say!(
                    "rule-line",
                    subject = subject,
                    pattern = rule.pattern,
                    successes = rule.successes,
                    failures = rule.failures,
                    percent = percent
                ));
                sheet.show(&self.redacted(&rule.remedy));
                let mut entry = json!(rule);
                (entry["confidence"], entry["active"]) =
                    (json!(confidence(&rule)), json!(confidence(&rule) >= LEAST_CONFIDENCE));
                data.push(entry);
            }
        }
        Ok(Sheet { data: data.into(), ..sheet }.or(say!("rules-none")))
    }

    pub(crate) async fn drop_rules(&self, name: &str) -> Result<Sheet> {
        let subject = self.subject_named(name).await?.to_string();
        self.store.remove_rules(&subject).await?;
        self.retract(Retraction::Rules(subject)).await?;
        Ok(Sheet::saying(say!("rules-dropped", name = name)))
    }

    async fn subject_named(&self, name: &str) -> Result<Subject> {
        match self.job(name).filter(|job| matches!(job.action, Action::Command(_))) {
            Some(job) if !self.all_watches().await?.contains_key(name) => Ok(job.subject()),
            _ => self.watch(name).await.map(|(name, _)| Subject::Watch(name)),
        }
    }

    pub(crate) async fn start_diagnosis(&self, key: String, subject: &Subject) -> Result<Option<RunId>> {
        let provenance = Provenance { origin: Origin::Outside, ..Provenance::owners() };
        let input = json!({ "subject": subject });
        self.engine
            .enqueue(&NewRun {
                kind: DIAGNOSIS,
                key,
                parent: None,
                caller: PersonId::OWNER,
                lane: None,
                input,
                provenance,
            })
            .await
    }

    pub(crate) async fn diagnose_now(&self, name: &str) -> Result<Sheet> {
        let subject = self.subject_named(name).await?;
        ensure!(self.evidence(&subject).await?.is_some(), say!("diagnosis-needless", name = name));
        let run = self.start_diagnosis(crate::unique_key(), &subject).await?.context("the key is new")?;
        let ended = self.engine.finished(run).await?;
        ensure!(ended.state == "done", ended.outcome.unwrap_or_default());
        let mut sheet = Sheet::saying(say!("diagnosis-done"));
        sheet.offer(say!("button-approvals"), Order::Approvals);
        Ok(sheet)
    }

    /// The error with its log, and what the failing thing is. `None` if it is not failing.
    async fn evidence(&self, subject: &Subject) -> Result<Option<(String, String)>> {
        Ok(match subject {
            Subject::Job(name) => {
                let last = self
                    .store
                    .slot_history(Some(name), None, 200)
                    .await?
                    .into_iter()
                    .find(|it| matches!(it.state, SlotState::Ran | SlotState::Failed));
                let last = last.filter(|slot| slot.state == SlotState::Failed).zip(self.job(name));
                last.map(|(slot, job)| {
                    (format!("{}\n{}", slot.note, slot.output), format!("The scheduled command: {}", job.what().1))
                })
            }
            Subject::Watch(name) => {
                let (_, watch) = self.watch(name).await?;
                let Err(error) = watch.probe().await else { return Ok(None) };
                let about = format!(
                    "The watched service: {}\nIts usual remedy: {}",
                    watch.target(),
                    watch.remedy().unwrap_or_default()
                );
                Some((format!("{error}\n{}", self.logs_of(name, &watch).await), about))
            }
        })
    }

    /// One model call. An error is worded for the owner.
    pub async fn diagnose(&self, subject: &Subject, run: RunId) -> Result<Proposal> {
        let (error, about) =
            self.evidence(subject).await?.with_context(|| say!("diagnosis-needless", name = subject.name()))?;
        let instructions = self.config.get().home.prompt("diagnose.md", include_str!("../prompts/diagnose.md"))?;
        let input =
            self.redacted(&format!("{about}\nThe system: {}\n\nThe error and the log:\n{error}", std::env::consts::OS));
        let reply = self.models.work(matins_models::Role::Reasoning, &instructions, &input, run).await?;
        let proposal: Proposal = matins_models::json_in(&reply.text).unwrap_or_default();
        let is_fit =
            |remedy: &String| (1..=LONGEST_REMEDY).contains(&remedy.trim().len()) && !matins_skills::is_ruinous(remedy);
        let cause: String = proposal.cause.chars().take(600).collect();
        let remedy = proposal.remedy.filter(is_fit).with_context(|| say!("diagnosis-none", cause = cause))?;
        // A rule must know the very failure that it was learned from.
        let quoted =
            Some(proposal.matches.trim()).filter(|words| words.len() >= SHORTEST_PATTERN && error.contains(words));
        Ok(Proposal {
            cause,
            matches: quoted.or(error.lines().next()).unwrap_or_default().to_owned(),
            remedy: Some(remedy),
        })
    }

    /// For one that the owner has approved. It becomes a rule if it is seen to work.
    pub async fn try_proposal(&self, owner: &Person, subject: &Subject, proposal: &Proposal) -> Result<String> {
        ensure!(!self.kit.is_locked(), say!("lockdown-on"));
        self.reload_jobs().await?;
        let (pattern, remedy, name) =
            (regex::escape(&proposal.matches), proposal.remedy.as_deref().unwrap_or_default(), subject.name());
        if self.evidence(subject).await?.is_none() {
            return Ok(say!("diagnosis-needless", name = name));
        }
        let repair = self.begin_repair(subject, &pattern, remedy).await?;
        let worked = match (subject, self.job(name)) {
            (Subject::Watch(_), _) => {
                let _alone = self.turn_of(subject).await.lock_owned().await;
                self.apply_remedy(name, &self.watch(name).await?.1, remedy).await?
            }
            (Subject::Job(_), Some(job)) => {
                matins_host::run_script(remedy, job.folder.as_deref(), "", job.timeout).await?;
                self.run_job(owner, name).await?.data["state"] == "ran"
            }
            (Subject::Job(_), None) => false,
        };
        self.store.end_repair(repair, worked, true).await?;
        Ok(if worked { say!("remedy-learned", name = name) } else { say!("remedy-useless", name = name) })
    }
}
