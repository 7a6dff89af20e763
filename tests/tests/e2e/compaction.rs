//! A conversation that outgrows the model's window.

use matins_tests::model::{Prompt, Step};
use matins_tests::{Scene, assert_has, scenario};
use serde_json::json;

const WINDOW: usize = 8000;
const FACT: &str = "My goldfish is called Perpetua.";

/// Three bytes a token, the request's JSON included, is more than any tokenizer makes of English.
fn overflows(prompt: &Prompt) -> bool {
    prompt.size > 3 * WINDOW
}

fn is_upkeep(prompt: &Prompt) -> bool {
    prompt.context().is_empty()
}

/// Tells the fact at turn 3, asks for it in the last turn, and gives the prompt for that.
async fn chat(s: &Scene, turns: usize) -> Prompt {
    s.add_settings(&format!("context = {WINDOW}"));
    let line = |turn: usize| match turn {
        3 => format!("{FACT}\n"),
        _ if turn == turns => "What is my goldfish called?\n".to_owned(),
        _ => format!("Step {turn} of the move: {}\n", "we packed more boxes and labelled them. ".repeat(turn % 9 + 1)),
    };
    s.run_with_input(&["chat"], &(1..=turns).map(line).collect::<String>()).await.ok();
    assert_eq!(s.model.prompts().iter().position(overflows), None);
    s.model.prompts().into_iter().rfind(|prompt| !is_upkeep(prompt)).unwrap()
}

#[tokio::test]
async fn five_hundred_turns_never_overflow_and_the_third_is_still_recalled() {
    scenario(async |s| {
        s.model.always(|prompt| match &prompt.system {
            system if system.contains("hand-off") => {
                Step::says("Goals: move house. Decisions: none. Open tasks: pack.")
            }
            _ if is_upkeep(prompt) => Step::says(&"They packed boxes. ".repeat(40)),
            _ if prompt.words().contains("0 of") && prompt.tool_results().is_empty() => {
                Step::calls("search_memory", json!({ "query": "boxes" }))
            }
            _ => Step::says(&"Good progress on the move. ".repeat(8)),
        });
        let last = chat(s, 500).await;
        assert_has(last.context(), FACT);
        assert_has(&last.history(), "Open tasks: pack");
        assert!(last.system.len() < 3000);
    })
    .await;
}

#[tokio::test]
async fn raw_turns_are_recalled_though_no_summary_can_be_written() {
    scenario(async |s| {
        s.model.always(|prompt| if is_upkeep(prompt) { Step::status(400) } else { Step::says("Good.") });
        assert_has(chat(s, 70).await.context(), FACT);
    })
    .await;
}
