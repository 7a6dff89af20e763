//! The buttons under a reply.

use matins_tests::discord::{DM, GENERAL, Id, Message};
use matins_tests::{Scene, assert_has, assert_lacks, scenario};

async fn rewritten(s: &Scene, channel: Id, text: &str) -> Vec<Message> {
    let done = |messages: &[Message]| matches!(messages, [only] if only.text == text && only.has_button("Regenerate"));
    s.discord.settles(channel, "the reply to be rewritten", done).await
}

#[tokio::test]
async fn regenerate_rewrites_the_reply_in_place() {
    scenario(async |s| {
        s.serve().await;
        s.model.says("Call him Biscuit.");
        s.owner.says(DM, "Name my dog");
        let reply = s.discord.reply(DM).await;

        s.model.says("Call him Pepper.");
        s.owner.clicks(reply.last().id, "Regenerate").await;
        assert_eq!(rewritten(s, DM, "Call him Pepper.").await[0].id, reply.first().id);
        assert_has(s.model.last_prompt().words(), "Name my dog");
        assert_lacks(&s.model.last_prompt().text(), "Biscuit");

        s.model.says("Good.");
        s.owner.says(DM, "I like it");
        s.discord.reply(DM).await;
        assert_has(&s.model.last_prompt().history(), "Pepper");
        assert_lacks(&s.model.last_prompt().text(), "Biscuit");
    })
    .await;
}

#[tokio::test]
async fn a_shorter_regenerated_reply_leaves_no_old_parts() {
    scenario(async |s| {
        s.serve().await;
        s.model.says(&"On and on it goes. ".repeat(250));
        s.owner.says(DM, "Explain");
        let reply = s.discord.reply(DM).await;
        assert_eq!(reply.parts.len(), 3);

        s.model.says("In short, no.");
        s.owner.clicks(reply.last().id, "Regenerate").await;
        assert_eq!(rewritten(s, DM, "In short, no.").await[0].id, reply.first().id);
    })
    .await;
}

#[tokio::test]
async fn buttons_still_work_after_a_restart() {
    scenario(async |s| {
        s.serve().await;
        s.model.says("The moon pulls the sea into two bulges.");
        s.owner.says(DM, "Explain tides");
        let reply = s.discord.reply(DM).await;
        s.restart().await;

        s.model.says("The sea follows the moon around.");
        s.owner.clicks(reply.last().id, "Regenerate").await;
        rewritten(s, DM, "The sea follows the moon around.").await;

        s.model.says("It is the moon.");
        s.owner.clicks(reply.last().id, "Summarise").await;
        let summary = s.discord.reply(DM).await;
        assert_eq!(summary.text, "It is the moon.");
        assert_ne!(summary.first().id, reply.first().id);
        assert_has(&s.model.last_prompt().text(), "The sea follows the moon around.");
    })
    .await;
}

#[tokio::test]
async fn a_guests_clicks_are_refused_in_private() {
    scenario(async |s| {
        s.serve().await;
        let writing = s.model.begins("Once upon a time. ", "The end.");
        s.owner.says(GENERAL, "@matins tell a story");
        let message = s.discord.glimpse(GENERAL, "Once upon").await.id;
        assert!(!s.guest.clicks(message, "Stop").await.private_reply().await.is_empty());

        writing.open();
        assert_eq!(s.discord.reply(GENERAL).await.text, "Once upon a time. The end.");
        for label in ["Regenerate", "Summarise"] {
            assert!(!s.guest.clicks(message, label).await.private_reply().await.is_empty());
        }
        assert_eq!(s.model.call_count(), 1);
    })
    .await;
}
