//! What `.env` may hold, and what counts as a secret.

use matins_tests::{assert_has, assert_lacks, program, scenario};
use serde_json::json;

#[tokio::test]
async fn a_value_that_would_lose_a_part_is_refused_without_being_shown() {
    scenario(async |s| {
        for (entry, answer) in
            [("PIN=heron$and3", "value of PIN"), ("PIN=heron$$", "value of PIN"), ("PIN=heron hill", "Line 3")]
        {
            s.write("data/.env", format!("# Keys\nFIRST=1\n{entry}\n"));
            let refusal = s.run(&["status"]).await.failed();
            [answer, "single quotes"].iter().for_each(|part| assert_has(&refusal, part));
            assert_lacks(&refusal, "heron");
        }
        s.write("data/.env", "A='heron$and3'\nB=plover\\$and3\nC=${A}-${MATINS_HOME}\n");
        s.write("shared/list.txt", "heron$and3 plover$and3");
        s.add_settings(&format!("[tools]\nread = [{:?}]", s.path("shared")));
        assert_eq!(s.call("read_file", json!({ "path": s.path("shared/list.txt") })).await, "[a secret] [a secret]");
    })
    .await;
}

#[tokio::test]
async fn an_address_that_is_all_it_takes_is_a_secret_whatever_its_variable_is_called() {
    scenario(async |s| {
        let address = "http://127.0.0.1:9/private-abcdef123456/basic.ics";
        s.write("data/.env", format!("FAMILY_ICS_URL={address}"));
        s.write("shared/list.txt", address);
        s.add_settings(&format!(
            "[tools]\nread = [{:?}]\n[[calendars]]\nurl = '${{FAMILY_ICS_URL}}'",
            s.path("shared")
        ));
        assert_eq!(s.call("read_file", json!({ "path": s.path("shared/list.txt") })).await, "[a secret]");
    })
    .await;
}

#[tokio::test]
async fn settings_with_the_secret_of_an_alert_route_stay_out_of_a_plain_backup() {
    scenario(async |s| {
        let plain = s.read("data/matins.toml");
        for (settings, is_kept) in [
            ("", true),
            ("[[alerts.routes]]\nkind = 'slack'\nurl = 'http://127.0.0.1:9/T0/B0/plover'", false),
            ("[[alerts.routes]]\nkind = 'webhook'\nurl = '${DISCORD_API_URL}/x'\ntoken = 'grey-plover-77'", false),
            ("[supervisor]\nheartbeat_url = 'http://127.0.0.1:9/ping/plover'", false),
        ] {
            s.settings(&format!("{plain}{settings}"));
            let backup = s.run(&["backup", "--json"]).await.json();
            let names = s.start_other(&program("tar"), &["-tf", backup["path"].as_str().unwrap()]).finish().await.ok();
            assert_eq!(names.contains("matins.toml"), is_kept, "{settings}");
        }
    })
    .await;
}
