//! One process holds the data folder, and every other command is its client.

use matins_tests::discord::DM;
use matins_tests::model::{self, Step};
use matins_tests::{assert_has, assert_one_sentence, scenario};

#[tokio::test]
async fn commands_run_through_the_serving_process() {
    scenario(async |s| {
        s.serve().await;
        // Only the process that is already running has the right key.
        s.set_env(model::KEY_VARIABLE, "not-the-key");
        s.index("boiler.md", "The boiler service is due in March.").await;
        s.model.says("In March [1].");

        assert_has(&s.run(&["ask", "When is the boiler service due?"]).await.ok(), "boiler.md");
        assert_eq!(s.status().await["serving"], true);
    })
    .await;
}

#[tokio::test]
async fn a_second_serve_is_refused_and_the_first_goes_on() {
    scenario(async |s| {
        s.serve().await;
        assert_one_sentence(&s.run(&["serve"]).await.failed(), &["already"]);

        s.model.says("Hello.");
        s.owner.says(DM, "Hello");
        assert_eq!(s.discord.reply(DM).await.text, "Hello.");
        assert_eq!(s.discord.sessions().identified, 1);
    })
    .await;
}

#[tokio::test]
async fn serve_takes_over_from_an_idle_chat_which_carries_on() {
    scenario(async |s| {
        let mut chat = s.start(&["chat"]);
        s.model.says("Hello, Olive.");
        chat.types("I am Olive\n");
        chat.prints("Hello, Olive.", 1).await;

        s.serve().await;
        s.model.says("You are Olive.");
        chat.types("Who am I?\n");
        assert_has(&chat.finish().await.ok(), "You are Olive.");
        assert_has(&s.model.last_prompt().history(), "I am Olive");
    })
    .await;
}

#[tokio::test]
async fn commands_started_together_all_finish() {
    scenario(async |s| {
        s.model.always(|prompt| Step::says(&format!("You said: {}", prompt.words())));
        let asking = ["apples", "pears", "plums"].map(|fruit| (fruit, s.start(&["ask", fruit])));
        for (fruit, process) in asking {
            assert_has(&process.finish().await.ok(), fruit);
        }
        assert_eq!(s.model.call_count(), 3);
    })
    .await;
}

#[tokio::test]
async fn matins_alone_without_a_terminal_serves() {
    scenario(async |s| {
        let matins = s.start(&[]);
        matins.logs("caught up", 1).await;
        s.model.says("Hello.");
        s.owner.says(DM, "Hello");
        assert_eq!(s.discord.reply(DM).await.text, "Hello.");
        assert_eq!(matins.terminate().await.ok(), "");
    })
    .await;
}

#[tokio::test]
async fn a_turn_interrupted_by_a_shutdown_is_finished_at_the_next_start() {
    scenario(async |s| {
        s.serve().await;
        s.model.begins("A first attempt. ", "Never written.");
        s.owner.says(DM, "Hello");
        s.discord.glimpse(DM, "A first").await;
        s.take_server().terminate().await.ok();

        s.model.says("A second attempt.");
        s.serve().await;
        assert_eq!(s.discord.reply(DM).await.text, "A second attempt.");
    })
    .await;
}
