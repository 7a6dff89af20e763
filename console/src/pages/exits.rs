//! What can leave this machine.

use anyhow::Result;
use matins_config::say;
use maud::html;
use serde_json::json;

use super::View;
use crate::parts::table;
use crate::visit::Visit;

pub(super) async fn view(visit: &Visit) -> Result<View> {
    let exits = visit.assistant.exits(visit.caller()).await?;
    let rows = exits.iter().map(|it| html! { td { strong { (it.to) } } td.wide { (it.what) } });
    let above = html! { section.card {
        p { (say!("console-exits-about")) }
        (table(&say!("console-exit-columns"), rows, ""))
    } };
    Ok(View::fixed(above, json!({ "exits": exits })))
}
