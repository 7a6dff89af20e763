//! Listing and closing commitments, lessons, forecasts, decisions, proposals and reports. Each person has their own.

use anyhow::{Context, Result, ensure};
use jiff::tz::TimeZone;
use matins_config::say;
use matins_ops::Retraction;
use matins_outbox::Block;
use matins_store::{Entry, EntryKind, Millis, Person};
use matins_wiki::Record;
use serde_json::{Value, json};

use crate::{Action, Assistant, Command, Report, excerpt};

const LISTED: usize = 20;

/// How one of that kind can end, each with its button.
fn outcomes(kind: EntryKind) -> Vec<(&'static str, String)> {
    let dropped = ("dropped", say!("button-drop"));
    match kind {
        EntryKind::Commitment | EntryKind::Decision | EntryKind::Proposal => {
            vec![("done", say!("button-done")), dropped]
        }
        EntryKind::Lesson => vec![("undone", say!("button-undo-rule"))],
        EntryKind::Forecast => vec![("yes", say!("button-came-true")), ("no", say!("button-did-not")), dropped],
        _ => Vec::new(),
    }
}

pub(crate) fn actions(entry: &Entry) -> impl Iterator<Item = Action> + use<> {
    let id = entry.id;
    outcomes(entry.kind).into_iter().map(move |(outcome, label)| Action {
        label: format!("{label} {id}"),
        command: Command::Close(id, outcome.to_owned()),
    })
}

pub(crate) fn line(entry: &Entry, zone: &TimeZone) -> String {
    let marks =
        [
            (entry.word("by") == "assistant").then(|| say!("entry-by-matins")),
            entry.detail["probability"].as_f64().map(|probability| format!("{:.0}%", 100.0 * probability)),
            Some(entry.word("from").to_owned()).filter(|from| !from.is_empty()),
            Some(entry.due.map_or_else(
                || entry.created_at.date(zone).to_string(),
                |due| say!("entry-due", date = due.date(zone)),
            )),
            entry.outcome.clone(),
        ];
    let text = if entry.kind == EntryKind::Report { excerpt(entry.word("request"), 100) } else { entry.text.clone() };
    format!("{} · {text} ({})", entry.id, marks.into_iter().flatten().collect::<Vec<_>>().join(", "))
}

pub(crate) fn data(entry: &Entry) -> Value {
    json!({
        "id": entry.id, "kind": entry.kind, "text": entry.text, "due": entry.due.map(Millis::timestamp),
        "outcome": entry.outcome, "time": entry.created_at.timestamp(), "detail": entry.detail,
    })
}

pub(crate) fn score(record: &Record) -> Vec<Block> {
    let Some(brier) = record.brier else {
        return vec![Block::Sentence(say!(
            "forecasts-unscored",
            count = record.outcomes,
            limit = matins_wiki::SCORED_FROM
        ))];
    };
    let heading = say!("forecasts-score", count = record.outcomes, brier = format!("{brier:.3}"));
    let bands = record.calibration.iter().map(|band| {
        let [said, happened] = [band.said, band.happened].map(|share| (100.0 * share).round());
        Block::Quote(say!("forecasts-band", said = said, happened = happened, count = band.forecasts))
    });
    [Block::Sentence(heading)].into_iter().chain(bands).collect()
}

impl Assistant {
    /// The open ones. Of decisions, the whole log.
    pub(crate) async fn list_entries(&self, person: &Person, kind: EntryKind) -> Result<Report> {
        let mut entries = match kind {
            EntryKind::Decision => self.store.entries_since(person.id, kind, Millis::default()).await?,
            _ => self.store.open_entries(person.id, &[kind]).await?,
        };
        entries.sort_by_key(|entry| (entry.outcome.is_some(), entry.due.is_none(), entry.due, -entry.id));
        let mut report = Report::of(Vec::new(), entries.iter().map(data).collect());
        for entry in entries.iter().take(LISTED) {
            report.quote(line(entry, &self.zone(person)));
            report.actions.extend(actions(entry).filter(|_| entry.outcome.is_none()));
            report.actions.extend(
                (kind == EntryKind::Report)
                    .then(|| Action { label: entry.id.to_string(), command: Command::Entry(entry.id) }),
            );
        }
        match entries.len() {
            0 => report.say(say!("entries-none")),
            count if count > LISTED => report.say(say!("forget-more", count = count - LISTED)),
            _ => {}
        }
        if kind == EntryKind::Forecast {
            let record = self.wiki.record(person).await?;
            report.blocks.extend(score(&record));
            report.data = json!({ "open": report.data, "record": record });
        } else if kind == EntryKind::Decision {
            for context in self.store.open_entries(person.id, &[EntryKind::Context]).await? {
                report.say(format!("{}: {}", say!("minutes-context"), context.text));
            }
        }
        Ok(report)
    }

    async fn entry_of(&self, person: &Person, id: i64) -> Result<Entry> {
        self.store
            .entry(id)
            .await?
            .filter(|entry| entry.person == person.id)
            .with_context(|| say!("entry-unknown", id = id))
    }

    pub(crate) async fn show_entry(&self, person: &Person, id: i64) -> Result<Report> {
        let entry = self.entry_of(person, id).await?;
        let mut report = Report::of(vec![Block::Quote(line(&entry, &self.zone(person)))], data(&entry));
        report.blocks.extend((entry.kind == EntryKind::Report).then(|| Block::Page(entry.text.clone())));
        report.blocks.extend(
            entry.detail["link"].as_str().map(|url| Block::Link { text: say!("entry-source"), url: url.to_owned() }),
        );
        Ok(report)
    }

    /// `outcome` may be shortened, as in "drop".
    pub(crate) async fn close_entry(&self, person: &Person, id: i64, outcome: &str) -> Result<Report> {
        let (entry, typed) = (self.entry_of(person, id).await?, outcome.to_lowercase());
        let known: Vec<_> = outcomes(entry.kind).into_iter().map(|(outcome, _)| outcome).collect();
        ensure!(!known.is_empty(), say!("entry-stays"));
        let outcome = known
            .iter()
            .find(|known| typed.len() > 1 && known.starts_with(&typed))
            .with_context(|| say!("question-bad-choice", choices = known.join(", ")))?;
        ensure!(self.store.close_entry(id, outcome).await?, say!("entry-closed"));
        self.ops.retract(Retraction::Close(id, (*outcome).to_owned())).await?;
        Ok(Report::saying(line(&Entry { outcome: Some((*outcome).to_owned()), ..entry }, &self.zone(person))))
    }
}
