//! The drawings, as SVG that takes its colours from the style sheet.

use std::collections::BTreeMap;

use jiff::Timestamp;
use matins_assistant::{Chart, Map, NodeKind, excerpt};
use matins_config::say;
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::Value;

use crate::parts::{link, text, tone};
use crate::visit::Visit;

const WIDTH: f64 = 900.0;

pub(crate) fn chart(chart: &Chart) -> Markup {
    const HEIGHT: f64 = 150.0;
    let (step, tallest) = (WIDTH / chart.labels.len().max(1) as f64, chart.tallest());
    let up = |value: f64| 20.0 + HEIGHT - if tallest > 0.0 { HEIGHT * value / tallest } else { 0.0 };
    html! { figure.scroll {
        figcaption {
            (chart.title) @if chart.series.len() > 1 {
                @for (at, (name, _)) in chart.series.iter().enumerate() { " " span.badge.{ "series-" (at) } { (name) } }
            }
        }
        svg viewBox="0 0 900 192" role="img" aria-label=(chart.title) {
            text x="0" y="12" { (format!("{tallest:.2}")) }
            path d="M0 20H900M0 170H900" {}
            @for (bar, label) in chart.labels.iter().enumerate() {
                @let left = step * (bar as f64 + 0.15);
                @for (at, (name, values)) in chart.series.iter().enumerate() {
                    @let (top, bottom) = (up(chart.height(bar, at + 1)), up(chart.height(bar, at)));
                    rect.{ "series-" (at) } x=(left) y=(top) width=(step * 0.7) height=(bottom - top) rx="2" {
                        title { (label) " · " (name) ": " (format!("{:.2}", values.get(bar).unwrap_or(&0.0))) }
                    }
                }
                @if bar % chart.labels.len().div_ceil(10) == 0 {
                    text x=(left) y="187" { (label) }
                }
            }
        }
    } }
}

/// A lane for each job, over the hours that the `slots` cover, and a day at most.
pub(crate) fn timeline(visit: &Visit, slots: &[Value]) -> Markup {
    const LEFT: f64 = 150.0;
    // It moves on by the hour, so that the page does not change every second.
    let end = (Timestamp::now().as_second() / 3600 + 1) * 3600;
    let due = |slot: &Value| Timestamp::deserialize(&slot["due"]).map_or(0, Timestamp::as_second);
    let start = (slots.iter().map(due).min().unwrap_or(0) / 3600 * 3600).clamp(end - 24 * 3600, end - 3600);
    let mut lanes = BTreeMap::<&str, Vec<&Value>>::new();
    slots
        .iter()
        .rev()
        .filter(|slot| due(slot) >= start)
        .for_each(|slot| lanes.entry(text(&slot["job"])).or_default().push(slot));
    let across = |second: i64| LEFT + (WIDTH - LEFT - 8.0) * (second - start) as f64 / (end - start) as f64;
    let clock = |second| Timestamp::from_second(second).map(|time| visit.time(time)).unwrap_or_default();
    html! { @if !lanes.is_empty() { figure.scroll {
        svg viewBox={ "0 0 900 " (lanes.len() * 22 + 22) } role="img" aria-label=(say!("console-timeline")) {
            text x=(LEFT) y="12" { (clock(start)) }
            text x=(WIDTH) y="12" text-anchor="end" { (clock(end)) }
            @for (lane, (job, slots)) in lanes.iter().enumerate() {
                @let y = lane * 22 + 32;
                text x="0" y=(y + 4) { (excerpt(job, 22)) }
                path d={ "M" (LEFT) " " (y) "H900" } {}
                @for slot in slots {
                    @let state = text(&slot["state"]);
                    rect.(tone(state)) x=(across(due(slot)).round()) y=(y - 7) width="6" height="14" rx="2" {
                        title { (visit.time_in(&slot["due"])) " · " (state) }
                    }
                }
            }
        }
    } } }
}

pub(crate) fn map(map: &Map) -> Markup {
    let columns = [
        (NodeKind::Person, 0, 190, say!("console-people")),
        (NodeKind::Project, 290, 190, say!("console-projects")),
        (NodeKind::Commitment, 580, 319, say!("console-commitments")),
    ];
    let place = |at: usize| {
        let kind = map.nodes[at].kind;
        let (x, width) = columns.iter().find(|column| column.0 == kind).map_or((0, 0), |column| (column.1, column.2));
        (x, 26 + 36 * map.nodes[..at].iter().filter(|node| node.kind == kind).count(), width)
    };
    let height = (0..map.nodes.len()).map(|at| place(at).1 + 30).max().unwrap_or(0);
    html! { figure.scroll { svg.map viewBox={ "-1 0 902 " (height) } {
        @for (_, x, _, heading) in &columns { text x=(x) y="14" { (heading) } }
        @for &(one, other) in &map.links {
            @let ((from_x, from_y, width), (to_x, to_y, _)) = (place(one), place(other));
            @let (x, y, end) = (from_x + width, from_y + 13, to_y + 13);
            path d=(format!("M{x} {y}C{} {y} {} {end} {to_x} {end}", x + 50, to_x - 50)) {}
        }
        @for (at, node) in map.nodes.iter().enumerate() {
            @let (x, y, width) = place(at);
            a href=(node.page.as_ref().map_or("/today".to_owned(), |page| link("wiki", "name", page))) {
                rect x=(x) y=(y) width=(width) height="26" rx="6" {}
                text x=(x + 10) y=(y + 17) { (excerpt(&node.label, width / 7 - 2)) }
            }
        }
    } } }
}
