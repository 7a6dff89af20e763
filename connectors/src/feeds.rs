//! Stories from feeds: each once, and those first that the reader cares about.

use std::time::Duration;

use anyhow::Result;
use matins_config::say;
use matins_rag::Memory;
use matins_store::Millis;
use serde::Serialize;
use tokio::task::spawn_blocking;
use url::Url;

const FRESH: Duration = Duration::from_hours(3 * 24);
const PER_FEED: usize = 50;
const SUMMARY: usize = 280;
/// Headlines this alike are one story.
const SAME: f32 = 0.85;
/// What one more feed that carries a story adds to its likeness to an interest.
const ECHO: f32 = 0.05;

#[derive(Clone, Debug, Serialize)]
pub struct Story {
    pub title: String,
    pub link: String,
    pub summary: String,
    pub feed: String,
    pub time: Option<Millis>,
    /// Of its link and its title, and those of its copies.
    #[serde(skip)]
    pub keys: Vec<String>,
    pub score: f32,
    /// The interest that it is closest to, by its place among them.
    #[serde(skip)]
    pub interest: Option<usize>,
}

#[derive(Default)]
pub struct News {
    pub stories: Vec<Story>,
    /// A sentence for each feed that could not be read.
    pub problems: Vec<String>,
}

/// The best `count` of those whose keys are not among the `seen`.
pub async fn gather(feeds: &[Url], memory: &Memory, interests: &[&str], seen: &[String], count: usize) -> News {
    let (mut news, mut all) = (News::default(), Vec::<Story>::new());
    for (feed, read) in feeds.iter().zip(futures::future::join_all(feeds.iter().map(read)).await) {
        match read {
            Ok(stories) => all.extend(stories),
            Err(error) => news.problems.push(say!(
                "feed-unread",
                host = feed.authority().rsplit('@').next().unwrap_or_default(),
                cause = error
            )),
        }
    }
    all.retain(|story| story.keys.iter().all(|key| !seen.contains(key)));
    let titles: Vec<_> = all.iter().map(|story| story.title.as_str()).collect();
    let (alike, wanted) = (memory.likeness(&titles, &titles).await, memory.likeness(&titles, interests).await);
    let mut kept = Vec::<(usize, Story)>::new();
    for (at, mut story) in all.into_iter().enumerate() {
        // Two versions, or two results, are two stories however alike they read.
        let figures = |story: &Story| story.title.chars().filter(char::is_ascii_digit).collect::<String>();
        let is_copy = |(other, first): &&mut (usize, Story)| {
            story.keys.iter().any(|key| first.keys.contains(key))
                || alike[at][*other] >= SAME && figures(first) == figures(&story)
        };
        if let Some((_, first)) = kept.iter_mut().find(is_copy) {
            first.score += if first.feed == story.feed { 0.0 } else { ECHO };
            first.keys.extend(story.keys);
        } else {
            let closest = wanted[at].iter().copied().enumerate().max_by(|(_, a), (_, b)| a.total_cmp(b));
            (story.interest, story.score) = (closest.map(|(at, _)| at), closest.map_or(0.0, |(_, score)| score));
            kept.push((at, story));
        }
    }
    kept.sort_by(|(_, a), (_, b)| b.score.total_cmp(&a.score).then(b.time.cmp(&a.time)));
    News { stories: kept.into_iter().take(count).map(|(_, story)| story).collect(), ..news }
}

async fn read(address: &Url) -> Result<Vec<Story>> {
    let (bytes, base) = (crate::web::fetch(address.as_str()).await?, address.to_string());
    let feed = spawn_blocking(move || feed_rs::parser::Builder::new().base_uri(Some(base)).build().parse(&bytes[..]))
        .await??;
    let name =
        feed.title.map_or_else(|| address.host_str().unwrap_or_default().to_owned(), |title| plain(&title.content, 60));
    let story = |entry: feed_rs::model::Entry| {
        let link = entry.links.iter().find(|link| link.rel.as_deref().is_none_or(|rel| rel == "alternate"));
        let mut link = address
            .join(link.map_or(&entry.id, |link| &link.href))
            .ok()
            .filter(|link| link.scheme().starts_with("http"))?;
        let query: Vec<_> =
            link.query().into_iter().flat_map(|it| it.split('&')).filter(|it| !it.starts_with("utm_")).collect();
        link.set_query(Some(query.join("&")).filter(|query| !query.is_empty()).as_deref());
        let (title, time) = (
            plain(&entry.title?.content, 200),
            entry.published.or(entry.updated).map(|time| Millis(time.timestamp_millis())),
        );
        let keys = [link.as_str().split_once("://")?.1.trim_end_matches('/'), &title.to_lowercase()]
            .map(|it| matins_store::digest(it)[..12].to_owned());
        let summary = entry.summary.map(|it| it.content).or(entry.content.and_then(|it| it.body)).unwrap_or_default();
        Some(Story {
            title,
            link: link.into(),
            summary: plain(&summary, SUMMARY),
            feed: name.clone(),
            time,
            keys: keys.into(),
            score: 0.0,
            interest: None,
        })
    };
    let mut stories: Vec<_> = feed
        .entries
        .into_iter()
        .filter_map(story)
        .filter(|it| it.time.is_none_or(|time| Millis::now().since(time) < FRESH))
        .collect();
    stories.sort_by_key(|story| std::cmp::Reverse(story.time));
    Ok(stories.into_iter().take(PER_FEED).collect())
}

fn plain(html: &str, characters: usize) -> String {
    crate::tool::one_line(&matins_reader::html_text(&html[..html.floor_char_boundary(20 * characters)]), characters)
}
