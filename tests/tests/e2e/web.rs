//! Fetching and searching, against servers of the test's own.

use base64::prelude::{BASE64_STANDARD, Engine};
use matins_tests::model::{self, Protocol};
use matins_tests::{Scene, Site, assert_has, assert_lacks, scenario};
use serde_json::json;

async fn listed_site(s: &Scene) -> Site {
    let site = Site::start().await;
    s.add_settings(&format!("[tools]\norigins = [{:?}]\nsearxng = {:?}", site.origin, site.origin));
    site
}

#[tokio::test]
async fn a_page_comes_as_readable_text_through_redirects() {
    scenario(async |s| {
        let site = listed_site(s).await;
        site.page(
            "/tides",
            "text/html",
            "<nav>Menu</nav><h1>Tides</h1><script>track()</script><p>High water is at noon.</p>",
        );
        let text = s.call("web_fetch", json!({ "url": site.redirect("/", "/tides") })).await;
        assert_has(&text, "# Tides\n\nHigh water is at noon.");
        assert!(!text.contains("track") && !text.contains("Menu"), "{text}");
    })
    .await;
}

#[tokio::test]
async fn an_origin_that_is_local_and_not_listed_is_refused_however_it_is_reached() {
    scenario(async |s| {
        let (site, other) = (listed_site(s).await, Site::start().await);
        let port = other.origin.rsplit(':').next().unwrap();
        let spellings =
            ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"].map(|host| format!("http://{host}:{port}/"));
        for url in spellings.into_iter().chain([site.redirect("/", &other.origin)]) {
            assert_has(&s.call("web_fetch", json!({ "url": url })).await, "private or local");
        }
        assert_has(
            &s.call("web_fetch", json!({ "url": format!("file://{}", s.path("data/matins.toml").display()) })).await,
            "Refused",
        );
        assert_eq!(other.requests(), [""; 0]);
    })
    .await;
}

#[tokio::test]
async fn a_known_secret_is_not_sent() {
    scenario(async |s| {
        let site = listed_site(s).await;
        for secret in [
            model::KEY.to_owned(),
            model::KEY.replace('-', "%2d"),
            BASE64_STANDARD.encode(format!("key={}", model::KEY)),
        ] {
            assert_has(
                &s.call("web_fetch", json!({ "url": format!("{}/?{secret}", site.origin) })).await,
                "holds a secret",
            );
            assert_has(&s.call("web_search", json!({ "query": secret })).await, "holds a secret");
        }
        assert_eq!(site.requests(), [""; 0]);
    })
    .await;
}

#[tokio::test]
async fn after_a_search_its_results_open_unasked_and_any_other_address_is_asked_about() {
    scenario(async |s| {
        let site = listed_site(s).await;
        let found = site.page("/tides", "text/plain", "High water is at noon.");
        site.page(
            "/search",
            "application/json",
            &json!({ "results": [{ "title": "Tides", "url": found, "content": "Tables" }] }).to_string(),
        );
        s.model.calls("web_search", json!({ "query": "tides & times" }));
        s.model.calls("web_fetch", json!({ "url": found }));
        s.model.calls("web_fetch", json!({ "url": format!("{found}?who=olive") }));
        assert_has(&s.waits("When is high water?").await.1, "?who=olive");
        assert_has(s.model.last_prompt().tool_results()[1], "at noon");
        assert_has(&site.requests()[0], "/search?format=json&q=tides+%26+times");
        assert_lacks(&site.requests().concat(), "olive");
    })
    .await;
}

#[tokio::test]
async fn brave_is_used_once_it_has_a_key() {
    scenario(async |s| {
        assert_has(&s.call("web_search", json!({ "query": "tides" })).await, "No search is set up");
        let site = Site::start().await;
        let results = json!({ "web": { "results": [{ "title": "Tides",
            "url": "https://tides.example/", "description": "At noon" }] } });
        site.page("/res/v1/web/search", "application/json", &results.to_string());
        s.write("data/.env", format!("BRAVE_API_KEY=brave-key-4471\nBRAVE_API_URL={}", site.origin));
        assert_has(&s.call("web_search", json!({ "query": "tides" })).await, "Tides\nhttps://tides.example/\nAt noon");
        assert_has(&site.requests()[0], r#""x-subscription-token": "brave-key-4471""#);
    })
    .await;
}

#[tokio::test]
async fn a_provider_searches_by_itself_with_nothing_but_the_query_and_is_paid_for_it() {
    for (protocol, name) in [(Protocol::Anthropic, "claude-sonnet-5-5"), (Protocol::OpenAi, "gpt-5.6-terra")] {
        scenario(async |s| {
            s.settings(&s.model.entry(protocol).replace(model::NAME, name));
            let found = s.call("web_search", json!({ "query": "tides" })).await;
            assert_has(&found, "Tide tables\nhttps://tides.example/today\nHigh water is at noon.");
            assert_lacks(&s.model.prompts()[1].body.to_string(), "Go ahead");
            assert!(s.run(&["usage", "--json"]).await.json()[0]["cost"].as_f64() > Some(0.012));
        })
        .await;
    }
}
