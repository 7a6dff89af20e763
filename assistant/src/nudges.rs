//! Speaking first: rarely, for a reason, and when the person has room for it.

use std::time::Duration;

use anyhow::{Result, ensure};
use jiff::civil::time;
use matins_config::{DAY, Hours, Severity, say};
use matins_ops::{Alert, Ending};
use matins_scheduler::local_time;
use matins_store::{Entry, EntryKind, Millis, Person, PersonId, Provenance, SlotState, Source};

use crate::{Assistant, Command, Report};

const A_DAY: usize = 2;
/// Unless other quiet hours are set.
const NIGHT: Hours = Hours(time(22, 0, 0, 0), time(8, 0, 0, 0));
/// Someone who has written this many messages within that time is at work on something.
const FOCUS: (u32, Duration) = (5, Duration::from_secs(20 * 60));
/// With this many things due within two days, only deadlines and conflicts are worth a word.
const HEAVY_LOAD: usize = 5;
const STALLED_AFTER: u32 = 7;
const CLASH: Duration = Duration::from_secs(15 * 60);
const CROWDED_DAY: usize = 3;
const REASONS: [&str; 4] = ["deadline", "conflict", "stalled", "forecast"];

/// Each thing is brought up once for each reason.
struct Reason {
    kind: &'static str,
    key: String,
    why: String,
    entries: Vec<Entry>,
    lines: Vec<String>,
}

impl Assistant {
    pub(crate) async fn speak_first(&self) -> Result<Ending> {
        let mut spoken = 0;
        for person in self
            .paired()
            .iter()
            .filter(|person| person.reach.is_some() || person.id == PersonId::OWNER && self.ops.has_routes())
        {
            spoken += usize::from(self.nudge(person).await?);
        }
        Ok(if spoken > 0 {
            Ending::ran(String::new(), None)
        } else {
            Ending::because(SlotState::Skipped, say!("slot-no-reason"))
        })
    }

    async fn nudge(&self, person: &Person) -> Result<bool> {
        let (now, zone) = (Millis::now(), self.zone(person));
        let is_quiet = self
            .config
            .get()
            .settings
            .alerts
            .quiet_hours
            .unwrap_or(NIGHT)
            .end_after(&now.timestamp().to_zoned_datetime(zone))
            .is_some();
        let is_focused =
            self.store.latest_messages(person.id, now.minus(FOCUS.1), FOCUS.0).await?.len() >= FOCUS.0 as usize;
        let is_now = |it: &matins_connectors::Event| {
            !it.is_all_day && (it.start.timestamp()..it.end.timestamp()).contains(&now.timestamp())
        };
        if is_quiet
            || is_focused
            || self.events(person, 0..1).await?.busy().any(is_now)
            || self.store.entries_since(person.id, EntryKind::Nudge, now.minus(DAY)).await?.len() >= A_DAY
        {
            return Ok(false);
        }
        for Reason { kind, key, why, entries, lines } in self.reasons(person, now).await? {
            let (key, mut provenance) = (format!("nudge {kind} {key}"), Provenance::household(person.alone()));
            if self.muted(person, kind).await?.1 > now {
                continue;
            }
            let mut report = Report::saying(why);
            lines.into_iter().for_each(|line| report.quote(line));
            for entry in &entries {
                provenance.sources.insert(Source::Entry(entry.id));
                report.actions.extend(crate::entries::actions(entry));
            }
            report.actions.truncate(20);
            report.offer(say!("button-less"), Command::Less(kind.to_owned()));
            let alert =
                Alert::new(person.id, Severity::Info, &say!("author-matins"), say!("nudge-headline"), report.letter());
            if self.ops.alert(key.clone(), &alert, provenance.clone(), None).await?.is_some() {
                return self
                    .store
                    .add_entry(&Entry::new(EntryKind::Nudge, key, person.id, "", provenance))
                    .await
                    .map(|_| true);
            }
        }
        Ok(false)
    }

    /// The most pressing first.
    async fn reasons(&self, person: &Person, now: Millis) -> Result<Vec<Reason>> {
        let (zone, open) = (
            self.zone(person),
            self.store.open_entries(person.id, &[EntryKind::Commitment, EntryKind::Forecast]).await?,
        );
        let (mut owed, forecasts): (Vec<_>, Vec<_>) =
            open.into_iter().partition(|entry| entry.kind == EntryKind::Commitment);
        owed.sort_by_key(|entry| entry.due);
        let reason = |kind, entries: &[Entry], why| Reason {
            kind,
            key: entries.iter().map(|entry| entry.id.to_string()).collect::<Vec<_>>().join(" "),
            why,
            lines: entries.iter().map(|entry| crate::entries::line(entry, &zone)).collect(),
            entries: entries.to_vec(),
        };
        let is_within = |entry: &&Entry, span| entry.due.is_some_and(|due| due > now && due.since(now) < span);
        let one = std::slice::from_ref;
        let mut reasons = Vec::new();
        for crowd in owed
            .chunk_by(|a, b| a.due == b.due)
            .filter(|crowd| crowd.len() >= CROWDED_DAY && is_within(&&crowd[0], 4 * DAY))
        {
            reasons.push(reason("conflict", crowd, say!("nudge-crowded", count = crowd.len())));
        }
        let near = owed.iter().filter(|entry| is_within(entry, DAY * 3 / 2));
        reasons.extend(near.map(|entry| reason("deadline", one(entry), say!("nudge-deadline"))));
        let mut reminders = self.coming_reminders(person).await?;
        reminders.retain(|(time, it)| time.since(now) < 2 * DAY && it.timing.starts_with("at "));
        for pair in
            reminders.windows(2).filter(|pair| pair[1].0.since(pair[0].0) < CLASH && pair[0].0.since(now) > 4 * CLASH)
        {
            let lines = pair.iter().map(|(time, it)| format!("{}: {}", local_time(*time, &zone), it.text)).collect();
            let why = say!("nudge-clash");
            reasons.push(Reason {
                key: format!("reminders {} {}", pair[0].1.id, pair[1].1.id),
                lines,
                ..reason("conflict", &[], why)
            });
        }
        let agenda = self.events(person, 0..3).await?;
        for pair in agenda.clashes().into_iter().filter(|[first, _]| first.start.timestamp() > now.timestamp()) {
            let (lines, why) = (pair.map(matins_connectors::Event::dated_line).to_vec(), say!("nudge-overlap"));
            reasons.push(Reason { key: matins_store::digest(lines.concat()), lines, ..reason("conflict", &[], why) });
        }
        let incidents =
            self.store.open_incidents().await?.iter().filter(|incident| incident.person == person.id).count();
        if owed.iter().filter(|entry| is_within(entry, 2 * DAY)).count() + reminders.len() + incidents < HEAVY_LOAD {
            let stalled = owed
                .iter()
                .filter(|entry| entry.due.map_or(now.since(entry.created_at) > STALLED_AFTER * DAY, |due| due < now));
            reasons.extend(stalled.map(|entry| reason("stalled", one(entry), say!("nudge-stalled"))));
            let ripe = forecasts.iter().filter(|entry| entry.due < Some(now));
            reasons.extend(ripe.map(|entry| reason("forecast", one(entry), say!("nudge-forecast"))));
        }
        Ok(reasons)
    }

    /// How often they have asked for less of it, and until when that holds.
    async fn muted(&self, person: &Person, reason: &str) -> Result<(u32, Millis)> {
        Ok(self.store.mark(&format!("less of {reason} for {}", person.id)).await?.unwrap_or_default())
    }

    /// For two weeks, and four times as long each further time.
    pub(crate) async fn speak_less(&self, person: &Person, reason: &str) -> Result<Report> {
        ensure!(REASONS.contains(&reason), say!("command-failed"));
        let (mut times, mut until) = self.muted(person, reason).await?;
        if until < Millis::now() {
            (times, until) = (times + 1, Millis::now().plus(DAY * (14 << (2 * times.min(4)))));
            self.store.set_mark(&format!("less of {reason} for {}", person.id), &(times, until)).await?;
        }
        Ok(Report::saying(say!("nudge-muted", date = until.date(&self.zone(person)))))
    }
}
