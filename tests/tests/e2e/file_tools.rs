//! The file tools stay in their folders, and what they change can be undone.

use std::fs::read_to_string;
use std::os::unix::fs::symlink;

use matins_tests::{Scene, assert_has, assert_lacks, scenario};
use serde_json::json;

fn grant(s: &Scene, read: &str, write: &str) {
    s.add_settings(&format!("[tools]\nread = [{:?}]\nwrite = [{:?}]", s.path(read), s.path(write)));
}

#[tokio::test]
async fn no_path_or_link_leads_out_of_the_granted_folders() {
    scenario(async |s| {
        grant(s, "books", "site");
        s.write("books/a.txt", "Chapter one");
        s.write("site/id_rsa", "Dear diary");
        s.write("private/diary.txt", "Dear diary");
        symlink(s.path("private"), s.path("site/door")).unwrap();
        symlink(s.path("private/new.txt"), s.path("site/dangling")).unwrap();
        s.shell(&format!("ln -s {} door", s.path("private").display())).await;

        assert_eq!(s.call("read_file", json!({ "path": "~/books/a.txt" })).await, "Chapter one");
        for path in [
            "~/private/diary.txt",
            "~/site/door/diary.txt",
            "~/site/../private/diary.txt",
            "door/diary.txt",
            "../../matins.toml",
            "~/site/id_rsa",
        ] {
            assert_has(&s.call("read_file", json!({ "path": path })).await, "Refused");
        }
        for path in ["~/books/a.txt", "~/site/dangling", "~/site/door/new.txt", "~/site/none/../../private/new.txt"] {
            assert_has(&s.call("write_file", json!({ "path": path, "content": "x" })).await, "Refused");
        }
        assert!(!s.path("private/new.txt").exists());
    })
    .await;
}

#[tokio::test]
async fn the_data_folder_stays_closed_inside_a_granted_one_and_hidden_files_are_asked_about() {
    scenario(async |s| {
        grant(s, "", "");
        assert_has(&s.call("read_file", json!({ "path": "~/data/matins.toml" })).await, "Refused");
        assert_has(&s.call("write_file", json!({ "path": "~/data/mcp.json", "content": "{}" })).await, "Refused");
        assert_has(
            &s.request("write_file", json!({ "path": "~/.bashrc", "content": "alias ls=sl\n" })).await.1,
            "+alias ls=sl",
        );
    })
    .await;
}

#[tokio::test]
async fn changes_are_undone_unless_the_file_has_changed_since() {
    scenario(async |s| {
        grant(s, "books", "site");
        s.write("site/index.html", "one\r\ntwo\r\n");
        let edit = json!({ "name": "edit_file",
            "arguments": { "path": "~/site/index.html", "old": "one\ntwo", "new": "one\n2" } });
        assert_has(&s.call("use_tool", edit).await, "[receipt 1]");
        assert_eq!(read_to_string(s.path("site/index.html")).unwrap(), "one\r\n2\r\n");
        s.shell("mkdir a; echo kept > a/old").await;
        s.shell("rm -r a; echo new > new").await;

        s.run(&["undo"]).await.ok();
        assert_eq!(
            (read_to_string(s.workspace("a/old")).unwrap().as_str(), s.workspace("new").exists()),
            ("kept\n", false)
        );
        s.run(&["undo", "1"]).await.ok();
        assert_eq!(read_to_string(s.path("site/index.html")).unwrap(), "one\r\ntwo\r\n");
        std::fs::write(s.workspace("a/old"), "mine").unwrap();
        assert_has(&s.run(&["undo"]).await.failed(), "changed since");
    })
    .await;
}

#[tokio::test]
async fn an_approval_does_not_hold_for_a_file_that_has_changed_meanwhile() {
    scenario(async |s| {
        grant(s, "books", "site");
        s.write("site/.settings", "old\n");
        let (id, _) = s.request("write_file", json!({ "path": "~/site/.settings", "content": "new\n" })).await;
        s.write("site/.settings", "edited by hand\n");
        let again = s.run(&["approvals", "decide", &id, "approve"]).await.failed();
        assert_has(&again, "-edited by hand");
        assert_lacks(&read_to_string(s.path("site/.settings")).unwrap(), "new");
    })
    .await;
}
