//! What the hub says about a file before sending it.

use anyhow::{Context, bail};
use reqwest::Response;
use reqwest::redirect::Policy;

use super::cache::is_plain_name;

const MOST_REDIRECTS: usize = 5;

pub(super) struct Listing {
    pub commit: String,
    /// The content's SHA-256 for a large file, and its Git id for a small one.
    pub etag: String,
    pub size: Option<u64>,
}

impl Listing {
    /// Follows redirects only within the hub: a large file's facts are on the redirect to the CDN, which has none.
    pub async fn ask(url: &str) -> anyhow::Result<Self> {
        let client =
            tokio::task::spawn_blocking(|| crate::http::client(|builder| builder.redirect(Policy::none()))).await?;
        let mut url = reqwest::Url::parse(url).context("HF_ENDPOINT is not a web address")?;
        for _ in 0..MOST_REDIRECTS {
            let response = super::send(client.head(url.clone())).await?;
            let next = header(&response, "location").and_then(|location| url.join(location).ok());
            let described = header(&response, "x-linked-size").is_some();
            match next.filter(|next| response.status().is_redirection() && !described && next.origin() == url.origin())
            {
                Some(next) => url = next,
                None => return Self::read(&response).context("the answer did not come from a model hub"),
            }
        }
        bail!("the model hub redirects in circles")
    }

    fn read(response: &Response) -> Option<Self> {
        let etag = header(response, "x-linked-etag").or(header(response, "etag"))?;
        let etag = etag.trim_start_matches("W/").trim_matches('"');
        let commit = header(response, "x-repo-commit")?;
        let own_length = header(response, "content-length").filter(|_| response.status().is_success());
        let size = header(response, "x-linked-size").or(own_length).and_then(|size| size.parse().ok());
        (is_plain_name(etag) && is_plain_name(commit)).then(|| Self { commit: commit.into(), etag: etag.into(), size })
    }

    pub fn sha256(&self) -> Option<&str> {
        Some(self.etag.as_str()).filter(|etag| etag.len() == 64 && etag.chars().all(|c| c.is_ascii_hexdigit()))
    }
}

fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}
