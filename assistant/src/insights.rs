//! The report of a person's insights, and the nightly job that brings it up to date.

use anyhow::Result;
use matins_config::{DAY, say};
use matins_ops::Ending;
use matins_outbox::{Block, Chart};
use matins_scheduler::Running;
use matins_store::{Millis, Person, SlotState};
use matins_wiki::{Insights, MetricKind, Working};
use serde_json::{Value, json};

use crate::{Assistant, Report};

const CHARTED: usize = 2;

impl Assistant {
    pub(crate) async fn insights(&self, run: &Running, person: &Person) -> Result<Report> {
        let Insights { metrics, new, insights, failure } = self.wiki.reflect(Working { run, person }).await?;
        let (mut report, zone, record) = (Report::default(), self.zone(person), self.wiki.record(person).await?);
        for insight in insights.iter().rev() {
            report.say(insight.text.clone());
            insight.detail["metrics"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
                .for_each(|it| report.quote(it.to_owned()));
        }
        let (dates, changes): (Vec<_>, Vec<_>) =
            metrics.metrics.iter().partition(|metric| metric.kind == MetricKind::Date);
        report.say(match changes.len() {
            0 => say!("insights-calm", count = metrics.messages),
            _ => say!("insights-heading", count = metrics.messages),
        });
        changes.iter().for_each(|metric| report.quote(metric.sentence.clone()));
        report.blocks.extend((!dates.is_empty()).then(|| Block::Sentence(say!("insights-dates"))));
        dates.iter().for_each(|metric| report.quote(metric.sentence.clone()));
        report.blocks.extend(crate::entries::score(&record).into_iter().filter(|_| record.brier.is_some()));
        let chart = |title: String, labels: Vec<String>, values: &[u32]| Chart {
            series: vec![(title.clone(), values.iter().map(|it| f64::from(*it)).collect())],
            title,
            labels,
        };
        let day = |back: usize| Millis::now().minus(DAY * back as u32).date(&zone).strftime("%m-%d").to_string();
        for metric in changes.iter().filter(|metric| !metric.days.is_empty()).take(CHARTED) {
            let title = say!("chart-topic", label = metric.label);
            report.charts.push(chart(title, (0..metric.days.len()).rev().map(day).collect(), &metric.days));
        }
        if metrics.by_hour.iter().any(|count| *count > 0) {
            report.charts.push(chart(
                say!("chart-hours"),
                (0..24).map(|hour| format!("{hour:02}")).collect(),
                &metrics.by_hour,
            ));
        }
        let load = self.calendar_load(person).await?;
        load.iter().for_each(|(coming, usual)| {
            report.say(say!("insights-calendar", coming = coming.round(), usual = usual.round()))
        });
        report.data = json!(metrics);
        report.data["calendar_hours"] = json!(load.map(|(coming, usual)| json!({ "coming": coming, "usual": usual })));
        (report.data["new"], report.data["insights"]) =
            (json!(new), insights.iter().map(crate::entries::data).collect());
        report.data["forecasts"] = json!(record);
        Ok(Report { failure: failure.map(|cause| say!("insights-uninterpreted", cause = cause)), ..report })
    }

    /// Nothing of anyone's is in its output.
    pub(crate) async fn reflect_for_everyone(&self) -> Result<Ending> {
        let mut failure = None;
        for person in self.paired() {
            failure = self.await_report(&person, crate::reporting::Kind::Insights).await?.failure.or(failure);
        }
        Ok(failure.map_or(Ending::ran(String::new(), None), |cause| Ending::because(SlotState::Failed, cause)))
    }
}
