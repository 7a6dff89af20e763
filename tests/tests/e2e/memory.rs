//! Indexing, searching, recalling and citing.

use std::fs;

use matins_tests::discord::DM;
use matins_tests::model::{Prompt, Step};
use matins_tests::{Scene, assert_has, assert_lacks, eventually, scenario};
use serde_json::{Value, json};

/// It shares no word with the note that answers it, so only a vector can find that.
const ABOUT_THE_DOG: &str = "which pet dog";

fn write_notes(s: &Scene) {
    s.write("notes/biscuit.md", "# Biscuit\n\nOur beagle puppy barks at every postman.");
    s.write("notes/house/boiler.markdown", "# Boiler\n\nIts serial number is ZX4471. Service is due in March.");
    s.write("notes/bread.txt", "Knead flour, salt, yeast and water, then bake for forty minutes.");
}

async fn index_notes(s: &Scene) -> Value {
    s.run(&["index", "--json", "notes"]).await.json()
}

async fn best_source(s: &Scene, query: &str) -> String {
    s.run(&["search", "--json", query]).await.json()["hits"][0]["source"].as_str().unwrap_or_default().to_owned()
}

fn label_of(prompt: &Prompt, file: &str) -> String {
    let line = prompt.context().lines().find(|line| line.starts_with('[') && line.contains(file));
    line.and_then(|line| line.split_inclusive(']').next()).unwrap_or("(not recalled)").to_owned()
}

#[tokio::test]
async fn search_finds_by_meaning_and_by_exact_word() {
    scenario(async |s| {
        write_notes(s);
        assert_eq!(index_notes(s).await["files"], 3);
        assert_has(&best_source(s, ABOUT_THE_DOG).await, "biscuit.md");
        assert_has(&best_source(s, "ZX4471").await, "boiler.markdown");
        assert_has(&s.run(&["search", "ZX4471"]).await.ok(), "boiler.markdown");

        let memory = &s.status().await["memory"];
        assert_eq!((&memory["files"], &memory["waiting_for_vectors"]), (&json!(3), &json!(0)));
        assert!(memory["passages"].as_u64() >= Some(3));
    })
    .await;
}

#[tokio::test]
async fn search_takes_a_query_a_line_and_a_limit() {
    scenario(async |s| {
        write_notes(s);
        index_notes(s).await;
        let printed =
            s.run_with_input(&["search", "--limit", "1", "--json", "-"], "yeast\n\"ZX4471\" AND (\n").await.ok();

        let results: Vec<Value> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!(results.len(), 2);
        assert_eq!(results[0]["query"], "yeast");
        for (result, wanted) in results.iter().zip(["Knead", "serial number"]) {
            let [hit] = &result["hits"].as_array().unwrap()[..] else { panic!("not one hit: {result}") };
            assert_has(hit["text"].as_str().unwrap(), wanted);
            assert!(result["ms"].is_number() && hit["score"].is_number());
        }
    })
    .await;
}

#[tokio::test]
async fn indexing_again_picks_up_edits_and_deletions() {
    scenario(async |s| {
        write_notes(s);
        index_notes(s).await;
        s.write("notes/house/boiler.markdown", "# Boiler\n\nThe new one has the serial number QP9032.");
        fs::remove_file(s.path("notes/bread.txt")).unwrap();

        let report = index_notes(s).await;
        assert_eq!((&report["unchanged"], &report["removed"]), (&json!(1), &json!(1)));
        let found = s.search("boiler serial number, flour and yeast").await;
        assert_has(&found, "QP9032");
        assert_lacks(&found, "ZX4471");
        assert_lacks(&found, "Knead");
    })
    .await;
}

#[tokio::test]
async fn a_file_that_is_not_text_is_reported_and_the_rest_are_indexed() {
    scenario(async |s| {
        write_notes(s);
        s.write("notes/scan.txt", [0, 159, 146, 150, 0, 0, 1, 2].repeat(64));
        let skipped = &index_notes(s).await["skipped"][0];
        assert_has(skipped["path"].as_str().unwrap(), "scan.txt");
        assert!(skipped["reason"].is_string());
        assert_has(&s.search("yeast").await, "Knead");
    })
    .await;
}

#[tokio::test]
async fn a_missing_path_is_an_error_that_names_it() {
    scenario(async |s| {
        assert_has(&s.run(&["index", "no-such-folder"]).await.failed(), "no-such-folder");
    })
    .await;
}

#[tokio::test]
async fn new_text_is_found_by_keyword_at_once_and_its_vectors_follow() {
    scenario(async |s| {
        write_notes(s);
        s.serve().await;
        s.run(&["index", "--no-wait", "notes"]).await.ok();
        assert_has(&best_source(s, "ZX4471").await, "boiler.markdown");

        eventually("the vectors", async || s.status().await["memory"]["waiting_for_vectors"] == 0).await;
        assert_has(&best_source(s, ABOUT_THE_DOG).await, "biscuit.md");
    })
    .await;
}

#[tokio::test]
async fn a_deleted_index_is_rebuilt() {
    scenario(async |s| {
        write_notes(s);
        index_notes(s).await;
        fs::remove_dir_all(s.home().join("index")).unwrap();

        assert_has(&best_source(s, "ZX4471").await, "boiler.markdown");
        assert_has(&best_source(s, ABOUT_THE_DOG).await, "biscuit.md");
        assert!(s.home().join("index").is_dir());
    })
    .await;
}

#[tokio::test]
async fn an_answer_names_the_sources_that_it_cited() {
    scenario(async |s| {
        write_notes(s);
        index_notes(s).await;
        s.model.always(|prompt| Step::says(&format!("In March {}.", label_of(prompt, "boiler.markdown"))));
        let question = "When is the boiler service due, and who barks at the postman?";

        let printed = s.run(&["ask", question]).await.ok();
        assert!(printed.starts_with("In March ["), "{printed}");
        assert_has(&printed, "boiler.markdown");
        assert_lacks(&printed, "biscuit.md");

        let answer = s.run(&["ask", "--json", question]).await.json();
        let source = &answer["sources"][0];
        assert_eq!(answer["answer"], format!("In March [{}].", source["number"]));
        assert_has(source["source"].as_str().unwrap(), "boiler.markdown");
        assert_has(source["text"].as_str().unwrap(), "Service is due in March");
    })
    .await;
}

#[tokio::test]
async fn an_answer_that_cites_nothing_names_the_files_consulted() {
    scenario(async |s| {
        write_notes(s);
        index_notes(s).await;
        s.serve().await;
        s.model.says("In March.");
        s.owner.says(DM, "When is the boiler service due?");

        let reply = s.discord.reply(DM).await;
        assert!(reply.text.starts_with("In March."), "{reply:?}");
        assert_has(&reply.text, "boiler.markdown");
    })
    .await;
}

#[tokio::test]
async fn recall_is_bounded_and_holds_no_passage_twice() {
    scenario(async |s| {
        for number in 0..60 {
            s.write(&format!("notes/{number}.md"), format!("Harbour {number} has a lighthouse. ").repeat(20));
        }
        for copy in ["keeper", "keeper copy", "old/keeper"] {
            s.write(&format!("notes/{copy}.md"), "The lighthouse keeper is called Ansgar.");
        }
        s.run(&["index", "--no-wait", "notes"]).await.ok();
        s.model.says("Ansgar.");
        s.run(&["ask", "What is the lighthouse keeper called?"]).await.ok();

        let prompt = s.model.last_prompt();
        assert_has(prompt.context(), "[1]");
        assert_eq!(prompt.context().matches("is called Ansgar").count(), 1);
        assert!(prompt.context().len() < 12_000, "{} bytes were recalled", prompt.context().len());
    })
    .await;
}

#[tokio::test]
async fn both_sides_of_a_turn_are_recalled_in_another_conversation() {
    scenario(async |s| {
        s.model.says("Then try the workshop in Tanner Street.");
        s.run(&["ask", "My turquoise bicycle needs a workshop"]).await.ok();

        s.serve().await;
        s.model.says("Tanner Street.");
        s.owner.says(DM, "Which workshop was it for the bicycle?");
        s.discord.reply(DM).await;
        assert_has(s.model.last_prompt().context(), "turquoise");
        assert_has(s.model.last_prompt().context(), "Tanner Street");
    })
    .await;
}

#[tokio::test]
async fn what_the_history_already_holds_is_not_recalled_again() {
    scenario(async |s| {
        s.model.always(|_| Step::says("Noted."));
        s.run_with_input(&["chat"], "My bicycle is turquoise\nWhat colour is my bicycle?\n").await.ok();

        let prompt = s.model.last_prompt().text();
        assert_eq!(prompt.matches("turquoise").count(), 1);
        assert_eq!(prompt.matches("What colour is my bicycle?").count(), 1);
    })
    .await;
}
