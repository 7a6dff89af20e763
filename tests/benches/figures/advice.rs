//! How long a team takes beside its model, and how long insights take over many messages.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use matins_tests::model::Step;
use matins_tests::scenario;
use serde_json::Value;

use crate::measure::{median, millis, report};

pub async fn run() {
    scenario(async |s| {
        s.serve().await;
        s.model
            .always(|prompt| Step::says_slowly(&format!("The view of the {}.", prompt.seat()), Duration::from_secs(1)));
        let mut times = Vec::new();
        for _ in 0..5 {
            times.push(millis(async { s.run(&["team", "council", "Should I buy the boat?"]).await.ok() }).await / 1e3);
        }
        report("A team of four, with a model that takes 1 s a call, median of 5", format!("{:.2} s", median(times)));
    })
    .await;
    scenario(async |s| {
        let first = Timestamp::now() - SignedDuration::from_hours(35 * 24);
        s.write("chat.jsonl", matins_tests::chatter::chatter(1, first, 35, 1200, &[]));
        s.add_settings("[embedder]\nprovider = 'none'");
        s.run(&["import", "chat", "chat.jsonl"]).await.ok();
        s.model.always(|_| Step::says("{}"));
        for round in ["first", "next"] {
            let mut messages = Value::Null;
            let time =
                millis(async { messages = s.run(&["insights", "--json"]).await.json()["messages"].take() }).await;
            report(format!("matins insights over {messages} messages, {round} time"), format!("{:.2} s", time / 1e3));
        }
        report("matins today", format!("{:.0} ms", millis(async { s.run(&["today"]).await.ok() }).await));
    })
    .await;
}
