//! A real Chromium on local pages.

use matins_tests::discord::DM;
use matins_tests::{Scene, Site, assert_has, eventually, optional_program, scenario};
use serde_json::json;

async fn allowed_site(s: &Scene, more: &str) -> Option<Site> {
    let (program, site) = (optional_program("chromium")?, Site::start().await);
    s.add_settings(&format!("[browser]\nprogram = {program:?}\norigins = ['{}']\n{more}", site.origin));
    Some(site)
}

fn element(outline: &str, name: &str) -> u64 {
    outline.lines().find(|line| line.starts_with('[') && line.contains(name)).unwrap_or_else(|| panic!("{outline}"))
        [1..]
        .split(']')
        .next()
        .unwrap()
        .parse()
        .unwrap()
}

#[tokio::test]
async fn a_page_is_read_and_filled_in_and_submitting_asks_first() {
    scenario(async |s| {
        let Some(site) = allowed_site(s, "").await else { return };
        let form = site.page(
            "/",
            "text/html",
            "<title>Order</title><h1>Bakery</h1><form method=post action=/done>\
             <label>Loaves <input name=n></label><button>Order now</button></form>\
             <button onclick=\"fetch('/quick', {method: 'POST', body: 'x'})\">Quick buy</button>",
        );
        site.page("/done", "text/html", "<p>Thank you</p>");
        s.serve().await;
        let outline = s.call("browser_open", json!({ "url": form })).await;
        assert_has(&outline, "heading: Bakery");
        assert_has(
            &s.call("browser_type", json!({ "element": element(&outline, "Loaves"), "text": "3" })).await,
            "= \"3\"",
        );
        assert_has(&s.call("browser_click", json!({ "element": element(&outline, "Quick buy") })).await, "held back");
        let (id, preview) = s.request("browser_click", json!({ "element": element(&outline, "Order now") })).await;
        assert_has(&preview, "n: 3");
        assert!(site.requests().iter().all(|it| !it.starts_with("/done") && !it.starts_with("/quick")));
        assert_has(&s.decide(&id, "approve").await, "Thank you");
        site.receives("n=3").await;

        s.model.calls("browser_screenshot", json!({}));
        s.converse(&s.owner, DM, "Show me").await;
        let shown = s.discord.settles(DM, "a picture", |all| all.iter().any(|it| !it.files.is_empty())).await;
        assert!(shown.last().unwrap().files[0].1.starts_with(b"\x89PNG"));
    })
    .await;
}

#[tokio::test]
async fn no_request_of_a_page_reaches_an_origin_that_is_not_allowed() {
    scenario(async |s| {
        let Some(site) = allowed_site(s, "").await else { return };
        let other = Site::start().await;
        let page = "<img src=OTHER/i><iframe src=OTHER/f></iframe><link rel=prefetch href=OTHER/p>\
            <a href=OTHER/a>Away</a><script>fetch('OTHER/x'); navigator.sendBeacon('OTHER/b');\
            new WebSocket('OTHER/w'.replace('http', 'ws')); new Worker('/worker.js')</script>";
        site.page(
            "/worker.js",
            "text/javascript",
            &format!("fetch('{}/k').finally(() => fetch('/tried'))", other.origin),
        );
        s.serve().await;
        let outline = s
            .call("browser_open", json!({ "url": site.page("/", "text/html", &page.replace("OTHER", &other.origin)) }))
            .await;
        site.receives("/tried").await;
        assert_has(&s.call("browser_click", json!({ "element": element(&outline, "Away") })).await, "not allowed");
        assert_has(&s.call("browser_open", json!({ "url": site.redirect("/go", &other.origin) })).await, "not allowed");
        for url in [other.origin.as_str(), "file:///etc/hostname"] {
            assert_has(&s.call("browser_open", json!({ "url": url })).await, "Refused");
        }
        assert_eq!(other.requests(), [""; 0]);
    })
    .await;
}

#[tokio::test]
async fn a_human_check_waits_for_the_owner_and_an_idle_browser_closes_with_its_cookies_kept() {
    scenario(async |s| {
        let Some(site) = allowed_site(s, "idle = 2").await else { return };
        let url = json!({ "url": site.page("/", "text/html", "<p>Please verify you are human</p>") });
        s.serve().await;
        assert_has(&s.call("browser_open", url.clone()).await, "human");
        let (id, question) = s.request("browser_open", url.clone()).await;
        assert_has(&question, "matins browser");
        let lock = s.home().join("browser/SingletonLock");
        eventually("the profile to be free", async || !lock.is_symlink()).await;
        site.page("/", "text/html", "<p>Welcome</p><script>document.cookie = 'who=olive; max-age=999'</script>");
        assert_has(&s.decide(&id, "approve").await, "Welcome");
        eventually("the browser to close", async || !lock.is_symlink()).await;
        s.call("browser_open", json!({ "url": site.page("/again", "text/html", "<p>Again</p>") })).await;
        assert_has(&site.receives("/again").await, "who=olive");
    })
    .await;
}

#[tokio::test]
async fn a_click_that_nobody_approved_sends_no_form_even_by_way_of_another_page() {
    scenario(async |s| {
        let Some(site) = allowed_site(s, "").await else { return };
        let start = site.page(
            "/",
            "text/html",
            "<form action=/order><input name=q value=5>\
            <button type=button onclick=this.form.submit()>Look</button></form><a href=/pay>Onward</a>",
        );
        site.page(
            "/pay",
            "text/html",
            "<body onload=document.forms[0].submit()><form method=post action=/charge></form>",
        );
        s.serve().await;
        let outline = s.call("browser_open", json!({ "url": start })).await;
        for name in ["Look", "Onward"] {
            assert_has(&s.call("browser_click", json!({ "element": element(&outline, name) })).await, "held back");
        }
        assert!(site.requests().iter().all(|it| !it.starts_with("/order") && !it.starts_with("/charge")));
    })
    .await;
}

#[tokio::test]
async fn a_page_that_is_only_opened_sends_nothing_until_that_is_approved() {
    scenario(async |s| {
        let Some(site) = allowed_site(s, "").await else { return };
        let page = "<script>fetch('/order', {method: 'POST', body: 'x'});\
            onpagehide = () => navigator.sendBeacon('/leaving')</script>";
        let url = site.page("/", "text/html", page);
        s.serve().await;
        assert_has(&s.call("browser_open", json!({ "url": url })).await, "held back");
        let (id, question) = s.request("browser_open", json!({ "url": url, "submit": true })).await;
        assert_has(&question, "let the page send");
        assert!(site.requests().iter().all(|it| !it.starts_with("/order")));
        s.decide(&id, "approve").await;
        site.receives("/order").await;
        assert!(site.requests().iter().all(|it| !it.starts_with("/leaving")));
    })
    .await;
}

#[tokio::test]
async fn a_websocket_opens_only_where_it_is_listed_itself() {
    scenario(async |s| {
        let Some(site) = allowed_site(s, "").await else { return };
        let script = "new WebSocket(location.origin.replace('http', 'ws') + '/socket').onclose = () => fetch('/tried')";
        site.page("/worker.js", "text/javascript", &script.replace("tried", "worked"));
        let page = format!("<script>{script}; new Worker('/worker.js')</script>");
        let url = json!({ "url": site.page("/", "text/html", &page) });
        s.serve().await;
        s.call("browser_open", url.clone()).await;
        tokio::join!(site.receives("/tried"), site.receives("/worked"));
        assert!(site.requests().iter().all(|it| !it.starts_with("/socket")));

        s.take_server().terminate().await.ok();
        let listed = format!("origins = ['{}', ", site.origin.replace("http", "ws"));
        s.settings(&s.read("data/matins.toml").replace("origins = [", &listed));
        s.serve().await;
        s.call("browser_open", url).await;
        site.receives("/socket").await;
    })
    .await;
}
