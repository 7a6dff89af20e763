//! Pairing, roles, and whose memory is used where.

use matins_tests::discord::{DM, FAMILY, FAMILY_DM, GENERAL, GUEST, GUEST_DM, KITCHEN, permission, portal};
use matins_tests::{assert_has, assert_lacks, pairing_code, scenario};
use serde_json::json;

#[tokio::test]
async fn a_stranger_gets_one_code_and_costs_no_model_call_until_the_owner_approves() {
    scenario(async |s| {
        s.serve().await;
        s.guest.says(GENERAL, "@matins hello?");
        let notice = s.discord.notice(GUEST_DM).await.text;
        assert_has(&notice, "can read its disk");
        let request = s.discord.question(DM, "Approve as guest").await;
        assert_has(&request.text, &pairing_code(&notice));
        s.guest.says(GUEST_DM, "Hello? Anyone?");

        assert_has(&s.guest.clicks(request.id, "Approve as family").await.private_reply().await, "not paired");
        s.restart().await;
        s.owner.clicks(request.id, "Approve as guest").await;
        assert_has(&s.discord.notice(GUEST_DM).await.text, "paired, as guest");
        assert!(s.discord.becomes(request.id, "gus is paired").await.buttons().is_empty());
        assert_eq!(s.model.call_count(), 0);

        assert_has(s.converse(&s.guest, GUEST_DM, "Good morning").await.context(), "guest");
        assert_eq!(s.model.call_count(), 1);
    })
    .await;
}

#[tokio::test]
async fn a_code_works_once_and_guessing_locks_it() {
    scenario(async |s| {
        s.serve().await;
        s.family.says(FAMILY_DM, "Hello");
        let code = pairing_code(&s.discord.notice(FAMILY_DM).await.text);
        s.discord.question(DM, "Reject").await;
        assert_has(&s.run(&["people", "approve", &code, "family"]).await.ok(), "fay is paired");
        s.discord.notice(FAMILY_DM).await;
        assert_has(&s.run(&["people", "approve", &code, "guest"]).await.failed(), "wrong, used or expired");

        s.guest.says(GUEST_DM, "Hello");
        let code = pairing_code(&s.discord.notice(GUEST_DM).await.text);
        s.discord.question(DM, "Reject").await;
        for guess in ["1", "2", "3", "4"] {
            s.run(&["people", "approve", guess, "guest"]).await.failed();
        }
        assert_has(&s.run(&["people", "approve", &code, "guest"]).await.failed(), "too many wrong");
    })
    .await;
}

#[tokio::test]
async fn someone_who_is_rejected_stays_a_stranger() {
    scenario(async |s| {
        s.serve().await;
        s.guest.says(GUEST_DM, "Hello");
        s.discord.notice(GUEST_DM).await;
        let request = s.discord.question(DM, "Reject").await;
        s.owner.clicks(request.id, "Reject").await;
        assert_has(&s.discord.notice(GUEST_DM).await.text, "did not approve");
        assert_has(&s.guest.runs(GUEST_DM, "memory", &[]).await, "not paired");
    })
    .await;
}

#[tokio::test]
async fn only_the_owner_administers_and_a_revocation_holds_at_once() {
    scenario(async |s| {
        s.serve().await;
        s.pair(&s.family, "family").await;
        for command in ["people", "channel", "status"] {
            assert_has(&s.family.runs(FAMILY_DM, command, &[]).await, "owner");
        }
        assert_eq!(s.family.types(FAMILY_DM, "channel", "model", "").await, [""; 0]);
        s.family.runs(FAMILY_DM, "remember", &[("content", "My bicycle is turquoise")]).await;
        let hers = s.family.begins(FAMILY_DM, "memory", &[]).await.offering("Export").await;

        let list = s.owner.begins(DM, "people", &[]).await.offering("Revoke fay").await;
        assert_has(&s.family.clicks(list.id, "Revoke fay").await.private_reply().await, "owner");
        s.owner.clicks(list.id, "Revoke fay").await;
        s.discord.becomes(list.id, "no longer answered").await;
        assert_has(&s.family.runs(FAMILY_DM, "search", &[("query", "bicycle")]).await, "not paired");
        assert_has(&s.family.clicks(hers.id, "Export").await.private_reply().await, "not paired");
    })
    .await;
}

#[tokio::test]
async fn what_is_said_in_a_dm_reaches_neither_the_owner_nor_a_channel() {
    scenario(async |s| {
        s.discord.admit(FAMILY);
        s.serve().await;
        s.pair(&s.family, "family").await;
        s.converse(&s.family, FAMILY_DM, "I am secretly building a boat called Quillwort").await;
        let text = "Fay is building the boat Quillwort";
        s.learn(json!([{ "text": text, "topic": "projects", "subject": "Quillwort", "score": 5 }])).await;
        assert_eq!(s.family.types(GENERAL, "wiki", "page", "quill").await, ["projects/Quillwort"]);

        let seen = [
            s.converse(&s.owner, DM, "What boat is Fay building?").await.text(),
            s.converse(&s.family, GENERAL, "@matins what boat am I building?").await.text(),
            s.owner.runs(DM, "search", &[("query", "boat")]).await,
            s.owner.runs(DM, "wiki", &[("page", "fay-2/projects")]).await,
            s.owner.types(DM, "wiki", "page", "").await.concat(),
            s.run(&["memory", "export"]).await.ok(),
            s.run(&["memory", "show", "1"]).await.failed(),
        ];
        assert_lacks(&seen.concat(), "Quillwort");
        assert_has(s.converse(&s.family, FAMILY_DM, "Which boat?").await.context(), "Quillwort");
    })
    .await;
}

#[tokio::test]
async fn an_answer_that_lacks_private_memory_is_offered_in_private() {
    scenario(async |s| {
        s.remember("The safe code is K7291").await;
        s.serve().await;
        s.pair(&s.guest, "guest").await;
        s.model.says("I cannot say here.");
        s.owner.says(GENERAL, "@matins what is the safe code?");
        let reply = s.discord.reply(GENERAL).await;
        assert_lacks(&s.model.last_prompt().text(), "K7291");
        assert_has(&s.guest.clicks(reply.last().id, "Answer privately").await.private_reply().await, "who asked");

        s.model.says("It is K7291.");
        s.owner.clicks(reply.last().id, "Answer privately").await;
        assert_has(&s.discord.reply(DM).await.text, "K7291");
        assert_has(s.model.last_prompt().context(), "K7291");
    })
    .await;
}

#[tokio::test]
async fn a_shared_fact_reaches_the_household_but_no_guest_and_no_channel_if_it_is_sensitive() {
    scenario(async |s| {
        s.discord.set_portal(portal::MESSAGE_CONTENT | portal::MEMBERS);
        s.discord.admit(FAMILY);
        s.discord.deny(GUEST, KITCHEN, permission::VIEW_CHANNEL);
        s.run(&["remember", "--share", "The spare key is under the heron statue"]).await.ok();
        s.run(&["remember", "--share", "The spare insulin is in the blue cooler"]).await.ok();
        s.run(&["remember", "--share", "I take sertraline every morning"]).await.ok();
        s.write("data/wiki/household/Notes.md", "Grandma has a Zolpix prescription.\n");
        s.serve().await;
        s.pair(&s.family, "family").await;
        s.pair(&s.guest, "guest").await;

        let question = "@matins where are the spare key and the spare insulin?";
        for (person, channel, key, insulin) in [
            (&s.family, FAMILY_DM, true, true),
            (&s.family, KITCHEN, true, false),
            (&s.family, GENERAL, false, false),
            (&s.guest, GUEST_DM, false, false),
        ] {
            let seen = s.converse(person, channel, question).await.text();
            assert_eq!((seen.contains("heron"), seen.contains("cooler")), (key, insulin), "{seen}");
        }
        let seen = s
            .converse(&s.family, KITCHEN, "@matins who takes something every morning, and what has Grandma?")
            .await
            .text();
        assert!(!seen.contains("sertraline") && !seen.contains("Zolpix"), "{seen}");
        let sharing = [("content", "Gus is owed a pony"), ("share", "true")];
        assert_has(&s.guest.runs(GUEST_DM, "remember", &sharing).await, "Only the owner and family");

        s.run(&["people", "role", "fay", "guest"]).await.ok();
        assert_lacks(&s.family.runs(FAMILY_DM, "search", &[("query", "spare key")]).await, "heron");
    })
    .await;
}

#[tokio::test]
async fn a_model_shares_nothing_until_its_person_confirms() {
    scenario(async |s| {
        let id: i64 = s.remember("The spare key is under the heron statue").await.parse().unwrap();
        s.serve().await;
        s.pair(&s.family, "family").await;
        s.model.calls("change_fact", json!({ "id": id, "action": "share" }));
        s.model.says("Please confirm.");
        s.owner.says(DM, "Share where the key is");
        let question = s.discord.question(DM, "Share").await;
        s.discord.reply(DM).await;
        assert_lacks(&s.family.runs(FAMILY_DM, "search", &[("query", "spare key")]).await, "heron");

        s.owner.clicks(question.id, "Share").await;
        s.discord.becomes(question.id, "is shared").await;
        assert_has(&s.family.runs(FAMILY_DM, "wiki", &[("page", "household/profile")]).await, "heron");
    })
    .await;
}
