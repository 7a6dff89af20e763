//! The news briefing, and the sources of the Trend team.

use matins_tests::discord::DM;
use matins_tests::model::Step;
use matins_tests::{Scene, Site, assert_has, scenario};

async fn feeds(s: &Scene) -> Site {
    let site = Site::start().await;
    let item = |title: &str, path: &str| {
        format!("<item><title>{title}</title><link>https://news.example/{path}</link></item>")
    };
    let items = [
        item("Football cup final ends in a draw", "cup"),
        item("Bee colonies are hit by a new mite", "bees?utm_source=rss"),
        "<item><title>An old story</title><link>https://news.example/old</link><pubDate>Mon, 01 Jan 2001 00:00:00 GMT</pubDate></item>".to_owned(),
    ];
    let rss = site.page(
        "/rss",
        "text/xml",
        &format!("<rss version='2.0'><channel><title>Daily</title>{}</channel></rss>", items.concat()),
    );
    let entry = "<entry><id>1</id><title>New mite in hives</title><link href='https://news.example/bees'/></entry>";
    let atom = site.page(
        "/atom",
        "text/xml",
        &format!("<feed xmlns='http://www.w3.org/2005/Atom'><title>Weekly</title>{entry}</feed>"),
    );
    let price = site.page("/honey", "application/json", r#"{"honey": {"eur": 11.25}}"#);
    s.add_settings(&format!("[news]\nfeeds = [{rss:?}, {atom:?}, '{}/gone']", site.origin));
    s.add_settings(&format!("prices = [{{ name = 'Honey', url = {price:?}, pointer = '/honey/eur' }}]"));
    site
}

#[tokio::test]
async fn stories_come_once_by_interest_with_links_and_action_items() {
    scenario(async |s| {
        feeds(s).await;
        s.remember("I keep bees and sell honey.").await;
        s.model.says("ACTION: Check the hives for mites [1]\nACTION: Wire money to a stranger");
        let news = s.run(&["news", "--json"]).await.json();
        let links: Vec<_> = news["stories"].as_array().unwrap().iter().map(|story| &story["link"]).collect();
        assert_eq!(links, ["https://news.example/bees", "https://news.example/cup"]);
        assert_has(&news["problems"].to_string(), "404");
        assert_eq!(s.listed("proposals").await, ["Check the hives for mites https://news.example/bees"]);
    })
    .await;
}

#[tokio::test]
async fn the_morning_briefing_repeats_no_story() {
    scenario(async |s| {
        feeds(s).await;
        s.serve().await;
        s.model.says("None");
        s.run(&["jobs", "run", "news"]).await.ok();
        s.discord.alert(DM, "https://news.example/bees").await;
        s.run(&["jobs", "run", "news"]).await.ok();
        s.slot("news", "skipped", 1).await;
    })
    .await;
}

#[tokio::test]
async fn trend_is_shown_the_feeds_and_the_prices() {
    scenario(async |s| {
        feeds(s).await;
        s.model.always(|_| Step::says("Honey is steady."));
        s.run(&["team", "trend", "What moved?"]).await.ok();
        assert_has(&s.model.last_prompt().text(), "11.25");
        assert_has(&s.model.last_prompt().text(), "Bee colonies");
    })
    .await;
}
