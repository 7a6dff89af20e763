//! The review card, and what each of its buttons does.

use matins_tests::coding::{CALC, edit, fix, shell, write};
use matins_tests::discord::{DM, FAMILY_DM};
use matins_tests::{Scene, assert_has, assert_lacks, scenario};

async fn reviewed(s: &mut Scene, check: &str) -> matins_tests::discord::Message {
    s.repository(&CALC);
    s.serve().await;
    s.codes(vec![fix()]);
    s.owner.runs(DM, "dev", &[("task", "Fix add"), ("repo", s.path("repo").to_str().unwrap()), ("check", check)]).await;
    s.discord.alert(DM, "Ready for review").await
}

#[tokio::test]
async fn merge_leaves_a_changed_checkout_alone_and_rebases_on_a_base_that_moved() {
    scenario(async |s| {
        let card = reviewed(s, "sh check.sh").await;
        assert_eq!(card.buttons(), ["Merge", "Open pull request", "Request changes", "Discard"]);
        assert_has(&String::from_utf8_lossy(&card.files[0].1), "+    return a + b");
        assert_has(&card.words(), "after: sh check.sh (exit 0)");
        assert_lacks(&card.words(), "every test passes");
        assert_has(&s.run(&["audit"]).await.ok(), "Dev task 1 (review): Fix add");

        s.write("repo/check.sh", "python3 -m unittest -v\n");
        assert_has(&s.owner.clicks(card.id, "Merge").await.private_reply().await, "uncommitted changes");
        s.commit();
        assert_has(&s.owner.clicks(card.id, "Merge").await.private_reply().await, "rebased");
        s.discord.alert(DM, "Merged, and checked again").await;
        assert_eq!(s.git("log --format=%s"), "Fix add\nWork\nWork");
        assert_has(&s.read("repo/calc.py"), "a + b");
    })
    .await;
}

#[tokio::test]
async fn a_request_for_changes_makes_the_old_card_void_and_discard_leaves_nothing() {
    scenario(async |s| {
        let first = reviewed(s, "sh check.sh").await;
        s.codes(vec![edit("calc.py", "a + b", "b + a")]);
        s.owner.fills_in(first.id, "Request changes", "Put b first").await.private_reply().await;
        let second = s.discord.alert(DM, "Ready for review").await;
        assert_has(&s.model.last_prompt().text(), "Put b first");
        assert_has(&s.owner.clicks(first.id, "Merge").await.private_reply().await, "no longer the one");
        s.pair(&s.family, "family").await;
        assert_has(&s.family.runs(FAMILY_DM, "dev", &[]).await, "owner");
        s.owner.clicks(second.id, "Discard").await.private_reply().await;
        assert_eq!((s.git("branch"), s.git("log --format=%s")), ("* main".to_owned(), "Work".to_owned()));
    })
    .await;
}

#[tokio::test]
async fn a_check_that_fails_after_the_merge_offers_a_revert() {
    scenario(async |s| {
        let card = reviewed(s, "sh check.sh && test $(git rev-list --count main) = 1").await;
        s.owner.clicks(card.id, "Merge").await.private_reply().await;
        let broken = s.discord.alert(DM, "Fails since its merge").await;
        assert_has(&s.owner.clicks(broken.id, "Revert").await.private_reply().await, "reverted");
        assert_eq!(s.read("repo/calc.py"), CALC[0].1);
    })
    .await;
}

#[tokio::test]
async fn a_pull_request_is_pushed_only_once_it_is_asked_for() {
    scenario(async |s| {
        let card = reviewed(s, "sh check.sh").await;
        s.git("clone -q --bare --single-branch . ../origin");
        s.git("remote add origin ../origin");
        s.git("fetch -q origin");
        s.write("tools/bin/gh", "#!/bin/sh\necho \"$@\" > ../asked; echo https://forge.example/pull/7");
        std::fs::set_permissions(s.path("tools/bin/gh"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        assert_lacks(&s.git("ls-remote origin"), "matins/");
        assert_has(&s.owner.clicks(card.id, "Open pull request").await.private_reply().await, "pull/7");
        assert_has(&s.git("ls-remote origin"), "matins/1-fix-add");
        assert_has(&s.read("asked"), "--base=main --title=Fix add");
    })
    .await;
}

#[tokio::test]
async fn a_failed_round_keeps_the_verified_version_and_a_revert_spares_the_work_of_the_owner() {
    scenario(async |s| {
        s.repository(&[CALC[0], CALC[1], CALC[2], ("local.cfg", "shipped")]);
        s.codes(vec![fix(), shell("rm local.cfg; echo local.cfg > .gitignore")]);
        s.queue("sh check.sh", "Fix add").await;
        s.codes(vec![write("calc.py", "broken")]);
        assert_has(&s.run(&["dev", "change", "1", "Once more"]).await.ok(), "the earlier version");
        s.run(&["dev", "merge", "1"]).await.ok();
        assert_has(&s.read("repo/calc.py"), "a + b");

        s.write("repo/local.cfg", "mine");
        assert_has(&s.run(&["dev", "revert", "1"]).await.failed(), "local.cfg");
        assert_eq!(s.read("repo/local.cfg"), "mine");
        s.write("repo/.git/MERGE_HEAD", s.git("rev-parse HEAD"));
        assert_has(&s.run(&["dev", "revert", "1"]).await.failed(), "in the middle of a merge");
        s.assert_no_worktree();
    })
    .await;
}
