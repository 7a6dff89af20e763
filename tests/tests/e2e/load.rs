//! Many conversations at once, and one person's flood beside another's question.

use matins_tests::crowd::{Conversation, Mishaps, heading, mishaps, prompt_answer};
use matins_tests::discord::DM;
use matins_tests::model::{Prompt, Step};
use matins_tests::{Gate, Scene, assert_has, eventually, scenario};

const QUESTION: &str = "Is anyone there?";
const ANSWER: &str = "Right here.";

async fn all_are_answered_once_and_in_order(conversations: &[Conversation]) {
    for conversation in conversations {
        eventually("an answer", async || conversation.is_answered()).await;
    }
    assert_eq!(mishaps(conversations).await, Mishaps::default());
}

/// The crowd's calls stay as `held` leaves them until the gate opens. Any other question is answered at once.
async fn hold(s: &mut Scene, held: fn(&Prompt, &Gate) -> Step) -> Gate {
    let gate = Gate::default();
    let own = gate.clone();
    s.model.always(move |prompt| if prompt.words() == QUESTION { Step::says(ANSWER) } else { held(prompt, &own) });
    s.discord.lift_rate_limits();
    s.serve().await;
    gate
}

fn streaming(prompt: &Prompt, gate: &Gate) -> Step {
    Step::says(&heading(prompt)).waits_at(gate).goes_on("That is all.")
}

async fn the_owner_is_answered(s: &Scene) {
    s.owner.says(DM, QUESTION);
    assert_has(&s.discord.reply(DM).await.text, ANSWER);
}

/// They are more than the usual caps hold full allowances for.
#[tokio::test]
async fn eighty_conversations_are_open_at_once_and_keep_their_order() {
    scenario(async |s| {
        let crowd = s.crowd(10, 80).await;
        let gate = hold(s, streaming).await;
        crowd.iter().for_each(|conversation| conversation.ask("What is for dinner?"));
        s.model.called(crowd.len()).await;
        for conversation in &crowd {
            s.discord.glimpse(conversation.channel, "On ").await;
        }
        for words in ["And for pudding?", "And tomorrow?"] {
            crowd.iter().for_each(|conversation| conversation.ask(words));
        }
        gate.open();
        all_are_answered_once_and_in_order(&crowd).await;
    })
    .await;
}

#[tokio::test]
async fn learning_goes_on_although_someone_is_always_being_answered() {
    scenario(async |s| {
        s.add_settings("[memory]\nlearn_after = 1");
        let crowd = s.crowd(1, 1).await;
        let gate = hold(s, |prompt, gate| match prompt.context() {
            "" => Step::says(r#"{"facts": []}"#),
            _ => streaming(prompt, gate),
        })
        .await;
        crowd[0].ask("Tell me a long story.");
        gate.reached().await;
        the_owner_is_answered(s).await;
        eventually("the owner's message to be learned", async || s.status().await["unlearned_messages"] == 0).await;
        gate.open();
        all_are_answered_once_and_in_order(&crowd).await;
    })
    .await;
}

#[tokio::test]
async fn a_flood_leaves_a_slot_of_a_server_that_queues() {
    scenario(async |s| {
        let flood = s.crowd(1, 30).await;
        let gate = hold(s, |prompt, gate| prompt_answer(prompt).queued_at(gate)).await;
        flood.iter().for_each(|conversation| conversation.ask("Me first."));
        s.model.called(8).await;
        the_owner_is_answered(s).await;
        assert_eq!(s.model.call_count(), 8 + 1);
        gate.open();
        all_are_answered_once_and_in_order(&flood).await;
    })
    .await;
}

#[tokio::test]
async fn a_flood_leaves_room_in_the_budget() {
    scenario(async |s| {
        s.add_settings("[budget]\ndaily_tokens = 360000\n[budget.people]\nfamily = { daily_tokens = 360000 }");
        let flood = s.crowd(1, 30).await;
        let gate = hold(s, streaming).await;
        flood.iter().for_each(|conversation| conversation.ask("Me first."));
        s.model.called(12).await;
        the_owner_is_answered(s).await;
        assert!(s.model.call_count() < flood.len(), "the flood is still waiting for room");
        gate.open();
        all_are_answered_once_and_in_order(&flood).await;
    })
    .await;
}

#[tokio::test]
async fn calls_that_wait_for_their_budgets_take_no_slot() {
    scenario(async |s| {
        s.add_settings("[budget.people]\nfamily = { daily_tokens = 40000 }\nguest = { daily_tokens = 40000 }");
        let flood = s.crowd(2, 20).await;
        let gate = hold(s, streaming).await;
        flood.iter().for_each(|conversation| conversation.ask("Me first."));
        s.model.called(2).await;
        // Their arrival in the line gives no event. On a slow machine this pause can only let a fault pass.
        tokio::time::sleep(std::time::Duration::from_secs(3)).await;
        the_owner_is_answered(s).await;
        gate.open();
        all_are_answered_once_and_in_order(&flood).await;
    })
    .await;
}

#[tokio::test]
async fn a_flood_in_one_conversation_is_answered_together() {
    scenario(async |s| {
        let flood = s.crowd(1, 1).await;
        let gate = hold(s, streaming).await;
        (0..100).for_each(|_| flood[0].ask("Me first."));
        gate.reached().await;
        the_owner_is_answered(s).await;
        gate.open();
        all_are_answered_once_and_in_order(&flood).await;
    })
    .await;
}

#[tokio::test]
async fn a_reply_that_outgrows_its_allowance_in_a_crowd_is_written_again_in_full() {
    scenario(async |s| {
        let crowd = s.crowd(4, 8).await;
        let gate = hold(s, streaming).await;
        crowd.iter().for_each(|conversation| conversation.ask("What is for dinner?"));
        s.model.called(crowd.len()).await;

        s.model.then(Step::says("Once upon a").then_runs_out());
        s.model.says("The whole story.");
        s.owner.says(DM, "Tell me a long story");
        let reply = s.discord.reply(DM).await;
        assert_eq!(reply.text, "The whole story.");
        let allowed: Vec<_> =
            s.model.prompts()[crowd.len()..].iter().map(|it| it.body["max_tokens"].as_u64()).collect();
        assert_eq!(allowed, [Some(4096), None]);
        gate.open();
        all_are_answered_once_and_in_order(&crowd).await;
    })
    .await;
}
