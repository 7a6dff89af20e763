//! An edit or a deletion reaches the copies of a message, and a stop is heard whenever it arrives.

use matins_tests::discord::DM;
use matins_tests::model::Step;
use matins_tests::{assert_has, assert_lacks, eventually, scenario};
use serde_json::json;

#[tokio::test]
async fn a_deletion_reaches_quotes_and_summaries_of_the_message() {
    scenario(async |s| {
        s.serve().await;
        s.model.says("Noted: QP9032.");
        let secret = s.owner.says(DM, "The locker code is QP9032");
        let reply = s.discord.reply(DM).await;
        s.model.says("In short, QP9032.");
        s.owner.clicks(reply.last().id, "Summarise").await;
        s.discord.reply(DM).await;
        s.model.says("It is.");
        s.owner.replies(DM, secret, "Is that safe?");
        s.discord.reply(DM).await;

        s.owner.deletes(secret);
        eventually("every copy to go", async || !s.search("locker code QP9032").await.contains("QP9032")).await;
        s.model.says("I don't know.");
        s.owner.says(DM, "What is the locker code?");
        s.discord.reply(DM).await;
        assert_lacks(&s.model.last_prompt().text(), "QP9032");
    })
    .await;
}

#[tokio::test]
async fn an_edit_outdates_the_note_that_was_made_of_the_old_text() {
    scenario(async |s| {
        s.serve().await;
        s.model.calls("remember", json!({ "text": "The dentist is on Tuesday." }));
        s.model.says("Noted.");
        let message = s.owner.says(DM, "Remember my dentist appointment on Tuesday");
        s.discord.reply(DM).await;
        s.owner.edits(message, "Remember my dentist appointment on Friday");
        eventually("the edit", async || s.search("dentist").await.contains("Friday")).await;
        assert_lacks(&s.search("dentist").await, "Tuesday");
    })
    .await;
}

#[tokio::test]
async fn a_turn_that_waits_for_a_busy_model_asks_the_edited_question() {
    scenario(async |s| {
        s.serve().await;
        s.model.then(Step::busy_for(12));
        s.model.says("Lima.");
        let question = s.owner.says(DM, "What is the capital of Spain?");
        s.discord.glimpse(DM, "busy").await;
        s.owner.edits(question, "What is the capital of Peru?");
        s.discord.reply(DM).await;
        assert_has(s.model.last_prompt().words(), "Peru");
    })
    .await;
}

#[tokio::test]
async fn a_stop_sent_while_matins_was_down_ends_the_interrupted_turn_only() {
    scenario(async |s| {
        s.serve().await;
        s.model.always(|prompt| {
            if prompt.words().contains("essay") {
                Step::says("Once ").waits_at(&Default::default())
            } else {
                Step::says("Seven.")
            }
        });
        s.owner.says(DM, "Write an essay");
        s.discord.glimpse(DM, "Once").await;
        s.kill().await;
        s.owner.says(DM, "stop");
        s.owner.says(DM, "When is dinner?");
        s.serve().await;
        assert_has(&s.discord.reply(DM).await.text, "Stopped");
        assert_eq!(s.discord.reply(DM).await.text, "Seven.");
        assert_eq!(s.model.last_prompt().words().trim(), "When is dinner?");
    })
    .await;
}
