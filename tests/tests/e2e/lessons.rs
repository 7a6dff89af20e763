//! How mistakes become rules, and where those go.

use matins_tests::discord::DM;
use matins_tests::{Scene, assert_has, scenario};

const CORRECTIONS: [(&str, &str); 3] = [
    ("How much flour goes in a loaf?", "No, use grams, not cups, in recipes"),
    ("Give me a recipe for pancakes", "I told you to give recipe amounts in grams"),
    ("How much sugar for the cake?", "Wrong. Grams in recipes, never cups."),
];

async fn correct_three_times(s: &Scene) -> matins_tests::discord::Reply {
    let mut last = None;
    for (question, correction) in CORRECTIONS {
        s.converse(&s.owner, DM, question).await;
        s.model.says("Noted.");
        s.owner.says(DM, correction);
        last = Some(s.discord.reply(DM).await);
    }
    last.unwrap()
}

#[tokio::test]
async fn a_correction_made_three_times_is_a_rule_where_it_is_relevant_until_undone() {
    scenario(async |s| {
        s.serve().await;
        let reply = correct_three_times(s).await;
        assert_has(&reply.text, "it is now rule");
        let rule = s.listed("lessons").await.concat();
        let has_rule = async |question| {
            s.tell(question).await.context().lines().any(|line| line.contains(&rule) && !line.contains("Wrong"))
        };
        assert!(has_rule("How much butter do I need for scones?").await);
        assert!(!has_rule("Why is my laptop slow?").await);
        let undo = reply.last().buttons().into_iter().find(|label| label.starts_with("Undo rule")).unwrap();
        s.owner.clicks(reply.last().id, undo).await.private_reply().await;
        assert!(!has_rule("How much milk do I need for waffles?").await);
    })
    .await;
}

#[tokio::test]
async fn a_rule_that_does_not_stop_its_mistake_is_retired() {
    scenario(async |s| {
        s.serve().await;
        correct_three_times(s).await;
        assert_has(&correct_three_times(s).await.text, "retired it");
        assert!(s.listed("lessons").await.is_empty());
    })
    .await;
}

#[tokio::test]
async fn unlike_corrections_and_forwarded_ones_make_no_rule() {
    scenario(async |s| {
        s.serve().await;
        for correction in ["No, my sister lives in Cork", "Wrong, the meeting is on Friday", "No, use grams in recipes"]
        {
            s.converse(&s.owner, DM, correction).await;
        }
        for (_, forwarded) in CORRECTIONS {
            s.model.says("I see.");
            s.owner.sends(DM, matins_tests::discord::Draft { forwards: Some(forwarded), ..Default::default() });
            s.discord.reply(DM).await;
        }
        assert!(s.listed("lessons").await.is_empty());
    })
    .await;
}

#[tokio::test]
async fn three_thumbs_down_on_like_questions_become_a_rule() {
    scenario(async |s| {
        s.serve().await;
        for question in
            ["When is the next train to Leeds?", "When is the last train to York?", "Which train goes to Hull?"]
        {
            s.model.says("At noon.");
            s.owner.says(DM, question);
            s.owner.reacts(s.discord.reply(DM).await.last().id, "👎");
        }
        s.discord.alert(DM, "were marked down").await;
        assert_has(&s.owner.runs(DM, "lessons", &[]).await, "train");
    })
    .await;
}

#[tokio::test]
async fn a_plain_no_makes_no_rule_and_a_rule_of_manner_holds_for_every_question() {
    scenario(async |s| {
        s.serve().await;
        for question in ["Why is my laptop slow?", "Who painted the Night Watch?", "When do swallows migrate?"] {
            s.converse(&s.owner, DM, "No, not right now").await;
            s.converse(&s.owner, DM, question).await;
            s.converse(&s.owner, DM, "Stop using emojis").await;
        }
        assert_eq!(s.listed("lessons").await, ["Stop using emojis"]);
        assert_has(s.tell("How do I boil an egg?").await.context(), "Stop using emojis");
    })
    .await;
}
