//! The record of what tools did.

use matins_tests::{assert_has, scenario};
use serde_json::json;

#[tokio::test]
async fn an_edit_or_a_removal_is_found() {
    let cases = [
        (
            "DROP TRIGGER ledger_is_not_changed; UPDATE ledger SET tool = 'other' WHERE id = 2",
            "Entry 2 of the ledger has been edited",
        ),
        ("DROP TRIGGER ledger_is_not_cut; DELETE FROM ledger WHERE id = 3", "Entry 3 of the ledger has been removed"),
        ("DROP TRIGGER ledger_is_not_cut; DELETE FROM ledger WHERE id = 6", "Entry 6 of the ledger has been removed"),
        (
            "DROP TRIGGER ledger_is_not_cut; DELETE FROM ledger WHERE id > 3; UPDATE sqlite_sequence SET seq = 3 WHERE name = 'ledger'",
            "Entry 4",
        ),
    ];
    for (tampering, finding) in cases {
        scenario(async |s| {
            s.shell("true").await;
            s.shell("false").await;
            assert_has(&s.run(&["ledger", "verify"]).await.ok(), "intact: 6 entries");
            s.alter_database(tampering).await;
            assert_has(&s.run(&["ledger", "verify"]).await.failed(), finding);
            s.shell("true").await;
            assert_has(&s.run(&["ledger", "verify"]).await.failed(), finding);
        })
        .await;
    }
}

#[tokio::test]
async fn what_an_action_held_can_be_forgotten_and_the_ledger_stays_intact() {
    scenario(async |s| {
        s.model.calls("write_file", json!({ "path": "a.txt", "content": "Zorblatt" }));
        s.tell("Write down Zorblatt").await;
        let (id, _) = s.request("host_command", json!({ "command": "echo Zorblatt" })).await;
        s.decide(&id, "always").await;
        assert_has(&s.run_with_input(&["forget", "Zorblatt"], "no\n").await.failed(), "a.txt");
        s.call("delete_file", json!({ "path": "a.txt" })).await;

        s.run(&["forget", "--yes", "Zorblatt"]).await.ok();
        assert_eq!(s.files_holding("Zorblatt"), [""; 0].map(std::path::PathBuf::from));
        assert_has(&s.run(&["ledger", "verify"]).await.ok(), "intact");
    })
    .await;
}
