//! A first try with no key and no account: the real built-in model, on this project's own docs.

use matins_tests::discord::DM;
use matins_tests::{assert_has, assert_lacks, repository, scenario, words};

const QUESTION: &str = "How do I invite the bot to my Discord server, and where does its token go?";

#[tokio::test]
async fn the_built_in_model_answers_from_the_docs_in_the_terminal_and_on_discord() {
    scenario(async |s| {
        s.settings("[[models]]\nprovider = \"builtin\"\nmodel = \"HuggingFaceTB/SmolLM2-135M-Instruct\"\n");
        s.run(&["index", repository().join("docs").to_str().unwrap()]).await.ok();

        let first = s.run(&["ask", QUESTION]).await;
        assert_has(&first.ok(), "discord.md");
        assert_has(&(first.stdout + &first.stderr), "starter");

        let second = s.run(&["ask", "--json", QUESTION]).await.json();
        assert!(words(second["answer"].as_str().unwrap()).len() >= 3, "{second}");
        assert_has(&second["sources"].to_string(), "discord.md");
        assert!(second["sources"][0]["text"].as_str().is_some_and(|passage| !passage.is_empty()), "{second}");
        assert_lacks(&second["notes"].to_string(), "starter");

        s.serve().await;
        s.owner.says(DM, QUESTION);
        let reply = s.discord.reply(DM).await;
        assert_has(&reply.text, "discord.md");
        assert!(reply.first().edits > 0, "the reply was not streamed");
        assert_eq!(s.model.call_count(), 0);
    })
    .await;
}
