//! Backups, restoring one, and data of other versions.

use matins_tests::discord::DM;
use matins_tests::{assert_has, assert_lacks, optional_program, scenario};
use serde_json::json;

#[tokio::test]
async fn a_restore_keeps_what_it_replaces_and_replays_nothing() {
    scenario(async |s| {
        s.remember("The spare key is under the gnome").await;
        s.remember("The cat is called Biscuit").await;
        s.job("mine", "schedule = '0 0 1 1 *'\ncommand = 'true'");
        s.serve().await;
        s.pair(&s.family, "family").await;
        s.model.calls("host_command", json!({ "command": "echo >> ~/ran" }));
        s.owner.says(DM, "Do it");
        let question = s.discord.question(DM, "Approve").await;
        s.run(&["backup"]).await.ok();
        s.model.says("Done.");
        s.owner.clicks(question.id, "Approve").await;
        s.discord.reply(DM).await;
        s.converse(&s.owner, DM, "A later question").await;
        assert_has(&s.run(&["forget", "--yes", "gnome"]).await.ok(), "backups still hold it");
        s.run(&["people", "revoke", "2"]).await.ok();
        let later = s.remember("A later fact").await;
        assert_has(&s.run(&["restore"]).await.failed(), "Stop it");
        s.take_server().terminate().await.ok();
        let restored = s.run(&["restore", "--json"]).await.json();
        assert!(std::path::Path::new(restored["replaced"].as_str().unwrap()).join("matins.db").exists());
        assert_eq!(s.facts().await, ["The cat is called Biscuit"]);
        assert_eq!(s.files_holding("gnome"), Vec::<std::path::PathBuf>::new());
        assert_eq!(s.run(&["people", "--json"]).await.json().as_array().unwrap().len(), 1);
        assert_eq!(s.run(&["approvals", "--json"]).await.json(), json!([]));
        assert_ne!(s.remember("Another fact").await, later);
        assert_has(&s.run(&["jobs"]).await.ok(), "mine");
        s.serve().await;
        assert_eq!(s.converse(&s.owner, DM, "And now?").await.words(), "And now?");
        assert_eq!(s.read("ran"), "\n");
    })
    .await;
}

#[tokio::test]
async fn one_for_an_age_key_opens_with_age_itself_and_on_a_new_machine() {
    scenario(async |s| {
        let (Some(keygen), Some(age)) = (optional_program("age-keygen"), optional_program("age")) else { return };
        s.start_other(&keygen, &["-o", "key"]).finish().await.ok();
        let recipient = s.start_other(&keygen, &["-y", "key"]).finish().await.ok();
        s.add_settings(&format!("[backup]\nfolder = '~/vault'\nrecipient = '{}'", recipient.trim()));
        s.write("data/.env", "SOME_KEY=a-key-worth-keeping");
        s.remember("The cat is called Biscuit").await;
        s.remember("The spare key is under the gnome").await;
        let path = s.run(&["backup", "--json"]).await.json()["path"].as_str().unwrap().to_owned();
        s.start_other(&age, &["--decrypt", "--identity", "key", "--output", "plain.tar.gz", &path]).finish().await.ok();
        s.run(&["forget", "--yes", "gnome"]).await.ok();
        std::fs::remove_dir_all(s.home()).unwrap();
        assert_has(&s.run(&["restore", &path]).await.failed(), "encrypted");
        let restored = s.run(&["restore", &path, "--identity", "key"]).await.ok();
        assert_has(&restored, "Restored the backup");
        assert_lacks(&restored, "replaced");
        assert_eq!(s.facts().await, ["The cat is called Biscuit"]);
        assert_has(&s.read("data/.env"), "worth-keeping");
    })
    .await;
}

#[tokio::test]
async fn a_plain_one_has_no_keys_and_a_damaged_one_changes_nothing() {
    scenario(async |s| {
        s.write("data/.env", "SOME_KEY=a-key-worth-keeping");
        let path = s.run(&["backup", "--json"]).await.json()["path"].as_str().unwrap().to_owned();
        assert_lacks(&s.start_other(&matins_tests::program("tar"), &["-tf", &path]).finish().await.ok(), ".env");
        s.remember("A later fact").await;
        let bytes = std::fs::read(&path).unwrap();
        std::fs::write(&path, &bytes[..bytes.len() - 6]).unwrap();
        assert_has(&s.run(&["restore", &path]).await.failed(), "damaged");
        assert_eq!(s.facts().await, ["A later fact"]);
    })
    .await;
}

#[tokio::test]
async fn a_database_that_cannot_be_read_is_replaced_from_a_backup_with_a_passphrase() {
    scenario(async |s| {
        s.write("data/.env", "MATINS_BACKUP_PASSPHRASE=seven-swans-swimming");
        s.remember("The cat is called Biscuit").await;
        assert_eq!(s.run(&["backup", "--json"]).await.json()["encrypted"], true);
        s.write("data/matins.db", "rubbish".repeat(1000));
        assert_has(&s.run(&["doctor"]).await.failed(), "matins restore");
        s.run(&["restore"]).await.ok();
        assert_has(&s.search("pet").await, "Biscuit");
    })
    .await;
}

#[tokio::test]
async fn a_snapshot_precedes_a_migration_and_newer_data_is_left_untouched() {
    scenario(async |s| {
        s.write("data/matins.db", std::fs::read(matins_tests::repository().join("tests/data/0.1.0.db")).unwrap());
        let snapshots = s.run(&["backup", "--list", "--json"]).await.json();
        assert_has(snapshots[0]["path"].as_str().unwrap(), "before-upgrade");
        s.alter_database("INSERT INTO _sqlx_migrations VALUES (9999, 'later', 0, 1, x'00', 0)").await;
        let before = std::fs::read(s.home().join("matins.db")).unwrap();
        assert_has(&s.run(&["status"]).await.failed(), "newer version");
        assert!(before == std::fs::read(s.home().join("matins.db")).unwrap());
        s.run(&["restore"]).await.ok();
        assert_eq!(s.facts().await.len(), 2);
    })
    .await;
}
