//! What is forgotten is in no file of the data folder.

use std::path::PathBuf;

use matins_tests::discord::{DM, Draft, FAMILY_DM, GENERAL};
use matins_tests::model::Step;
use matins_tests::{Scene, assert_has, assert_lacks, eventually, scenario};
use serde_json::json;

const MARKER: &str = "Zorblatt";

#[track_caller]
fn assert_gone(s: &Scene, text: &str) {
    assert_eq!(s.files_holding(text), Vec::<PathBuf>::new());
}

#[tokio::test]
async fn forgetting_previews_and_then_reaches_every_copy() {
    scenario(async |s| {
        s.add_settings("context = 4000");
        s.discord.lift_rate_limits();
        s.remember("I keep bees").await;
        s.model.says(r#"{"changes": [], "contradictions": []}"#);
        s.run(&["memory", "learn"]).await.ok();
        s.serve().await;
        s.model.says(&format!("I will keep {MARKER} in mind."));
        let file = format!("Minutes. {MARKER} owes the club money.");
        let text = &format!("My friend {MARKER} is moving to Oslo");
        s.owner
            .sends(DM, Draft { text, file: Some(("minutes.txt", "text/plain", file.as_bytes())), ..Draft::default() });
        s.discord.reply(DM).await;
        let fact =
            json!({ "text": format!("{MARKER} is moving to Oslo"), "topic": "people", "subject": MARKER, "score": 4 });
        s.model.says(&json!({ "facts": [fact], "digest": format!("They spoke of {MARKER}.") }).to_string());
        s.run(&["memory", "learn"]).await.ok();

        s.model.always(|prompt| match &prompt.system {
            system if system.contains("rewrite a page") && prompt.words().contains("bees") => {
                Step::says("I keep bees.[^f1]")
            }
            system if system.contains("rewrite a page") => {
                Step::says(&format!("{MARKER} is moving to Oslo soon.[^f2]"))
            }
            system if system.contains("oldest turns") => Step::says(&format!("Recap: {MARKER} moves.")),
            _ => Step::says(&"Fine weather. ".repeat(60)),
        });
        s.run(&["wiki", "synthesize"]).await.ok();
        eventually("a summary", async || {
            s.owner.says(DM, "How is the weather?");
            s.discord.reply(DM).await;
            s.model.last_prompt().history().contains("Recap")
        })
        .await;
        s.index("other.md", "Indexing writes the vectors that wait.").await;

        let preview = s.owner.begins(DM, "forget", &[("text", &MARKER.to_lowercase())]).await.offering("Forget").await;
        assert_has(&preview.text, "is moving to Oslo");
        assert_has(&s.search(MARKER).await, MARKER);
        s.owner.clicks(preview.id, "Forget").await;
        s.discord.becomes(preview.id, "Forgotten").await;

        assert_gone(s, MARKER);
        assert_gone(s, "Oslo");
        assert_eq!(s.facts().await, ["I keep bees"]);
        s.restart().await;
        s.owner.says(DM, "Who is moving?");
        s.discord.reply(DM).await;
        assert_gone(s, MARKER);
    })
    .await;
}

#[tokio::test]
async fn a_large_database_is_rewritten_only_once_it_is_quiet() {
    scenario(async |s| {
        s.add_settings("[memory]\nlearn_after = 3600");
        s.remember(&format!("{MARKER} has the spare key")).await;
        // The removed row stays in its page until the database is written anew.
        s.alter_database(
            "CREATE TABLE ballast AS VALUES (zeroblob(135000000)), ('It was Quillfeather'), ('');
             DELETE FROM ballast WHERE rowid = 2",
        )
        .await;
        s.serve().await;
        assert_has(&s.run(&["forget", "--yes", MARKER]).await.ok(), "last traces");
        assert_lacks(&s.search(MARKER).await, "spare key");
        let mut grep = std::process::Command::new("grep");
        grep.args(["-rq", "Quillfeather"]).arg(s.home());
        assert_eq!(grep.status().unwrap().code(), Some(0));

        // It is still owed after a crash.
        s.kill().await;
        s.settings(&s.read("data/matins.toml").replace("3600", "1"));
        s.serve().await;
        s.server().logs("written anew", 1).await;
        assert_eq!(grep.status().unwrap().code(), Some(1));
    })
    .await;
}

#[tokio::test]
async fn a_damaged_keyword_index_hides_no_imported_message() {
    scenario(async |s| {
        let text = format!("{MARKER} has the spare key");
        let message =
            json!({ "id": "1", "conversation": "c", "author": "A", "time": "2026-01-01T09:00:00Z", "text": text });
        s.write("chat.jsonl", message.to_string());
        s.serve().await;
        s.run(&["import", "chat", "chat.jsonl"]).await.ok();
        s.alter_database("DROP TABLE chunk_terms").await;
        s.run(&["forget", "--yes", MARKER]).await.ok();
        assert_gone(s, MARKER);
    })
    .await;
}

#[tokio::test]
async fn in_plain_words_it_is_confirmed_in_private_and_the_request_goes_too() {
    scenario(async |s| {
        s.remember(&format!("I owe {MARKER} money")).await;
        s.serve().await;
        s.model.calls("forget", json!({ "text": MARKER }));
        s.model.says(&format!("Please confirm that I am to forget {MARKER}."));
        s.owner.says(GENERAL, &format!("@matins forget about {MARKER}"));
        s.discord.reply(GENERAL).await;
        assert_lacks(&s.model.last_prompt().text(), "money");

        let preview = s.discord.question(DM, "Forget").await;
        s.owner.clicks(preview.id, "Forget").await;
        s.discord.becomes(preview.id, "Forgotten").await;
        assert_gone(s, MARKER);
    })
    .await;
}

#[tokio::test]
async fn the_terminal_asks_first() {
    scenario(async |s| {
        s.remember(&format!("I owe {MARKER} money")).await;
        assert_has(&s.run_with_input(&["forget", MARKER], "no\n").await.failed(), "Nothing was changed");
        assert_eq!(s.facts().await.len(), 1);
        assert_has(&s.run_with_input(&["forget", MARKER], "yes\n").await.ok(), "Forgotten");
        assert_gone(s, MARKER);
        assert_has(&s.run(&["forget", "--yes", MARKER]).await.failed(), "nothing of yours");
    })
    .await;
}

#[tokio::test]
async fn nobody_forgets_or_sees_what_is_someone_elses() {
    scenario(async |s| {
        s.remember(&format!("I owe {MARKER} money")).await;
        s.serve().await;
        s.pair(&s.family, "family").await;
        assert_has(&s.family.runs(FAMILY_DM, "forget", &[("text", MARKER)]).await, "nothing of yours");
        s.converse(&s.family, FAMILY_DM, &format!("I adore {MARKER}")).await;

        assert_lacks(&s.run(&["forget", "--yes", MARKER]).await.ok(), "adore");
        assert_gone(s, "I owe");
        assert_has(&s.family.runs(FAMILY_DM, "search", &[("query", MARKER)]).await, "adore");
    })
    .await;
}

#[tokio::test]
async fn a_file_of_ones_own_is_named_and_left_alone() {
    scenario(async |s| {
        s.index("diary.md", &format!("{MARKER} came to tea.")).await;
        s.remember(&format!("I owe {MARKER} money")).await;
        assert_has(&s.run(&["forget", "--yes", MARKER]).await.ok(), "diary.md");
        assert_has(&s.search(MARKER).await, "came to tea");
    })
    .await;
}

#[tokio::test]
async fn conversations_older_than_a_person_keeps_them_are_removed() {
    scenario(async |s| {
        s.serve().await;
        s.owner.sends(DM, Draft { text: &format!("{MARKER} called"), hours_ago: 24 * 9, ..Draft::default() });
        s.discord.notice(DM).await;
        s.converse(&s.owner, DM, "My bicycle is turquoise").await;

        assert_has(&s.run(&["me", "--keep", "7 days", "--yes"]).await.ok(), "kept for 7 days");
        assert_gone(s, MARKER);
        assert_has(&s.search("bicycle").await, "turquoise");
    })
    .await;
}

#[tokio::test]
async fn a_fact_that_was_edited_by_hand_still_takes_its_source_along() {
    scenario(async |s| {
        s.tell(&format!("My therapist is Dr {MARKER}")).await;
        s.learn(json!([{ "text": format!("Olive sees Dr {MARKER}"), "topic": "health", "score": 4 }])).await;
        s.write("data/wiki/owner/health.md", s.page("owner/health").replace(MARKER, &format!("{MARKER} in town")));
        assert_eq!(s.facts().await.len(), 1);
        s.run(&["forget", "--yes", "--fact", "2"]).await.ok();
        assert_gone(s, MARKER);
    })
    .await;
}

#[tokio::test]
async fn forgetting_a_fact_takes_its_restatements_and_names_what_only_shares_a_word() {
    scenario(async |s| {
        let id = s.remember("I take sertraline").await;
        s.tell("As you know, I take sertraline").await;
        s.tell("Can one drink with sertraline?").await;
        assert_has(&s.run(&["forget", "--yes", "--fact", &id]).await.ok(), "words from it: sertraline");
        assert_has(&s.search("sertraline").await, "Can one drink");
        assert_gone(s, "take sertraline");
    })
    .await;
}

#[tokio::test]
async fn it_is_taken_from_titles_front_matter_deleted_lines_and_settings() {
    scenario(async |s| {
        s.write(
            "data/wiki/owner/notes.md",
            format!("---\naliases: [{MARKER}]\n---\n# Trip with {MARKER}\n\nTents leak.\nThe password is Snorkel99\n"),
        );
        s.run(&["me", "--address", "Captain Zebulon"]).await.ok();
        s.remember("Will owes me a ladder").await;
        s.write("data/wiki/owner/notes.md", s.page("owner/notes").replace("The password is Snorkel99\n", ""));
        for (text, trace) in [(MARKER, MARKER), ("Snorkel99", "Snorkel99"), ("Zebulon", "Zebulon"), ("Will", "ladder")]
        {
            s.run(&["forget", "--yes", text]).await.ok();
            assert_gone(s, trace);
        }
        assert_eq!(s.facts().await, ["Tents leak."]);
    })
    .await;
}
