//! Forecasts, and how well they have turned out.

use anyhow::Result;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use matins_store::{Entry, EntryKind, Millis, Person};
use serde::Serialize;
use serde_json::json;

use crate::Wiki;

/// With fewer outcomes, a score says more about luck.
pub const SCORED_FROM: usize = 20;
const BANDS: usize = 5;

#[derive(Clone, Debug, Serialize)]
pub struct Record {
    pub outcomes: usize,
    /// The mean square of the errors: 0 is perfect, and always saying 50% gives 0.25.
    pub brier: Option<f64>,
    pub calibration: Vec<Band>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Band {
    pub forecasts: usize,
    /// Their mean probability, and the share that came true.
    pub said: f64,
    pub happened: f64,
}

/// The last moment of that day.
pub(crate) fn end_of(date: Date, zone: &TimeZone) -> Option<Millis> {
    Some(Millis(date.tomorrow().ok()?.to_zoned_datetime(zone.clone()).ok()?.timestamp().as_millisecond() - 1))
}

impl Wiki {
    /// One whose probability or date makes no sense is not kept.
    pub async fn forecast(&self, entry: Entry, probability: f64, date: Date, zone: &TimeZone) -> Result<()> {
        let due = end_of(date, zone).filter(|due| *due > Millis::now() && (0.0..=1.0).contains(&probability));
        if due.is_some() {
            self.store
                .add_entry(&Entry {
                    kind: EntryKind::Forecast,
                    due,
                    detail: json!({ "probability": probability }),
                    ..entry
                })
                .await?;
        }
        Ok(())
    }

    pub async fn record(&self, person: &Person) -> Result<Record> {
        let outcome = |it: &Entry| {
            Some((
                it.detail["probability"].as_f64()?,
                ["no", "yes"].iter().position(|word| it.outcome.as_deref() == Some(word))? as f64,
            ))
        };
        let all: Vec<_> = self
            .store
            .entries_since(person.id, EntryKind::Forecast, Millis::default())
            .await?
            .iter()
            .filter_map(outcome)
            .collect();
        let scored = if all.len() >= SCORED_FROM { &all[..] } else { &[] };
        let band = |band: usize| {
            let within: Vec<_> =
                scored.iter().filter(|(said, _)| ((said * BANDS as f64) as usize).min(BANDS - 1) == band).collect();
            let (said, happened) = within.iter().fold((0.0, 0.0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
            (!within.is_empty()).then(|| Band {
                forecasts: within.len(),
                said: said / within.len() as f64,
                happened: happened / within.len() as f64,
            })
        };
        let brier = (!scored.is_empty()).then(|| {
            scored.iter().map(|(said, happened)| (said - happened).powi(2)).sum::<f64>() / scored.len() as f64
        });
        Ok(Record { outcomes: all.len(), brier, calibration: (0..BANDS).filter_map(band).collect() })
    }
}
