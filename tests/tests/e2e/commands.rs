//! Slash commands.

use matins_tests::discord::{Call, DM, Fault, GENERAL};
use matins_tests::model::{self, Step};
use matins_tests::{assert_has, assert_lacks, scenario};

const COMMANDS: &str = "agenda alert approve audit briefing channel clear commitments dev doctor forget goal insights interview \
    join leave lessons lockdown lounge me memory news people remember remind reports review-plan run \
    schedule search skill status stop tasks team today undo usage watch wiki";

#[tokio::test]
async fn commands_are_synced_once_and_not_again_while_unchanged() {
    scenario(async |s| {
        s.serve().await;
        assert_eq!(s.discord.commands().await.join(" "), COMMANDS);
        // A whole exchange leaves time to record the sync, or to repeat it.
        s.model.always(|_| Step::says("Hello."));
        s.owner.says(DM, "Hello");
        s.discord.reply(DM).await;

        s.restart().await;
        s.owner.says(DM, "Hello again");
        s.discord.reply(DM).await;
        assert_eq!(s.discord.count(Call::SyncCommands), 1);
    })
    .await;
}

#[tokio::test]
async fn a_rate_limited_sync_waits_and_tries_again() {
    scenario(async |s| {
        s.discord.inject(Call::SyncCommands, Fault::Throttle(2));
        s.serve().await;
        assert_eq!(s.discord.commands().await.join(" "), COMMANDS);
        assert_eq!(s.discord.count(Call::SyncCommands), 2);
    })
    .await;
}

#[tokio::test]
async fn an_unfinished_sync_holds_up_no_answer_and_is_repeated_at_the_next_start() {
    scenario(async |s| {
        let syncing = s.discord.hold(Call::SyncCommands);
        s.serve().await;
        syncing.reached().await;
        s.model.says("Hello.");
        s.owner.says(DM, "Hello");
        s.discord.reply(DM).await;

        s.restart().await;
        assert_eq!(s.discord.commands().await.join(" "), COMMANDS);
    })
    .await;
}

#[tokio::test]
async fn what_is_remembered_can_be_searched_without_a_model() {
    scenario(async |s| {
        s.serve().await;
        s.owner.runs(DM, "remember", &[("content", "The stopcock is behind the washing machine")]).await;
        assert_has(&s.owner.runs(DM, "search", &[("query", "stopcock")]).await, "behind the washing machine");
        assert_eq!(s.model.call_count(), 0);
    })
    .await;
}

#[tokio::test]
async fn long_search_results_fit_in_a_message() {
    scenario(async |s| {
        for number in 0..12 {
            s.write(&format!("notes/{number}.md"), format!("Harbour {number} has a tall lighthouse. ").repeat(25));
        }
        s.run(&["index", "--no-wait", "notes"]).await.ok();
        s.serve().await;
        assert_has(&s.owner.runs(DM, "search", &[("query", "lighthouse")]).await, "Harbour");
    })
    .await;
}

#[tokio::test]
async fn status_and_usage_name_the_model() {
    scenario(async |s| {
        s.serve().await;
        s.model.says("Hello.");
        s.owner.says(DM, "Hello");
        s.discord.reply(DM).await;

        assert_has(&s.owner.runs(GENERAL, "status", &[]).await, model::NAME);
        let usage = s.owner.runs(GENERAL, "usage", &[]).await;
        assert_has(&usage, model::NAME);
        assert_has(&usage, &model::INPUT_TOKENS.to_string());
    })
    .await;
}

#[tokio::test]
async fn clear_needs_no_model_and_leaves_the_turns_searchable() {
    scenario(async |s| {
        s.serve().await;
        s.model.says("Noted.");
        s.owner.says(DM, "My bicycle is turquoise");
        s.discord.reply(DM).await;

        s.owner.runs(DM, "clear", &[]).await;
        assert_eq!(s.model.call_count(), 1);

        s.model.says("Hello.");
        s.owner.says(DM, "Hello");
        s.discord.reply(DM).await;
        assert_eq!(s.model.last_prompt().history(), "");
        assert_has(&s.owner.runs(DM, "search", &[("query", "bicycle")]).await, "turquoise");
    })
    .await;
}

#[tokio::test]
async fn a_guests_commands_are_refused_in_private() {
    scenario(async |s| {
        s.run(&["remember", "The safe opens with 7291"]).await.ok();
        s.serve().await;

        let refusal = s.guest.runs(GENERAL, "search", &[("query", "safe")]).await;
        assert_lacks(&refusal, "7291");
        assert_eq!(s.guest.runs(GENERAL, "remember", &[("content", "Gus is owed a pony")]).await, refusal);
        for command in ["status", "usage", "clear", "stop"] {
            assert_eq!(s.guest.runs(GENERAL, command, &[]).await, refusal);
        }
        assert_lacks(&s.search("Gus pony").await, "pony");
    })
    .await;
}
