//! `ask`, `chat`, and the data folder's settings.

use std::os::unix::fs::PermissionsExt;

use matins_tests::discord::{self, DM};
use matins_tests::model::{self, Step};
use matins_tests::{assert_has, assert_lacks, scenario};
use serde_json::json;

/// A line editor switches bracketed paste on whenever it starts to read a line.
const PROMPT_READY: &str = "\x1b[?2004h";

#[tokio::test]
async fn ask_prints_only_the_answer_on_standard_output() {
    scenario(async |s| {
        s.model.says("Good morning.");
        let asked = s.run(&["ask", "Hello there"]).await;
        assert_eq!(asked.ok().trim(), "Good morning.");
        assert_has(&asked.stderr, model::NAME);
        assert_eq!(s.discord.sessions().identified, 0);
    })
    .await;
}

#[tokio::test]
async fn ask_reads_a_whole_question_from_standard_input() {
    scenario(async |s| {
        s.model.says("Good morning.");
        assert_has(&s.run_with_input(&["ask"], "Hello\nthere\n").await.ok(), "Good morning.");
        assert_has(s.model.last_prompt().words(), "Hello\nthere");
    })
    .await;
}

#[tokio::test]
async fn an_empty_question_is_an_error_and_costs_no_call() {
    scenario(async |s| {
        assert!(!s.run_with_input(&["ask"], " \n").await.failed().is_empty());
        assert_eq!(s.model.call_count(), 0);
    })
    .await;
}

#[tokio::test]
async fn json_may_be_asked_for_before_or_after_the_arguments() {
    scenario(async |s| {
        s.model.always(|_| Step::says("Good morning."));
        for arguments in [["--json", "ask", "Hello"], ["ask", "Hello", "--json"]] {
            let answer = s.run(&arguments).await.json();
            assert_eq!((&answer["answer"], &answer["notes"]), (&json!("Good morning."), &json!([])));
            assert!(answer["sources"].is_array());
            assert_has(answer["model"].as_str().unwrap(), model::NAME);
        }
    })
    .await;
}

#[tokio::test]
async fn a_piped_chat_takes_a_turn_a_line_and_keeps_its_history() {
    scenario(async |s| {
        s.model.says("Hello, Olive.");
        s.model.says("You are Olive.");
        let printed = s.run_with_input(&["chat"], "I am Olive\n\nWho am I?\n").await.ok();

        assert_has(&printed, "Hello, Olive.");
        assert_has(&printed, "You are Olive.");
        assert_has(&s.model.last_prompt().history(), "I am Olive");
    })
    .await;
}

#[tokio::test]
async fn a_chat_runs_commands_as_a_shell_would() {
    scenario(async |s| {
        s.write("my notes/jam.md", "Quince jam needs lemon.");
        s.write("pickles.md", "Pickles need dill.");
        s.model.says("It maps names.");
        let lines = "/help\n/remember Olive's cat isn't grey\n/index \"my notes\" ~/pickles.md --no-wait\n/team\n\
                     /search --help\n/etc/hosts is what?\n/quit\n/nonesuch\n";
        let chat = s.run_with_input(&["chat"], lines).await;
        for printed in ["Indexed 2 files", "council", "--deep", "It maps names."] {
            assert_has(&chat.ok(), printed);
        }
        assert_has(&chat.stderr, "/today");
        assert_lacks(&chat.stderr, "/setup");
        assert_eq!(s.facts().await, ["Olive's cat isn't grey"]);

        let chat = s.run_with_input(&["chat"], "/nonesuch\n/setup\n/chat\n/search\n/memory --json\n").await;
        for complaint in ["no command /nonesuch", "`matins setup` in a shell", "`matins chat` in a shell", "<QUERY>"] {
            assert_has(&chat.failed(), complaint);
        }
        assert_has(&chat.stdout, r#""text":"Olive's cat"#);
        assert_eq!(s.model.call_count(), 1);
    })
    .await;
}

#[tokio::test]
async fn fetching_the_models_says_when_they_are_ready() {
    scenario(async |s| assert_has(&s.run(&["fetch-models"]).await.ok(), "are ready")).await;
}

#[tokio::test]
async fn a_check_of_the_settings_names_what_has_no_effect_in_the_files_language() {
    scenario(async |s| {
        let names = "[memory]\nsensitive_topics = ['Health', 'helth']\n\
                     [budget.people]\nGuest = { daily = 1 }\n1 = { daily = 1 }\nMinna = { daily = 1 }\n";
        s.write("other.toml", names);
        let checked = s.run(&["settings", "check", "other.toml", "--json"]).await.json();
        let [topic, person] = &checked["remarks"].as_array().unwrap()[..] else { panic!("{checked}") };
        assert_has(topic.as_str().unwrap(), "\"helth\", which is no topic");
        assert_has(person.as_str().unwrap(), "\"Minna\", which is no role");

        s.write("other.toml", format!("language = 'ko'\n{names}"));
        let checked = s.run(&["settings", "check", "other.toml"]).await;
        assert_lacks(&checked.ok(), "is valid");
        assert_has(&checked.stderr, "helth");
        assert_lacks(&checked.stderr, "no topic");

        std::fs::remove_file(s.path("data/matins.toml")).unwrap();
        assert_has(&s.run(&["settings", "check"]).await.ok(), "the defaults apply");
        assert_has(&s.run(&["settings", "check", "missing.toml"]).await.failed(), "missing.toml");
    })
    .await;
}

#[tokio::test]
async fn a_chat_on_a_terminal_edits_lines_and_recalls_them_next_time() {
    scenario(async |s| {
        s.model.always(|_| Step::says("Good morning."));
        // Backspace and the start-of-line key, then the up arrow in a second process.
        for keys in ["therx\x7fe\x01Hello \r", "\x1b[A\r"] {
            let mut chat = s.start_on_terminal(&["chat"]);
            chat.prints(PROMPT_READY, 1).await;
            chat.types(keys);
            chat.prints("morning", 1).await;
            chat.prints(PROMPT_READY, 2).await;
            chat.types("\x04");
            chat.finish().await.ok();
            assert_has(s.model.last_prompt().words(), "Hello there");
        }
        assert_eq!(s.model.call_count(), 2);
    })
    .await;
}

#[tokio::test]
async fn matins_alone_on_a_terminal_serves_and_prompts() {
    scenario(async |s| {
        let mut matins = s.start_on_terminal(&[]);
        matins.prints(PROMPT_READY, 1).await;
        s.model.says("Good morning.");
        matins.types("Hello\r");
        matins.prints("morning", 1).await;

        matins_tests::eventually("Discord", async || s.status().await["discord"] == "connected").await;
        assert_eq!(s.status().await["serving"], true);
    })
    .await;
}

#[tokio::test]
async fn status_and_usage_report_on_a_fresh_folder() {
    scenario(async |s| {
        let status = s.status().await;
        assert_eq!((&status["serving"], &status["discord"]), (&json!(false), &json!("off")));
        assert_eq!(status["memory"]["files"], 0);
        assert_has(&status["model"]["models"].to_string(), model::NAME);
        assert_has(&s.run(&["status"]).await.ok(), model::NAME);
        assert_eq!(s.run(&["usage", "--json"]).await.json(), json!([]));
        assert_eq!(s.search("anything").await, "");
    })
    .await;
}

#[tokio::test]
async fn only_its_owner_can_read_the_data_folder() {
    scenario(async |s| {
        s.status().await;
        assert_eq!(s.home().metadata().unwrap().permissions().mode() & 0o777, 0o700);
    })
    .await;
}

#[tokio::test]
async fn an_unknown_setting_is_an_error_with_its_line() {
    scenario(async |s| {
        s.settings("language = \"en\"\n\ntimezome = \"Europe/Berlin\"\n");
        let complaint = s.run(&["status"]).await.failed();
        for named in ["matins.toml", "timezome", "line 3"] {
            assert_has(&complaint, named);
        }
    })
    .await;
}

#[tokio::test]
async fn secrets_are_read_from_the_data_folder() {
    scenario(async |s| {
        s.unset_env("DISCORD_TOKEN");
        s.unset_env(model::KEY_VARIABLE);
        s.write("data/.env", format!("DISCORD_TOKEN={}\n{}={}\n", discord::TOKEN, model::KEY_VARIABLE, model::KEY));
        s.serve().await;
        s.model.says("Hello.");
        s.owner.says(DM, "Hello");
        assert_eq!(s.discord.reply(DM).await.text, "Hello.");
    })
    .await;
}

#[tokio::test]
async fn a_broken_secrets_file_is_reported_without_its_content() {
    scenario(async |s| {
        s.write("data/.env", "DISCORD_TOKEN 'hunter2\n");
        let complaint = s.run(&["status"]).await.failed();
        assert_has(&complaint, ".env");
        assert_lacks(&complaint, "hunter2");
    })
    .await;
}
