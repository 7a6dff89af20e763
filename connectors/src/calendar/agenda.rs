//! A person's events from all their calendars, and the time between them.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use matins_config::{Account, CalendarSettings, say};
use matins_store::Person;
use tokio::task::spawn_blocking;

use super::Event;
use super::copy::name_of;
use super::occurrences::within;
use crate::Errands;
use crate::errands::usable;
use crate::tool::one_line;

const MOST_YEARS: i64 = 200;

#[derive(Default)]
pub struct Agenda {
    /// By their start.
    pub events: Vec<Event>,
    /// A sentence for each calendar that could not be read. What it last held is among the events.
    pub failures: Vec<String>,
    /// The same for single events.
    pub flaws: Vec<String>,
}

/// A date, a local time or one with an offset, in ISO 8601; or today or tomorrow.
pub fn moment(text: &str, zone: &TimeZone) -> Result<ZonedDateTime> {
    let today = || Timestamp::now().to_zoned_datetime(zone.clone()).start_of_day();
    let read = match text.trim().to_lowercase().as_str() {
        "today" => today(),
        "tomorrow" => today().and_then(|today| today.tomorrow()),
        text => text
            .parse::<Timestamp>()
            .map(|time| time.to_zoned_datetime(zone.clone()))
            .or_else(|_| text.parse::<DateTime>()?.to_zoned_datetime(zone.clone())),
    };
    read.ok().with_context(|| say!("agenda-bad-time", text = one_line(text, 40)))
}

impl Errands {
    pub fn has_calendar(&self, person: &Person) -> bool {
        !usable(&self.config.get().settings.calendars, person).is_empty()
    }

    /// Its times are in the zone of `stretch`.
    pub async fn agenda(&self, person: &Person, stretch: Range<ZonedDateTime>) -> Result<Agenda> {
        let days = stretch.end.duration_since(&stretch.start).as_hours() / 24;
        ensure!(
            stretch.start < stretch.end && days <= MOST_YEARS * 366,
            say!("agenda-bad-stretch", years = MOST_YEARS)
        );
        let (config, mut reading, mut all) = (self.config.get(), Vec::new(), Agenda::default());
        for calendar in usable(&config.settings.calendars, person) {
            reading.push(self.agenda_of(calendar, stretch.clone()));
        }
        for one in futures::future::try_join_all(reading).await? {
            all.events.extend(one.events);
            all.failures.extend(one.failures);
            all.flaws.extend(one.flaws);
        }
        // An invitation may be in two calendars.
        let key =
            |it: &Event| (it.start.timestamp(), !it.is_all_day, it.end.timestamp(), it.title.clone(), it.uid.clone());
        all.events.sort_by_cached_key(key);
        all.events.dedup_by(|a, b| a.calendar != b.calendar && key(a) == key(b));
        Ok(all)
    }

    async fn agenda_of(&self, calendar: &CalendarSettings, stretch: Range<ZonedDateTime>) -> Result<Agenda> {
        let mut copy = self.kept_copy(calendar).await;
        let failure = self.refresh(calendar, &mut copy).await.err().map(|error| match copy.parts.is_empty() {
            true => format!("{error:#}."),
            false => say!("agenda-stale", cause = format!("{error:#}")),
        });
        let flaws = copy
            .parts
            .iter()
            .flat_map(|part| &part.flaws)
            .take(5)
            .map(|flaw| format!("{}: {flaw}.", name_of(calendar)))
            .collect();
        let (zone, stretch) = (stretch.start.time_zone().clone(), stretch.start.timestamp()..stretch.end.timestamp());
        // An invitation that they have declined takes none of their time.
        let config = self.config.get();
        let mailboxes = config
            .settings
            .mail
            .iter()
            .filter(|it| it.person() == calendar.person())
            .map(|it| crate::mail::bare(&it.address));
        let names = calendar.user.iter().filter_map(|user| self.filled(user).ok()).chain(calendar.name.clone());
        let own = Vec::from_iter(mailboxes.chain(names).map(|address| address.to_lowercase()));
        let events = spawn_blocking(move || {
            let mut copy = copy;
            for item in copy.parts.iter_mut().flat_map(|part| &mut part.items) {
                item.is_cancelled |= item.declined_by.iter().any(|address| own.contains(address));
            }
            copy.parts.iter().flat_map(|part| within(&part.items, &part.name, &stretch, &zone)).collect()
        })
        .await?;
        Ok(Agenda { events, failures: Vec::from_iter(failure), flaws })
    }
}

impl Agenda {
    pub fn busy(&self) -> impl Iterator<Item = &Event> {
        self.events.iter().filter(|event| event.is_busy)
    }

    /// Pairs of appointments that overlap.
    pub fn clashes(&self) -> Vec<[&Event; 2]> {
        let timed = Vec::from_iter(self.busy().filter(|event| !event.is_all_day));
        let overlapping = |at: usize| {
            Vec::from_iter(
                timed[at + 1..].iter().take_while(|later| later.start < timed[at].end).map(|later| [timed[at], *later]),
            )
        };
        (0..timed.len()).flat_map(overlapping).collect()
    }

    /// The gaps of at least that length, within those `hours` of each day.
    pub(super) fn gaps(
        &self,
        stretch: &Range<ZonedDateTime>,
        hours: Range<Time>,
        least: SignedDuration,
    ) -> Result<Vec<Range<ZonedDateTime>>> {
        let (zone, mut gaps) = (stretch.start.time_zone(), Vec::new());
        for day in stretch.start.date().series(jiff::Span::new().days(1)).take_while(|day| *day <= stretch.end.date()) {
            let at = |time| day.to_datetime(time).to_zoned_datetime(zone.clone());
            let (mut from, to) = (at(hours.start)?.max(stretch.start.clone()), at(hours.end)?.min(stretch.end.clone()));
            for event in self.busy().filter(|event| event.start < to) {
                gaps.push(from.clone()..event.start.clone());
                from = from.max(event.end.clone());
            }
            gaps.push(from..to);
        }
        gaps.retain(|gap| gap.end.duration_since(&gap.start) >= least);
        Ok(gaps)
    }
}
