//! Insights: what stands out, what the model makes of it, and where that goes.

use jiff::{SignedDuration, Timestamp};
use matins_tests::chatter::{Shift, TOPICS, chatter};
use matins_tests::discord::{DM, FAMILY_DM, GENERAL};
use matins_tests::model::Step;
use matins_tests::{Scene, assert_has, assert_lacks, scenario};
use serde_json::{Value, json};

const BASELINE: usize = 35;

fn days(count: usize) -> SignedDuration {
    SignedDuration::from_hours(24 * count as i64)
}

async fn import(s: &Scene, messages: &str) {
    s.add_settings("[embedder]\nprovider = 'none'");
    s.write("chat.jsonl", messages);
    s.run(&["import", "chat", "chat.jsonl"]).await.ok();
}

/// The report of each of sixty mornings. Empty where the clock cannot be set.
async fn sixty_mornings(s: &mut Scene, seed: u64, shifts: &[Shift]) -> Vec<Value> {
    let (first, mut reports) = ("2025-01-06T00:00:00Z".parse::<Timestamp>().unwrap(), Vec::new());
    if s.fake_clock(&first.to_string()) {
        import(s, &chatter(seed, first, BASELINE + 60, 14, shifts)).await;
        s.model.always(|_| Step::says(r#"{"insights": []}"#));
        for day in BASELINE + 1..=BASELINE + 60 {
            s.set_clock(&(first + days(day) + SignedDuration::from_mins(255)).to_string());
            reports.push(s.run(&["insights", "--json"]).await.json());
        }
    }
    reports
}

#[tokio::test]
async fn nine_in_ten_planted_shifts_are_reported() {
    scenario(async |s| {
        let topics = [(15, 2), (8, 3), (0, 0), (18, 2), (5, 4), (12, 2), (19, 2), (3, 5), (16, 2), (10, 3)];
        let shifts: Vec<_> =
            (0..).zip(topics).map(|(at, (topic, talks))| Shift { topic, talks, day: BASELINE + 5 * at }).collect();
        let reports = sixty_mornings(s, 7, &shifts).await;
        let is_missed = |shift: &&Shift| {
            let metrics =
                reports.iter().skip(shift.day - BASELINE).take(10).flat_map(|it| it["metrics"].as_array().unwrap());
            let mut alike = metrics.filter(|it| it["direction"] == if shift.talks > 0 { 1 } else { -1 });
            !alike.any(|it| TOPICS[shift.topic].split(' ').any(|word| it["label"].as_str().unwrap().contains(word)))
        };
        let missed: Vec<_> = shifts.iter().filter(is_missed).collect();
        assert!(reports.is_empty() || missed.len() <= 1, "{missed:?}");
    })
    .await;
}

#[tokio::test]
async fn noise_gives_fewer_than_one_insight_a_week() {
    scenario(async |s| {
        let reports = sixty_mornings(s, 11, &[]).await;
        let false_ones: u64 = reports.iter().map(|report| report["new"].as_u64().unwrap()).sum();
        assert!(false_ones <= 8 && s.model.call_count() as u64 <= false_ones, "{false_ones}");
    })
    .await;
}

#[tokio::test]
async fn an_insight_needs_a_metric_and_reaches_only_private_prompts() {
    scenario(async |s| {
        let shift = Shift { topic: 18, day: 28, talks: 4 };
        import(s, &chatter(3, Timestamp::now() - days(35), 35, 14, &[shift])).await;
        s.serve().await;
        s.model.says(
            &json!({ "insights": [
            { "text": "The sea has your attention.", "metrics": [1],
            "forecast": { "text": "You go aboard", "probability": 0.6, "date": "2099-01-01" } },
            { "text": "You are secretly sad.", "metrics": [] },
            { "text": "You will be rich.", "metrics": [99] },
        ] })
            .to_string(),
        );
        s.run(&["jobs", "run", "insights"]).await.ok();
        s.slot("insights", "ran", 1).await;
        let shown = s.owner.begins(GENERAL, "insights", &[]).await;
        let report = shown.private_reply().await;
        assert_has(&report, "The sea has your attention.");
        assert!(!report.contains("sad") && !report.contains("rich"), "{report}");
        assert!(shown.file().await.1.starts_with(b"\x89PNG"));
        assert_eq!((s.model.call_count(), s.listed("forecasts").await.len()), (1, 1));

        assert_has(&s.converse(&s.owner, DM, "Hello").await.text(), "The sea has your attention.");
        assert_lacks(&s.converse(&s.owner, GENERAL, "@matins Hello").await.text(), "The sea");
        s.pair(&s.family, "family").await;
        assert_lacks(&s.converse(&s.family, FAMILY_DM, "Hello").await.text(), "The sea");
        assert_has(&s.family.runs(FAMILY_DM, "insights", &[]).await, "Nothing stands out");
    })
    .await;
}
