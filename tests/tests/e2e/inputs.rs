//! Messages that are more than plain text, and messages that change afterwards.

use base64::prelude::{BASE64_STANDARD, Engine};
use matins_tests::discord::{DM, Draft, GENERAL};
use matins_tests::model::Protocol;
use matins_tests::{Scene, assert_has, assert_lacks, eventually, scenario};

/// A PNG of one pixel.
pub const PIXEL: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

fn send_picture(s: &Scene) {
    let picture = BASE64_STANDARD.decode(PIXEL).unwrap();
    s.owner
        .sends(DM, Draft { text: "What is this?", file: Some(("dot.png", "image/png", &picture)), ..Draft::default() });
}

crate::for_each_protocol!(an_image_reaches_the_model);

async fn an_image_reaches_the_model(s: &mut Scene) {
    s.serve().await;
    s.model.says("A dot.");
    send_picture(s);
    assert_eq!(s.discord.reply(DM).await.text, "A dot.");
    assert_eq!(s.model.last_prompt().images(), [PIXEL]);
}

#[tokio::test]
async fn an_image_goes_to_the_model_with_the_vision_role() {
    scenario(async |s| {
        let seeing = s.add_model(Protocol::Anthropic).await;
        s.add_settings("roles = [\"vision\"]");
        s.serve().await;

        s.model.says("Hello.");
        s.owner.says(DM, "Hello");
        assert_eq!(s.discord.reply(DM).await.text, "Hello.");

        seeing.says("A dot.");
        send_picture(s);
        assert_eq!(s.discord.reply(DM).await.text, "A dot.");
    })
    .await;
}

#[tokio::test]
async fn a_quoted_message_reaches_the_model() {
    scenario(async |s| {
        s.serve().await;
        let quoted = s.guest.says(GENERAL, "The ferry leaves at 06:40");
        s.model.says("That is early.");
        s.owner.replies(GENERAL, quoted, "@matins is that right?");
        s.discord.reply(GENERAL).await;
        assert_has(&s.model.last_prompt().text(), "The ferry leaves at 06:40");
    })
    .await;
}

#[tokio::test]
async fn a_forward_is_answered_though_it_has_no_text_of_its_own() {
    scenario(async |s| {
        s.serve().await;
        s.model.says("Your parcel is on its way.");
        s.owner.sends(DM, Draft { forwards: Some("Parcel 8841 has left the depot"), ..Draft::default() });
        s.discord.reply(DM).await;
        assert_has(&s.model.last_prompt().text(), "Parcel 8841 has left the depot");
    })
    .await;
}

#[tokio::test]
async fn a_long_paste_is_read_from_its_attachment() {
    scenario(async |s| {
        s.serve().await;
        let paste = format!("Minutes of the café meeting\n{}Closed at nine.", "Nothing was decided.\n".repeat(150));
        s.model.says("A short meeting.");
        let file = ("message.txt", "text/plain; charset=utf-8", paste.as_bytes());
        s.owner.sends(DM, Draft { file: Some(file), ..Draft::default() });

        s.discord.reply(DM).await;
        assert_has(&s.model.last_prompt().text(), &paste);
    })
    .await;
}

#[tokio::test]
async fn an_edit_replaces_the_stored_text_and_gets_no_second_answer() {
    scenario(async |s| {
        s.serve().await;
        s.model.says("Noted.");
        let message = s.owner.says(DM, "My bicycle is turquoise");
        s.discord.reply(DM).await;

        s.owner.edits(message, "My bicycle is crimson");
        eventually("the edit to be searchable", async || s.search("bicycle").await.contains("crimson")).await;
        assert_lacks(&s.search("turquoise bicycle").await, "turquoise");

        s.model.says("Red.");
        s.owner.says(DM, "What colour is my bicycle?");
        assert_eq!(s.discord.reply(DM).await.text, "Red.");
        assert_has(&s.model.last_prompt().text(), "crimson");
        assert_lacks(&s.model.last_prompt().text(), "turquoise");
    })
    .await;
}

#[tokio::test]
async fn a_deleted_message_is_no_longer_recalled() {
    scenario(async |s| {
        s.serve().await;
        s.model.says("Noted.");
        let message = s.owner.says(DM, "My bicycle is turquoise");
        s.discord.reply(DM).await;
        assert_has(&s.search("bicycle").await, "turquoise");

        s.owner.deletes(message);
        eventually("the message to be forgotten", async || !s.search("bicycle").await.contains("turquoise")).await;

        s.model.says("I don't know.");
        s.owner.says(DM, "What colour is my bicycle?");
        s.discord.reply(DM).await;
        assert_lacks(&s.model.last_prompt().text(), "turquoise");
    })
    .await;
}
