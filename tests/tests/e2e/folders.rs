//! Indexed folders stay current, private and whole.

use std::fs;

use matins_tests::discord::GENERAL;
use matins_tests::model::Step;
use matins_tests::{Scene, assert_has, assert_lacks, eventually, scenario};

async fn comes_to_find(s: &Scene, word: &str, file: &str) {
    eventually(
        &format!("{word} to be in {file} alone"),
        async || matches!(&s.sources(&[word]).await[..], [only] if only.ends_with(file)),
    )
    .await;
}

async fn comes_to_lose(s: &Scene, word: &str) {
    eventually(&format!("{word} to be gone"), async || !s.search(word).await.contains(word)).await;
}

fn rename(s: &Scene, from: &str, to: &str) {
    fs::rename(s.path(from), s.path(to)).unwrap();
}

async fn serve_notes(s: &mut Scene) {
    // With no embedder a search finds its word or nothing, which keeps these tests exact.
    s.add_settings("[embedder]\nprovider = \"none\"");
    s.write("notes/garden.md", "quince");
    s.run(&["index", "notes"]).await.ok();
    s.serve().await;
}

#[tokio::test]
async fn edits_atomic_saves_renames_and_deletions_are_followed() {
    scenario(async |s| {
        serve_notes(s).await;
        s.write("notes/garden.md", "medlar");
        comes_to_find(s, "medlar", "garden.md").await;
        comes_to_lose(s, "quince").await;

        s.write("notes/.garden.md.swp", "damson");
        rename(s, "notes/.garden.md.swp", "notes/garden.md");
        comes_to_find(s, "damson", "garden.md").await;

        rename(s, "notes/garden.md", "notes/orchard.md");
        comes_to_find(s, "damson", "orchard.md").await;

        fs::remove_file(s.path("notes/orchard.md")).unwrap();
        comes_to_lose(s, "damson").await;
    })
    .await;
}

#[tokio::test]
async fn new_and_renamed_folders_are_followed_too() {
    scenario(async |s| {
        serve_notes(s).await;
        s.write("notes/trees/old/pear.md", "perry");
        comes_to_find(s, "perry", "trees/old/pear.md").await;
        rename(s, "notes/trees", "notes/fruit");
        comes_to_find(s, "perry", "fruit/old/pear.md").await;
        s.write("notes/fruit/old/pear.md", "cider");
        comes_to_find(s, "cider", "fruit/old/pear.md").await;
        fs::remove_dir_all(s.path("notes/fruit")).unwrap();
        comes_to_lose(s, "cider").await;
    })
    .await;
}

#[tokio::test]
async fn a_single_file_is_followed_through_an_atomic_save() {
    scenario(async |s| {
        serve_notes(s).await;
        s.index("desk/list.txt", "lemons").await;
        s.write("desk/other.txt", "walnuts");
        s.write("desk/list.txt~", "capers");
        rename(s, "desk/list.txt~", "desk/list.txt");
        comes_to_find(s, "capers", "list.txt").await;
        assert_eq!(s.search("walnuts").await, "");
    })
    .await;
}

#[tokio::test]
async fn what_changed_while_matins_was_down_is_reconciled_at_start() {
    scenario(async |s| {
        serve_notes(s).await;
        s.kill().await;
        s.write("notes/shed.md", "trowel");
        fs::remove_file(s.path("notes/garden.md")).unwrap();
        s.serve().await;
        comes_to_find(s, "trowel", "shed.md").await;
        comes_to_lose(s, "quince").await;
    })
    .await;
}

#[tokio::test]
async fn ignored_hidden_and_key_files_stay_out_and_a_new_rule_takes_a_file_out() {
    scenario(async |s| {
        s.write("notes/.gitignore", "build/\n");
        let key = "-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMwAAAAtzc2gtZW\n-----END OPENSSH PRIVATE KEY-----";
        for (file, text) in [("build/out.md", ""), (".hidden/a.md", ""), ("credentials.json", ""), ("server.pem", ""), ("pasted.txt", key)] {
            s.write(&format!("notes/{file}"), format!("hush\n{text}"));
        }
        serve_notes(s).await;
        assert_eq!(s.search("hush").await, "");
        s.write("notes/.gitignore", "build/\ngarden.md\n");
        comes_to_lose(s, "quince").await;
    })
    .await;
}

#[tokio::test]
async fn a_named_folder_is_indexed_although_the_one_above_ignores_everything() {
    scenario(async |s| {
        s.write(".gitignore", "*\n");
        serve_notes(s).await;
        assert_has(&s.search("quince").await, "quince");
    })
    .await;
}

#[tokio::test]
async fn an_unmounted_folder_is_reported_and_kept_until_it_returns() {
    scenario(async |s| {
        serve_notes(s).await;
        // A mount point is an empty folder of another identity.
        rename(s, "notes", "elsewhere");
        fs::create_dir(s.path("notes")).unwrap();
        eventually("a report", async || s.run(&["status"]).await.ok().contains("unmounted")).await;
        s.restart().await;
        assert_has(&s.run(&["index", "notes"]).await.failed(), "unmounted");
        assert_has(&s.search("quince").await, "quince");

        s.write("elsewhere/shed.md", "trowel");
        rename(s, "elsewhere", "notes");
        comes_to_find(s, "trowel", "shed.md").await;
        eventually("the report to go", async || !s.run(&["status"]).await.ok().contains("unmounted")).await;
    })
    .await;
}

#[tokio::test]
async fn a_folder_can_be_removed_even_after_it_is_gone() {
    scenario(async |s| {
        serve_notes(s).await;
        rename(s, "notes", "elsewhere");
        assert_has(&s.run(&["index", "--remove", "notes"]).await.ok(), "No longer followed");
        assert_eq!(s.search("quince").await, "");
        assert_has(&s.run(&["index", "--remove", "notes"]).await.failed(), "not indexed");
    })
    .await;
}

#[tokio::test]
async fn only_a_shared_folder_is_used_in_a_shared_channel() {
    scenario(async |s| {
        s.write("house/boiler.md", "The boiler's serial number is ZX4471.");
        s.write("house/mine/boiler.md", "The boiler's hiding place holds QP9032.");
        s.run(&["index", "house/mine"]).await.ok();
        s.serve().await;
        s.model.always(|_| Step::says("Noted."));
        for (options, is_shared) in [(&[][..], false), (&["--share"], true), (&[], false)] {
            s.run(&[&["index", "house"], options].concat()).await.ok();
            s.owner.says(GENERAL, "@matins what is the boiler's serial number?");
            s.discord.reply(GENERAL).await;
            assert_eq!(s.model.last_prompt().text().contains("ZX4471"), is_shared);
            assert_lacks(&s.model.last_prompt().text(), "QP9032");
        }
    })
    .await;
}

#[tokio::test]
async fn a_private_folder_inside_a_shared_one_stays_private_when_it_is_renamed() {
    scenario(async |s| {
        s.write("notes/mine/safe.md", "The safe opens with QP9032.");
        s.run(&["index", "--no-wait", "notes/mine"]).await.ok();
        serve_notes(s).await;
        s.run(&["index", "--share", "notes"]).await.ok();
        rename(s, "notes/mine", "notes/own");
        comes_to_find(s, "QP9032", "own/safe.md").await;
        s.write("notes/own/key.md", "The safe's spare key is ZX4471.");
        comes_to_find(s, "ZX4471", "own/key.md").await;

        s.model.says("I don't know.");
        s.owner.says(GENERAL, "@matins the safe opens with which spare key?");
        s.discord.reply(GENERAL).await;
        assert_lacks(s.model.last_prompt().context(), "[1]");
        assert_has(&s.run(&["index", "--remove", "notes/own"]).await.failed(), "share");
    })
    .await;
}

#[tokio::test]
async fn a_rule_from_above_holds_even_if_it_leaves_the_folder_nothing() {
    scenario(async |s| {
        s.write(".gitignore", "diary.md\n");
        s.write("desk/diary.md", "hush");
        s.run(&["index", "desk"]).await.failed();
        assert_eq!(s.search("hush").await, "");
    })
    .await;
}
