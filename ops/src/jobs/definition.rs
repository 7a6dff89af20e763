//! A job's file, and the job that it stands for.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use matins_config::{Amount, Span, say};
use matins_scheduler::{Booking, CatchUp, Timing};
use matins_store::{Audience, Millis, NewRun, PersonId, Provenance, Reminder};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::folder::Defined;
use crate::rules::Rule;
use crate::{JOB, Subject};

const USUAL_LATENESS: Duration = Duration::from_hours(2);
const USUAL_TIMEOUT: Duration = Duration::from_secs(10 * 60);
const TASK_TIMEOUT: Duration = Duration::from_hours(2);
/// In US dollars, for one run.
const USUAL_BUDGET: f64 = 0.5;
const MOST_RETRIES: u32 = 10;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct JobFile {
    schedule: Option<String>,
    every: Option<Span>,
    at: Option<toml::Value>,
    on: Option<String>,
    #[serde(deserialize_with = "matins_config::one_or_more")]
    after: Vec<String>,
    timezone: Option<String>,
    command: Option<String>,
    prompt: Option<String>,
    task: Option<Task>,
    team: Option<String>,
    check: Option<String>,
    folder: Option<String>,
    to: Option<toml::Value>,
    person: Option<PersonId>,
    budget: Option<Amount>,
    timeout: Option<Span>,
    retries: Option<u32>,
    catch_up: CatchUp,
    lateness: Option<Span>,
    paused: bool,
    rules: Vec<Rule>,
}

/// A job as someone asks for it. `when` is a cron expression or plain words.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JobDraft {
    pub name: Option<String>,
    pub when: Option<String>,
    /// The other keys of its file.
    pub fields: BTreeMap<String, Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Task {
    WikiSynthesis,
    WikiLint,
    EntityGraph,
    IndexCompaction,
    Audit,
    HealthCheck,
    SelfTest,
    Backup,
    Retention,
    Insights,
    BoardMeeting,
    News,
    SpeakFirst,
    CodeAudit,
    Briefing,
}

#[derive(Clone, Debug)]
pub enum Action {
    Command(String),
    Prompt(String),
    Task(Task),
    /// Its name, and the request.
    Team(String, String),
    Remind(Reminder),
}

#[derive(Clone, Debug)]
pub struct Job {
    pub entry: Booking,
    pub action: Action,
    pub person: PersonId,
    /// A channel's name or address. `None` for its person's DMs.
    pub to: Option<String>,
    pub timeout: Duration,
    pub(crate) is_silent: bool,
    pub(crate) event: Option<String>,
    pub(crate) after: Vec<String>,
    pub(crate) check: Option<String>,
    pub folder: Option<PathBuf>,
    pub(crate) retries: u32,
    pub(crate) rules: Vec<Rule>,
}

impl Defined for JobFile {
    fn check(&self) -> Result<()> {
        self.job("", &TimeZone::UTC).map(drop)
    }
}

impl JobFile {
    pub(super) fn person(&self) -> PersonId {
        self.person.unwrap_or(PersonId::OWNER)
    }

    pub(super) fn job(&self, name: &str, usual_zone: &TimeZone) -> Result<Job> {
        let starts = [
            self.schedule.is_some(),
            self.every.is_some(),
            self.at.is_some(),
            self.on.is_some(),
            !self.after.is_empty(),
        ];
        ensure!(starts.iter().filter(|given| **given).count() == 1, say!("job-one-start"));
        let filled = |text: &Option<String>| text.clone().filter(|text| !text.trim().is_empty());
        let actions = [
            filled(&self.command).map(Action::Command),
            match filled(&self.team) {
                Some(team) => Some(Action::Team(
                    team.to_lowercase(),
                    filled(&self.prompt).unwrap_or_else(|| say!("team-usual-request")),
                )),
                None => filled(&self.prompt).map(Action::Prompt),
            },
            self.task.map(Action::Task),
        ];
        let [action] = <[_; 1]>::try_from(actions.into_iter().flatten().collect::<Vec<_>>())
            .ok()
            .with_context(|| say!("job-one-action"))?;
        let is_owners =
            matches!(action, Action::Command(_) | Action::Task(_)) || self.check.is_some() || !self.rules.is_empty();
        ensure!(self.person() == PersonId::OWNER || !is_owners, say!("owner-only"));
        ensure!(self.retries <= Some(MOST_RETRIES), say!("job-bad-retries", limit = MOST_RETRIES));
        let zone = self.timezone.as_deref().map_or(Ok(usual_zone.clone()), TimeZone::get)?;
        let to = self.to.as_ref().map(plain).map(|to| to.trim().to_owned());
        let is = |word: &str| to.as_ref().is_some_and(|to| to.eq_ignore_ascii_case(word));
        let mut job = Job::new(name, self.person(), action, self.timing(&zone)?);
        job.entry = Booking {
            catch_up: self.catch_up,
            lateness: self.lateness.map_or(USUAL_LATENESS, |it| it.0),
            paused: self.paused,
            ..job.entry
        };
        // A team has a budget of its own.
        job.entry.run.input["budget"] =
            self.budget.map(|it| it.0).or(self.team.is_none().then_some(USUAL_BUDGET)).into();
        Ok(Job {
            is_silent: is("nobody"),
            to: to.clone().filter(|_| !is("nobody") && !is("dm")),
            timeout: self.timeout.map_or(job.timeout, |it| it.0),
            retries: self.retries.unwrap_or(job.retries),
            event: self.on.clone(),
            after: self.after.clone(),
            check: self.check.clone(),
            folder: self
                .folder
                .as_deref()
                .map(|it| matins_config::full_path(it).with_context(|| say!("settings-bad-folder")))
                .transpose()?,
            rules: self.rules.clone(),
            ..job
        })
    }

    fn timing(&self, zone: &TimeZone) -> Result<Option<Timing>> {
        let now = Timestamp::now().to_zoned_datetime(zone.clone());
        let timing = match (&self.schedule, self.every, self.at.as_ref().map(plain)) {
            (Some(schedule), ..) => {
                let timing = Timing::read(schedule, &now)?;
                ensure!(!matches!(timing, Timing::At(_)), say!("job-not-recurring"));
                ensure!(timing.after(Millis::now(), Millis::now()).is_some(), say!("when-impossible"));
                timing
            }
            (_, Some(Span(length)), _) => Timing::Every(length),
            (.., Some(at)) => {
                let local = || {
                    at.parse::<jiff::civil::DateTime>()
                        .ok()
                        .filter(|_| at.contains(':'))?
                        .to_zoned_datetime(zone.clone())
                        .ok()
                };
                let time = at.parse::<Timestamp>().ok().or_else(|| Some(local()?.timestamp()));
                Timing::At(Millis(time.with_context(|| say!("job-bad-at"))?.as_millisecond()))
            }
            _ => return Ok(None),
        };
        Ok(Some(timing))
    }
}

/// People write a time or a channel's id with and without quotes.
fn plain(value: &toml::Value) -> String {
    match value {
        toml::Value::String(text) => text.clone(),
        toml::Value::Datetime(time) => time.to_string(),
        other => other.to_string(),
    }
}

impl Job {
    pub(super) fn new(name: &str, person: PersonId, action: Action, timing: Option<Timing>) -> Self {
        let (lane, provenance) = (Some(format!("{JOB}:{name}")), Provenance::household(Audience::person(person)));
        let run =
            NewRun { kind: JOB, key: String::new(), parent: None, caller: person, lane, input: json!({}), provenance };
        Self {
            entry: Booking {
                name: name.to_owned(),
                timing,
                catch_up: CatchUp::Latest,
                lateness: Duration::MAX,
                paused: false,
                run,
            },
            timeout: if matches!(action, Action::Task(_) | Action::Team(..)) { TASK_TIMEOUT } else { USUAL_TIMEOUT },
            // Only its author knows whether a command can be repeated.
            retries: if matches!(action, Action::Command(_)) { 0 } else { 2 },
            action,
            person,
            to: None,
            is_silent: false,
            event: None,
            after: Vec::new(),
            check: None,
            folder: None,
            rules: Vec::new(),
        }
    }

    pub fn name(&self) -> &str {
        &self.entry.name
    }

    pub fn subject(&self) -> Subject {
        Subject::Job(self.name().to_owned())
    }

    pub(crate) fn when(&self, zone: &TimeZone) -> String {
        match (&self.entry.timing, &self.event) {
            (Some(timing), _) => timing.describe(zone),
            (None, Some(event)) => say!("job-on", event = event),
            (None, None) => say!("job-after", jobs = self.after.join(", ")),
        }
    }

    /// Its kind, and its words.
    pub fn what(&self) -> (&'static str, String) {
        match &self.action {
            Action::Command(command) => ("command", command.clone()),
            Action::Prompt(prompt) => ("prompt", prompt.clone()),
            Action::Task(task) => ("task", json!(task).as_str().unwrap_or_default().to_owned()),
            Action::Team(team, request) => ("team", format!("{team}: {request}")),
            Action::Remind(reminder) => ("reminder", reminder.text.clone()),
        }
    }
}
