//! `kill -9` at chosen moments, then at random ones.

use std::collections::BTreeMap;
use std::time::Duration;

use matins_tests::discord::{Call, DM, Fault, GENERAL, Id, Message};
use matins_tests::model::Step;
use matins_tests::{Gate, Scene, assert_has, scenario, words};
use serde_json::json;
use tokio::time::sleep;

#[tokio::test]
async fn a_message_whose_turn_died_unseen_is_still_answered() {
    scenario(async |s| {
        s.serve().await;
        let thinking = s.model.begins("", "Never written.");
        s.owner.says(DM, "Are you there?");
        thinking.reached().await;

        s.model.says("Here.");
        s.restart().await;
        assert_eq!(s.discord.reply(DM).await.text, "Here.");
    })
    .await;
}

#[tokio::test]
async fn a_half_written_reply_is_finished_in_the_same_message() {
    scenario(async |s| {
        s.serve().await;
        s.model.begins("A first attempt. ", "Never written.");
        s.owner.says(DM, "Are you there?");
        let half = s.discord.glimpse(DM, "A first").await;

        s.model.says("A second attempt.");
        s.restart().await;
        let reply = s.discord.reply(DM).await;
        assert_eq!((reply.first().id, reply.text.as_str()), (half.id, "A second attempt."));
    })
    .await;
}

#[tokio::test]
async fn a_post_that_was_never_confirmed_is_found_after_its_nonce_has_expired() {
    scenario(async |s| {
        s.serve().await;
        let posted = Gate::default();
        s.discord.inject(Call::Post, Fault::HoldResponse(posted.clone()));
        s.model.always(|_| Step::says("Only once."));
        s.owner.says(DM, "Are you there?");
        posted.reached().await;

        s.kill().await;
        s.discord.expire_nonces();
        s.serve().await;
        assert_eq!(s.discord.reply(DM).await.text, "Only once.");
        s.owner.says(DM, "And now?");
        s.discord.reply(DM).await;
        assert_eq!(s.discord.written(DM).len(), 2);
    })
    .await;
}

#[tokio::test]
async fn a_delivered_answer_is_never_generated_again() {
    scenario(async |s| {
        s.serve().await;
        s.model.says("Only once.");
        s.owner.says(DM, "Are you there?");
        s.discord.reply(DM).await;

        s.discord.expire_nonces();
        s.restart().await;
        s.model.says("Still here.");
        s.owner.says(DM, "And now?");
        assert_eq!(s.discord.reply(DM).await.text, "Still here.");
        assert_has(&s.model.last_prompt().history(), "Only once.");
    })
    .await;
}

#[tokio::test]
async fn a_resumed_turn_reuses_its_finished_steps() {
    scenario(async |s| {
        s.serve().await;
        s.model.calls("remember", json!({ "text": "The spare key is under the blue pot" }));
        let thinking = s.model.begins("", "Never written.");
        s.owner.says(DM, "Make a note");
        thinking.reached().await;
        let interrupted = s.model.last_prompt();

        s.model.says("Saved.");
        s.restart().await;
        assert_has(&s.discord.reply(DM).await.text, "Saved.");
        assert_eq!(s.model.last_prompt().turns, interrupted.turns);
        assert_eq!(s.search("spare key").await.matches("blue pot").count(), 1);
    })
    .await;
}

const KILLS: usize = 50;

/// Set `MATINS_TEST_SEED` to try other moments.
#[tokio::test]
async fn fifty_kills_lose_no_answer_and_duplicate_none() {
    let seed = matins_tests::seed();
    println!("seed {seed}");
    scenario(async |s| {
        let mut talk = Talk { random: fastrand::Rng::with_seed(seed), asked: BTreeMap::new() };
        s.model.always(|prompt| Step::says_slowly(&answer_to(&markers_in(prompt.words())), Duration::from_millis(40)));
        s.serve().await;
        s.kill().await;

        for _ in 0..KILLS {
            if talk.random.u8(..3) == 0 {
                talk.ask(s);
            }
            if talk.random.bool() {
                s.discord.expire_nonces();
            }
            s.launch();
            talk.until_some_moment(s).await;
            s.kill().await;
        }

        s.serve().await;
        // Turns run in order, so once these are answered, any duplicate of an earlier one has been posted too.
        for channel in [DM, GENERAL] {
            let marker = talk.ask_in(s, channel);
            answered(s, channel, &marker).await;
        }
        for (channel, asked) in &talk.asked {
            assert_each_answered_once(s, *channel, asked);
        }
    })
    .await;
}

struct Talk {
    random: fastrand::Rng,
    asked: BTreeMap<Id, Vec<String>>,
}

impl Talk {
    fn ask(&mut self, s: &Scene) -> (Id, String) {
        let channel = if self.random.u8(..3) == 0 { GENERAL } else { DM };
        (channel, self.ask_in(s, channel))
    }

    /// The marker also tells the model how long to answer.
    fn ask_in(&mut self, s: &Scene, channel: Id) -> String {
        let size = if self.random.u8(..6) == 0 { "long" } else { "short" };
        let marker = format!("marker{:03}{size}", self.asked.values().flatten().count());
        s.owner.says(channel, &format!("@matins please answer {marker}"));
        self.asked.entry(channel).or_default().push(marker.clone());
        marker
    }

    /// Moments are counted from events, so that they fall in every stage of a turn on a machine of any speed.
    async fn until_some_moment(&mut self, s: &Scene) {
        let stage = self.random.u8(..10);
        if stage == 0 {
            return sleep(Duration::from_millis(self.random.u64(..400))).await;
        }
        s.caught_up(1).await;
        let (calls, posts) = (s.model.call_count(), s.discord.count(Call::Post));
        let (channel, marker) = self.ask(s);
        let most_ms = match stage {
            1 | 2 => 40,
            3..=5 => {
                s.model.called(calls + 1).await;
                400
            }
            6 | 7 => {
                // The question may join a turn whose message was posted before the last kill.
                tokio::select! {
                    () = s.discord.received(Call::Post, posts + 1) => {}
                    () = answered(s, channel, &marker) => {}
                }
                10
            }
            _ => {
                answered(s, channel, &marker).await;
                10
            }
        };
        sleep(Duration::from_millis(self.random.u64(..most_ms))).await;
    }
}

fn markers_in(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| word.starts_with("marker")).collect()
}

/// Names each marker once. One long marker makes it two messages long.
fn answer_to(markers: &[&str]) -> String {
    let repeats = if markers.iter().any(|marker| marker.ends_with("long")) { 25 } else { 1 };
    let body: String = (0..6).map(|line| format!("Line {line} goes on. ").repeat(repeats) + "\n").collect();
    format!("Answering {} now.\n{body}That is all.", markers.join(" and "))
}

async fn answered(s: &Scene, channel: Id, marker: &str) {
    let done = |messages: &[Message]| {
        let mut from_marker = messages.iter().skip_while(|message| !message.text.contains(marker));
        from_marker.any(|message| message.has_button("Regenerate"))
    };
    s.discord.settles(channel, &format!("an answer to {marker}"), done).await;
}

fn assert_each_answered_once(s: &Scene, channel: Id, asked: &[String]) {
    let replies = s.discord.replies(channel);
    let mut answered = Vec::new();
    for reply in &replies {
        let markers = markers_in(&reply.text);
        assert_eq!(words(&reply.text), words(&answer_to(&markers)), "not one whole answer: {}", reply.first());
        answered.extend(markers);
    }
    answered.sort_unstable();
    assert_eq!(answered, asked);
}
