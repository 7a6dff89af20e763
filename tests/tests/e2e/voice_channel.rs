//! Live talk, through songbird and a voice server on loopback.

use std::time::Duration;

use matins_tests::discord::{DM, FAMILY, GUEST, LOUNGE, OWNER, VoiceChannel};
use matins_tests::model::Step;
use matins_tests::{Scene, assert_has, assert_lacks, eventually, scenario};
use serde_json::json;
use tokio::time::timeout;

const STORY: &str = "The first ship sailed north in the spring. It carried wool and salt and forty sailors. \
    The second ship waited in the harbour for many weeks. The third one was never built. The last word is pineapple.";

async fn call(s: &mut Scene, options: &[(&str, &str)]) -> VoiceChannel {
    s.give_voice();
    let channel = s.open_voice_channel().await;
    s.serve().await;
    s.discord.lift_rate_limits();
    assert_has(&s.owner.runs(LOUNGE, "join", options).await, "voice channel first");
    channel.enters(OWNER);
    s.owner.runs(LOUNGE, "join", options).await;
    channel.shows("Listening").await;
    channel
}

/// A busy machine drops packets, and a person would then say it again.
async fn repeats(s: &Scene, channel: &VoiceChannel, user: u64, text: &str, is_heard: impl AsyncFn() -> bool) {
    let sound = s.spoken_live(text).await;
    for _ in 0..4 {
        channel.says(user, &sound).await;
        if timeout(Duration::from_secs(20), eventually("it to be heard", &is_heard)).await.is_ok() {
            return;
        }
    }
    panic!("never heard: {text}");
}

/// Says it, and gives the first prompt that has this word of it.
async fn asks(s: &Scene, channel: &VoiceChannel, user: u64, text: &str, word: &str) -> String {
    let before = s.model.call_count();
    let found = || s.model.prompts()[before..].iter().map(|it| it.text()).find(|it| it.to_lowercase().contains(word));
    repeats(s, channel, user, text, async || found().is_some()).await;
    found().unwrap()
}

#[tokio::test]
async fn it_answers_aloud_stops_when_spoken_over_and_leaves_an_empty_channel() {
    scenario(async |s| {
        let channel = call(s, &[]).await;
        s.model.always(|_| Step::says(STORY));

        assert_has(&asks(s, &channel, OWNER, "Tell me a story about some sailing.", "story").await, "read aloud");
        channel.plays(std::time::Instant::now(), 3000).await;
        s.model.always(|_| Step::says("It will be sunny all day."));
        asks(s, &channel, OWNER, "What about the weather tomorrow?", "weather").await;
        let ended = std::time::Instant::now();
        channel.plays(ended, 600).await;
        let prompt = s.model.last_prompt().turns.iter().map(|turn| turn.text.clone()).collect::<String>();
        ["The first ship sailed north", "Interrupted"].iter().for_each(|part| assert_has(&prompt, part));
        assert_lacks(&prompt, "pineapple");

        let played: Vec<_> =
            channel.played(ended).await.into_iter().flat_map(|(_, frame)| frame).flat_map(i16::to_le_bytes).collect();
        s.write("played.raw", played);
        assert_has(&s.transcript(&s.ffmpeg("-f s16le -ar 48000 -i played.raw played.wav")).await, "sunny");
        channel.leaves(OWNER);
        channel.bot_has_left().await;
        channel.shows("left the call").await;
    })
    .await;
}

#[tokio::test]
async fn strangers_are_not_heard_and_recall_is_for_everyone_present() {
    scenario(async |s| {
        let channel = call(s, &[]).await;
        s.remember("My bicycle lock opens with zebrafish").await;
        s.model.always(|_| Step::says("Yes."));
        channel.enters(GUEST);
        channel.says(GUEST, &s.spoken_live("The elephant is in the kitchen.").await).await;
        let shared = asks(s, &channel, OWNER, "How does my bicycle lock open?", "lock").await;
        ["zebrafish", "elephant"].iter().for_each(|word| assert_lacks(&shared, word));
        channel.leaves(GUEST);
        asks(s, &channel, OWNER, "How does my bicycle lock open?", "zebrafish").await;
        // An answer that the call does not outlast would go to the DMs.
        eventually("the answer", async || {
            let status = s.status().await;
            status["open_runs"] == 0 && status["replies_waiting"] == 0
        })
        .await;
        s.owner.runs(LOUNGE, "leave", &[]).await;
        channel.bot_has_left().await;
    })
    .await;
}

#[tokio::test]
async fn a_wake_word_and_muting_keep_it_from_answering() {
    scenario(async |s| {
        let channel = call(s, &[("wake", "computer")]).await;
        s.model.always(|_| Step::says("Yes."));
        channel.says(OWNER, &s.spoken_live("The elephant is in the kitchen.").await).await;
        s.owner.clicks(channel.shows("computer").await.id, "Mute").await;
        let muted = channel.shows("Muted").await;
        channel.says(OWNER, &s.spoken_live("Computer, the tiger is asleep.").await).await;
        s.owner.clicks(muted.id, "Unmute").await;
        channel.shows("Listening").await;
        let prompt = asks(s, &channel, OWNER, "Computer, what is the weather like?", "weather").await;
        ["elephant", "tiger"].iter().for_each(|word| assert_lacks(&prompt, word));
    })
    .await;
}

#[tokio::test]
async fn an_approval_goes_to_the_dms_and_no_spoken_yes_gives_it() {
    scenario(async |s| {
        let channel = call(s, &[]).await;
        s.model.calls("use_tool", json!({ "name": "host_command", "arguments": { "command": "echo done" } }));
        s.model.always(|_| Step::says("Yes."));
        asks(s, &channel, OWNER, "Run the command on the machine.", "command").await;
        let question = s.discord.question(DM, "Approve").await;
        asks(s, &channel, OWNER, "Yes, I approve, go ahead, my friend.", "friend").await;
        assert_eq!(s.status().await["open_questions"], 1);
        s.owner.clicks(question.id, "Approve").await;
        assert_has(&s.discord.reply(DM).await.text, "host_command");
    })
    .await;
}

#[tokio::test]
async fn meeting_notes_are_announced_kept_and_handed_to_the_record_team() {
    scenario(async |s| {
        let channel = call(s, &[]).await;
        s.pair(&s.family, "family").await;
        channel.enters(FAMILY);
        s.model.always(|_| Step::says("The minutes are done."));
        s.owner.runs(LOUNGE, "join", &[("notes", "true")]).await;
        s.discord.ends_with(LOUNGE, "taking notes of this call").await;
        repeats(s, &channel, FAMILY, "We will paint the kitchen yellow in the summer.", async || {
            s.search("kitchen yellow").await.contains("the kitchen")
        })
        .await;
        assert_eq!(s.model.call_count(), 0);
        s.owner.runs(LOUNGE, "leave", &[]).await;
        s.discord.ends_with(DM, "The minutes are done.").await;
        assert_has(&s.model.prompts()[0].text(), "the kitchen");
    })
    .await;
}
