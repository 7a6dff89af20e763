//! Failure rules: which remedy an error calls for, and how well each has worked.

use anyhow::Result;
use matins_config::say;
use matins_store::RuleRecord;
use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Action, Ops, Retraction, Sheet};

/// A rule that has done worse than this is no longer applied.
const LEAST_CONFIDENCE: f64 = 0.25;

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

/// Those of its file and those that were learned, each with its record out of `all`.
fn rules_of(subject: &Subject, written: &[Rule], all: &[RuleRecord]) -> Vec<RuleRecord> {
    let subject = subject.to_string();
    let is_written =
        |record: &RuleRecord, rule: &Rule| record.pattern == rule.matches.as_str() && record.remedy == rule.remedy;
    let counts = |record: &&RuleRecord| {
        record.subject == subject && (record.learned || written.iter().any(|rule| is_written(record, rule)))
    };
    let mut records: Vec<_> = all.iter().filter(counts).cloned().collect();
    for rule in written {
        if !records.iter().any(|record| is_written(record, rule)) {
            let (subject, pattern, remedy) = (subject.clone(), rule.matches.to_string(), rule.remedy.clone());
            records.push(RuleRecord { subject, pattern, remedy, ..RuleRecord::default() });
        }
    }
    records
}

impl Ops {
    /// Those that know the error and can be trusted, the best first.
    pub(crate) async fn rules_for(&self, subject: &Subject, written: &[Rule], error: &str) -> Result<Vec<RuleRecord>> {
        let mut rules = rules_of(subject, written, &self.store.rule_records().await?);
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
        let (records, mut sheet, mut data) = (self.store.rule_records().await?, Sheet::default(), Vec::new());
        for (subject, written) in watches.chain(jobs) {
            for rule in rules_of(&subject, &written, &records) {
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

    pub(crate) async fn subject_named(&self, name: &str) -> Result<Subject> {
        match self.job(name).filter(|job| matches!(job.action, Action::Command(_))) {
            Some(job) if !self.all_watches().await?.contains_key(name) => Ok(job.subject()),
            _ => self.watch(name).await.map(|(name, _)| Subject::Watch(name)),
        }
    }
}
