//! Notes, the weather, webhooks, presets, the briefing, and what all services share.

use hmac::{Hmac, KeyInit, Mac};
use matins_tests::discord::DM;
use matins_tests::services::{http, is_full, listening};
use matins_tests::{Scene, Site, assert_has, assert_lacks, assert_one_sentence, eventually, free_port, npm, scenario};
use serde_json::json;

use crate::mcp::{configure, node};

const TOKEN: &str = "a-token-for-the-doorbell";

async fn weather(s: &Scene) -> Site {
    let site = Site::start().await;
    let town = |(region, country, latitude): (&str, &str, f64)| {
        json!({
            "name": "Springfield", "admin1": region, "country_code": country, "latitude": latitude, "longitude": -89.6,
        })
    };
    let towns = [("Missouri", "US", 37.2), ("Illinois", "US", 39.8), ("England", "GB", 51.7)].map(town);
    site.page("/v1/search", "application/json", &json!({ "results": towns }).to_string());
    let daily = json!({
        "time": ["2027-01-05"], "weather_code": [71], "temperature_2m_min": [-3.4], "temperature_2m_max": [-0.2],
        "precipitation_sum": [null],
    });
    site.page(
        "/v1/forecast",
        "application/json",
        &json!({ "current": { "temperature_2m": -2.0 }, "daily": daily }).to_string(),
    );
    s.add_settings(&format!("[weather]\nplace = 'Springfield, Illinois'\nurl = '{}'", site.origin));
    site
}

#[tokio::test]
async fn a_service_is_off_until_it_is_set_up_and_rests_after_three_failures() {
    scenario(async |s| {
        assert_lacks(&s.call("find_tools", json!({ "query": "weather forecast mail" })).await, "forecast of");
        assert_has(&s.call("weather", json!({})).await, "not set up");
        let site = weather(s).await;
        s.serve().await;
        assert_has(&s.call("find_tools", json!({ "query": "weather" })).await, "forecast of");
        assert_has(&s.call("weather", json!({})).await, "Tue 5 Jan: snow, -3 to 0 °C");
        site.receives("latitude=39.8").await;
        site.set("/v1/search", 503, ("retry-after", "1".to_owned()), "");
        let before = site.requests().len();
        for expected in ["503", "503", "503", "left alone for a minute"] {
            assert_has(&s.call("weather", json!({})).await, expected);
        }
        assert_eq!(site.requests().len(), before + 3);
        s.model.says("OK");
        assert_has(&s.run(&["doctor"]).await.failed(), "weather");
    })
    .await;
}

#[tokio::test]
async fn notes_are_added_to_and_stay_in_their_folder() {
    scenario(async |s| {
        s.add_settings(&format!("[[notes]]\nfolder = {:?}", s.path("notes")));
        for (title, text) in [("Shopping", "- milk"), ("shopping", "- eggs"), ("../../escape", "out")] {
            s.call("notes_add", json!({ "title": title, "text": text })).await;
        }
        assert_eq!(s.read("notes/Shopping.md"), "# Shopping\n\n- milk\n- eggs\n");
        assert_has(&s.read("notes/escape.md"), "out");
        assert_eq!(s.call("notes_read", json!({ "text": "EGGS" })).await, "Notes: [\"Shopping\"]");
    })
    .await;
}

#[tokio::test]
async fn an_outgoing_webhook_goes_only_to_the_list_and_after_approval() {
    scenario(async |s| {
        let site = Site::start().await;
        s.add_settings(&format!("[webhooks.outgoing]\ngarden = '{}'", site.page("/water", "text/plain", "")));
        assert_has(&s.call("webhook", json!({ "name": site.origin })).await, "The webhooks are");
        let (id, _) = s.request("webhook", json!({ "name": "garden", "body": { "minutes": 5 } })).await;
        assert!(site.requests().is_empty());
        s.decide(&id, "approve").await;
        site.receives("{\"minutes\":5}").await;
    })
    .await;
}

#[tokio::test]
async fn an_incoming_webhook_needs_its_secret_and_is_taken_once() {
    scenario(async |s| {
        let port = free_port();
        s.add_settings(&format!("[console]\nlisten = '127.0.0.1:{port}'\n[webhooks.incoming]\nbell = '{TOKEN}'"));
        s.job("ring", &format!("on = 'hook.bell'\nto = 'nobody'\ncommand = 'cat >> {}'", s.path("rung").display()));
        s.serve().await;
        let post = async |headers: &[(&str, &str)], body: &str| {
            listening(port).await;
            let request = headers
                .iter()
                .fold(http().post(format!("http://127.0.0.1:{port}/hooks/bell")), |request, (name, value)| {
                    request.header(*name, *value)
                });
            request.body(body.to_owned()).send().await.unwrap().status().as_u16()
        };
        let signature = format!(
            "sha256={}",
            hex::encode(
                Hmac::<sha2::Sha256>::new_from_slice(TOKEN.as_bytes())
                    .unwrap()
                    .chain_update("$(b)")
                    .finalize()
                    .into_bytes()
            )
        );
        let (bearer, signed) = (("authorization", &*format!("Bearer {TOKEN}")), ("x-hub-signature-256", &*signature));
        assert_eq!(
            [post(&[], "x").await, post(&[("authorization", "Bearer wrong")], "x").await, post(&[signed], "x").await],
            [401; 3]
        );
        assert_eq!(post(&[bearer], &"x".repeat(40_000)).await, 413);
        assert_eq!([post(&[bearer, ("idempotency-key", "1")], "a").await, post(&[signed], "$(b)").await], [202; 2]);
        s.slot("ring", "ran", 2).await;
        s.restart().await;
        assert_eq!(
            [
                post(&[bearer, ("idempotency-key", "1")], "a").await,
                post(&[signed, ("idempotency-key", "2")], "$(b)").await
            ],
            [409; 2]
        );
        assert_eq!(s.read("rung"), "a$(b)");
        assert_eq!(post(&[bearer, ("idempotency-key", "1")], "c").await, 202);
        assert_eq!(post(&[bearer, ("idempotency-key", "2")], "a").await, 202);
        let flood = futures::future::join_all((0..40).map(|_| post(std::slice::from_ref(&signed), "$(b)"))).await;
        assert!(flood.contains(&429));
    })
    .await;
}

#[tokio::test]
async fn the_briefing_is_one_message_that_needs_no_model_and_names_what_is_down() {
    scenario(async |s| {
        assert_eq!(s.run(&["jobs", "run", "morning-briefing", "--json"]).await.json()["state"], "skipped");
        let site = weather(s).await;
        let feed = site.page(
            "/feed",
            "application/rss+xml",
            "<rss version='2.0'><channel><title>Town</title>\
            <item><title>Bridge reopens</title><link>https://example.org/b</link></item></channel></rss>",
        );
        let events: String = (0..30)
            .map(|at| {
                format!(
                    "BEGIN:VEVENT\nUID:{at}\nSUMMARY:Standup {}\n\
            DTSTART:20200101T120000\nRRULE:FREQ=DAILY\nEND:VEVENT\n",
                    "x".repeat(250)
                )
            })
            .collect();
        let calendar =
            site.page("/private/basic.ics", "text/calendar", &format!("BEGIN:VCALENDAR\n{events}END:VCALENDAR\n"));
        s.add_settings(&format!("[news]\nfeeds = ['{feed}']\n[[calendars]]\nurl = '{calendar}'"));
        s.add_settings(&format!(
            "[[mail]]\naddress = 'olive@example.org'\nimap = 'imap://127.0.0.1:{}'\npassword = 'x'",
            free_port()
        ));
        s.job("broken", "on = 'never'\ncommand = 'exit 3'");
        s.run(&["jobs", "run", "broken"]).await.failed();
        s.serve().await;
        s.run(&["jobs", "run", "morning-briefing"]).await.ok();
        let briefing = s.discord.alert(DM, "Good morning").await.words();
        ["Standup", "snow", "Bridge reopens", "missed: broken", "The mailbox olive@example.org"]
            .iter()
            .for_each(|part| assert_has(&briefing, part));
        assert_eq!(s.model.call_count(), 0);
    })
    .await;
}

#[tokio::test]
async fn the_presets_start_their_real_servers_and_fill_in_the_secret() {
    scenario(async |s| {
        s.write("data/mcp.json", r#"{ "mcpServers": { "x": { "preset": "jira" } } }"#);
        assert_one_sentence(&s.run(&["status"]).await.failed(), &["preset", "github, notion, slack, todoist"]);
        let site = Site::start().await;
        s.write(
            "data/.env",
            "GITHUB_TOKEN=github-token-1\nNOTION_TOKEN=notion-token-1\n\
            TODOIST_API_KEY=todoist-key-1\nSLACK_TOKEN=demo",
        );
        configure(s, json!({ "github": { "preset": "github", "url": site.origin } }));
        s.call("find_tools", json!({ "query": "issues" })).await;
        site.receives("Bearer github-token-1").await;
        if !is_full() {
            return;
        }
        s.set_env("PATH", std::env::var_os("PATH").unwrap());
        // npx finds them there, and may download nothing. Whatever they would send goes to the stand-in.
        let settings = json!({ "npm_config_offline": "true", "HTTPS_PROXY": site.origin, "NODE_USE_ENV_PROXY": "1" });
        for (name, query, tool) in [
            ("notion", "search", "notion__API-post-search"),
            ("todoist", "add tasks", "todoist__add-tasks"),
            ("slack", "channels", "slack__channels_list"),
        ] {
            configure(s, json!({ name: { "preset": name, "cwd": npm().with_file_name("presets"), "env": settings } }));
            assert_has(&s.call("find_tools", json!({ "query": format!("{name} {query}") })).await, tool);
        }
    })
    .await;
}

#[tokio::test]
async fn what_is_stated_beside_a_preset_wins_over_it() {
    scenario(async |s| {
        s.write("data/.env", "NOTION_TOKEN=notion-token-1\nTODOIST_API_KEY=todoist-key-1");
        let (mut own, site) = (node("server-everything", &[]), Site::start().await);
        own["preset"] = json!("notion");
        configure(s, json!({ "own": own, "remote": { "preset": "todoist", "url": format!("{}/mcp", site.origin) } }));
        assert_has(&s.call("find_tools", json!({ "query": "own echo" })).await, "own__echo");
        site.receives("/mcp").await;
    })
    .await;
}

#[tokio::test]
async fn a_region_chooses_among_towns_of_one_name() {
    scenario(async |s| {
        let _site = weather(s).await;
        for (place, found) in [
            ("Springfield", "Missouri, US"),
            ("Springfield, IL", "Illinois, US"),
            ("Springfield, illinois, USA", "Illinois, US"),
            ("Springfield, UK", "England, GB"),
            ("Springfield, Texas", "no place"),
            ("48.1, 11.6", "48.1, 11.6"),
        ] {
            assert_has(&s.call("weather", json!({ "place": place })).await, found);
        }
    })
    .await;
}

#[tokio::test]
async fn a_failing_service_rests_alone_even_where_another_has_its_name() {
    scenario(async |s| {
        let site = weather(s).await;
        let down = site.set("/down.ics", 503, ("retry-after", "1".to_owned()), "");
        let choir = crate::calendar::calendar(&["SUMMARY:Choir\nDTSTART:20300107T100000"]);
        let up = site.page("/up.ics", "text/calendar", &choir);
        s.add_settings(&format!("[[calendars]]\nurl = '{down}'\n[webhooks.outgoing]\nOpen-Meteo = '{down}'"));
        s.serve().await;
        let (week, hook) = (json!({ "start": "2030-01-07" }), json!({ "name": "Open-Meteo" }));
        let (id, _) = s.request("webhook", hook.clone()).await;
        s.decide(&id, "always").await;
        for expected in ["503", "503", "left alone"] {
            assert_has(&s.call("webhook", hook.clone()).await, expected);
        }
        assert_has(&s.call("weather", json!({})).await, "snow");

        for expected in ["503", "503", "503", "left alone"] {
            assert_has(&s.call("calendar_events", week.clone()).await, expected);
        }
        s.add_settings(&format!("[[calendars]]\nurl = '{up}'"));
        eventually("the other calendar", async || s.call("calendar_events", week.clone()).await.contains("Choir"))
            .await;
    })
    .await;
}
