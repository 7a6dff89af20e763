//! The fixed wording in Korean.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use matins_tests::discord::{Call, DM};
use matins_tests::{assert_has, assert_lacks, files_under, repository, scenario};
use serde_json::json;

const KOREAN: &str = "language = \"ko\"";

/// The text of each of a language's files.
fn files(language: &str) -> Vec<String> {
    let paths = files_under(&repository().join("config/locales").join(language));
    paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}

/// Each key with its text.
fn wording(language: &str) -> BTreeMap<String, String> {
    let (mut entries, mut key) = (BTreeMap::<_, String>::new(), String::new());
    for mut line in files(language).join("\n").lines().filter(|line| !line.starts_with('#')) {
        if line.starts_with(|first: char| first.is_ascii_alphabetic()) {
            let (name, text) = line.split_once('=').unwrap();
            (key, line) = (name.trim().to_owned(), text);
        }
        if !line.is_empty() {
            entries.entry(key.clone()).or_default().push_str(line);
        }
    }
    entries
}

fn placeholders(text: &str) -> BTreeSet<&str> {
    let names = text.split("{ $").skip(1).filter_map(|rest| rest.split([' ', '{', '}']).next());
    names.filter(|name| !name.is_empty()).collect()
}

#[test]
fn both_languages_have_the_same_keys_and_placeholders() {
    let (english, korean) = (wording("en"), wording("ko"));
    assert_eq!(placeholders(&english["job-added"]), ["name", "when"].into());
    let keys: BTreeSet<_> = english.keys().chain(korean.keys()).collect();
    let differs =
        |key: &&String| english.get(*key).map(|it| placeholders(it)) != korean.get(*key).map(|it| placeholders(it));
    let different: Vec<_> = keys.into_iter().filter(differs).collect();
    assert!(different.is_empty(), "missing from one language, or with other placeholders: {different:?}");
}

#[test]
fn every_korean_file_says_that_a_model_translated_it() {
    assert_eq!(files("ko").len(), files("en").len());
    for file in files("ko") {
        assert_has(file.lines().next().unwrap(), "### Translated from English by a language model");
    }
}

#[test]
fn what_is_stored_matched_or_drawn_is_the_same_in_both_languages() {
    let (english, korean) = (wording("en"), wording("ko"));
    let is_fixed = |key: &&String| {
        ["author-matins", "wiki-earlier", "scope-any-arguments", "import-plan-done"].contains(&key.as_str())
            || ["chart-", "usage-chart-", "read-label-"].iter().any(|start| key.starts_with(start))
    };
    for key in english.keys().filter(is_fixed) {
        assert_eq!(korean[key], english[key], "{key}");
    }
}

#[tokio::test]
async fn the_terminal_speaks_the_language_of_the_settings_or_else_english() {
    scenario(async |s| {
        for (setting, wanted) in [
            (KOREAN, "결정을 기다리는 일이 없어요."),
            ("language = \"ko-KR\"", "결정을 기다리는 일이 없어요."),
            ("language = \"kok\"", "Nothing waits for your decision."),
            ("", "Nothing waits for your decision."),
        ] {
            let path = s.home().join("matins.toml");
            let usual = fs::read_to_string(&path).unwrap();
            s.prepend_setting(setting);
            assert_has(&s.run(&["approvals"]).await.ok(), wanted);
            fs::write(path, usual).unwrap();
        }
    })
    .await;
}

#[tokio::test]
async fn a_command_that_only_talks_to_a_serving_matins_speaks_korean_too() {
    scenario(async |s| {
        s.prepend_setting(KOREAN);
        s.serve().await;
        s.write("note.txt", "수도 밸브는 세탁기 뒤에 있다.");
        // The command words the first of these itself, and the serving process the second.
        assert_has(&s.run(&["index", "note.txt"]).await.ok(), "파일 1개를 색인했어요");
        assert_has(&s.run(&["jobs", "run", "tea"]).await.failed(), "tea 작업은 없어요.");
    })
    .await;
}

#[tokio::test]
async fn discord_gets_its_commands_buttons_and_replies_in_korean() {
    scenario(async |s| {
        s.serve().await;
        let in_english = s.discord.commands().await;
        s.prepend_setting(KOREAN);
        s.restart().await;
        s.discord.received(Call::SyncCommands, 2).await;
        assert_eq!(s.discord.commands().await, in_english);

        let status = s.owner.runs(DM, "status", &[]).await;
        assert_has(&status, "Discord에 연결되어 있어요.");
        assert_lacks(&status, "is serving");
        // The example that the option's description gives.
        let reminder = s.owner.runs(DM, "remind", &[("text", "in 20 minutes to 빵 꺼내기")]).await;
        assert_has(&reminder, "에 알려 드릴게요: 빵 꺼내기");

        s.model.calls("host_command", json!({ "command": "echo hello" }));
        s.owner.says(DM, "실행해 줘");
        let question = s.discord.question(DM, "승인").await;
        assert_eq!(question.buttons(), ["승인", "거절", "항상 허용"]);
        s.model.says("끝났어요.");
        s.owner.clicks(question.id, "승인").await;
        let written =
            s.discord.settles(DM, "the receipt", |all| all.iter().any(|it| it.text.contains("실행 기록 1"))).await;
        assert_has(&written.last().unwrap().text, "끝났어요.");
    })
    .await;
}
