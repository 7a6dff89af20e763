//! Discord's REST API, within its rate limits.
//!
//! serenity's own client cannot do this job: pointed at `DISCORD_API_URL` it drops its rate limiter
//! and the `retry_after` of a 429, and it never says how much of a limit is left.

mod limits;

use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use matins_config::{Secret, say};
use reqwest::header::{AUTHORIZATION, HeaderValue, USER_AGENT};
use reqwest::{Method, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serenity::all::{Http, HttpBuilder};
use url::Url;

use limits::Limits;

use reqwest::RequestBuilder;

const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_THROTTLES: usize = 5;
const AGENT: &str = concat!("DiscordBot (matins, ", env!("CARGO_PKG_VERSION"), ")");

#[derive(Debug, thiserror::Error)]
pub(crate) enum RestError {
    #[error("Discord refused with status {status}, code {code}")]
    Refused { status: u16, code: u32 },
    #[error("{0:#}")]
    Unavailable(#[from] anyhow::Error),
}

pub(crate) struct Rest {
    token: Secret,
    authorization: HeaderValue,
    /// Set when requests go somewhere other than Discord.
    origin: Option<String>,
    limits: Limits,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Complaint {
    code: u32,
    retry_after: Option<f64>,
    global: bool,
}

impl Rest {
    pub(crate) fn new(token: &Secret, origin: Option<Secret>) -> anyhow::Result<Self> {
        let bare = token.expose().trim_start_matches("Bot ");
        let mut authorization =
            HeaderValue::try_from(format!("Bot {bare}")).ok().with_context(|| say!("discord-bad-token"))?;
        authorization.set_sensitive(true);
        let origin = origin.map(|origin| origin.expose().trim_end_matches('/').trim_end_matches("/api/v10").to_owned());
        let is_web = |origin: &String| Url::parse(origin).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        ensure!(origin.as_ref().is_none_or(is_web), say!("discord-bad-api-url"));
        Ok(Self { token: token.clone(), authorization, origin, limits: Limits::default() })
    }

    /// For the gateway client and for answering interactions, which have no limit to keep.
    pub(crate) fn serenity_http(&self) -> anyhow::Result<Http> {
        let (client, http) =
            (serenity_reqwest::Client::builder().timeout(TIMEOUT), HttpBuilder::new(self.token.expose()));
        Ok(match &self.origin {
            // With its limiter on, serenity ignores the proxy and sends the token to Discord.
            Some(origin) => http
                .proxy(origin)
                .ratelimiter_disabled(true)
                .client(client.no_proxy().tls_built_in_root_certs(origin.starts_with("https")).build()?),
            None => http.client(client.build()?),
        }
        .build())
    }

    pub(crate) async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, RestError> {
        self.request(Method::GET, path, None).await
    }

    pub(crate) async fn post<T: DeserializeOwned>(&self, path: &str, body: &Value) -> Result<T, RestError> {
        self.request(Method::POST, path, Some(body)).await
    }

    /// Whether a third of the global limit is used, so that what can be done without should be.
    pub(crate) fn is_crowded(&self) -> bool {
        self.limits.is_crowded()
    }

    /// How long until this request could be made with another to spare.
    pub(crate) fn wait_for_spare(&self, method: &Method, path: &str) -> Duration {
        self.limits.wait(&limits::Route::of(method, path), 2)
    }

    pub(crate) async fn request<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<T, RestError> {
        self.send(method, path, &|request| body.into_iter().fold(request, RequestBuilder::json)).await
    }

    pub(crate) async fn upload<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &Value,
        name: &str,
        file: &[u8],
    ) -> Result<T, RestError> {
        // Discord goes by the name, except that a voice message has to be declared as audio.
        let kind = if name.ends_with(".ogg") { "audio/ogg" } else { "application/octet-stream" };
        let part = || {
            reqwest::multipart::Part::bytes(file.to_vec())
                .file_name(name.to_owned())
                .mime_str(kind)
                .expect("a media type")
        };
        let form = || reqwest::multipart::Form::new().text("payload_json", body.to_string()).part("files[0]", part());
        self.send(Method::POST, path, &|request| request.multipart(form())).await
    }

    async fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        filled: &(dyn Fn(RequestBuilder) -> RequestBuilder + Sync),
    ) -> Result<T, RestError> {
        let url = format!("{}/api/v10{path}", self.origin.as_deref().unwrap_or("https://discord.com"));
        let route = limits::Route::of(&method, path);
        let failed = |error: reqwest::Error| anyhow!(error.without_url());
        for _ in 0..MAX_THROTTLES {
            self.limits.acquire(&route).await;
            let request = matins_host::http().request(method.clone(), &url).timeout(TIMEOUT);
            let request = request.header(AUTHORIZATION, self.authorization.clone()).header(USER_AGENT, AGENT);
            let response = filled(request).send().await.map_err(failed)?;
            let (status, told_to_wait) = (response.status(), self.limits.learn(&route, response.headers()));
            let bytes = response.bytes().await.map_err(failed)?;
            if status.is_success() {
                // The parser's error can quote a message, so it is left out.
                let parsed = serde_json::from_slice(if bytes.is_empty() { b"null" } else { &bytes });
                return Ok(parsed.map_err(|_| anyhow!("Discord's answer to {route} has an unexpected form"))?);
            }
            let complaint: Complaint = serde_json::from_slice(&bytes).unwrap_or_default();
            match status {
                StatusCode::TOO_MANY_REQUESTS => {
                    self.limits.block(&route, complaint.retry_after.or(told_to_wait), complaint.global)
                }
                status if status.is_client_error() && status != StatusCode::REQUEST_TIMEOUT => {
                    return Err(RestError::Refused { status: status.as_u16(), code: complaint.code });
                }
                status => return Err(anyhow!("Discord answered {status} to {route}").into()),
            }
        }
        Err(anyhow!("Discord keeps limiting {route}").into())
    }
}

/// `None` for something that is gone, or closed to the bot.
pub(crate) fn unless_refused<T>(result: Result<T, RestError>) -> Result<Option<T>, RestError> {
    match result {
        Err(RestError::Refused { status, .. }) if status != 401 => Ok(None),
        result => result.map(Some),
    }
}
