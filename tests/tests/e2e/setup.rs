//! `matins setup`, the first DM, and what describes the settings and the commands.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use matins_tests::discord::{BOT, Call, DM, Fault, TOKEN};
use matins_tests::model::{KEY, KEY_VARIABLE, NAME, Protocol, Step};
use matins_tests::{Scene, Site, assert_has, assert_lacks, eventually, program, repository, scenario};
use serde_json::Value;

/// Begins each question.
const ASKED: &str = "› ";

/// No settings, no secrets, and a service manager that only notes what it is told.
fn empty_home(s: &mut Scene) {
    fs::remove_dir_all(s.home()).unwrap();
    s.unset_env("DISCORD_TOKEN");
    s.unset_env(KEY_VARIABLE);
    for name in ["systemctl", "loginctl", "launchctl"] {
        let (log, broken) = (s.path("manager.log"), s.path("manager-is-broken"));
        s.write(&format!("bin/{name}"), format!("#!/bin/sh\necho \"$*\" >> {log:?}\ntest ! -e {broken:?}\n"));
        fs::set_permissions(s.path(&format!("bin/{name}")), fs::Permissions::from_mode(0o755)).unwrap();
    }
    s.set_env("PATH", format!("{}:/usr/bin:/bin", s.path("bin").display()));
}

fn files(s: &Scene) -> [String; 2] {
    ["matins.toml", ".env"].map(|name| fs::read_to_string(s.home().join(name)).unwrap_or_default())
}

#[tokio::test]
async fn five_answers_lead_from_an_empty_home_to_the_first_reply() {
    scenario(async |s| {
        empty_home(s);
        let (site, key) = (Site::start().await, format!("sk-ant-{KEY}"));
        site.page("/", "application/json", "{}");
        s.model.says("OK");
        let (mut setup, topic) = (s.start_on_terminal(&["setup"]), format!("{}/heron-topic", site.origin));
        for (answer, number) in [TOKEN, &key, &topic, "~/elsewhere", ""].into_iter().zip(1..) {
            setup.prints(ASKED, number).await;
            setup.types(&format!("{answer}\n"));
        }
        setup.prints("runs as a service", 1).await;
        let screen = setup.finish().await.ok();

        assert_eq!(screen.matches(ASKED).count(), 5, "{screen}");
        for said in ["token of Matins", &format!("client_id={BOT}"), "anthropic/", "$5 a day and $50", "through ntfy"] {
            assert_has(&screen, said);
        }
        assert_lacks(&screen, "intent is off");
        let [settings, secrets] = files(s);
        for secret in [TOKEN, &key, &topic] {
            assert_lacks(&format!("{screen}{settings}"), secret);
            assert_has(&secrets, secret);
        }
        assert_eq!(s.home().join(".env").metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert_has(&site.receives("Test alert from Matins").await, "heron-topic");
        assert_has(&settings, &s.path("elsewhere").display().to_string());
        assert_has(&s.read("manager.log"), if cfg!(target_os = "macos") { "bootstrap" } else { "restart matins" });

        s.serve().await;
        let welcome = s.discord.notice(DM).await.words();
        assert!(["1. ", "2. ", "3. "].iter().all(|number| welcome.contains(number)), "{welcome}");
        s.model.says("Good morning.");
        s.owner.says(DM, "Hello");
        assert_has(&s.discord.reply(DM).await.text, "Good morning.");
    })
    .await;
}

#[tokio::test]
async fn a_script_can_be_run_again_and_keeps_what_was_written_by_hand() {
    scenario(async |s| {
        empty_home(s);
        let by_hand = "# Mine\ntimezone = \"Europe/Berlin\" # home\n# Asleep\nalerts = { quiet_hours = \"22-7\" }\n\n\
            [budget]\ndaily = 1 # frugal\n\n# The spare\n[[models]]\nprovider = \"builtin\"\n";
        s.settings(by_hand);
        s.write("data/.env", "# Keys\nexport DISCORD_TOKEN=an-earlier-token\nOTHER=\"as it was\"");
        let site = Site::start().await;
        s.set_env("MATINS_PUSH_ADDRESS", site.page("/hook", "text/plain", ""));
        s.set_env("DISCORD_TOKEN", TOKEN);
        s.set_env(KEY_VARIABLE, KEY);
        s.model.always(|_| Step::says("OK"));
        let line = format!(
            "setup --yes --json --no-service --provider openai --model {NAME} --model-url {}/v1 \
             --key-env {KEY_VARIABLE} --daily-cap 2.5 --push webhook --backup-folder kept",
            s.model.origin()
        );
        let arguments: Vec<_> = line.split(' ').collect();

        let report = s.run(&arguments).await.json().to_string();
        assert_has(&report, &format!("openai/{NAME} answers"));
        assert_has(&report, "$2.5 a day and $50 a month");
        let first = files(s);
        for kept in ["# Mine\n", "# home\n", "# Asleep\n", "22-7", "daily = 2.5 # frugal\n", "# The spare\n[[models]]"]
        {
            assert_has(&first[0], kept);
        }
        assert!(first[1].starts_with(&format!("# Keys\nDISCORD_TOKEN='{TOKEN}'\nOTHER=\"as it was\"\n")));
        assert_has(&first[1], KEY);

        s.run(&arguments).await.ok();
        assert_eq!(files(s), first);
        assert_eq!(site.requests().len(), 2);

        for name in ["MATINS_PUSH_ADDRESS", "DISCORD_TOKEN", KEY_VARIABLE] {
            s.unset_env(name);
        }
        let again = s.run_with_input(&["setup"], "n\n").await;
        assert_has(&again.ok(), "matins serve");
        assert_eq!((again.stderr.matches(ASKED).count(), files(s)), (1, first));
        assert!(!s.path("manager.log").exists());
    })
    .await;
}

#[tokio::test]
async fn the_first_dm_is_sent_once_and_outlasts_a_refusal() {
    scenario(async |s| {
        s.model.always(|_| Step::says("OK"));
        let setup = ["setup", "--yes", "--no-service"];
        s.run(&setup).await.ok();
        s.discord.inject(Call::Post, Fault::Status(403));
        s.serve().await;
        s.server().logs("could not be welcomed", 1).await;
        s.restart().await;
        assert_has(&s.discord.notice(DM).await.words(), "Three things to try");

        let is_settled =
            async |s: &Scene| eventually("the welcome", async || !s.path("data/.welcome-due").exists()).await;
        is_settled(s).await;
        s.run(&setup).await.ok();
        s.discord.expire_nonces();
        s.restart().await;
        is_settled(s).await;
        assert_eq!(s.discord.written(DM).len(), 1);
    })
    .await;
}

#[tokio::test]
async fn a_wrong_token_is_asked_for_again_and_a_missing_intent_and_ollama_are_found() {
    scenario(async |s| {
        empty_home(s);
        s.discord.set_portal(0);
        s.model.installs(NAME);
        s.model.says("OK");
        let mut setup = s.start_on_terminal(&["setup"]);
        for (answer, number) in ["a-mistyped-token", TOKEN, "", "", "n"].into_iter().zip(1..) {
            setup.prints(ASKED, number).await;
            setup.types(&format!("{answer}\n"));
        }
        setup.prints("matins serve", 1).await;
        let screen = setup.finish().await.ok();

        for said in ["refused the token", "intent is off", &format!("/{BOT}/bot"), &format!("ollama/{NAME} answers")] {
            assert_has(&screen, said);
        }
        assert_lacks(&(screen + &files(s)[1]), "mistyped");
        assert_has(&files(s)[0], "provider = \"ollama\"");
    })
    .await;
}

#[tokio::test]
async fn what_fails_its_trial_is_not_saved() {
    scenario(async |s| {
        empty_home(s);
        assert_has(&s.run(&["setup", "--yes"]).await.failed(), "DISCORD_TOKEN");
        assert_has(&s.run_with_input(&["setup"], "a-mistyped-token\n").await.failed(), "refused the token");
        assert_has(&s.run(&["setup"]).await.failed(), "for want of an answer");
        let site = Site::start().await;
        let unheard = format!("\n{}/topic\n", site.origin);
        for (input, cause) in [
            ("not-a-vendors-key\n", "sent nowhere"),
            ("sk-ant-a-wrong-key\n", "did not answer"),
            (&unheard, "route was not saved"),
            ("\nno address\n", "http"),
            ("\n\nrelative/folder\n", "path"),
            ("\n\n~/bin/systemctl/folder\n", "cannot be written"),
            ("\n\n\n", "for want of an answer"),
        ] {
            let said = s.run_with_input(&["setup", "--no-discord"], input).await.failed();
            assert_has(said.trim_end().lines().last().unwrap(), cause);
            assert_lacks(&files(s).concat(), "wrong-key");
            assert_eq!(files(s)[0], "", "after {input:?}");
        }
        assert!(!s.path("manager.log").exists());
        let quiet = ["setup", "--yes", "--no-discord"];
        let key_as_name = s.run(&[&quiet[..], &["--provider", "openai", "--key-env", "sk-1234"]].concat()).await;
        assert_has(&key_as_name.failed(), "never the key itself");
        s.run(&[&quiet[..], &["--daily-cap=-1"]].concat()).await.failed();
        assert_eq!(files(s)[0], "");

        s.write("manager-is-broken", "");
        assert_has(&s.run(&quiet).await.failed(), "`matins serve` starts Matins without a service");
    })
    .await;
}

#[tokio::test]
async fn a_model_that_fails_leaves_a_serving_matins_as_it_was() {
    scenario(async |s| {
        s.serve().await;
        let before = files(s);
        let other = s.add_model(Protocol::Ollama).await;
        s.settings(&before[0]);
        other.always(|_| Step::status(404));
        s.model.always(|_| Step::says("Still here."));
        let line = format!(
            "setup -y --no-discord --no-service --provider ollama --model absent --model-url {}",
            other.origin()
        );
        assert_has(&s.run(&line.split(' ').collect::<Vec<_>>()).await.failed(), "did not answer");
        assert_eq!(files(s), before);
        s.owner.says(DM, "Hello");
        assert_has(&s.discord.reply(DM).await.text, "Still here.");
    })
    .await;
}

#[tokio::test]
async fn the_committed_schema_is_the_generated_one() {
    scenario(async |s| {
        let committed = fs::read_to_string(repository().join("config/matins.schema.json")).unwrap();
        let committed: Value = serde_json::from_str(&committed).unwrap();
        let generated = s.run(&["settings", "schema"]).await.json();
        assert!(generated == committed, "run: matins settings schema > config/matins.schema.json");
        assert_lacks(&generated.to_string(), "null");
    })
    .await;
}

#[tokio::test]
async fn the_example_parses_and_shows_every_table() {
    scenario(async |s| {
        let example = s.run(&["settings", "example"]).await.ok();
        s.write("example.toml", &example);
        assert_has(&s.run(&["settings", "check", "example.toml"]).await.ok(), "is valid");
        let (shown, schema) = (example.parse::<toml::Table>().unwrap(), s.run(&["settings", "schema"]).await.json());
        let missing: Vec<_> =
            schema["properties"].as_object().unwrap().keys().filter(|key| !shown.contains_key(*key)).collect();
        assert!(missing.is_empty(), "the example lacks {missing:?}");

        s.settings("tokn = \"a-misplaced-secret\"");
        let said = s.run(&["settings", "check"]).await.failed();
        assert_has(&said, "tokn");
        assert_lacks(&said, "misplaced");
        s.settings("[backup]\nrecipient = \"age1\"");
        assert_has(&s.run(&["settings", "check"]).await.failed(), "age public key");
    })
    .await;
}

#[tokio::test]
async fn bash_completes_commands_and_flags() {
    scenario(async |s| {
        s.write("completions", s.run(&["completions", "bash"]).await.ok());
        let completed = async |before: &str, word: &str| {
            let script = format!(
                ". ./completions; COMP_WORDS=({before} {word}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); \
                 _matins matins {word} {}; echo \"${{COMPREPLY[*]}}\"",
                before.rsplit(' ').next().unwrap()
            );
            s.start_other(&program("bash"), &["--norc", "-c", &script]).finish().await.ok()
        };
        assert_eq!(completed("matins", "serv").await, "serve service\n");
        assert_eq!(completed("matins setup", "--back").await, "--backup-folder\n");
        assert_has(&s.run(&["completions", "zsh"]).await.ok(), "#compdef matins");
        assert_has(&s.run(&["completions", "fish"]).await.ok(), "complete -c matins");
    })
    .await;
}
