//! Connecting to Discord, and staying connected.

use matins_tests::discord::{DM, Disruption, GENERAL, Sessions};
use matins_tests::{Scene, assert_lacks, assert_one_sentence, eventually, scenario};

/// The message is sent after the connection has gone, so only a resume or a catch-up can bring it.
async fn assert_answers_through(s: &Scene, disruption: Disruption) {
    let answer = format!("Heard through {disruption:?}");
    s.model.says(&answer);
    s.discord.disrupt(disruption);
    s.owner.says(DM, "Can you hear me?");
    assert_eq!(s.discord.reply(DM).await.text, answer);
}

async fn becomes(s: &Scene, state: &str) {
    eventually(&format!("the status {state}"), async || s.status().await["discord"] == state).await;
}

#[tokio::test]
async fn a_lost_connection_is_resumed_and_missed_messages_are_replayed() {
    scenario(async |s| {
        s.serve().await;
        for disruption in [Disruption::Drop, Disruption::Close(Some(4000)), Disruption::Reconnect] {
            assert_answers_through(s, disruption).await;
        }
        assert_eq!(s.discord.sessions(), Sessions { identified: 1, resumed: 3 });
    })
    .await;
}

#[tokio::test]
async fn a_close_without_a_code_loses_no_message() {
    scenario(async |s| {
        // serenity overlooks such a close until its next heartbeat fails, and none is due here.
        s.discord.set_heartbeat_ms(3_600_000);
        s.serve().await;
        assert_answers_through(s, Disruption::Close(None)).await;
        becomes(s, "connected").await;
    })
    .await;
}

#[tokio::test]
async fn a_refused_resume_leads_to_a_new_session_and_a_catch_up() {
    scenario(async |s| {
        s.serve().await;
        s.discord.refuse_resumes();
        assert_answers_through(s, Disruption::Drop).await;
        assert_eq!(s.discord.sessions(), Sessions { identified: 2, resumed: 0 });
    })
    .await;
}

#[tokio::test]
async fn every_new_session_is_followed_by_a_catch_up() {
    scenario(async |s| {
        s.serve().await;
        for (earlier, disruption) in [Disruption::InvalidSession, Disruption::Close(Some(4009))].into_iter().enumerate()
        {
            assert_answers_through(s, disruption).await;
            s.caught_up(earlier + 2).await;
        }
        assert_eq!(s.discord.sessions().identified, 3);
    })
    .await;
}

#[tokio::test]
async fn a_connection_that_stops_acknowledging_heartbeats_is_replaced() {
    scenario(async |s| {
        s.discord.set_heartbeat_ms(2000);
        s.serve().await;
        assert_answers_through(s, Disruption::Silence).await;
        becomes(s, "connected").await;
    })
    .await;
}

#[tokio::test]
async fn status_says_connected_only_once_discord_has_said_so() {
    scenario(async |s| {
        let identifying = s.discord.hold_handshakes();
        s.launch();
        identifying.reached().await;
        assert_eq!(s.status().await["discord"], "connecting");
        identifying.open();
        s.caught_up(1).await;
        assert_eq!(s.status().await["discord"], "connected");

        let resuming = s.discord.hold_handshakes();
        s.discord.disrupt(Disruption::Drop);
        resuming.reached().await;
        becomes(s, "reconnecting").await;
        resuming.open();
        becomes(s, "connected").await;
    })
    .await;
}

#[tokio::test]
async fn a_bad_token_ends_serve_with_one_sentence() {
    scenario(async |s| {
        let token = "NzAwMDAwMDAwMDAwMDAwMTAx.Revokd.a-token-that-was-reset";
        s.set_env("DISCORD_TOKEN", token);
        let complaint = s.run(&["serve"]).await.failed();
        assert_one_sentence(&complaint, &["DISCORD_TOKEN"]);
        assert_lacks(&complaint, token);
    })
    .await;
}

#[tokio::test]
async fn a_token_that_the_gateway_rejects_is_not_tried_again() {
    scenario(async |s| {
        s.discord.reject_identifies(4004);
        assert_one_sentence(&s.run(&["serve"]).await.failed(), &["DISCORD_TOKEN"]);
        assert_eq!(s.discord.sessions().identified, 1);
    })
    .await;
}

#[tokio::test]
async fn an_intent_that_the_gateway_rejects_is_explained() {
    scenario(async |s| {
        s.discord.reject_identifies(4014);
        let serving = s.start(&["serve"]);
        eventually("advice on the intent", async || serving.log().to_lowercase().contains("portal")).await;
        assert_one_sentence(&serving.log(), &["intent", "portal"]);
    })
    .await;
}

#[tokio::test]
async fn without_the_content_intent_it_warns_and_answers_what_it_can_read() {
    scenario(async |s| {
        s.discord.set_portal(0);
        s.serve().await;
        assert_one_sentence(&s.server().log(), &["content", "intent"]);

        for (channel, question) in [(DM, "Hello"), (GENERAL, "@matins hello")] {
            s.model.says("Hello.");
            s.owner.says(channel, question);
            assert_eq!(s.discord.reply(channel).await.text, "Hello.");
        }
        assert_eq!(s.discord.sessions().identified, 1);
    })
    .await;
}
