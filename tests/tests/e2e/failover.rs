//! Models that are overloaded, cut off, silent or dead.

use std::time::Duration;

use matins_tests::discord::{DM, Message};
use matins_tests::model::{self, Protocol, Step};
use matins_tests::{Scene, assert_has, assert_lacks, assert_one_sentence, scenario};

crate::for_each_protocol!(overload_and_broken_streams_reach_the_next_model, silence_reaches_the_next_model);

/// Each fault meets a new process, which has no reason yet to avoid the first model.
async fn overload_and_broken_streams_reach_the_next_model(s: &mut Scene) {
    let spare = s.add_model(Protocol::OpenAi).await;
    let half = || Step::says("Half an ans");
    for fault in [Step::status(529), Step::status(503), Step::busy_for(600), half().then_fails(), half().then_is_cut()]
    {
        let before = s.model.call_count();
        s.model.always(move |_| fault.clone());
        spare.says("From the spare.");
        assert_eq!(s.run(&["ask", "--json", "Hello"]).await.json()["answer"], "From the spare.");
        assert!(s.model.call_count() > before, "the first model was not tried");
    }
}

async fn silence_reaches_the_next_model(s: &mut Scene) {
    s.add_settings("idle_timeout = 1");
    let spare = s.add_model(Protocol::OpenAi).await;
    s.model.always(|_| Step::silence());
    spare.says("From the spare.");
    assert_has(&s.run(&["ask", "Hello"]).await.ok(), "From the spare.");
    s.model.hung_up_on().await;
}

#[tokio::test]
async fn a_slow_stream_that_keeps_coming_is_not_timed_out() {
    scenario(async |s| {
        s.add_settings("idle_timeout = 3");
        s.model.then(Step::says_slowly(&("Still going.\n".repeat(20) + "Done."), Duration::from_millis(200)));
        assert_has(&s.run(&["ask", "Take your time"]).await.ok(), "Done.");
        assert_eq!(s.model.call_count(), 1);
    })
    .await;
}

#[tokio::test]
async fn a_retry_replaces_the_words_already_shown() {
    scenario(async |s| {
        let spare = s.add_model(Protocol::Anthropic).await;
        let writing = matins_tests::Gate::default();
        let cut = Step::says("A false start. ").waits_at(&writing).then_is_cut();
        s.model.always(move |_| cut.clone());
        spare.says("From the spare.");
        s.serve().await;
        s.owner.says(DM, "Hello");
        let half = s.discord.glimpse(DM, "A false").await;
        writing.open();

        let reply = s.discord.reply(DM).await;
        assert_eq!(reply.last().id, half.id);
        assert_has(&reply.text, "From the spare.");
        assert_lacks(&reply.text, "false start");
    })
    .await;
}

#[tokio::test]
async fn a_short_retry_after_is_waited_out() {
    scenario(async |s| {
        s.model.then(Step::busy_for(2));
        s.model.says("Thanks for waiting.");
        assert_has(&s.run(&["ask", "Hello"]).await.ok(), "Thanks for waiting.");
        assert_waited(s, 2);

        let usage = s.run(&["usage", "--json"]).await.json();
        assert_eq!(usage[0]["failed"], 1);
    })
    .await;
}

#[tokio::test]
async fn a_long_retry_after_parks_the_turn_and_answers_in_the_same_message() {
    scenario(async |s| {
        let note = park(s).await;
        assert_answered_in(s, &note).await;
    })
    .await;
}

#[tokio::test]
async fn a_parked_turn_wakes_after_a_restart() {
    scenario(async |s| {
        let note = park(s).await;
        s.restart().await;
        assert_answered_in(s, &note).await;
    })
    .await;
}

const LONG_WAIT: u64 = 12;

async fn park(s: &mut Scene) -> Message {
    s.serve().await;
    s.model.then(Step::busy_for(LONG_WAIT));
    s.model.says("Thanks for waiting.");
    s.owner.says(DM, "Hello");
    s.discord.glimpse(DM, "busy").await
}

async fn assert_answered_in(s: &Scene, note: &Message) {
    let reply = s.discord.read_through(DM, "Thanks for waiting.").await;
    assert_eq!((reply.first().id, reply.text.as_str()), (note.id, "Thanks for waiting."));
    assert_waited(s, LONG_WAIT);
    let [refused, woken] = s.model.prompts().try_into().expect("two calls");
    assert_eq!(woken.turns, refused.turns);
}

/// Allows for a wake time that is stored in whole seconds.
fn assert_waited(s: &Scene, seconds: u64) {
    let prompts = s.model.prompts();
    let waited = prompts[1].received - prompts[0].received;
    assert!(waited > Duration::from_secs(seconds - 1), "came back after {waited:?}");
}

#[tokio::test]
async fn a_dead_model_gets_one_sentence_and_a_way_to_try_again() {
    scenario(async |s| {
        s.model.always(|_| Step::status(500));
        s.serve().await;
        s.owner.says(DM, "Hello");
        let apology = s.discord.reply(DM).await;
        assert_one_sentence(&apology.text, &[model::NAME]);
        assert_eq!(apology.last().buttons(), ["Regenerate"]);

        s.model.always(|_| Step::says("Back again."));
        s.owner.clicks(apology.last().id, "Regenerate").await;
        let recovered = |messages: &[Message]| messages[0].text == "Back again." && messages[0].has_button("Summarise");
        assert_eq!(s.discord.settles(DM, "the answer", recovered).await.len(), 1);
    })
    .await;
}

#[tokio::test]
async fn a_model_that_says_nothing_still_leaves_a_reply() {
    scenario(async |s| {
        s.model.always(|_| Step::says(" \n"));
        s.serve().await;
        s.owner.says(DM, "Hello");
        assert_has(&s.discord.reply(DM).await.text, "model");
    })
    .await;
}

#[tokio::test]
async fn a_request_that_can_never_succeed_is_not_repeated() {
    scenario(async |s| {
        s.model.always(|_| Step::error(404, "The model `scripted` does not exist"));
        let asked = s.run(&["ask", "Hello"]).await;
        assert_one_sentence(&asked.failed(), &[model::NAME]);
        assert_eq!((asked.stdout.trim(), s.model.call_count()), ("", 1));
    })
    .await;
}
