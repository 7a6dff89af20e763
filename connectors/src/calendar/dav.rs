//! CalDAV's requests.

use anyhow::{Context, Result, ensure};
use matins_config::{CalendarSettings, say};
use reqwest::{Method, RequestBuilder};
use roxmltree::{Document, Node};
use tokio::task::spawn_blocking;
use url::Url;

use crate::Errands;
use crate::tool::one_line;
use crate::web::{body, send};

const PROPERTIES: &str = r#"<propfind xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"
xmlns:s="http://calendarserver.org/ns/"><prop><resourcetype/><displayname/><current-user-principal/><sync-token/><s:getctag/><c:calendar-home-set/>
<c:supported-calendar-component-set/></prop></propfind>"#;
const EVENTS: &str = r#"<calendar-query xmlns="urn:ietf:params:xml:ns:caldav" xmlns:d="DAV:">
<d:prop><calendar-data/></d:prop>
<filter><comp-filter name="VCALENDAR"><comp-filter name="VEVENT"/></comp-filter></filter></calendar-query>"#;

pub(super) struct Server {
    pub url: Url,
    login: Option<(String, Option<String>)>,
}

/// What a server says of one address.
pub(super) struct Resource {
    pub url: Url,
    pub name: String,
    /// It changes with any of a calendar's events. Empty if the server has none.
    pub version: String,
    pub data: String,
    holds_events: bool,
    principal: Option<Url>,
    home: Option<Url>,
}

impl Errands {
    pub(super) fn calendar_server(&self, calendar: &CalendarSettings) -> Result<Server> {
        let filled = |text: &Option<String>| text.as_deref().map(|text| self.filled(text)).transpose();
        let url = Url::parse(&self.filled(&calendar.url)?.replacen("webcal://", "https://", 1))?;
        let password = filled(&calendar.password)?;
        Ok(Server { url, login: filled(&calendar.user)?.map(|user| (user, password)) })
    }
}

impl Server {
    /// A server may name another host for its calendars, and the password goes there only over TLS.
    pub fn request(&self, method: &str, url: &Url) -> RequestBuilder {
        let request =
            matins_host::http().request(Method::from_bytes(method.as_bytes()).expect("a method"), url.clone());
        let login = self.login.iter().filter(|_| url.origin() == self.url.origin() || url.scheme() == "https");
        login.fold(request, |request, (user, password)| request.basic_auth(user, password.as_ref()))
    }

    /// Its calendars of events. `None` if it speaks no CalDAV.
    pub async fn calendars(&self) -> Result<Option<Vec<Resource>>> {
        let mut found = self.describe(&self.url).await?;
        if found.is_none() && self.url.path() == "/" {
            found = self.describe(&self.url.join("/.well-known/caldav")?).await?;
        }
        let Some(mut found) = found else { return Ok(None) };
        if found.holds_events {
            return Ok(Some(vec![found]));
        }
        if let Some(principal) = found.principal.clone().filter(|_| found.home.is_none()) {
            found = self.describe(&principal).await?.unwrap_or(found);
        }
        let all = self.ask("PROPFIND", &found.home.unwrap_or(found.url), 1, PROPERTIES).await?.unwrap_or_default();
        let calendars = Vec::from_iter(all.into_iter().filter(|it| it.holds_events));
        ensure!(!calendars.is_empty(), say!("calendar-none-there"));
        Ok(Some(calendars))
    }

    pub async fn events(&self, calendar: &Url) -> Result<Vec<Resource>> {
        self.ask("REPORT", calendar, 1, EVENTS).await?.with_context(|| say!("service-odd-answer"))
    }

    async fn describe(&self, url: &Url) -> Result<Option<Resource>> {
        Ok(self.ask("PROPFIND", url, 0, PROPERTIES).await?.and_then(|mut all| all.pop()))
    }

    async fn ask(&self, method: &str, url: &Url, depth: u8, xml: &'static str) -> Result<Option<Vec<Resource>>> {
        let request = self
            .request(method, url)
            .header("depth", depth.to_string())
            .header("content-type", "application/xml; charset=utf-8");
        let response = send(request.body(xml)).await?;
        // Any other answer says that this is no CalDAV server.
        if !matches!(response.status().as_u16(), 207 | 401 | 408 | 429 | 502..=504) {
            return Ok(None);
        }
        let (base, bytes) = (response.url().clone(), body(response).await?);
        let parse = move || {
            let text = String::from_utf8_lossy(&bytes);
            let document = Document::parse(&text)?;
            Ok(Some(document.root_element().children().filter_map(|response| Resource::of(response, &base)).collect()))
        };
        spawn_blocking(parse).await?
    }
}

impl Resource {
    fn of(response: Node<'_, '_>, base: &Url) -> Option<Self> {
        let find = |name: &str| response.descendants().find(|node| node.tag_name().name() == name);
        let text = |name| find(name).and_then(|node| node.text()).map(str::to_owned);
        let link = |node: Node<'_, '_>| {
            base.join(node.children().find(|it| it.tag_name().name() == "href")?.text()?.trim()).ok()
        };
        let kinds = Vec::from_iter(
            response.descendants().filter(|it| it.tag_name().name() == "comp").filter_map(|it| it.attribute("name")),
        );
        Some(Self {
            url: link(response)?,
            name: one_line(&text("displayname").unwrap_or_default(), 60),
            version: text("getctag").or_else(|| text("sync-token")).unwrap_or_default(),
            data: text("calendar-data").unwrap_or_default(),
            holds_events: find("calendar").is_some() && (kinds.is_empty() || kinds.contains(&"VEVENT")),
            principal: find("current-user-principal").and_then(link),
            home: find("calendar-home-set").and_then(link),
        })
    }
}
