//! How the night shift stands, and what is running now.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use matins_config::{say, span_text};
use matins_store::{Millis, Person, PersonId, Run};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Action, JOB, Ops, Sheet, dotted};

const INCIDENTS_SHOWN: usize = 8;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dashboard {
    pub uptime_seconds: u64,
    pub jobs: usize,
    pub paused_jobs: usize,
    /// Its name and its time.
    pub next_job: Option<(String, Timestamp)>,
    pub watches: usize,
    pub incidents: Vec<String>,
    pub dead_letters: usize,
    pub last_backup: Option<Timestamp>,
    pub spending: Vec<String>,
}

impl Dashboard {
    pub fn lines(&self) -> Vec<String> {
        let from_now = |time: Timestamp| {
            span_text(Duration::from_secs(time.duration_since(Timestamp::now()).as_secs().unsigned_abs().max(1)))
        };
        let next = self.next_job.as_ref().map(|(name, time)| {
            format!(" {}", say!("dashboard-next", name = name, length = from_now((*time).max(Timestamp::now()))))
        });
        let lines = [
            Some(say!("dashboard-jobs", jobs = self.jobs, paused = self.paused_jobs) + &next.unwrap_or_default()),
            Some(say!("dashboard-watches", watches = self.watches, incidents = self.incidents.len())),
        ];
        let rest = [
            (self.dead_letters > 0).then(|| say!("alerts-dead", count = self.dead_letters)),
            Some(
                self.last_backup
                    .map_or_else(|| say!("dashboard-no-backup"), |time| say!("dashboard-backup", age = from_now(time))),
            ),
        ];
        let incidents = self.incidents.iter().take(INCIDENTS_SHOWN).map(|headline| format!("! {headline}"));
        lines
            .into_iter()
            .flatten()
            .chain(incidents)
            .chain(rest.into_iter().flatten())
            .chain(self.spending.iter().cloned())
            .collect()
    }
}

impl Ops {
    pub async fn dashboard(&self, owner: &Person) -> Result<Dashboard> {
        self.reload_jobs().await?;
        let (now, states, mut jobs) = (Millis::now(), self.store.job_states().await?, self.jobs_of(owner));
        jobs.retain(|job| !matches!(job.action, Action::Remind(_)));
        let resting: HashSet<_> =
            states.iter().filter(|it| it.paused || it.rests_until > Some(now)).map(|it| it.name.as_str()).collect();
        let (paused, active): (Vec<_>, Vec<_>) =
            jobs.iter().partition(|job| job.entry.paused || resting.contains(job.name()));
        let timetable = self.roster.timetable.lock().await;
        let next = active.iter().filter_map(|job| Some((timetable.next_of(job.name())?, job.name()))).min();
        drop(timetable);
        Ok(Dashboard {
            uptime_seconds: now.since(self.started).as_secs(),
            jobs: jobs.len(),
            paused_jobs: paused.len(),
            next_job: next.filter(|_| self.serving).map(|(time, name)| (name.to_owned(), time.timestamp())),
            watches: self.all_watches().await?.len(),
            incidents: self
                .store
                .open_incidents()
                .await?
                .into_iter()
                .filter(|it| it.person == owner.id)
                .map(|it| it.headline)
                .collect(),
            dead_letters: self.store.count_unsent_alerts().await?.1,
            last_backup: self
                .backups()
                .iter()
                .filter(|backup| backup.is_regular)
                .map(|backup| backup.time.timestamp())
                .max(),
            spending: self.models.budget.standing_lines().await?,
        })
    }

    /// The owner sees that others have work under way, but not what it is.
    pub(crate) async fn lounge(&self, person: &Person) -> Result<Sheet> {
        let (people, mut sheet, mut data) = (self.store.people().await?, Sheet::default(), Vec::new());
        let is_visible =
            |run: &Run| run.kind != "question" && (run.caller == person.id || person.id == PersonId::OWNER);
        for run in self.store.unfinished_runs().await?.into_iter().filter(is_visible) {
            let name = match run.kind.as_str() {
                _ if run.caller != person.id => people.iter().find(|it| it.id == run.caller).map(|it| it.name.clone()),
                JOB => Some(self.store.slot_of(run.id).await?.job),
                crate::alerts::KIND => Some(self.store.alert(run.id).await?.source),
                _ => run.input["name"].as_str().map(str::to_owned),
            };
            let (state, age) =
                (if run.state == "running" { "running" } else { "waiting" }, Millis::now().since(run.created_at));
            sheet.say(dotted([Some(run.kind.clone()), name.clone(), Some(state.to_owned()), Some(span_text(age))]));
            let since = run.created_at.timestamp();
            data.push(json!({ "run": run.id, "kind": run.kind, "name": name, "state": state, "since": since }));
        }
        Ok(Sheet { data: data.into(), ..sheet }.or(say!("lounge-empty")))
    }
}
