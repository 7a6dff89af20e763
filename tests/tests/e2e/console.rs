//! The web console and the JSON API.

use matins_tests::console::PAGES;
use matins_tests::discord::{DM, FAMILY_DM};
use matins_tests::services::http;
use matins_tests::{assert_has, assert_lacks, assert_one_sentence, scenario};
use serde_json::{Value, json};

async fn status(request: reqwest::RequestBuilder) -> u16 {
    request.send().await.unwrap().status().as_u16()
}

#[tokio::test]
async fn in_chromium_one_signs_in_chats_approves_forgets_and_watches_a_job() {
    scenario(async |s| {
        s.job("bell", "on = 'ring'\ncommand = 'echo rang-out'");
        s.serve().await;
        s.remember("The spare key is under the heron").await;
        let Some(mut tab) = s.tab().await else { return };
        tab.clicks("Chat").await;
        s.model.says("**Good** morning. <img src=x onerror=\"document.title='ran'\"> ![pixel](http://127.0.0.1:9/p) [go](javascript:alert(1))");
        tab.types("Hello").await;
        tab.shows("Good morning. <img src=x").await;
        assert_eq!(tab.evaluate("document.querySelectorAll('main img, a[href^=javascript]').length").await, 0);

        s.model.calls("host_command", json!({ "command": format!("echo ran >> {}", s.path("tally").display()) }));
        s.model.says("It is tallied.");
        tab.types("Run it").await;
        tab.shows("Always allow this").await;
        assert!(!s.path("tally").exists());
        tab.clicks("Approve").await;
        tab.shows("It is tallied.").await;
        assert_eq!(std::fs::read_to_string(s.path("tally")).unwrap(), "ran\n");
        for label in ["Turns", "Run it"] {
            tab.clicks(label).await;
        }
        tab.shows("Model calls").await;
        tab.shows("approved by 1").await;
        tab.shows("It is tallied.").await;

        for label in ["Memory", "The spare key is under the heron"] {
            tab.clicks(label).await;
        }
        tab.shows("Back").await;
        tab.clicks("Forget").await;
        tab.shows("Cancel").await;
        tab.evaluate("document.querySelector('.question button').click()").await;
        tab.shows("Matins learns facts as you talk").await;
        assert_lacks(&s.run(&["search", "heron"]).await.stdout, "under the heron");

        tab.clicks("Jobs").await;
        tab.shows("Schedule").await;
        tab.evaluate("window.isSamePage = true").await;
        s.run(&["jobs", "run", "bell"]).await.ok();
        tab.shows("rang-out").await;
        s.discord.alert(DM, "rang-out").await;
        assert_eq!(tab.evaluate("window.isSamePage").await, true);
        tab.clicks("Sign out").await;
        tab.shows("matins console").await;
        tab.close().await;
    })
    .await;
}

#[tokio::test]
async fn loopback_needs_a_login_and_no_other_site_or_address_can_use_one() {
    scenario(async |s| {
        assert_one_sentence(&s.run(&["console"]).await.failed(), &["while Matins serves"]);
        s.serve().await;
        let owner = s.visitor(&[]).await;
        assert_eq!(s.status().await["console_url"], owner.origin);
        for path in PAGES.into_iter().chain(["export", "metrics", "api/memory"]) {
            assert_eq!(
                status(http().get(format!("{}/{path}", owner.origin)).header("x-forwarded-for", "127.0.0.1")).await,
                401,
                "{path}"
            );
        }
        let link = s.console_link(&[]).await;
        assert_eq!([status(http().get(&link)).await, status(http().get(&link)).await], [303, 401]);
        assert_eq!(status(owner.get("api/memory")).await, 401);
        for (header, value) in [("host", "rebound.example"), ("origin", "http://127.0.0.1:9"), ("origin", "null")] {
            assert_eq!(status(owner.get("memory").header(header, value)).await, 403);
        }
        let answer = owner.get("chat?gatewayUrl=ws://elsewhere.example").send().await.unwrap();
        assert_has(answer.headers()["content-security-policy"].to_str().unwrap(), "default-src 'none'");
        assert_lacks(&answer.text().await.unwrap(), "elsewhere");

        let lock = r#"back=//elsewhere.example&command={"lockdown":true}"#;
        assert_eq!(status(owner.post("do", &format!("key=guessed&{lock}"))).await, 401);
        assert_eq!(s.status().await["lockdown"], false);
        let answer = owner.post("do", &format!("key={}&{lock}", owner.key().await)).send().await.unwrap();
        assert_eq!(answer.headers()["location"], "/today");
        matins_tests::eventually("the lockdown", async || s.status().await["lockdown"] == true).await;
        s.run(&["console", "--revoke"]).await.ok();
        assert_eq!(owner.page("today").await.0, 401);
    })
    .await;
}

#[tokio::test]
async fn each_page_shows_only_what_its_reader_may_see() {
    scenario(async |s| {
        s.job("errand", "every = '1h'\ncommand = 'echo'");
        s.serve().await;
        s.pair(&s.family, "family").await;
        s.remember("The safe opens with <b>heron</b>").await;
        s.converse(&s.owner, DM, "Where is the heron safe?").await;
        s.converse(&s.family, FAMILY_DM, "My diary is about a walrus").await;
        let (owner, fay) = (s.visitor(&[]).await, s.visitor(&["--person", "fay"]).await);
        s.model.says("Only for Fay.");
        fay.post("do", &format!("key={}&back=chat&text=What+opens+the+safe,+and+my+walrus+diary?", fay.key().await))
            .send()
            .await
            .unwrap();
        matins_tests::eventually("her reply", async || fay.page("chat").await.1.contains("Only for Fay.")).await;
        let details = (1..25)
            .map(|id| format!("turns?id={id}"))
            .chain(["memory?id=1", "memory?q=safe+diary", "export", "jobs?name=backup"].map(str::to_owned));
        let (mut owners, mut hers) = (String::new(), String::new());
        for path in PAGES.map(str::to_owned).into_iter().chain(details) {
            let (own, other) = (owner.page(&path).await, fay.page(&path).await);
            if PAGES.contains(&&*path) {
                assert_eq!(
                    (own.0, other.0),
                    (200, if ["dev", "usage", "models", "exits"].contains(&&*path) { 403 } else { 200 }),
                    "{path}: {}",
                    own.1
                );
                assert_lacks(&own.1, "<b>");
            }
            (owners, hers) = (owners + &own.1, hers + &other.1);
        }
        ["&lt;b&gt;heron", ">errand<"].iter().for_each(|text| assert_has(&owners, text));
        ["heron", ">errand<"].iter().for_each(|text| assert_lacks(&hers, text));
        assert_has(&hers, "walrus");
        assert_lacks(&owners, "walrus");
        s.run(&["people", "revoke", "fay"]).await.ok();
        assert_eq!(fay.page("chat").await.0, 401);
    })
    .await;
}

#[tokio::test]
async fn the_runs_of_one_person_do_not_crowd_out_those_of_another() {
    scenario(async |s| {
        s.serve().await;
        s.pair(&s.family, "family").await;
        s.job("hers", "at = '2020-01-01T09:00:00Z'\nprompt = 'Hello'\npaused = true\nperson = 2");
        for number in 0..300 {
            s.job(&format!("his-{number}"), "at = '2021-01-01T09:00:00Z'\ncommand = 'true'\npaused = true");
        }
        matins_tests::eventually("a slot of each", async || {
            let jobs = s.run(&["jobs", "list", "--json"]).await.json();
            jobs.as_array().unwrap().iter().filter(|job| job["last"] == "skipped").count() >= 300
        })
        .await;
        let page = s.visitor(&["--person", "fay"]).await.page("jobs").await.1;
        assert_has(&page, "<td>hers</td>");
        assert_lacks(&page, "his-");

        let (owner, row) = (s.visitor(&[]).await, "name=his-99\">his-99</a>");
        assert_lacks(&owner.page("jobs").await.1, row);
        assert_has(&owner.page("jobs?page=3").await.1, row);
    })
    .await;
}

#[tokio::test]
async fn the_api_does_what_it_describes_for_a_token_that_outlasts_a_restart() {
    scenario(async |s| {
        let token = s.console_link(&["--token"]).await;
        s.serve().await;
        let origin = s.visitor(&[]).await.origin;
        let get = |path: &str| http().get(format!("{origin}{path}")).bearer_auth(&token);
        let post = async |path: &str, body: &Value| -> Value {
            http()
                .post(format!("{origin}/api/{path}"))
                .bearer_auth(&token)
                .json(body)
                .send()
                .await
                .unwrap()
                .json()
                .await
                .unwrap()
        };
        s.model.says("Hello to you.");
        assert_eq!(post("ask", &json!({ "text": "Hello" })).await["text"], "Hello to you.");
        assert_has(&get("/metrics").send().await.unwrap().text().await.unwrap(), "\nmatins_discord_connected 1\n");
        assert_has(
            &post("commands", &json!({ "access": { "token": null } })).await.to_string(),
            "cannot be done from here",
        );
        let description: Value = get("/api/openapi.json").send().await.unwrap().json().await.unwrap();
        for (path, _) in description["paths"].as_object().unwrap().iter().filter(|(_, it)| it["get"].is_object()) {
            assert_eq!(status(get(path)).await, 200, "{path}");
        }
        let examples =
            &description["paths"]["/api/commands"]["post"]["requestBody"]["content"]["application/json"]["examples"];
        post("commands", &examples["remember"]["value"]).await;
        assert_has(&get("/api/memory").send().await.unwrap().text().await.unwrap(), "spare key");
        for (_, example) in examples
            .as_object()
            .unwrap()
            .iter()
            .filter(|(name, _)| !["doctor", "forget", "lockdown"].contains(&name.as_str()))
        {
            let answer = post("commands", &example["value"]).await.to_string();
            ["deserialize", "from here"].iter().for_each(|text| assert_lacks(&answer, text));
        }
    })
    .await;
}
