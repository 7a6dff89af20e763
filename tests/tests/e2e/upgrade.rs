//! Data that an earlier version stored opens whole.

use matins_tests::{assert_has, repository, scenario};

#[tokio::test]
async fn the_database_of_the_first_version_is_migrated() {
    scenario(async |s| {
        // That version's binary wrote it: two notes, one turn and one imported message.
        s.write("data/matins.db", std::fs::read(repository().join("tests/data/0.1.0.db")).unwrap());

        assert_eq!(s.facts().await, ["I am allergic to walnuts", "The stopcock is behind the washing machine"]);
        assert_has(&s.page("owner/health"), "walnuts");
        assert_has(&s.search("regatta").await, "north pier");
        assert_has(&s.search("My bicycle").await, "My bicycle is turquoise");
        assert_has(s.tell("Where is the stopcock?").await.context(), "washing machine");
        assert_has(&s.run(&["usage", "--days", "36500"]).await.ok(), "SmolLM2");
        s.run(&["forget", "--yes", "stopcock"]).await.ok();
        assert!(s.files_holding("stopcock").is_empty());
    })
    .await;
}
