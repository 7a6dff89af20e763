//! The three protocols, and how a model is chosen. The scripted server itself refuses malformed requests.

use matins_tests::model::{self, Protocol, Step};
use matins_tests::{Scene, assert_has, assert_lacks, assert_one_sentence, scenario};
use serde_json::json;

crate::for_each_protocol!(an_answer_streams_and_its_tokens_are_recorded);

async fn an_answer_streams_and_its_tokens_are_recorded(s: &mut Scene) {
    let writing = s.model.begins("Grüß Gott. ", "おはよう 🌅");
    let asking = s.start_on_terminal(&["ask", "Greet me"]);
    asking.prints("Grüß", 1).await;
    writing.open();
    assert_has(&asking.finish().await.ok(), "Grüß Gott. おはよう 🌅");

    let usage = &s.run(&["usage", "--json"]).await.json()[0];
    assert_has(usage["model"].as_str().unwrap(), model::NAME);
    assert_eq!((&usage["calls"], &usage["failed"]), (&json!(1), &json!(0)));
    assert_eq!(usage["input_tokens"], model::INPUT_TOKENS);
    assert_eq!(usage["output_tokens"], model::OUTPUT_TOKENS);
}

#[tokio::test]
async fn the_front_of_the_prompt_is_small_stable_and_cached() {
    scenario(async |s| {
        s.settings(&s.model.entry(Protocol::Anthropic));
        s.model.always(|_| Step::says("Yes."));
        s.run_with_input(&["chat"], "One?\nTwo?\nThree?\n").await.ok();

        let [first, second, third] = s.model.prompts().try_into().expect("three calls");
        assert!(first.size <= 6000, "the first request has {} bytes", first.size);
        assert_eq!((&first.system, &first.body["tools"]), (&third.system, &third.body["tools"]));
        assert!(third.history().starts_with(&second.history()));
        assert_has(&third.body.to_string(), "cache_control");

        let usage = &s.run(&["usage", "--json"]).await.json()[0];
        assert_eq!(usage["cache_read_tokens"], 3 * model::CACHE_READ_TOKENS);
        assert_eq!(usage["cache_write_tokens"], 3 * model::CACHE_WRITE_TOKENS);
    })
    .await;
}

#[tokio::test]
async fn the_time_comes_with_the_question_and_not_in_the_system_prompt() {
    scenario(async |s| {
        s.model.says("Late.");
        let year = || jiff::ZonedDateTime::now().year().to_string();
        let before = year();
        s.run(&["ask", "What time is it?"]).await.ok();

        let prompt = s.model.last_prompt();
        assert!([&before, &year()].iter().any(|year| prompt.context().contains(*year)), "{}", prompt.context());
        assert_lacks(&prompt.system, &before);
    })
    .await;
}

#[tokio::test]
async fn ollama_is_told_the_configured_context_size() {
    scenario(async |s| {
        s.settings(&format!("{}context = 12288", s.model.entry(Protocol::Ollama)));
        s.model.says("Hello.");
        s.run(&["ask", "Hello"]).await.ok();
        assert_eq!(s.model.last_prompt().body["options"]["num_ctx"], 12288);
    })
    .await;
}

#[tokio::test]
async fn an_ollama_model_without_tools_still_answers() {
    scenario(async |s| {
        s.settings(&s.model.entry(Protocol::Ollama));
        s.model.always(|prompt| match prompt.tools.is_empty() {
            true => Step::says("Hello."),
            false => Step::error(400, "registry.ollama.ai/library/scripted:latest does not support tools"),
        });
        assert_has(&s.run(&["ask", "Hello"]).await.ok(), "Hello.");
    })
    .await;
}

#[tokio::test]
async fn the_model_with_the_main_role_answers_wherever_it_is_listed() {
    scenario(async |s| {
        s.add_settings("roles = [\"fast\"]");
        let main = s.add_model(Protocol::Ollama).await;
        s.add_settings("roles = [\"main\"]");
        main.says("Hello.");
        assert_has(&s.run(&["ask", "Hello"]).await.ok(), "Hello.");
    })
    .await;
}

#[tokio::test]
async fn a_single_model_serves_roles_that_it_does_not_name() {
    scenario(async |s| {
        s.add_settings("roles = [\"coding\"]");
        s.model.says("Hello.");
        assert_has(&s.run(&["ask", "Hello"]).await.ok(), "Hello.");
    })
    .await;
}

#[tokio::test]
async fn with_nothing_configured_a_key_comes_before_ollama_and_ollama_before_the_starter() {
    scenario(async |s| {
        s.settings("");
        assert_eq!(s.status().await["model"]["starter"], true);

        s.model.installs("llama3.1:8b");
        assert_chooses(s, Protocol::Ollama, "llama3.1:8b").await;
        s.set_env("OPENAI_API_KEY", model::KEY);
        assert_chooses(s, Protocol::OpenAi, "openai").await;
        s.set_env("ANTHROPIC_API_KEY", model::KEY);
        assert_chooses(s, Protocol::Anthropic, "anthropic").await;
        assert_eq!(s.status().await["model"]["starter"], false);
    })
    .await;
}

async fn assert_chooses(s: &Scene, protocol: Protocol, announced: &str) {
    s.model.says("Hello.");
    let asked = s.run(&["ask", "Hello"]).await;
    assert_has(&asked.ok(), "Hello.");
    assert_has(&asked.stderr, announced);
    assert_eq!(s.model.last_prompt().protocol, protocol);
}

#[tokio::test]
async fn a_wrong_key_is_named_but_not_shown() {
    scenario(async |s| {
        s.set_env(model::KEY_VARIABLE, "a-key-that-was-revoked");
        let complaint = s.run(&["ask", "Hello"]).await.failed();
        assert_one_sentence(&complaint, &[model::KEY_VARIABLE]);
        assert_lacks(&complaint, "a-key-that-was-revoked");
    })
    .await;
}
