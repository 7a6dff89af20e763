//! The morning briefing. No model has a part in it.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use futures::FutureExt;
use matins_config::say;
use matins_ops::{Alert, Ending};
use matins_outbox::Block;
use matins_scheduler::Running;
use matins_store::{EntryKind, Millis, Origin, Person, PersonId, Provenance, SlotState};
use serde_json::Value;

use crate::today::{Source, compile};
use crate::{Assistant, Report, excerpt};

const PATIENCE: Duration = Duration::from_secs(20);
const LISTED: usize = 8;
const STORIES: usize = 3;
const NIGHT: Duration = Duration::from_secs(12 * 60 * 60);
/// In characters, so that it is one message on Discord with its markup.
const LONGEST: usize = 1700;

fn quoted(lines: impl IntoIterator<Item = String>) -> Report {
    Report::of(lines.into_iter().map(Block::Quote).collect(), Value::Null)
}

impl Assistant {
    pub(crate) async fn briefing(&self, person: &Person) -> Report {
        let (errands, line) = (&self.ops.errands, |it: matins_connectors::Heading| {
            format!("{}: {}", it.from.split(" <").find(|name| !name.is_empty()).unwrap_or_default(), it.subject)
        });
        let weather =
            async { Ok(quoted(if person.is_household() { errands.forecast(None, 1).await? } else { Vec::new() })) };
        let sources: [Source<'_>; _] = [
            ("events", say!("today-events"), self.events_today(person).boxed()),
            ("weather", say!("briefing-weather"), weather.boxed()),
            (
                "mail",
                say!("briefing-mail"),
                async {
                    let (headings, failures) = errands.important_mail(person).await;
                    Ok(quoted(failures.into_iter().chain(headings.into_iter().map(line))))
                }
                .boxed(),
            ),
            ("commitments", say!("today-commitments"), self.due_entries(person, EntryKind::Commitment).boxed()),
            ("news", say!("briefing-news"), self.headlines(person).boxed()),
            ("night", say!("briefing-night"), self.night_results(person).boxed()),
        ];
        fitted(compile(sources, PATIENCE, LISTED).await)
    }

    async fn headlines(&self, person: &Person) -> Result<Report> {
        if self.config.get().settings.news.feeds.is_empty() || !person.is_household() {
            return Ok(Report::default());
        }
        let (news, _) = self.stories_for(person, &[], STORIES).await?;
        let links =
            news.stories.into_iter().map(|story| Block::Link { text: excerpt(&story.title, 90), url: story.link });
        Ok(Report::of(links.chain(news.problems.into_iter().map(Block::Quote)).collect(), Value::Null))
    }

    async fn night_results(&self, person: &Person) -> Result<Report> {
        let (own, mut tallies) =
            (self.ops.jobs_of(person), self.store.tally_slots(Millis::now().minus(NIGHT), Millis::now()).await?);
        tallies.retain(|tally| own.iter().any(|job| job.name() == tally.job));
        let ran: i64 = tallies.iter().filter(|it| it.state == SlotState::Ran).map(|it| it.slots).sum();
        let troubled = tallies
            .iter()
            .filter(|it| matches!(it.state, SlotState::Failed | SlotState::Missed | SlotState::Interrupted));
        let troubled = Vec::from_iter(BTreeSet::from_iter(troubled.map(|it| it.job.as_str())));
        let mut lines = Vec::from_iter((ran > 0).then(|| say!("briefing-ran", count = ran)));
        lines.extend((!troubled.is_empty()).then(|| say!("briefing-troubled", jobs = troubled.join(", "))));
        lines.extend(
            self.store.open_incidents().await?.into_iter().filter(|it| it.person == person.id).map(|it| it.headline),
        );
        let reviews = self
            .coder
            .tasks()
            .await?
            .iter()
            .filter(|task| task.state == matins_coder::State::Review && person.id == PersonId::OWNER)
            .count();
        lines.extend((reviews > 0).then(|| say!("briefing-reviews", count = reviews)));
        Ok(quoted(lines))
    }

    /// Each who has a calendar or a mailbox gets their own, once.
    pub(crate) async fn brief_everyone(&self, running: &Running) -> Result<Ending> {
        let people = Vec::from_iter(self.paired().into_iter().filter(|person| self.ops.errands.serves(person)));
        for person in &people {
            let letter = self.briefing(person).await.letter();
            let alert = Alert::new(
                person.id,
                matins_config::Severity::Info,
                &say!("author-matins"),
                say!("briefing-headline"),
                letter,
            );
            let provenance = Provenance { origin: Origin::Outside, ..Provenance::household(person.alone()) };
            self.ops
                .alert(
                    format!("briefing {} for {}", running.run.id, person.id),
                    &Alert { is_wanted: true, ..alert },
                    provenance,
                    None,
                )
                .await?;
        }
        Ok(if people.is_empty() {
            Ending::because(SlotState::Skipped, say!("slot-no-errands"))
        } else {
            Ending::ran(String::new(), None)
        })
    }
}

/// Shortens the longest lines until it fits.
fn fitted(mut report: Report) -> Report {
    for width in (20..=120).rev().step_by(10) {
        for block in &mut report.blocks {
            if let Block::Quote(text) | Block::Link { text, .. } = block {
                *text = excerpt(text, width);
            }
        }
        if report.text().chars().count() <= LONGEST {
            break;
        }
    }
    report
}
