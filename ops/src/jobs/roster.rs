//! Keeps the list of jobs current, and starts each when it is due.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use matins_config::{Live, Severity, say};
use matins_scheduler::Timetable;
use matins_store::{Audience, Millis, PersonId, Provenance};
use tokio::sync::{Mutex, Notify};
use tokio::task::spawn_blocking;

use crate::folder::{Defined, Folder};
use crate::jobs::definition::JobFile;
use crate::{Action, Alert, Job, Ops, Order, Parts, Restored, Sheet, Subject};

macro_rules! shipped {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../jobs/", $name, ".toml")))),*] };
}

const SHIPPED: &[(&str, &str)] = &shipped!(
    "backup",
    "wiki-synthesis",
    "entity-graph",
    "wiki-lint",
    "index-compaction",
    "retention",
    "self-test",
    "health-check",
    "dawn-audit",
    "insights",
    "board-meeting",
    "news",
    "speak-first",
    "code-audit",
    "morning-briefing"
);

type Zones = Vec<(PersonId, Option<String>)>;

pub(crate) struct Roster {
    pub jobs: Live<BTreeMap<String, Arc<Job>>>,
    pub problems: Live<BTreeMap<String, String>>,
    /// With the zones that the jobs were read in, or `None` if they must be read again.
    pub files: Arc<Mutex<(Folder<JobFile>, Option<Zones>)>>,
    pub timetable: Mutex<Timetable>,
    changed: Notify,
}

impl Roster {
    pub fn new(parts: &Parts) -> Self {
        Self {
            jobs: Live::default(),
            problems: Live::default(),
            files: Arc::new(Mutex::new((Folder::new(parts.config.get().home.jobs()), None))),
            timetable: Mutex::new(Timetable::new(parts.store.clone())),
            changed: Notify::new(),
        }
    }
}

impl Ops {
    /// For a change that is not in a file.
    pub(crate) async fn rebuild_jobs(&self) -> Result<()> {
        self.roster.files.lock().await.1 = None;
        self.reload_jobs().await
    }

    pub async fn reload_jobs(&self) -> Result<()> {
        let mut people = self.store.people().await?;
        people.retain(|person| person.role.is_some());
        let zones: BTreeMap<_, _> = people.iter().map(|person| (person.id, self.zone(person))).collect();
        let names = zones.iter().map(|(id, zone)| (*id, zone.iana_name().map(str::to_owned))).collect();
        let (mut files, names) = (self.roster.files.clone().lock_owned().await, Some(names));
        let (mut files, reloaded) = spawn_blocking(move || {
            let reloaded = files.0.reload();
            (files, reloaded)
        })
        .await?;
        if !reloaded? && files.1 == names {
            return Ok(());
        }
        files.1 = None;
        let (mut jobs, mut problems) = (BTreeMap::new(), files.0.problems.clone());
        let shipped = SHIPPED.iter().map(|(name, text)| Ok((name.to_string(), Arc::new(JobFile::parse(text)?))));
        for (name, file) in shipped.collect::<Result<Vec<_>>>()?.into_iter().chain(files.0.items.clone()) {
            match zones.get(&file.person()).map(|zone| file.job(&name, zone)) {
                Some(Ok(job)) => drop(jobs.insert(name, Arc::new(job))),
                Some(Err(error)) => drop(problems.insert(name, error.to_string())),
                None => {}
            }
        }
        for reminder in self.store.reminders().await?.into_iter().filter(|it| zones.contains_key(&it.person)) {
            jobs.extend(super::reminders::job(reminder).map(|job| (job.name().to_owned(), Arc::new(job))));
        }
        problems.extend(super::triggers::unreachable(&jobs));
        let (entries, suspended) =
            (jobs.values().map(|job| job.entry.clone()).collect(), Vec::from_iter(problems.keys().cloned()));
        let mut timetable = self.roster.timetable.lock().await;
        timetable.restored_at = self.store.mark::<Restored>(Restored::MARK).await?.unwrap_or_default().at;
        timetable.set(entries, &suspended, Millis::now()).await?;
        self.roster.jobs.set(jobs);
        drop(timetable);
        self.roster.changed.notify_one();
        if self.serving {
            self.report_files("job-file", &problems).await?;
            for incident in self.store.open_incidents().await? {
                let gone = incident
                    .subject
                    .strip_prefix("job ")
                    .filter(|name| self.job(name).is_none() && !problems.contains_key(*name));
                if let Some(name) = gone {
                    self.abandon_incident(&Subject::Job(name.to_owned())).await?;
                }
            }
        }
        self.roster.problems.set(problems);
        files.1 = names;
        Ok(())
    }

    pub fn job(&self, name: &str) -> Option<Arc<Job>> {
        self.roster.jobs.get().get(name).cloned()
    }

    pub(crate) async fn keep_time(&self) -> ! {
        self.repeat("the timetable", Duration::ZERO, || async {
            let mut timetable = self.roster.timetable.lock().await;
            let now = Millis::now();
            let (was_due, missed) = (timetable.next_due().is_some_and(|due| due <= now), timetable.claim(now).await?);
            let next = timetable.next_due();
            drop(timetable);
            if was_due {
                self.engine.wake();
            }
            self.report_missed(missed).await?;
            let wait = next.map_or(crate::BETWEEN_LOOKS, |next| next.since(Millis::now()).min(crate::BETWEEN_LOOKS));
            let _ = tokio::time::timeout(wait, self.roster.changed.notified()).await;
            Ok(())
        })
        .await
    }

    /// In one message for each person, however many they are.
    async fn report_missed(&self, names: Vec<String>) -> Result<()> {
        let mut missed = BTreeMap::<_, Vec<_>>::new();
        for job in names.iter().filter_map(|name| self.job(name)).filter(|job| !matches!(job.action, Action::Task(_))) {
            missed.entry(job.person).or_default().push(job.name().to_owned());
        }
        for (person, names) in missed {
            let mut sheet = Sheet::saying(say!("jobs-missed-why", jobs = names.join(", ")));
            names.iter().for_each(|name| sheet.offer(say!("button-run", name = name), Order::RunJob(name.clone())));
            let headline = say!("jobs-missed", count = names.len());
            let alert = Alert::new(person, Severity::Warning, &say!("source-scheduler"), headline, sheet.letter());
            self.alert(crate::unique_key(), &alert, Provenance::household(Audience::person(person)), None).await?;
        }
        Ok(())
    }
}
