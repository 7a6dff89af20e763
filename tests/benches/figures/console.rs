//! The console's pages over a long history.

use matins_tests::console::PAGES;
use matins_tests::discord::DM;
use matins_tests::scenario;

use crate::measure::{median, millis, report};

/// A year of 50,000 turns, each with two messages and a model call, and 50,000 runs of jobs.
const HISTORY: &str = "
    CREATE TEMP TABLE n AS WITH RECURSIVE c(i) AS (SELECT 1001 UNION ALL SELECT i + 1 FROM c WHERE i < 101000)
        SELECT i, unixepoch() * 1000 - (101001 - i) * 315000 AS time FROM c;
    INSERT INTO conversations (address, active_at) VALUES ('terminal:console', 0);
    INSERT INTO runs (id, kind, key, caller, input, state, outcome, created_at, finished_at, audience, origin, sources)
        SELECT i, iif(i % 2, 'turn', 'job'), 'old ' || i, 1, '{}', 'done', 'answered', time, time + 900, 'person:1', 'household', '[]' FROM n;
    INSERT INTO messages (conversation, turn, person, author, text, sent_at, audience, origin, sources)
        SELECT 'terminal:console', i, who, 'someone', 'Words of turn ' || i, time, 'person:1', 'household', '[]'
        FROM n, (SELECT 1 AS who UNION ALL SELECT NULL) WHERE i % 2;
    INSERT INTO model_calls (run, model, role, input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, millis, outcome, created_at, cost, kind, day)
        SELECT i, 'model', 'main', 900, 0, 0, 80, 800, 'answered', time, 0.004, 'turn', date(time / 1000, 'unixepoch') FROM n WHERE i % 2;
    INSERT INTO slots (job, cause, due, state, run, started, millis) SELECT 'job-' || (i % 14), '', time, 'ran', i, time, 900 FROM n WHERE i % 2 = 0";

pub async fn run() {
    scenario(async |s| {
        s.remember("The spare key is with the neighbours").await;
        s.alter_database(HISTORY).await;
        s.serve().await;
        s.converse(&s.owner, DM, "Hello").await;
        let owner = s.visitor(&[]).await;
        for page in PAGES.into_iter().chain(["memory?q=key", "turns?id=50001"]) {
            let mut times = Vec::new();
            for _ in 0..11 {
                times.push(millis(async { assert_eq!(owner.page(page).await.0, 200) }).await);
            }
            report(
                format!("/{page} over 100,000 messages and runs: the first, and the median"),
                format!("{:.1} ms, {:.1} ms", times[0], median(times.clone())),
            );
        }
    })
    .await;
}
