//! Learning facts, and what becomes of them.

use matins_tests::discord::{DM, Draft};
use matins_tests::model::{self, Step};
use matins_tests::{Scene, assert_has, assert_lacks, eventually, scenario};
use serde_json::{Value, json};

async fn show(s: &Scene, id: &str) -> Value {
    s.run(&["memory", "show", id, "--json"]).await.json()
}

#[tokio::test]
async fn a_quiet_conversation_costs_one_call_and_keeps_what_scores_three_or_more() {
    scenario(async |s| {
        s.add_settings("[memory]\nlearn_after = 1");
        s.serve().await;
        s.model.says("Noted.");
        let facts = json!([
            { "text": "Olive is allergic to walnuts",
            "topic": "health", "score": 5, "confidence": 0.9, "message": 1 },
            { "text": "Olive prefers window seats", "kind": "preference",
            "topic": "preferences", "score": 3, "message": 1 },
            { "text": "Olive had toast", "topic": "profile", "score": 2, "message": 1 },
        ]);
        s.model.says(&format!(
            "```json\n{}\n```",
            json!({ "facts": facts,
            "digest": "Olive talked about flying." })
        ));
        let said = s.owner.says(DM, "I had toast. For flights: window seats, and I am allergic to walnuts");
        s.discord.reply(DM).await;
        let is_written = || !s.files_holding("journal/").is_empty() && !s.page("owner/preferences").is_empty();
        eventually("the digest", async || is_written()).await;

        assert_eq!(s.facts().await, ["Olive prefers window seats", "Olive is allergic to walnuts"]);
        let fact = show(s, "1").await;
        assert_eq!((&fact["topic"], &fact["confidence"]), (&json!("health"), &json!(0.9)));
        assert_has(fact["source"].as_str().unwrap(), "I had toast");
        assert_has(&s.page("owner/health"), &format!("/{DM}/{said})"));
        assert_has(&s.search("talked about flying").await, "Olive talked about flying");
        s.run(&["memory", "learn"]).await.ok();
        assert_eq!(s.model.call_count(), 2);
    })
    .await;
}

#[tokio::test]
async fn malformed_output_is_retried_and_the_turns_wait_until_it_works() {
    scenario(async |s| {
        s.tell("My sister Maren lives in Bergen").await;
        for answer in ["Certainly!", r#"{"facts": [{"text": "x", "score": 9}]}"#, r#"{"facts": [{"te"#] {
            s.model.says(answer);
        }
        assert_has(&s.run(&["memory", "learn"]).await.failed(), "Nothing was lost");
        assert_has(s.model.last_prompt().words(), "not from 1 to 5");
        assert_eq!(s.status().await["unlearned_messages"], 1);

        s.model.says("No facts, sorry.");
        s.learn(json!([{ "text": "Maren lives in Bergen", "topic": "people", "subject": "Maren", "score": 4 }])).await;
        assert_has(&s.page("owner/people/Maren"), "lives in Bergen");
        assert_eq!(s.status().await["unlearned_messages"], 0);
    })
    .await;
}

#[tokio::test]
async fn learning_that_is_cut_off_by_a_crash_is_done_once_afterwards() {
    scenario(async |s| {
        s.add_settings("[memory]\nlearn_after = 1");
        s.tell("I keep bees").await;
        s.model.then(Step::silence());
        s.serve().await;
        s.model.called(2).await;
        s.model.says(&json!({ "facts": [{ "text": "Olive keeps bees", "score": 4 }] }).to_string());
        s.restart().await;
        eventually("the fact", async || s.facts().await == ["Olive keeps bees"]).await;
    })
    .await;
}

#[tokio::test]
async fn secrets_never_become_facts() {
    scenario(async |s| {
        s.tell("Some things to know").await;
        let texts =
            [&format!("The model's key is {}", model::KEY), "The wifi password is swordfish", "Olive keeps bees"];
        s.learn(texts.map(|text| json!({ "text": text, "score": 5 })).into()).await;
        assert_has(&s.run(&["remember", "My card is 4111 1111 1111 1111"]).await.failed(), "never keep");
        assert_eq!(s.facts().await, ["Olive keeps bees"]);
    })
    .await;
}

#[tokio::test]
async fn nothing_is_learned_from_a_forward() {
    scenario(async |s| {
        s.serve().await;
        s.model.says("A scam.");
        s.owner
            .sends(DM, Draft { text: "What is this?", forwards: Some("Olive banks with Quillon"), ..Draft::default() });
        s.discord.reply(DM).await;
        s.learn(json!([])).await;
        assert_lacks(&s.model.last_prompt().text(), "Quillon");
    })
    .await;
}

#[tokio::test]
async fn a_change_supersedes_and_the_past_can_still_be_asked_about() {
    scenario(async |s| {
        s.tell("I have lived in Leeds since 2019").await;
        s.learn(json!([{ "text": "Olive lives in Leeds", "score": 4, "since": "2019" }])).await;
        s.tell("I moved to Porto in May").await;
        s.learn(json!([{ "text": "Olive lives in Porto", "score": 4, "since": "2025-05-02", "replaces": 1 }])).await;
        assert_has(s.model.last_prompt().words(), "Olive lives in Leeds");

        assert_eq!(s.facts().await, ["Olive lives in Porto"]);
        assert_eq!(show(s, "2").await["earlier"][0]["text"], "Olive lives in Leeds");
        assert_has(&s.page("owner/profile"), "Olive lives in Leeds (2019-01-01 to 2025-05-02)");
        let prompt = s.tell("Where did I live last year?").await;
        assert_has(prompt.context(), "held from 2019-01-01 until 2025-05-02)\nOlive lives in Leeds");
    })
    .await;
}

#[tokio::test]
async fn a_contradiction_is_put_to_the_person() {
    let (march, june) = ("Olive was born on 3 March", "Olive was born on 9 June");
    for (button, left) in [("Replace", vec![june]), ("Keep both", vec![june, march]), ("Discard", vec![march])] {
        scenario(async |s| {
            s.serve().await;
            s.converse(&s.owner, DM, "I was born on 3 March").await;
            s.learn(json!([{ "text": march, "score": 4 }])).await;
            s.converse(&s.owner, DM, "I was born on 9 June").await;
            s.learn(json!([{ "text": june, "score": 4, "contradicts": 1 }])).await;
            let question = s.discord.question(DM, button).await;
            assert_eq!(s.facts().await, [march]);

            s.owner.clicks(question.id, button).await;
            s.discord.settles(DM, "the ruling", |all| all.iter().all(|it| !it.has_button(button))).await;
            assert_eq!(s.facts().await, left);
        })
        .await;
    }
}

#[tokio::test]
async fn a_fact_that_was_stated_outright_is_compared_with_the_others_later() {
    scenario(async |s| {
        s.remember("I drive a Saab").await;
        s.remember("I drive a Volvo now").await;
        s.model.says(r#"{"filing": [], "changes": [{"old": 1, "new": 2}], "contradictions": []}"#);
        s.run(&["memory", "learn"]).await.ok();
        assert_eq!(s.facts().await, ["I drive a Volvo now"]);
    })
    .await;
}

#[tokio::test]
async fn facts_are_browsed_edited_and_pinned_with_buttons() {
    scenario(async |s| {
        for number in 1..=11 {
            s.remember(&format!("Shelf {number} holds jam")).await;
        }
        s.serve().await;
        let view = s.owner.begins(DM, "memory", &[]).await.offering("Next").await.id;
        s.owner.clicks(view, "Next").await;
        s.discord.becomes(view, "page 2 of 2").await;
        s.owner.clicks(view, "1").await;
        s.discord.becomes(view, "You told me outright").await;
        s.owner.fills_in(view, "Edit", "Call me Captain *always*").await;
        assert_has(&s.discord.becomes(view, r"Captain \*always\*").await.text, "Shelf 1 holds jam");
        s.owner.clicks(view, "Pin").await;
        s.discord.becomes(view, "pinned").await;

        assert_has(s.converse(&s.owner, DM, "What is the tallest mountain?").await.context(), "Call me Captain");
        assert_lacks(&s.search("Shelf 1 holds jam").await, "Shelf 1 holds");
    })
    .await;
}

#[tokio::test]
async fn the_goals_page_is_edited_from_chat() {
    scenario(async |s| {
        s.model.calls("remember", json!({ "text": "Run a half marathon", "topic": "goals" }));
        s.tell("My goal is to run a half marathon").await;
        assert_has(&s.page("owner/goals"), "- Run a half marathon");

        s.model.calls("list_facts", json!({ "topic": "goals" }));
        s.model.calls("change_fact", json!({ "id": 1, "action": "end" }));
        assert_has(s.tell("I reached my running goal").await.tool_results()[0], "fact 1");
        assert_has(&s.page("owner/goals"), "## Earlier\n\n- Run a half marathon (");
    })
    .await;
}

#[tokio::test]
async fn an_export_holds_all_of_ones_own() {
    scenario(async |s| {
        s.remember("The owner keeps bees").await;
        s.serve().await;
        s.pair(&s.guest, "guest").await;
        s.converse(&s.guest, s.guest.dm(), "I play the oboe").await;
        s.guest.runs(s.guest.dm(), "remember", &[("content", "Reeds are in the attic")]).await;

        let view = s.guest.begins(s.guest.dm(), "memory", &[]).await.offering("Export").await;
        let (name, content) = s.guest.clicks(view.id, "Export").await.file().await;
        let export: Value = serde_json::from_slice(&content).unwrap();
        assert_eq!(name, "matins-memory.json");
        assert_eq!(export["messages"][0]["text"], "I play the oboe");
        assert_eq!(export["facts"][0]["text"], "Reeds are in the attic");
        assert_has(&export["pages"].to_string(), "attic");
        assert_lacks(&export.to_string(), "bees");
    })
    .await;
}

#[tokio::test]
async fn odd_fields_are_passed_over_and_a_change_to_come_waits_for_its_day() {
    scenario(async |s| {
        s.tell("I live in Berlin").await;
        let odd = json!({ "text": "Olive lives in Berlin", "score": "4",
            "since": "unknown", "confidence": "high", "message": [1], "replaces": "" });
        s.learn(json!([odd])).await;
        s.tell("In 2099 I move to Lisbon").await;
        s.learn(json!([{ "text": "Olive lives in Lisbon from 2099",
            "score": 4, "since": "2099-02-01", "replaces": 1 }]))
            .await;
        assert_eq!(s.facts().await.len(), 2);

        s.alter_database("UPDATE endings SET until = 1").await;
        assert_eq!(s.facts().await, ["Olive lives in Lisbon from 2099"]);
    })
    .await;
}

#[tokio::test]
async fn something_private_ends_a_shared_fact_only_when_its_person_says_so() {
    scenario(async |s| {
        s.run(&["remember", "--share", "I live in Hamburg"]).await.ok();
        s.tell("I have secretly moved to Wexford").await;
        s.model
            .says(&json!({ "facts": [{ "text": "Olive lives in Wexford", "score": 4, "replaces": 1 }] }).to_string());
        s.model.says(r#"{"changes": [], "contradictions": []}"#);
        s.run(&["memory", "learn"]).await.ok();
        assert_lacks(&s.page("household/profile"), "Earlier");
        s.run(&["approvals", "decide", "1", "replace"]).await.ok();
        assert_has(&s.page("household/profile"), "Earlier");
    })
    .await;
}
