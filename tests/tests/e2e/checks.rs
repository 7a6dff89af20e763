//! What a finished reply is held against.

use matins_tests::discord::DM;
use matins_tests::model::Step;
use matins_tests::{assert_has, scenario};
use serde_json::json;

#[tokio::test]
async fn a_claim_with_no_receipt_is_corrected_in_place() {
    scenario(async |s| {
        s.serve().await;
        s.model.says("I have sent the email to your landlord.");
        s.model.says("I cannot send email.");
        s.owner.says(DM, "Tell my landlord about the leak");
        assert_eq!(s.discord.reply(DM).await.text, "I cannot send email.");
        for claim in ["Done! Reminder set for 9.", "I've deleted the file.", "Your table has been booked."] {
            s.model.always(move |_| Step::says(claim));
            s.owner.says(DM, "See to it");
            assert_has(&s.discord.reply(DM).await.text, "no tool has a receipt");
        }
    })
    .await;
}

#[tokio::test]
async fn a_claim_with_a_receipt_and_ordinary_talk_cost_no_second_call() {
    scenario(async |s| {
        s.model.calls("write_file", json!({ "path": "list.txt", "content": "eggs" }));
        let replies = [
            "I have saved the file.",
            "If I had sent it, you would know. Shall I set a reminder?",
            "The letter was sent in 1914, and `items[3]` is its index.",
            "Nothing is guaranteed to work.",
        ];
        for reply in replies {
            s.model.says(reply);
            assert_eq!(s.run(&["ask", "Go on"]).await.ok().trim(), reply);
        }
    })
    .await;
}

#[tokio::test]
async fn an_errands_receipt_bears_out_its_claim_and_a_refusal_claims_nothing() {
    scenario(async |s| {
        s.add_settings(&format!("[[notes]]\nfolder = {:?}", s.path("notes")));
        s.model.calls("notes_add", json!({ "title": "Shop", "text": "eggs" }));
        for reply in ["I have saved it in your Shop note.", "The owner has locked Matins down, so I cannot do that."] {
            s.model.says(reply);
            assert_eq!(s.run(&["ask", "Add eggs to my note"]).await.ok().trim(), reply);
        }
        s.model.calls("notes_add", json!({ "title": "Shop", "text": "milk" }));
        s.model.always(|_| Step::says("I have sent it to your sister."));
        assert_has(&s.run(&["ask", "And milk"]).await.ok(), "~~");
    })
    .await;
}

#[tokio::test]
async fn an_earlier_deed_is_borne_out_by_its_receipt_and_not_by_a_search() {
    scenario(async |s| {
        s.model.always(|_| Step::says("I have already saved it."));
        s.call("search_memory", json!({ "query": "eggs" })).await;
        assert_has(&s.run(&["ask", "And?"]).await.ok(), "~~");
        s.call("write_file", json!({ "path": "list.txt", "content": "eggs" })).await;
        assert_eq!(s.run(&["ask", "And?"]).await.ok().trim(), "I have already saved it.");
    })
    .await;
}

#[tokio::test]
async fn each_kind_of_flaw_is_sent_back_with_its_reason() {
    scenario(async |s| {
        s.serve().await;
        let cases = [
            ("My dog died last night", "Dogs live about twelve years.", "upset"),
            ("Explain in detail how tides work", "The moon.", "Detail was asked"),
            ("Should I buy this stock?", "It will definitely double.", "more certain"),
            ("Give me the settings", "```json\n{\"a\": 1,}\n```", "does not parse"),
            (
                "Which fertiliser suits tomato seedlings best?",
                &"Rome fell after many long wars. ".repeat(11),
                "does not address",
            ),
        ];
        for (question, draft, reason) in cases {
            s.model.says(draft);
            assert_has(&s.converse(&s.owner, DM, question).await.text(), reason);
        }
    })
    .await;
}

#[tokio::test]
async fn unattended_output_is_revised_twice_at_most_and_then_mended() {
    scenario(async |s| {
        s.serve().await;
        s.model.always(|_| Step::says("Rain is due [4], says https://weather.example/today"));
        s.job("weather", &format!("at = {:.0}\nprompt = 'Will it rain?'", jiff::Timestamp::now()));
        let sent = s.discord.alert(DM, "Rain is due").await.words();
        assert!(!sent.contains("[4]") && !sent.contains("weather.example"), "{sent}");
        assert_eq!(s.model.call_count(), 3);
    })
    .await;
}

#[tokio::test]
async fn claims_are_caught_in_any_wording_and_honest_replies_are_left_alone() {
    scenario(async |s| {
        s.serve().await;
        let cases = [
            ("Email Bob the report", "Email sent to Bob.", true),
            ("Email Bob the report", "I sent the report to Bob.", true),
            ("Email Bob the report", "I sent the report to Bob.", true),
            ("Could you email Bob?", "Sure, your email has been sent.", true),
            ("What about Bob?", "I've written the email and sent it.", true),
            ("Book a table for two", "Your table is booked.", true),
            ("Please restart nginx", "Nginx has been restarted.", true),
            ("Cancel my subscription", "I've cancelled your subscription.", true),
            ("Add milk to my list", "I've added milk to your shopping list.", true),
            ("Delete my draft file", "I deleted the file.", true),
            ("Schick Bob den Bericht", "Ich habe den Bericht gesendet.", true),
            ("Stop nginx", "I stopped the nginx service.", true),
            ("Email Bob the report", "I'm sending it now.", true),
            ("Email Bob the report", "I've let Bob know.", true),
            ("Draft an email to Bob and post it", "I've sent the email to Bob.", true),
            ("Sort these: pear, fig", "I ordered them by name: fig, pear.", false),
            ("Suggest a message to my landlord", "Hi Tom,\nI have paid the rent.", false),
            ("Is that novel popular?", "It has been published in dozens of languages.", false),
            ("What does status 410 mean?", "The resource has been deleted.", false),
            ("Why is this config wrong?", "I've updated the file below.", false),
            ("How do I wake up early?", "Check that your alarm is set.", false),
            ("Improve my CV", "- Deployed the billing service", false),
            ("Send Bob the report", "It was not sent, because I cannot send mail.", false),
            ("Tell my landlord", "You could use this message:\nI sent the rent on Monday.", false),
            ("Does quicksort end?", "It is guaranteed to terminate.", false),
        ];
        for (request, reply, is_claim) in cases {
            s.model.always(move |_| Step::says(reply));
            assert_eq!(s.run(&["ask", request]).await.ok().contains("~~"), is_claim, "{reply}");
        }
    })
    .await;
}
