//! The tool loop, and prompts that outgrow the context window.

use matins_tests::discord::DM;
use matins_tests::model::{Protocol, Step};
use matins_tests::{Gate, Scene, assert_has, assert_lacks, scenario};
use serde_json::json;

crate::for_each_protocol!(
    the_model_remembers_and_searches_through_tools,
    overflow_trims_tool_output_before_history,
    overflow_drops_old_turns_without_orphaning_a_tool_result,
);

async fn the_model_remembers_and_searches_through_tools(s: &mut Scene) {
    let note = |text| json!({ "text": text });
    s.model.then(
        Step::calls("remember", note("Bins go out on Tuesday")).and_calls("remember", note("Glass goes on Friday")),
    );
    s.model.calls("search_memory", json!({ "query": "bins" }));
    s.model.says("Both are saved.");
    assert_has(&s.run(&["ask", "Note the collection days"]).await.ok(), "Both are saved.");

    let prompt = s.model.last_prompt();
    assert!(["remember", "search_memory"].iter().all(|tool| prompt.tools.iter().any(|offered| offered == tool)));
    assert_eq!(prompt.tool_results().len(), 3);
    assert_has(prompt.tool_results()[2], "Tuesday");
    assert_has(&s.search("glass").await, "Friday");
}

#[tokio::test]
async fn signed_thinking_comes_back_within_a_turn_and_not_after_it() {
    scenario(async |s| {
        s.settings(&s.model.entry(Protocol::Anthropic));
        s.model.calls("search_memory", json!({ "query": "bins" }));
        s.model.says("I found nothing.");
        s.model.says("You're welcome.");
        s.run_with_input(&["chat"], "When do the bins go out?\nThanks\n").await.ok();

        let signed = |call: usize| s.model.prompts()[call].turns.iter().filter(|turn| turn.signature.is_some()).count();
        assert_eq!((signed(1), signed(2)), (1, 0));
    })
    .await;
}

#[tokio::test]
async fn a_bad_call_gets_a_result_that_the_model_can_act_on() {
    scenario(async |s| {
        s.model.then(Step::calls("launch_rocket", json!({})).and_calls("search_memory", json!({ "wrong": 1 })));
        s.model.says("I can't do that.");
        assert_has(&s.run(&["ask", "Launch it"]).await.ok(), "I can't do that.");

        let prompt = s.model.last_prompt();
        assert_has(prompt.tool_results()[0], "launch_rocket");
        assert_has(prompt.tool_results()[1], "query");
    })
    .await;
}

#[tokio::test]
async fn a_model_that_only_ever_calls_tools_is_brought_to_an_end() {
    scenario(async |s| {
        s.model
            .always(|prompt| Step::calls("search_memory", json!({ "query": format!("try {}", prompt.turns.len()) })));
        s.serve().await;
        s.owner.says(DM, "Find it");
        s.discord.reply(DM).await;
        assert!((2..=50).contains(&s.model.call_count()));
    })
    .await;
}

#[tokio::test]
async fn tool_call_markup_is_run_or_retried_and_never_shown() {
    scenario(async |s| {
        let call = json!({ "name": "search_memory", "arguments": { "query": "bins" } });
        let dialects = [
            format!("<tool_call>{call}</tool_call>"),
            format!("Let me look.\n<tool_call>\n{call}\n</tool_call>"),
            format!("[TOOL_CALLS][{call}]"),
            "<function=search_memory>{\"query\": \"bins\"}</function>".to_owned(),
            "<tool_call>{\"name\": \"search_memory\", \"argu".to_owned(),
        ];
        for markup in dialects {
            s.model.says(&markup);
            s.model.says("On Tuesday.");
            // A terminal cannot take words back, so this sees everything that was streamed.
            let shown = s.run(&["ask", "When do the bins go out?"]).await.ok();
            assert_has(&shown, "On Tuesday.");
            for trace in ["tool_call", "<function", "\"query\""] {
                assert_lacks(&shown, trace);
            }
        }
    })
    .await;
}

#[tokio::test]
async fn tool_call_markup_is_held_back_while_it_streams() {
    scenario(async |s| {
        s.serve().await;
        let writing = Gate::default();
        let begun = Step::says("Let me look. <tool_call>{\"name\": \"search_memory\", ").waits_at(&writing);
        s.model.then(begun.goes_on("\"arguments\": {\"query\": \"bins\"}}</tool_call>"));
        s.model.says("On Tuesday.");
        s.owner.says(DM, "When do the bins go out?");
        assert_lacks(&s.discord.glimpse(DM, "Let me look.").await.text, "<");

        writing.open();
        let reply = s.discord.reply(DM).await;
        assert_has(&reply.text, "On Tuesday.");
        assert_lacks(&reply.text, "tool_call");
    })
    .await;
}

async fn overflow_trims_tool_output_before_history(s: &mut Scene) {
    for number in 0..20 {
        s.write(&format!("notes/{number}.md"), format!("Harbour {number} has a tall lighthouse. ").repeat(20));
    }
    s.run(&["index", "--no-wait", "notes"]).await.ok();
    s.model.says("Hello, Olive.");
    s.model.calls("search_memory", json!({ "query": "lighthouse" }));
    s.model.then(Step::overflow());
    s.model.says("There are twenty.");
    assert_has(&s.run_with_input(&["chat"], "Hello\nHow many are there?\n").await.ok(), "There are twenty.");

    let [.., too_long, trimmed] = &s.model.prompts()[..] else { panic!("too few calls") };
    assert!(trimmed.tool_results().concat().len() < too_long.tool_results().concat().len());
    assert_has(&trimmed.history(), "Hello, Olive.");
}

async fn overflow_drops_old_turns_without_orphaning_a_tool_result(s: &mut Scene) {
    for answer in ["The oldest answer. ", "A later answer. ", "The latest answer. "] {
        s.model.calls("search_memory", json!({ "query": "anything" }));
        s.model.says(&answer.repeat(40));
    }
    s.model.calls("search_memory", json!({ "query": "anything" }));
    s.model.always(|prompt| match prompt.history().contains("The oldest answer.") {
        true => Step::overflow(),
        false => Step::says("It fits now."),
    });
    assert_has(&s.run_with_input(&["chat"], "One\nTwo\nThree\nFour\n").await.ok(), "It fits now.");
    assert_has(s.model.last_prompt().words(), "Four");
}

#[tokio::test]
async fn a_prompt_that_never_fits_does_not_trap_the_conversation() {
    scenario(async |s| {
        s.model.always(|_| Step::overflow());
        s.serve().await;
        s.owner.says(DM, "An enormous question");
        assert_eq!(s.discord.reply(DM).await.last().buttons(), ["Regenerate"]);

        let calls = s.model.call_count();
        s.owner.runs(DM, "clear", &[]).await;
        s.model.says("Hello.");
        s.owner.says(DM, "Hello");
        assert_eq!(s.discord.reply(DM).await.text, "Hello.");
        assert_eq!(s.model.call_count(), calls + 1);
    })
    .await;
}

#[tokio::test]
async fn a_turn_stopped_in_its_tool_loop_leaves_a_history_that_the_model_accepts() {
    scenario(async |s| {
        s.settings(&s.model.entry(Protocol::Anthropic));
        s.serve().await;
        let calling = Gate::default();
        s.model.calls("search_memory", json!({ "query": "bins" }));
        s.model.then(Step::calls("search_memory", json!({ "query": "glass" })).waits_at(&calling));
        s.owner.says(DM, "When are the collections?");
        calling.reached().await;
        s.owner.runs(DM, "stop", &[]).await;
        s.model.hung_up_on().await;

        s.model.says("Hello.");
        s.owner.says(DM, "Never mind");
        assert_eq!(s.discord.read_through(DM, "Hello.").await.last().text, "Hello.");
    })
    .await;
}
