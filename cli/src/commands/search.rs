//! `matins search`.

use std::time::Instant;

use anyhow::{Result, bail};
use matins_assistant::{Found, Request, Response, excerpt, source_label};
use matins_config::say;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::screen::{Screen, print_json, print_line};
use crate::session::Session;

const EXCERPT: usize = 300;

pub async fn run(session: &Session, query: String, request: &dyn Fn(String) -> Request, json: bool) -> Result<()> {
    if query != "-" {
        return search_one(session, query, request, json).await;
    }
    let mut lines = BufReader::new(tokio::io::stdin()).split(b'\n');
    while let Some(line) = lines.next_segment().await? {
        let query = matins_host::decode_text(&line).trim().to_owned();
        if !query.is_empty() {
            search_one(session, query, request, json).await?;
        }
    }
    Ok(())
}

async fn search_one(session: &Session, query: String, request: &dyn Fn(String) -> Request, json: bool) -> Result<()> {
    let began = Instant::now();
    let Response::Found(hits) = Screen::new(json).request(session, request(query.clone())).await? else {
        bail!(say!("holder-other-version"))
    };
    if json {
        let hits: Vec<_> =
            hits.iter().map(|hit| json!({ "source": hit.source, "text": hit.text, "score": hit.score })).collect();
        return print_json(&json!({ "query": query, "ms": began.elapsed().as_micros() as f64 / 1e3, "hits": hits }));
    }
    if hits.is_empty() {
        eprintln!("{}", say!("search-nothing"));
    }
    let show = |hit: &Found| {
        print_line(&format!(
            "{:.2}  {}\n      {}\n",
            hit.score,
            source_label(hit.kind, &hit.source, &hit.detail),
            excerpt(&hit.text, EXCERPT)
        ))
    };
    hits.iter().try_for_each(show)
}
