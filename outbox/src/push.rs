//! The routes beside Discord: ntfy, mail, Pushover, Slack and plain webhooks.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use lettre::transport::smtp::AsyncSmtpTransport;
use lettre::{AsyncTransport, Tokio1Executor};
use matins_config::{Config, RouteKind, RouteSettings, Secrets, Severity, say};
use serde_json::{Value, json};
use url::Url;

use crate::{Card, RouteError};

const TIMEOUT: Duration = Duration::from_secs(10);
const PUSHOVER: &str = "https://api.pushover.net/1/messages.json";
/// ntfy turns more than 4,096 bytes into an attachment.
const NTFY_BYTES: usize = 4000;
const PUSHOVER_BYTES: usize = 1024;
const TITLE_BYTES: usize = 250;

/// An alert as a route shows it.
#[derive(Clone, Debug)]
pub struct Notice {
    pub card: Card,
    pub text: String,
}

/// One route, with its secrets filled in.
pub struct Push {
    pub name: String,
    pub settings: RouteSettings,
    url: Url,
}

impl Push {
    /// Every one that is set. It is an error if one cannot work as it is written.
    pub fn all(config: &Config) -> Result<Vec<Self>> {
        let routes = (1..).zip(&config.settings.alerts.routes).filter(|(_, route)| route.kind != RouteKind::Discord);
        let push = |(entry, route): (usize, _)| {
            Self::new(route, &config.secrets)
                .with_context(|| say!("route-entry", entry = entry, path = config.home.settings().display()))
        };
        routes.map(push).collect()
    }

    fn new(route: &RouteSettings, secrets: &Secrets) -> Result<Self> {
        let mut settings = route.clone();
        let RouteSettings { url, to, from, user, token, .. } = &mut settings;
        for text in [url, to, from, user, token].into_iter().flatten() {
            *text = secrets.expanded(text)?;
        }
        let url = settings.url.as_deref().or((route.kind == RouteKind::Pushover).then_some(PUSHOVER));
        let schemes = if route.kind == RouteKind::Mail { ["smtp", "smtps"] } else { ["http", "https"] };
        let url =
            url.and_then(|url| Url::parse(url).ok()).filter(|url| schemes.contains(&url.scheme()) && url.has_host());
        let url = url.with_context(|| say!("route-bad-url", plain = schemes[0], secure = schemes[1]))?;
        let push = Self { name: format!("{:?}", route.kind).to_lowercase(), settings, url };
        let (RouteSettings { to, user, token, .. }, path) = (&push.settings, push.url.path().trim_matches('/'));
        match route.kind {
            RouteKind::Ntfy => ensure!(!path.is_empty(), say!("route-no-topic")),
            RouteKind::Pushover => ensure!(token.is_some() && user.is_some(), say!("route-no-keys")),
            RouteKind::Mail => drop(
                push.addresses().with_context(|| say!("route-bad-address", to = to.as_deref().unwrap_or_default()))?,
            ),
            _ => {}
        }
        Ok(push)
    }

    /// Gives the service's id for the message, if it has one.
    pub async fn send(&self, Notice { card, text }: &Notice) -> Result<String, RouteError> {
        let Card { headline, source, severity, time } = card;
        let (title, level) = (clipped(headline, TITLE_BYTES), *severity as usize);
        let footed = |bytes: usize| {
            format!("{}\n{source} · {time}", clipped(text, bytes - source.len() - time.len() - 8)).trim().to_owned()
        };
        let (mut url, RouteSettings { user, token, .. }) = (self.url.clone(), &self.settings);
        let body = match self.settings.kind {
            RouteKind::Mail => return self.mail(&title, footed(usize::MAX)).await,
            RouteKind::Ntfy => {
                // As JSON, since a header cannot hold every title.
                let (root, topic) = self.url.path().trim_end_matches('/').rsplit_once('/').unwrap_or_default();
                url.set_path(&format!("{root}/"));
                json!({ "topic": topic, "title": title, "message": footed(NTFY_BYTES), "priority": level + 3 })
            }
            RouteKind::Pushover => {
                let priority = u8::from(*severity == Severity::Critical);
                let message = footed(PUSHOVER_BYTES);
                json!({ "token": token, "user": user, "title": title, "message": message, "priority": priority })
            }
            RouteKind::Slack => {
                let text = format!("{title}\n{}", footed(NTFY_BYTES))
                    .replace('&', "&amp;")
                    .replace('<', "&lt;")
                    .replace('>', "&gt;");
                json!({ "text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false })
            }
            RouteKind::Webhook | RouteKind::Discord => {
                json!({ "severity": severity, "source": source, "title": headline, "text": text, "time": time })
            }
        };
        let request = matins_host::http().post(url).timeout(TIMEOUT).json(&body);
        let request = match (user, token) {
            (_, Some(_)) if self.settings.kind == RouteKind::Pushover => request,
            (Some(user), password) => request.basic_auth(user, password.as_ref()),
            (None, Some(token)) => request.bearer_auth(token),
            (None, None) => request,
        };
        // The address may be the secret.
        let response = request.send().await.map_err(|error| anyhow!(error.without_url()))?;
        let answered = say!("route-answered", status = response.status());
        match response.status().as_u16() {
            200..300 => {
                let answer: Value = response.json().await.unwrap_or_default();
                Ok(answer["id"].as_str().or(answer["request"].as_str()).map(|id| clipped(id, 64)).unwrap_or_default())
            }
            408 | 429 | 500.. => Err(anyhow!(answered).into()),
            _ => Err(RouteError::Refused(answered)),
        }
    }

    fn addresses(&self) -> Option<(lettre::message::Mailbox, lettre::message::Mailbox)> {
        let RouteSettings { to, from, .. } = &self.settings;
        Some((from.as_ref().or(to.as_ref())?.parse().ok()?, to.as_ref()?.parse().ok()?))
    }

    async fn mail(&self, subject: &str, text: String) -> Result<String, RouteError> {
        let (from, to) = self.addresses().context("the addresses were checked")?;
        let id = format!("<{:032x}@{}>", fastrand::u128(..), from.email.domain());
        let mail = lettre::Message::builder()
            .from(from)
            .to(to)
            .subject(subject.replace(['\r', '\n'], " "))
            .message_id(Some(id.clone()));
        let mail = mail
            .header(lettre::message::header::ContentType::TEXT_PLAIN)
            .body(text)
            .context("the mail could not be made")?;
        let server = smtp_server(&self.url, self.settings.user.as_deref().zip(self.settings.token.as_deref()))?;
        match tokio::time::timeout(3 * TIMEOUT, server.send(mail)).await.context("it did not answer")? {
            Ok(_) => Ok(id),
            Err(error) if error.is_permanent() => Err(RouteError::Refused(error.to_string())),
            Err(error) => Err(anyhow!("{error}").into()),
        }
    }
}

fn clipped(text: &str, bytes: usize) -> String {
    if text.len() <= bytes { text.to_owned() } else { format!("{}…", &text[..text.floor_char_boundary(bytes - 3)]) }
}

/// With a user and a password, if it takes them.
pub fn smtp_server(url: &Url, login: Option<(&str, &str)>) -> Result<AsyncSmtpTransport<Tokio1Executor>> {
    let mut url = url.clone();
    // Left to itself, lettre would send the password unencrypted.
    if url.scheme() == "smtp" && url.query().is_none() && !matins_host::is_loopback(&url) {
        url.set_query(Some("tls=required"));
    }
    // lettre relies on the TLS provider that this installs.
    matins_host::http();
    let server =
        AsyncSmtpTransport::<Tokio1Executor>::from_url(url.as_str()).context("its url")?.timeout(Some(TIMEOUT));
    Ok(login.into_iter().fold(server, |server, login| server.credentials(login.into())).build())
}
