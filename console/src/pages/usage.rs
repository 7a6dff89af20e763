//! What the models have been used for, and what that cost.

use anyhow::Result;
use matins_assistant::{Command, Grouping, USAGE_DAYS};
use maud::html;
use serde_json::json;

use super::View;
use crate::visit::Visit;

pub(super) async fn view(visit: &Visit) -> Result<View> {
    let mut usage = visit.command(Command::Usage { days: USAGE_DAYS, by: Grouping::Model }).await?;
    let charts = std::mem::take(&mut usage.charts);
    let above = html! {
        @for chart in &charts { section.card { (crate::pictures::chart(chart)) } }
        section.card { (visit.report(&usage)) }
    };
    Ok(View::fixed(above, json!({ "models": usage.data })))
}
