//! Caps on spending, and the report of it.

use matins_tests::discord::{DM, GUEST_DM};
use matins_tests::model::{Protocol, Step};
use matins_tests::{Scene, assert_has, scenario};
use serde_json::json;

/// A call then costs two cents, and could cost as much as the model may write: a dollar for every 1,000 tokens.
const PRICE: &str = "price = { input = 0, output = 1000 }";

async fn cost(s: &Scene) -> f64 {
    s.run(&["usage", "--json"]).await.json()[0]["cost"].as_f64().unwrap()
}

#[tokio::test]
async fn at_the_cap_no_call_is_made_until_the_owner_raises_it_for_today() {
    scenario(async |s| {
        s.add_settings(&format!("{PRICE}\n[budget]\ndaily = 1.03"));
        s.serve().await;
        let near = s.converse(&s.owner, DM, "One").await;
        assert_eq!(near.body["max_tokens"], 1030);
        s.restart().await;
        s.owner.says(DM, "Two");
        let offer = s.discord.question(DM, "Raise for today").await;
        let refusal = s.discord.reply(DM).await;
        assert_has(&refusal.text, "Today's cap overall ($1.03)");
        assert_eq!(s.model.call_count(), 1);

        s.owner.clicks(offer.id, "Raise for today").await;
        s.discord.becomes(offer.id, "raised").await;
        s.model.says("Here I am.");
        s.owner.clicks(refusal.last().id, "Regenerate").await;
        s.discord.becomes(refusal.last().id, "Here I am.").await;
        s.discord.settles(DM, "the answer", |all| all.iter().all(|it| !it.has_button("Stop"))).await;
    })
    .await;
}

#[tokio::test]
async fn calls_side_by_side_cannot_pass_it() {
    scenario(async |s| {
        s.add_settings(&format!("{PRICE}\n[budget]\nmonthly = 1.09"));
        s.model.always(|_| Step::says_slowly("One\nmoment", std::time::Duration::from_millis(50)));
        s.serve().await;
        let outcomes = futures::future::join_all((0..10).map(|_| s.run(&["ask", "How are you?"]))).await;
        s.discord.question(DM, "Raise for today").await;
        assert_eq!(outcomes.iter().filter(|outcome| outcome.status.success()).count(), 4);
        assert!(outcomes.iter().any(|outcome| outcome.stderr.contains("This month's cap")));
        assert!((cost(s).await - 0.08).abs() < 1e-9);
    })
    .await;
}

#[tokio::test]
async fn a_guest_and_background_work_have_a_share_and_the_owner_goes_on() {
    scenario(async |s| {
        s.add_settings(&format!("{PRICE}\n[budget]\ndaily = 2\n[budget.kinds]\nlearning = {{ daily = 2 }}"));
        s.serve().await;
        s.pair(&s.guest, "guest").await;
        s.guest.says(GUEST_DM, "Hello there");
        assert_has(&s.discord.reply(GUEST_DM).await.text, "cap for gus ($0.20)");
        s.discord.question(DM, "Raise for today").await;

        s.tell("I keep bees").await;
        assert_has(&s.run(&["memory", "learn"]).await.failed(), "cap for");
        assert_has(&s.discord.question(DM, "Raise for today").await.text, "for background work ($1.00)");
        assert_eq!(s.model.call_count(), 1);
    })
    .await;
}

#[tokio::test]
async fn a_model_with_no_known_price_is_capped_by_tokens_and_a_free_one_takes_over() {
    scenario(async |s| {
        let free = s.add_model(Protocol::Ollama).await;
        s.add_settings("[budget]\ndaily_tokens = 1500");
        free.says("Hello.");
        let outcome = s.run(&["ask", "How are you?"]).await;
        assert_eq!(outcome.ok(), "Hello.\n");
        assert_has(&outcome.stderr, "ollama/scripted answered instead. Today's cap overall (1500 tokens)");
    })
    .await;
}

#[tokio::test]
async fn usage_shows_cost_and_cache_hits_by_model_person_and_kind_with_a_chart() {
    scenario(async |s| {
        s.settings(&s.model.entry(Protocol::Anthropic).replace("scripted\"\nurl", "claude-sonnet-5-5\"\nurl"));
        s.serve().await;
        s.pair(&s.guest, "guest").await;
        s.converse(&s.guest, GUEST_DM, "I keep bees").await;
        s.learn(json!([])).await;
        // At $2, $0.10, $2.50 and $10 for a million tokens.
        assert!((cost(s).await - 2.0 * (100.0 * 2.0 + 30.0 * 0.1 + 10.0 * 2.5 + 20.0 * 10.0) / 1e6).abs() < 1e-9);

        let usage = s.owner.begins(DM, "usage", &[]).await;
        let text = usage.private_reply().await;
        for part in ["gus: $0.0009, 2 calls", "learning: $0.0004", "chat: $0.0004", "21% from cache", "of $5.00"] {
            assert_has(&text, part);
        }
        assert!(usage.file().await.1.starts_with(b"\x89PNG"));
        assert_eq!(s.run(&["usage", "--json", "--by", "person"]).await.json()[0]["person"], "gus");
    })
    .await;
}
