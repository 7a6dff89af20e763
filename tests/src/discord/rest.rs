//! REST: authentication, faults and routing.

use std::collections::HashMap;
use std::time::Duration;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::{Query, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::faults::{Call, Fault, too_many_requests};
use super::payloads::{self, merged};
use super::world::{Place, World};
use super::{BOT, GUILD, Id, TOKEN, portal, rules};
use crate::text::items;
use crate::waiting::Watched;

/// `Null` stands for 204.
pub(super) type Answer = Result<Value, Refusal>;

pub(super) struct Refusal {
    status: u16,
    code: u32,
    message: String,
    /// Whether only a faulty client could have earned it.
    violation: bool,
}

impl Refusal {
    /// Something that a correct client can run into.
    pub fn new(status: u16, code: u32, message: &str) -> Self {
        Self { status, code, message: message.to_owned(), violation: false }
    }

    pub fn violation(status: u16, code: u32, message: &str) -> Self {
        Self { violation: true, ..Self::new(status, code, message) }
    }
}

impl From<anyhow::Error> for Refusal {
    fn from(broken_rule: anyhow::Error) -> Self {
        Self::violation(400, 50035, &format!("Invalid Form Body: {broken_rule}"))
    }
}

pub(super) struct Request {
    method: Method,
    path: String,
    query: HashMap<String, String>,
    headers: HeaderMap,
    body: Bytes,
}

impl Request {
    pub fn number(&self, name: &str) -> Result<Option<u64>, Refusal> {
        self.query.get(name).map(|value| id(value)).transpose()
    }

    fn segments(&self) -> Vec<&str> {
        self.path.strip_prefix("/api/v10/").map(|path| path.split('/').collect()).unwrap_or_default()
    }

    fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    fn json(&self) -> Answer {
        let body = serde_json::from_slice(&self.body).ok();
        body.filter(|_| self.header("content-type").starts_with("application/json"))
            .ok_or_else(|| Refusal::violation(400, 50109, "The request body contains invalid JSON"))
    }

    /// The kind of call, and the channel or application whose limits it counts against.
    fn call(&self) -> Option<(Call, Id)> {
        let segments = self.segments();
        let call = match (self.method.as_str(), segments.as_slice()) {
            ("POST", ["channels", _, "messages"]) => Call::Post,
            ("PATCH", ["channels", _, "messages", _]) => Call::Edit,
            ("GET", ["channels", _, "messages"]) => Call::History,
            ("POST", ["channels", _, "typing"]) => Call::Typing,
            ("PUT", ["applications", _, "commands"]) => Call::SyncCommands,
            _ => return None,
        };
        Some((call, segments[1].parse().ok()?))
    }
}

pub(super) async fn serve(
    State(world): State<Watched<World>>,
    Query(query): Query<HashMap<String, String>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let (headers, body, files) = super::uploads::unpack(headers, body).await;
    let request = Request { method, path: uri.path().replace("%40", "@"), query, headers, body };
    let respond = || {
        world.change(|world| {
            world.uploads.clone_from(&files);
            world.respond(&request)
        })
    };
    let Some((call, scope)) = request.call() else { return respond() };
    let fault = world.change(|world| {
        if let Some(left) = world.faults.embargo(call, scope) {
            world.violation(format!("{call:?} came back {left:?} before its Retry-After had passed"));
        }
        let fault = world.faults.arrive(call, scope)?;
        world.note(format_args!("a fault meets {} {}", request.method, request.path));
        Some(fault)
    });
    match fault {
        None => respond(),
        Some(Fault::Throttle(seconds)) => too_many_requests(call, Duration::from_secs(seconds)),
        // Such errors come from a proxy in front of Discord, and are not JSON.
        Some(Fault::Status(code)) => (status(code), "upstream connect error").into_response(),
        Some(Fault::LoseResponse) => {
            let broken = futures::stream::iter([Err::<Bytes, _>(std::io::Error::other("the response is lost"))]);
            respond().map(|_| Body::from_stream(broken))
        }
        Some(Fault::Hold(gate)) => {
            gate.pass().await;
            respond()
        }
        Some(Fault::HoldResponse(gate)) => {
            let response = respond();
            gate.pass().await;
            response
        }
    }
}

impl World {
    fn respond(&mut self, request: &Request) -> Response {
        let line = format!("{} {}", request.method, request.path);
        if let Some(file) = request.path.strip_prefix("/attachments/") {
            return self.download(file, request);
        }
        let mut limits = HeaderMap::new();
        if let Some((call, channel)) = request.call() {
            match self.faults.draw(call, channel) {
                Ok(headers) => limits = headers,
                Err(wait) => {
                    self.note(format_args!("{line}: 429"));
                    return too_many_requests(call, wait);
                }
            }
        }
        if request.method == Method::GET {
            self.note(format_args!("{line} {:?}", request.query));
        }
        match self.route(request) {
            Ok(Value::Null) => (StatusCode::NO_CONTENT, limits).into_response(),
            Ok(body) => (limits, Json(body)).into_response(),
            Err(Refusal { status: http, code, message, violation }) => {
                let line = format!("{line}: {http} {message}");
                if violation {
                    self.violation(line)
                } else {
                    self.note(line)
                }
                (status(http), limits, Json(json!({ "code": code, "message": message }))).into_response()
            }
        }
    }

    fn route(&mut self, request: &Request) -> Answer {
        let segments = request.segments();
        let open_to_all = matches!(segments.as_slice(), [] | ["gateway"] | ["interactions" | "webhooks", ..]);
        if !open_to_all && request.header("authorization") != format!("Bot {TOKEN}") {
            return Err(Refusal::new(401, 0, "401: Unauthorized"));
        }
        match (request.method.as_str(), segments.as_slice()) {
            ("GET", ["gateway"]) => Ok(json!({ "url": self.gateway_url() })),
            ("GET", ["gateway", "bot"]) => Ok(self.session_limit()),
            ("GET", ["oauth2", "applications", "@me"] | ["applications", "@me"]) => Ok(self.application_payload()),
            ("GET", ["users", "@me"]) => Ok(payloads::user(BOT)),
            ("POST", ["users", "@me", "channels"]) => self.open_direct(&request.json()?),
            ("PUT", ["applications", app, "commands"]) if id(app)? == BOT => self.set_commands(&request.json()?),
            ("GET", ["guilds", guild]) if id(guild)? == GUILD => Ok(self.guild(request)),
            ("GET", ["guilds", guild, "members"]) if id(guild)? == GUILD => self.list_members(request),
            ("GET", ["guilds", guild, "members", user]) if id(guild)? == GUILD => match id(user)? {
                user if self.members.contains(&user) => Ok(payloads::member(user)),
                _ => Err(Refusal::new(404, 10007, "Unknown Member")),
            },
            ("POST", ["interactions", interaction, token, "callback"]) => {
                self.acknowledge(id(interaction)?, token, &request.json()?)
            }
            ("POST", ["webhooks", app, token]) if id(app)? == BOT => self.follow_up(token, &request.json()?),
            (method, ["webhooks", app, token, "messages", message]) if id(app)? == BOT => {
                let message = self.webhook_message(token, message)?;
                self.route_message(method, message, request)
            }
            (_, ["channels", channel, rest @ ..]) => self.route_channel(id(channel)?, rest, request),
            _ => Err(unserved()),
        }
    }

    fn route_channel(&mut self, channel: Id, rest: &[&str], request: &Request) -> Answer {
        self.check_access(channel)?;
        match (request.method.as_str(), rest) {
            ("GET", []) => Ok(self.channel_payload(channel)),
            ("PATCH", []) if request.json()? == json!({ "archived": false }) => {
                self.check_may_send(channel)?;
                self.reopen_thread(channel);
                Ok(self.channel_payload(channel))
            }
            ("GET", ["messages"]) => self.page(channel, request),
            ("POST", ["messages"]) => self.post(channel, &request.json()?),
            ("POST", ["typing"]) => self.check_may_send(channel).map(|()| Value::Null),
            ("GET", ["threads", "archived", "public"]) => Ok(self.archived_threads(channel)),
            ("POST", ["messages", message, "threads"]) => {
                self.start_thread(channel, Some(self.find(channel, id(message)?)?), &request.json()?)
            }
            ("POST", ["threads"]) => self.start_thread(channel, None, &request.json()?),
            (method, ["messages", message]) => self.route_message(method, self.find(channel, id(message)?)?, request),
            _ => Err(unserved()),
        }
    }

    fn route_message(&mut self, method: &str, message: Id, request: &Request) -> Answer {
        match method {
            "GET" => Ok(self.fetched_payload(&self.messages[&message])),
            "PATCH" => self.edit(message, &request.json()?),
            "DELETE" => self.delete(message),
            _ => Err(unserved()),
        }
    }

    fn download(&mut self, file: &str, request: &Request) -> Response {
        self.note(format_args!("GET {}", request.path));
        if !request.header("authorization").is_empty() {
            self.violation("the bot's token was sent to an attachment's address".to_owned());
        }
        let bytes = file.split('/').next().and_then(|id| self.files.get(&id.parse().ok()?));
        let signed = bytes.filter(|_| request.query.contains_key("hm"));
        signed.cloned().ok_or(StatusCode::NOT_FOUND).into_response()
    }

    fn session_limit(&self) -> Value {
        let remaining = 1000 - self.gateway.identifies();
        let limit = json!({ "total": 1000, "remaining": remaining, "reset_after": 86_400_000, "max_concurrency": 1 });
        json!({ "url": self.gateway_url(), "shards": 1, "session_start_limit": limit })
    }

    fn open_direct(&self, body: &Value) -> Answer {
        let recipient = snowflake(&body["recipient_id"]);
        let found =
            self.channels.iter().find(|(_, it)| matches!(it.place, Place::Direct(with) if Some(with) == recipient));
        let (channel, _) = found.ok_or_else(|| Refusal::violation(400, 50033, "Invalid Recipient(s)"))?;
        Ok(self.channel_payload(*channel))
    }

    fn set_commands(&mut self, body: &Value) -> Answer {
        rules::commands(body)?;
        self.note("commands synced");
        let register = |command: &Value| {
            let id = self.next_id().to_string();
            merged(command.clone(), json!({ "id": id, "version": id, "application_id": BOT.to_string(), "type": 1 }))
        };
        self.commands = items(body).iter().map(register).collect();
        Ok(self.commands.clone().into())
    }

    fn guild(&self, request: &Request) -> Value {
        let mut guild = self.guild_payload();
        if request.query.get("with_counts").is_some_and(|wanted| wanted == "true") {
            guild["approximate_member_count"] = self.members.len().into();
        }
        guild
    }

    fn list_members(&self, request: &Request) -> Answer {
        if self.portal & portal::MEMBERS == 0 {
            return Err(Refusal::violation(403, 50001, "Missing Access: the members intent is off"));
        }
        let (after, limit) = (request.number("after")?, page_size(request, 1, 1000)?);
        Ok(self.members.iter().filter(|id| Some(**id) > after).take(limit).map(|id| payloads::member(*id)).collect())
    }
}

pub(super) fn page_size(request: &Request, default: u64, most: u64) -> Result<usize, Refusal> {
    let limit = request.number("limit")?.unwrap_or(default);
    let size = usize::try_from(limit).ok().filter(|_| (1..=most).contains(&limit));
    size.ok_or_else(|| anyhow::anyhow!("limit must be between 1 and {most}").into())
}

/// Discord takes an id as a string or as a number.
pub(super) fn snowflake(value: &Value) -> Option<Id> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}

pub(super) fn id(text: &str) -> Result<Id, Refusal> {
    text.parse().map_err(|_| anyhow::anyhow!("{text:?} is not a number").into())
}

fn status(code: u16) -> StatusCode {
    StatusCode::from_u16(code).expect("an HTTP status")
}

fn unserved() -> Refusal {
    Refusal::violation(404, 0, "the stand-in does not serve this route")
}
