//! What models have been used for and what that cost.

use anyhow::Result;
use jiff::ToSpan;
use matins_config::{DAY, say};
use matins_models::dollars;
use matins_outbox::{Block, Chart};
use matins_store::{Grouping, Millis, Usage};
use serde_json::json;

use crate::{Assistant, Caller, Report};

/// The period that usage is reported for, unless another is asked for.
pub const USAGE_DAYS: u32 = 30;
const MOST_BARS: u32 = 31;

impl Assistant {
    /// The text has every grouping. The data has the one that is asked for.
    pub(crate) async fn usage(&self, caller: Caller, days: u32, by: Grouping) -> Result<Report> {
        self.owner(caller)?;
        let all = self.store.usage(Millis::now().minus(DAY * days)).await?;
        let usage = |by: Grouping| all.iter().filter(move |usage| usage.grouping == by);
        let row = |usage: &Usage| {
            let mut row = json!(usage);
            row[json!(by).as_str().unwrap_or_default()] = json!(usage.name);
            row
        };
        let data = usage(by).map(row).collect();
        let each_day = Vec::from_iter(usage(Grouping::Day).cloned());
        if each_day.is_empty() {
            return Ok(Report::of(vec![Block::Sentence(say!("usage-none", count = days))], data));
        }
        let mut lines = Vec::new();
        let headings = [say!("usage-heading", count = days), say!("usage-by-person"), say!("usage-by-kind")];
        for (heading, by) in headings.into_iter().zip([Grouping::Model, Grouping::Person, Grouping::Kind]) {
            lines.extend([Block::Sentence(heading)].into_iter().chain(usage(by).map(line)));
        }
        lines.extend(self.agent.models.budget.standing_lines().await?.into_iter().map(Block::Sentence));
        Ok(Report { charts: vec![self.usage_chart(&each_day, days)], ..Report::of(lines, data) })
    }

    /// Of tokens, if nothing has cost money.
    fn usage_chart(&self, each_day: &[Usage], days: u32) -> Chart {
        let today = self.agent.models.budget.today();
        let dates: Vec<_> =
            (0..days.min(MOST_BARS)).rev().map(|back| today.saturating_sub(i64::from(back).days())).collect();
        let has_cost = each_day.iter().any(|day| day.cost > Some(0.0));
        let value = |day: &Usage| {
            if has_cost { day.cost.unwrap_or_default() } else { (input(day) + day.output_tokens) as f64 / 1e3 }
        };
        let values = dates
            .iter()
            .map(|date| each_day.iter().find(|day| day.name == date.to_string()).map_or(0.0, value))
            .collect();
        let title = if has_cost { say!("usage-chart-dollars") } else { say!("usage-chart-tokens") };
        Chart {
            labels: dates.iter().map(|date| date.strftime("%m-%d").to_string()).collect(),
            series: vec![(title.clone(), values)],
            title,
        }
    }
}

fn input(usage: &Usage) -> u64 {
    usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens
}

fn line(usage: &Usage) -> Block {
    Block::Quote(say!(
        "usage-line",
        name = usage.name,
        cost = usage.cost.map_or_else(|| say!("usage-unpriced"), dollars),
        count = usage.calls,
        failed = usage.failed,
        input = input(usage),
        cached = 100 * usage.cache_read_tokens / input(usage).max(1),
        output = usage.output_tokens
    ))
}
