//! The doctor, the audit and the dashboard.

use matins_tests::discord::DM;
use matins_tests::model::Step;
use matins_tests::{assert_has, eventually, scenario};

#[tokio::test]
async fn the_doctor_checks_each_part_and_names_a_bad_token() {
    scenario(async |s| {
        s.model.always(|_| Step::says("OK"));
        let checks = s.run(&["doctor", "--json"]).await.json();
        for name in ["token", "intents", "model", "database", "index", "disk", "sandbox"] {
            assert!(
                checks.as_array().unwrap().iter().any(|it| it["name"] == name && it["verdict"] == "ok"),
                "{name}: {checks}"
            );
        }
        s.set_env("DISCORD_TOKEN", "not-the-token");
        s.model.always(|_| Step::status(401));
        assert_has(&s.run(&["doctor"]).await.failed(), "token, model");
    })
    .await;
}

#[tokio::test]
async fn a_fix_is_verified_and_touches_nothing_of_the_owners() {
    scenario(async |s| {
        s.model.always(|_| Step::says("OK"));
        s.index("boiler.md", "The boiler is serviced in March.").await;
        s.job("broken", "schedule = ");
        let data = matins_tests::files_under(&s.home().join("index"))
            .into_iter()
            .filter(|path| path.extension().is_some_and(|it| it == "lance"));
        data.for_each(|path| std::fs::write(path, "rubbish").unwrap());
        assert_has(&s.run(&["doctor"]).await.failed(), "index, jobs");
        let fixed = s.run(&["doctor", "--fix"]).await;
        assert_has(&fixed.stdout, "fixed · index");
        assert_has(&fixed.failed(), "attention: jobs.");
        assert_eq!(s.read("data/jobs/broken.toml"), "schedule = ");
        assert_has(&s.search("heating maintenance").await, "boiler");
    })
    .await;
}

#[tokio::test]
async fn the_audit_puts_first_what_needs_the_owner() {
    scenario(async |s| {
        s.job("sync", "on = 'go'\ncommand = 'test -e mended'");
        s.serve().await;
        s.run(&["backup"]).await.ok();
        s.run(&["jobs", "emit", "go"]).await.ok();
        s.discord.alert(DM, "sync failed").await;
        let backup = s.run(&["backup", "--list", "--json"]).await.json();
        std::fs::write(backup[0]["path"].as_str().unwrap(), "rot").unwrap();
        assert_has(&s.owner.runs(DM, "status", &[]).await, "The job sync failed");
        eventually("the slot to count", async || s.run(&["audit", "--json"]).await.json()["slots"]["failed"] == 1)
            .await;
        let audit = s.owner.begins(DM, "audit", &[]).await.offering("Run sync").await;
        assert!(
            audit.text.starts_with("Needs you:\n> The job sync failed") && audit.has_button("Back up now"),
            "{audit}"
        );
        assert!(audit.files[0].1.starts_with(b"\x89PNG"));
        s.write("mended", "");
        s.owner.clicks(audit.id, "Run sync").await;
        s.discord.alert(DM, "sync has recovered").await;
        assert_eq!(s.model.call_count(), 0);
    })
    .await;
}
