//! Release archives, upgrading to one, and hearing of one.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use matins_tests::discord::{DM, STUDY};
use matins_tests::{
    Outcome, Process, Scene, Site, assert_has, assert_lacks, binary, eventually, program, repository, scenario,
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const INSTALLED: &str = "bin/matins";
const ARCHIVE: &str = "release.tar.gz";

/// A copy of the built binary, which is itself never upgraded.
fn install(s: &Scene, relative: &str) {
    let path = s.path(relative);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::hard_link(binary(), &path).or_else(|_| fs::copy(binary(), &path).map(drop)).unwrap();
}

/// The next version is a script that runs these lines, then a copy of the binary.
fn next_version(s: &Scene, lines: &str) {
    if !s.path("real/matins").exists() {
        install(s, "real/matins");
    }
    let (folder, real) = (s.path(""), s.path("real/matins"));
    let script = format!("#!/bin/sh\ncd {folder:?}\necho \"$1\" >>calls\n{lines}\nexec {real:?} \"$@\"\n");
    s.write("next/matins", script);
    fs::set_permissions(s.path("next/matins"), fs::Permissions::from_mode(0o755)).unwrap();
}

fn release(s: &Scene, lines: &str) {
    next_version(s, lines);
    let tar = std::process::Command::new("tar").args(["-czf", ARCHIVE, "next"]).current_dir(s.path("")).status();
    assert!(tar.unwrap().success());
    write_checksum(s);
}

fn write_checksum(s: &Scene) {
    let sum = Sha256::digest(fs::read(s.path(ARCHIVE)).unwrap());
    s.write(&format!("{ARCHIVE}.sha256"), format!("{}  {ARCHIVE}\n", hex::encode(sum)));
}

async fn run(s: &Scene, program: &str, arguments: &[&str]) -> Outcome {
    s.start_other(&s.path(program), arguments).finish().await
}

async fn upgrade(s: &Scene) -> Outcome {
    run(s, INSTALLED, &["upgrade", ARCHIVE]).await
}

async fn serve(s: &Scene) -> Process {
    install(s, INSTALLED);
    s.run(&["remember", "I am allergic to walnuts"]).await.ok();
    let server = s.start_other(&s.path(INSTALLED), &["serve"]);
    server.logs("caught up", 1).await;
    server
}

fn is_upgraded(s: &Scene) -> bool {
    s.path(INSTALLED).metadata().unwrap().size() < 10_000
}

async fn until_called(s: &Scene, argument: &str) {
    eventually(argument, async || s.read("calls").lines().any(|line| line == argument)).await;
}

/// Holds the next version at that command, until the file `go` is there or the test is over.
fn held_at(argument: &str) -> String {
    format!("while [ \"$1\" = {argument} ] && [ -e calls ] && [ ! -e go ]; do /bin/sleep 0.1; done")
}

async fn answers(s: &Scene) {
    s.model.says("Still here.");
    s.owner.says(STUDY, "@matins Hello");
    s.discord.reply(STUDY).await;
}

#[tokio::test]
async fn an_upgrade_restarts_the_server_and_one_command_undoes_it() {
    scenario(async |s| {
        let mut server = serve(s).await;
        release(s, "");
        let done = run(s, INSTALLED, &["upgrade", ARCHIVE, "--json"]).await.json();
        assert!(is_upgraded(s) && done["serving"] == true && server.is_running());
        assert!(fs::exists(done["snapshot"].as_str().unwrap()).unwrap());
        // The worker and the supervisor are both the new version.
        assert_has(&s.read("calls"), "serve-worker\n");
        assert_has(&s.read("calls"), "serve\n");
        answers(s).await;

        s.run(&["remember", "The stopcock is in the cellar"]).await.ok();
        server.terminate().await.ok();
        // As if the script were the binary itself.
        fs::remove_file(s.path(INSTALLED))
            .and_then(|()| fs::hard_link(s.path("real/matins"), s.path(INSTALLED)))
            .unwrap();
        assert_has(&run(s, INSTALLED, &["upgrade", "--undo"]).await.ok(), "all of that was kept");
        assert_eq!(s.facts().await.len(), 2);
    })
    .await;
}

/// A bad upgrade must cost no hours of recovery.
#[tokio::test]
async fn a_version_that_wrecks_the_data_is_rolled_back_and_nothing_is_lost() {
    scenario(async |s| {
        let mut server = serve(s).await;
        let wreck = "echo wrecked >data/matins.db; echo wrecked >>data/matins.toml; echo 'no such table' >&2; exit 1";
        release(s, &format!("{}\nif [ \"$1\" = status ]; then {wreck}; fi", held_at("status")));
        let settings = s.read("data/matins.toml");
        let upgrading = s.start_other(&s.path(INSTALLED), &["upgrade", ARCHIVE]);
        until_called(s, "status").await;
        assert_has(&upgrade_is_refused(s).await, "Another upgrade");
        s.model.says("Still here.");
        s.owner.says(STUDY, "@matins Hello");
        s.write("go", "");

        let error = upgrading.finish().await.failed();
        assert_has(&error, "no such table");
        assert_has(&error, "as it was before");
        assert_lacks(&error, "not serving");
        assert!(!is_upgraded(s) && server.is_running());
        s.discord.reply(STUDY).await;
        assert_eq!(s.facts().await, ["I am allergic to walnuts"]);
        assert_eq!(s.read("data/matins.toml"), settings);
    })
    .await;
}

async fn upgrade_is_refused(s: &Scene) -> String {
    run(s, "real/matins", &["upgrade", ARCHIVE]).await.failed()
}

#[tokio::test]
async fn a_version_that_migrates_and_then_cannot_serve_is_rolled_back() {
    scenario(async |s| {
        let mut server = serve(s).await;
        release(s, &format!("{}\n[ \"$1\" != serve-worker ] || exit 3", held_at("serve-worker")));
        let upgrading = s.start_other(&s.path(INSTALLED), &["upgrade", ARCHIVE]);
        until_called(s, "serve-worker").await;
        s.alter_database("INSERT INTO _sqlx_migrations VALUES (9999, 'later', 0, 1, x'00', 0)").await;

        // It carries on, although it is told to end.
        let error = tokio::join!(upgrading.terminate(), async { s.write("go", "") }).0.failed();
        assert_has(&error, "exit status: 3");
        assert_has(&error, "before-restore");
        assert!(!is_upgraded(s) && server.is_running());
        assert_eq!(s.facts().await, ["I am allergic to walnuts"]);
        answers(s).await;
    })
    .await;
}

#[tokio::test]
async fn a_killed_upgrade_leaves_a_server_and_can_be_undone() {
    scenario(async |s| {
        let server = serve(s).await;
        release(s, &held_at("status"));
        let upgrading = s.start_other(&s.path(INSTALLED), &["upgrade", ARCHIVE]);
        until_called(s, "status").await;
        upgrading.kill().await;
        server.logs("caught up", 2).await;
        s.write("go", "");
        s.run(&["remember", "The stopcock is in the cellar"]).await.ok();
        assert!(is_upgraded(s));

        run(s, "bin/matins.previous", &["upgrade", "--undo"]).await.ok();
        assert!(!is_upgraded(s));
        assert_eq!(s.facts().await.len(), 2);
        answers(s).await;
    })
    .await;
}

#[tokio::test]
async fn a_bad_archive_changes_nothing_and_a_good_one_needs_no_server() {
    scenario(async |s| {
        install(s, INSTALLED);
        assert_has(&upgrade(s).await.failed(), ARCHIVE);
        s.write(ARCHIVE, "<html>Not found</html>");
        assert_has(&upgrade(s).await.failed(), "checksum is needed");
        write_checksum(s);
        assert_has(&upgrade(s).await.failed(), "not a release");
        release(s, "echo 'GLIBC_9 not found' >&2; exit 127");
        assert_has(&upgrade(s).await.failed(), "GLIBC_9");
        release(s, "echo other 1.0; exit");
        assert_has(&upgrade(s).await.failed(), "not a release");
        release(s, "");
        s.write(ARCHIVE, &fs::read(s.path(ARCHIVE)).unwrap()[..100]);
        assert_has(&upgrade(s).await.failed(), "does not match");
        assert_has(&run(s, INSTALLED, &["upgrade", "--undo"]).await.failed(), "no earlier version");
        assert!(!is_upgraded(s) && fs::read_dir(s.path("bin")).unwrap().count() == 1);

        release(s, "");
        assert_has(&upgrade(s).await.ok(), "installed and healthy");
        assert!(is_upgraded(s));
    })
    .await;
}

#[tokio::test]
async fn the_packaging_script_makes_what_an_upgrade_takes() {
    scenario(async |s| {
        next_version(s, "");
        install(s, INSTALLED);
        let mut script = tokio::process::Command::new(program("bash"));
        script.arg(repository().join("scripts/package")).args(["--binary", "next/matins", "out"]);
        // It needs this machine's cargo, to read the manifests.
        script.env("MATINS_HOME", s.home()).env("CARGO_NET_OFFLINE", "true").current_dir(s.path(""));
        let made = script.output().await.unwrap();
        assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
        let archive = String::from_utf8(made.stdout).unwrap().trim().to_owned();

        let sbom: Value = serde_json::from_str(&s.read(&archive.replace(".tar.gz", ".cdx.json"))).unwrap();
        let component = |name: &str| sbom["components"].as_array().unwrap().iter().find(|it| it["name"] == name);
        assert_has(&s.read(repository().join("Cargo.lock").to_str().unwrap()), {
            component("lancedb").unwrap()["hashes"][0]["content"].as_str().unwrap()
        });
        assert!(component("matins-tests").is_none());
        run(s, INSTALLED, &["upgrade", &archive]).await.ok();
        assert!(is_upgraded(s));
    })
    .await;
}

#[tokio::test]
async fn a_new_release_is_announced_once_and_only_on_request() {
    scenario(async |s| {
        let site = Site::start().await;
        let publish = |tag: &str| {
            let release = json!({ "tag_name": tag, "html_url": "https://example.org/notes", "prerelease": false });
            site.page("/latest", "application/json", &release.to_string())
        };
        let check = async |s: &Scene| s.run(&["jobs", "run", "health-check"]).await.stdout;
        let url = publish("v999.0.0");
        assert_lacks(&check(s).await, "999");
        assert!(site.requests().is_empty());

        s.prepend_setting(&format!("releases = '{url}'"));
        s.serve().await;
        assert_has(&check(s).await, "999.0.0 is out");
        assert_has(&s.discord.alert(DM, "Download the archive").await.words(), "example.org/notes");
        assert_has(&check(s).await, "999.0.0 is out");
        for tag in [concat!("v", env!("CARGO_PKG_VERSION")), "v0.0.9", "v1000.0.0-rc.1"] {
            publish(tag);
            assert_lacks(&check(s).await, "is out");
        }
        site.page("/latest", "text/html", "<html>");
        assert_has(&check(s).await, "could not be looked up");
        assert_eq!(s.discord.written(DM).iter().filter(|it| it.words().contains("Download the archive")).count(), 1);
    })
    .await;
}
