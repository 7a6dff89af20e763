//! Who is answered, and where.

use matins_tests::discord::{BOT, DM, GENERAL, KITCHEN, OTHER_BOT, permission};
use matins_tests::{Scene, assert_has, assert_lacks, scenario};

/// Silence cannot be awaited, so a later message is: once it is answered, the earlier ones have had their turn.
async fn assert_nothing_else_is_answered(s: &Scene) {
    let before = s.model.call_count();
    s.model.says("Still here.");
    s.owner.says(DM, "Are you there?");
    assert_eq!(s.discord.reply(DM).await.text, "Still here.");
    assert_eq!(s.model.call_count(), before + 1);
    assert_has(s.model.last_prompt().words(), "Are you there?");
}

#[tokio::test]
async fn the_owner_is_answered_in_a_direct_message() {
    scenario(async |s| {
        s.serve().await;
        s.model.says("Good morning.");
        s.owner.says(DM, "Hello there");

        let reply = s.discord.reply(DM).await;
        assert_eq!(reply.text, "Good morning.");
        assert_eq!(reply.last().buttons(), ["Regenerate", "Summarise"]);
        assert_eq!(reply.first().replies_to, None);
        assert_has(s.model.last_prompt().words(), "Hello there");
    })
    .await;
}

#[tokio::test]
async fn a_mention_is_answered_with_a_reference_to_it() {
    scenario(async |s| {
        s.serve().await;
        s.model.says("At seven.");
        let question = s.owner.says(GENERAL, "@matins when is dinner?");

        let reply = s.discord.reply(GENERAL).await;
        assert_eq!(reply.text, "At seven.");
        assert_eq!(reply.first().replies_to, Some(question));
        assert_lacks(s.model.last_prompt().words(), &BOT.to_string());
    })
    .await;
}

#[tokio::test]
async fn a_reply_to_the_bot_needs_no_mention() {
    scenario(async |s| {
        s.serve().await;
        s.model.says("At seven.");
        s.owner.says(GENERAL, "@matins when is dinner?");
        let first = s.discord.reply(GENERAL).await;

        s.model.says("Soup.");
        s.owner.replies(GENERAL, first.last().id, "And what is it?");
        assert_eq!(s.discord.reply(GENERAL).await.text, "Soup.");
    })
    .await;
}

#[tokio::test]
async fn a_thread_needs_a_mention_only_until_the_bot_has_joined() {
    scenario(async |s| {
        s.serve().await;
        let (joined, other) = (s.discord.open_thread(GENERAL, "holiday"), s.discord.open_thread(GENERAL, "bins"));
        s.model.says("Lisbon.");
        s.owner.says(joined, "@matins where shall we go?");
        s.discord.reply(joined).await;

        s.owner.says(other, "Whose turn is it?");
        s.model.says("In May.");
        s.owner.says(joined, "And when?");
        assert_eq!(s.discord.reply(joined).await.text, "In May.");
        assert_nothing_else_is_answered(s).await;
    })
    .await;
}

#[tokio::test]
async fn channels_configured_by_id_or_name_need_no_mention() {
    scenario(async |s| {
        s.add_settings(&format!("[discord]\nchannels = [{GENERAL}, \"#kitchen\"]"));
        s.serve().await;
        for channel in [GENERAL, KITCHEN] {
            s.model.says("Yes.");
            s.owner.says(channel, "Is it raining?");
            assert_eq!(s.discord.reply(channel).await.text, "Yes.");
        }
    })
    .await;
}

#[tokio::test]
async fn bots_and_passing_talk_are_ignored() {
    scenario(async |s| {
        s.serve().await;
        s.discord.person(OTHER_BOT).says(GENERAL, "@matins now playing: silence");
        s.guest.says(GENERAL, "What does Olive want for her birthday?");
        s.owner.says(GENERAL, "I'll be home late");
        assert_nothing_else_is_answered(s).await;
    })
    .await;
}

#[tokio::test]
async fn a_message_meant_for_another_bot_is_left_to_it() {
    scenario(async |s| {
        s.add_settings("[discord]\nchannels = [\"#general\"]");
        s.serve().await;
        s.owner.says(GENERAL, &format!("<@{OTHER_BOT}> play something"));
        let announcement = s.discord.person(OTHER_BOT).says(GENERAL, "Now playing: silence");
        s.owner.replies(GENERAL, announcement, "Louder");
        assert_nothing_else_is_answered(s).await;
    })
    .await;
}

#[tokio::test]
async fn threads_are_opened_with_or_without_a_mention() {
    scenario(async |s| {
        s.add_settings("[discord]\nchannels = [\"#kitchen\"]\nthreads = true");
        s.serve().await;
        let longer_than_a_thread_name = "How long does an egg take? ".repeat(6);
        for (channel, question) in [(KITCHEN, longer_than_a_thread_name.as_str()), (GENERAL, "@matins and an egg?")] {
            s.model.says("Six minutes.");
            let thread = s.owner.says(channel, question);
            assert_eq!(s.discord.reply(thread).await.text, "Six minutes.");

            s.model.says("Ten.");
            s.owner.says(thread, "Hard boiled?");
            assert_eq!(s.discord.reply(thread).await.text, "Ten.");
            assert_has(&s.model.last_prompt().history(), "Six minutes.");
        }
        s.owner.says(GENERAL, "The threads setting does not make this a question");
        assert_nothing_else_is_answered(s).await;
    })
    .await;
}

#[tokio::test]
async fn the_answer_stays_in_the_channel_when_no_thread_may_be_opened() {
    scenario(async |s| {
        s.add_settings("[discord]\nthreads = true");
        s.discord.deny(BOT, GENERAL, permission::CREATE_THREADS);
        s.serve().await;
        s.model.says("Six minutes.");
        s.owner.says(GENERAL, "@matins how long does an egg take?");
        assert_has(&s.discord.reply(GENERAL).await.text, "Six minutes.");
    })
    .await;
}
