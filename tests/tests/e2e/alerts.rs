//! Routes, standing in for one another, and dead letters.

use matins_tests::discord::{Call, DM, Fault};
use matins_tests::{Site, assert_has, assert_lacks, eventually, free_port, optional_program, scenario};
use serde_json::json;

#[tokio::test]
async fn each_severity_has_its_routes_and_its_colour() {
    scenario(async |s| {
        let site = Site::start().await;
        for kind in ["slack", "pushover", "webhook"] {
            let url = site.page(&format!("/{kind}"), "application/json", r#"{"status": 1, "request": "r-1"}"#);
            let more = match kind {
                "slack" => "severities = ['info']",
                "pushover" => "token = 'app'\nuser = 'who'",
                _ => "",
            };
            s.add_settings(&format!("[[alerts.routes]]\nkind = '{kind}'\nurl = '{url}'\n{more}"));
        }
        s.serve().await;
        assert_has(&s.owner.runs(DM, "alert", &[("text", "Tea <!channel>"), ("severity", "info")]).await, "Delivered");
        let info = s.discord.alert(DM, "Tea").await;
        assert_has(&site.receives("/slack").await, "Tea &lt;!channel&gt;");
        assert_eq!(site.requests().len(), 1);
        assert_has(&s.run(&["alert", "--severity", "critical", "Flood"]).await.ok(), "pushover r-1");
        assert_ne!(s.discord.alert(DM, "Flood").await.embeds[0]["color"], info.embeds[0]["color"]);
        assert_has(&site.receives("/pushover").await, r#""priority":1"#);
        assert_has(&site.receives("/webhook").await, r#""severity":"critical""#);
        assert_eq!(site.requests().len(), 3);
    })
    .await;
}

#[tokio::test]
async fn a_real_ntfy_server_and_a_real_mail_server_get_it() {
    scenario(async |s| {
        let (Some(ntfy), Some(aiosmtpd)) = (optional_program("ntfy"), optional_program("aiosmtpd")) else { return };
        let [web, smtp] = [free_port(), free_port()].map(|port| format!("127.0.0.1:{port}"));
        s.set_env("PYTHONUNBUFFERED", "1");
        let _ntfy = s.start_other(&ntfy, &["serve", "--listen-http", &web]);
        let mail = s.start_other(&aiosmtpd, &["--nosetuid", "--listen", &smtp]);
        eventually("both servers", async || {
            [&web, &smtp].iter().all(|address| std::net::TcpStream::connect(address).is_ok())
        })
        .await;
        s.unset_env("DISCORD_TOKEN");
        s.write("data/.env", "TOPIC=night-owl-4711");
        s.add_settings(&format!("[[alerts.routes]]\nkind = 'ntfy'\nurl = 'http://{web}/${{TOPIC}}'"));
        s.add_settings(&format!("[[alerts.routes]]\nkind = 'mail'\nurl = 'smtp://{smtp}'\nto = 'owner@example.org'"));
        let text = format!("The cellar is wet\r\nBcc: other@example.org\n{}", "물".repeat(3000));
        s.run(&["alert", "--severity", "critical", &text]).await.ok();
        mail.prints("END MESSAGE", 1).await;
        mail.prints("Subject: Alert", 1).await;
        let got = s
            .start_other(&ntfy, &["subscribe", "--poll", &format!("http://{web}/night-owl-4711")])
            .finish()
            .await
            .json();
        assert_has(got["message"].as_str().unwrap(), "The cellar is wet");
        assert_eq!((&got["priority"], &got["attachment"]), (&json!(5), &json!(null)));
    })
    .await;
}

#[tokio::test]
async fn if_discord_refuses_the_next_route_gets_word_without_the_private_text() {
    scenario(async |s| {
        let site = Site::start().await;
        s.add_settings(&format!(
            "[[alerts.routes]]\nkind = 'ntfy'\nurl = '{}topic'",
            site.page("/", "application/json", "{}")
        ));
        s.job("bank", "on = 'go'\ncommand = 'echo balance 1234'");
        s.serve().await;
        s.discord.inject(Call::Post, Fault::Status(403));
        s.run(&["jobs", "emit", "go"]).await.ok();
        assert_lacks(&site.receives("bank").await, "1234");
        eventually("a dead letter", async || s.status().await["dead_letters"] == 1).await;
        assert_eq!(s.slots("bank").await[0]["delivery"], json!(null));
        assert_has(&s.run(&["alerts"]).await.ok(), "balance 1234");
        assert_has(&s.run(&["alerts", "replay"]).await.ok(), "Delivered: discord");
        s.discord.alert(DM, "balance 1234").await;
        assert_eq!(s.run(&["alerts", "--json"]).await.json(), json!([]));
    })
    .await;
}

#[tokio::test]
async fn a_failure_is_told_on_the_second_route_while_discord_is_down_and_there_afterwards() {
    scenario(async |s| {
        let site = Site::start().await;
        s.add_settings(&format!(
            "[[alerts.routes]]\nkind = 'webhook'\nprivate = true\nurl = '{}'",
            site.page("/", "text/plain", "")
        ));
        s.job("sync", "on = 'go'\ncommand = 'echo no space; false'");
        s.serve().await;
        (0..100).for_each(|_| s.discord.inject(Call::Post, Fault::Status(503)));
        s.run(&["jobs", "emit", "go"]).await.ok();
        assert_has(&site.receives("sync failed").await, "no space");
        s.kill().await;
        s.discord.cancel_faults();
        s.serve().await;
        s.discord.alert(DM, "sync failed").await;
    })
    .await;
}

#[tokio::test]
async fn an_alert_whose_answer_was_lost_is_not_posted_again() {
    scenario(async |s| {
        s.serve().await;
        let gate = matins_tests::Gate::default();
        s.discord.inject(Call::Post, Fault::HoldResponse(gate.clone()));
        let _sending = s.start(&["alert", "Only once"]);
        gate.reached().await;
        s.kill().await;
        s.discord.expire_nonces();
        s.serve().await;
        eventually("its delivery", async || s.run(&["alerts", "--json"]).await.json() == json!([])).await;
        s.discord.alert(DM, "Only once").await;
    })
    .await;
}

#[tokio::test]
async fn a_route_that_cannot_work_is_an_error_that_names_it() {
    scenario(async |s| {
        s.add_settings("[[alerts.routes]]\nkind = 'mail'\nurl = 'smtp://127.0.0.1:1'\nto = 'nobody'");
        assert_has(&s.run(&["status"]).await.failed(), "Entry 1 of alerts.routes");
    })
    .await;
}
