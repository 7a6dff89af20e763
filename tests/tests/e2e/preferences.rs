//! A channel's and a person's own settings, and edits to the settings while Matins runs.

use matins_tests::discord::{DM, GENERAL, KITCHEN};
use matins_tests::model::Protocol;
use matins_tests::{assert_has, assert_lacks, scenario};

#[tokio::test]
async fn a_channel_has_a_persona_a_model_and_a_rule_which_its_threads_inherit() {
    scenario(async |s| {
        let other = s.add_model(Protocol::Anthropic).await;
        s.serve().await;
        let edit = [("persona", "A terse pastry chef"), ("model", "anthropic/scripted"), ("answers", "always")];
        assert_has(&s.owner.runs(KITCHEN, "channel", &edit).await, "pastry chef");
        let bad = [("persona", "A pirate"), ("model", "nonesuch")];
        assert_has(&s.owner.runs(KITCHEN, "channel", &bad).await, "Nothing was changed");

        for channel in [KITCHEN, s.discord.open_thread(KITCHEN, "tarts")] {
            other.says("Butter.");
            s.owner.says(channel, "What makes it flaky?");
            s.discord.reply(channel).await;
            assert_has(&other.last_prompt().system, "pastry chef");
        }
        assert_lacks(&s.converse(&s.owner, GENERAL, "@matins hello").await.system, "chef");

        s.owner.runs(KITCHEN, "channel", &[("answers", "never")]).await;
        s.owner.says(KITCHEN, "@matins are you there?");
        assert_has(&s.owner.runs(DM, "channel", &[("answers", "never")]).await, "in a DM");
        s.converse(&s.owner, DM, "Hello").await;
        assert_eq!(other.call_count(), 2);
    })
    .await;
}

#[tokio::test]
async fn each_person_is_answered_in_their_own_way() {
    scenario(async |s| {
        s.serve().await;
        s.pair(&s.guest, "guest").await;
        let edit = [("address", "Captain"), ("language", "pt-br"), ("timezone", "asia/tokyo"), ("verbosity", "Brief")];
        s.guest.runs(GENERAL, "me", &edit).await;
        let bad = [("address", "Admiral"), ("timezone", "Mars/Olympus")];
        assert_has(&s.guest.runs(GENERAL, "me", &bad).await, "Nothing was changed");

        let theirs = s.converse(&s.guest, GENERAL, "@matins hello").await;
        let owners = s.converse(&s.owner, GENERAL, "@matins hello").await;
        for wish in ["Captain", "pt-BR", "Asia/Tokyo", "a sentence or two"] {
            assert_has(theirs.context(), wish);
            assert_lacks(owners.context(), wish);
        }
    })
    .await;
}

#[tokio::test]
async fn an_edit_applies_without_a_restart_and_a_bad_one_keeps_the_last_good_settings() {
    scenario(async |s| {
        s.serve().await;
        let good = format!("timezone = \"Pacific/Auckland\"\n{}", s.model.entry(Protocol::Anthropic));
        s.settings(&good);
        s.write("data/prompts/system.md", "You are a lighthouse keeper.");
        let prompt = s.converse(&s.owner, DM, "Hello").await;
        assert_eq!(prompt.protocol, Protocol::Anthropic);
        assert_has(&prompt.system, "lighthouse");

        s.settings(&format!("timezon = \"UTC\"\n{good}"));
        let notice = s.discord.notice(DM).await.text;
        assert_has(&notice, "line 1");
        assert_has(&notice, "timezon");
        assert_has(s.converse(&s.owner, DM, "Hello again").await.context(), "Pacific/Auckland");
        assert_has(&s.run(&["status"]).await.ok(), "last good settings");

        s.settings(&good);
        assert!(s.status().await["settings_problem"].is_null());
    })
    .await;
}
