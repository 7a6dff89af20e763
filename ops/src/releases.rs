//! Telling the owner of a new release, if they have said where to look for one.

use std::time::Duration;

use anyhow::{Context, Result};
use matins_config::{Severity, say};
use matins_store::{Audience, Origin, PersonId, Provenance};
use serde::Deserialize;

use crate::{Alert, Ops, Sheet};

const OWN_VERSION: &str = env!("CARGO_PKG_VERSION");
const ANNOUNCED_MARK: &str = "announced-release";
const PATIENCE: Duration = Duration::from_secs(20);
const LARGEST_ANSWER: usize = 2 << 20;

/// As GitHub's API gives it.
#[derive(Deserialize)]
struct Release {
    tag_name: String,
    html_url: Option<url::Url>,
    #[serde(default)]
    prerelease: bool,
}

/// `None` for anything but three numbers, such as a release candidate.
fn numbers(version: &str) -> Option<[u64; 3]> {
    let parts: Option<Vec<_>> = version.trim_start_matches('v').split('.').map(|part| part.parse().ok()).collect();
    parts?.try_into().ok()
}

async fn latest(url: &str) -> Result<Release> {
    let fetch = async {
        let response = matins_host::http().get(url).timeout(PATIENCE).send().await?.error_for_status()?;
        matins_host::body_within(response, LARGEST_ANSWER).await
    };
    let body = fetch.await.map_err(|error| error.without_url())?;
    body.and_then(|body| serde_json::from_slice(&body).ok()).with_context(|| say!("release-unreadable"))
}

impl Ops {
    /// Announces each release once. Gives a sentence if there is a newer one, or if that could not be found out.
    pub(crate) async fn look_for_release(&self) -> Result<Option<String>> {
        let Some(url) = self.config.get().settings.releases.clone() else { return Ok(None) };
        let release = match latest(url.as_str()).await {
            Ok(release) => release,
            Err(error) => return Ok(Some(say!("release-unknown", cause = format!("{error:#}")))),
        };
        let newer = numbers(&release.tag_name).filter(|it| !release.prerelease && Some(*it) > numbers(OWN_VERSION));
        let Some(newer) = newer else { return Ok(None) };
        let version = newer.map(|number| number.to_string()).join(".");
        let headline = say!("release-out", version = version);
        if self.has_routes() && Some(newer) > self.store.mark(ANNOUNCED_MARK).await? {
            let mut sheet = Sheet::saying(say!("release-how", version = OWN_VERSION));
            release.html_url.into_iter().for_each(|page| sheet.say(page.into()));
            let alert =
                Alert::new(PersonId::OWNER, Severity::Info, &say!("author-matins"), headline.clone(), sheet.letter());
            let provenance = Provenance { origin: Origin::Outside, ..Provenance::household(Audience::everyone()) };
            self.alert(format!("release {version}"), &alert, provenance, None).await?;
            self.store.set_mark(ANNOUNCED_MARK, &newer).await?;
        }
        Ok(Some(headline))
    }
}
