//! Each calendar is kept as it was last read, so that an agenda is quick, and is still there while its server is not.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use futures::FutureExt;
use matins_config::{CalendarSettings, say};
use matins_store::Millis;
use serde::{Deserialize, Serialize};
use tokio::task::spawn_blocking;
use url::Url;

use super::item::{Item, read};
use crate::Errands;
use crate::web::{body, send};

/// A feed is not asked again for this long. A CalDAV server and a file are asked each time whether they have changed.
const FRESH: Duration = Duration::from_secs(60);
/// Copies of another form are not read.
const FORM: u32 = 2;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Snapshot {
    pub read_at: Millis,
    pub parts: Vec<Part>,
}

/// One calendar of an account.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Part {
    pub name: String,
    /// Set if it can be written to.
    pub collection: Option<String>,
    version: String,
    pub items: Vec<Item>,
    pub flaws: Vec<String>,
}

/// Nothing secret is in it.
pub(super) fn name_of(calendar: &CalendarSettings) -> String {
    let host = || Some(Url::parse(&calendar.url).ok()?.host_str()?.to_owned());
    let file = || Some(Path::new(&calendar.url).file_stem()?.to_string_lossy().into_owned());
    calendar.name.clone().or_else(host).or_else(file).unwrap_or_default()
}

impl Part {
    /// Each text comes with where it is kept.
    async fn of(self, texts: Vec<(String, String)>) -> Result<Self> {
        let parse = move |mut part: Self| {
            for (href, text) in texts {
                match read(&text, &href, &mut part.items, &mut part.flaws) {
                    Err(error) if part.collection.is_some() => part.flaws.push(format!("{href}: {error}")),
                    read => read?,
                }
            }
            Ok(part)
        };
        spawn_blocking(move || parse(self)).await?
    }
}

impl Errands {
    /// Two on one host may have one name, and still fail each for itself.
    pub(super) async fn guard_calendar<T>(
        &self,
        calendar: &CalendarSettings,
        work: futures::future::BoxFuture<'_, Result<T>>,
    ) -> Result<T> {
        let key = format!("{} {:?} {:?}", calendar.url, calendar.user, calendar.password);
        self.breakers.guard_as(&key, &say!("service-calendar", name = name_of(calendar)), work).await
    }

    fn copy_path(&self, calendar: &CalendarSettings) -> PathBuf {
        let account = format!("{:?} {:?} {:?}", self.filled(&calendar.url).ok(), calendar.user, calendar.name);
        self.config.get().home.cache().join(format!("calendar-{FORM}-{:.16}", matins_store::digest(account)))
    }

    /// Nothing is asked of the calendar itself.
    pub(super) async fn kept_copy(&self, calendar: &CalendarSettings) -> Snapshot {
        let path = self.copy_path(calendar);
        spawn_blocking(move || postcard::from_bytes(&std::fs::read(path).ok()?).ok())
            .await
            .ok()
            .flatten()
            .unwrap_or_default()
    }

    /// After an error, `copy` is as it was.
    pub(super) async fn refresh(&self, calendar: &CalendarSettings, copy: &mut Snapshot) -> Result<()> {
        let Some(parts) = self.guard_calendar(calendar, self.changed_parts(calendar, copy).boxed()).await? else {
            return Ok(());
        };
        *copy = Snapshot { read_at: Millis::now(), parts };
        let (path, bytes) = (self.copy_path(calendar), postcard::to_vec(copy)?);
        let keep = move || {
            let folder = path.parent().context("a folder")?;
            let mut file = std::fs::create_dir_all(folder).and_then(|()| tempfile::NamedTempFile::new_in(folder))?;
            file.write_all(&bytes)?;
            anyhow::Ok(file.persist(&path).map(drop)?)
        };
        spawn_blocking(keep).await?
    }

    /// `None` if the copy will do.
    async fn changed_parts(&self, calendar: &CalendarSettings, copy: &Snapshot) -> Result<Option<Vec<Part>>> {
        let (address, name) = (self.filled(&calendar.url)?, name_of(calendar));
        let known = |version: &str| copy.parts.iter().find(|part| part.version == version && !version.is_empty());
        let whole = |version, bytes: Vec<u8>| {
            Part { name: name.clone(), version, ..Part::default() }
                .of(vec![(String::new(), matins_host::decode_text(&bytes))])
        };
        if !address.contains("://") || address.starts_with("file://") {
            let path = Url::parse(&address)
                .ok()
                .and_then(|url| url.to_file_path().ok())
                .or(matins_config::full_path(&address));
            let path = path.unwrap_or_else(|| self.config.get().home.path().join(&address));
            let found = tokio::fs::metadata(&path).await?;
            let version = format!("{} {:?}", found.len(), found.modified()?);
            return Ok(if known(&version).is_some() {
                None
            } else {
                Some(vec![whole(version, tokio::fs::read(path).await?).await?])
            });
        }
        let (server, was_feed) =
            (self.calendar_server(calendar)?, copy.parts.first().is_some_and(|part| part.collection.is_none()));
        if was_feed && Millis::now().since(copy.read_at) < FRESH && copy.read_at <= Millis::now() {
            return Ok(None);
        }
        let is_feed = was_feed || server.url.path().to_lowercase().ends_with(".ics");
        let Some(collections) = (if is_feed { None } else { server.calendars().await? }) else {
            anyhow::ensure!(copy.parts.iter().all(|part| part.collection.is_none()), say!("service-odd-answer"));
            let bytes = body(send(server.request("GET", &server.url)).await?).await?;
            let version = matins_store::digest(&bytes);
            return Ok(Some(vec![if let Some(part) = known(&version) {
                part.clone()
            } else {
                whole(version, bytes).await?
            }]));
        };
        let version = |it: &super::dav::Resource| {
            if it.version.is_empty() { String::new() } else { format!("{} {}", it.url, it.version) }
        };
        if collections.len() == copy.parts.len() && collections.iter().all(|it| known(&version(it)).is_some()) {
            return Ok(None);
        }
        let mut parts = Vec::new();
        for collection in &collections {
            let name = Some(collection.name.clone())
                .filter(|own| !own.is_empty() && (collections.len() > 1 || calendar.name.is_none()))
                .unwrap_or(name.clone());
            let part = Part {
                name,
                collection: Some(collection.url.to_string()),
                version: version(collection),
                ..Part::default()
            };
            parts.push(match known(&part.version) {
                Some(known) => known.clone(),
                None => {
                    part.of(server
                        .events(&collection.url)
                        .await?
                        .into_iter()
                        .filter(|it| !it.data.is_empty())
                        .map(|it| (it.url.into(), it.data))
                        .collect())
                        .await?
                }
            });
        }
        Ok(Some(parts))
    }

    pub(crate) async fn examine_calendar(&self, calendar: &CalendarSettings) -> Result<String> {
        let mut copy = Snapshot { read_at: Millis::default(), ..self.kept_copy(calendar).await };
        self.refresh(calendar, &mut copy).await?;
        let count: usize = copy.parts.iter().map(|part| part.items.len()).sum();
        Ok(say!("check-calendar", name = name_of(calendar), count = count))
    }
}
