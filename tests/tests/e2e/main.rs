//! End-to-end tests of the built binary. They share one executable, because each one linked costs time and disk.

mod addressing;
mod alerts;
mod amendments;
mod approvals;
mod backups;
mod board;
mod browser;
mod budgets;
mod buttons;
mod calendar;
mod campaign;
mod catch_up;
mod checks;
mod checkups;
mod claude_cli;
mod clock;
mod commands;
mod commitments;
mod compaction;
mod console;
mod crashes;
mod damaged_files;
mod delivery;
mod dev_delivery;
mod dev_engines;
mod dev_queue;
mod dev_verification;
mod documents;
mod errands;
mod facts;
mod failover;
mod file_tools;
mod finding;
mod folders;
mod forgetting;
mod formatting;
mod gateway;
mod home;
mod import;
mod injection;
mod inputs;
mod insights;
mod jobs;
mod korean;
mod leaks;
mod ledger;
mod lessons;
mod load;
mod mail;
mod mcp;
mod memory;
mod news;
mod openclaw;
mod packages;
mod people;
mod planning;
mod preferences;
mod privacy;
mod project;
mod providers;
mod reminders;
mod roles;
mod sandbox;
mod secrets;
mod serving;
mod setup;
mod skills;
mod starter;
mod supervision;
mod teams;
mod terminal;
mod tools;
mod turns;
mod upgrade;
mod upkeep;
mod voice_channel;
mod voice_messages;
mod watching;
mod web;
mod wiki;

/// Turns `async fn name(s: &mut Scene)` into a test for each protocol, with its model configured.
macro_rules! for_each_protocol {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            crate::for_each_protocol!(@one $test, anthropic, Anthropic);
            crate::for_each_protocol!(@one $test, openai, OpenAi);
            crate::for_each_protocol!(@one $test, ollama, Ollama);
        }
    )+};
    (@one $test:ident, $name:ident, $protocol:ident) => {
        #[tokio::test]
        async fn $name() {
            matins_tests::scenario(async |s| {
                s.settings(&s.model.entry(matins_tests::model::Protocol::$protocol));
                super::$test(s).await;
            })
            .await;
        }
    };
}
use for_each_protocol;
