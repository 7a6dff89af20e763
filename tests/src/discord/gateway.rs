//! The WebSocket gateway: sessions, replay, and the ways in which a connection goes wrong.

use axum::extract::State;
use axum::extract::ws::{CloseFrame, Message as Frame, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::world::World;
use super::{Discord, TOKEN, portal};
use crate::text::string;
use crate::waiting::{Gate, Watched};

pub(super) const GUILDS: u64 = 1;
pub(super) const MEMBERS: u64 = 1 << 1;
const PRESENCES: u64 = 1 << 8;
pub(super) const GUILD_MESSAGES: u64 = 1 << 9;
pub(super) const DIRECT_MESSAGES: u64 = 1 << 12;
pub(super) const MESSAGE_CONTENT: u64 = 1 << 15;

#[derive(Clone, Copy, Debug)]
pub enum Disruption {
    /// The socket ends without a close frame, which a client sees as 1006.
    Drop,
    /// A close frame with this code, or with none, which a client sees as 1005.
    Close(Option<u16>),
    /// Opcode 7.
    Reconnect,
    /// Opcode 9, after which the session cannot be resumed.
    InvalidSession,
    /// The socket stays open, but nothing more comes through it: no events and no heartbeat acknowledgements.
    Silence,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sessions {
    pub identified: usize,
    pub resumed: usize,
}

enum Order {
    Send(Value),
    Disrupt(Disruption),
}

type Line = UnboundedSender<Order>;

#[derive(Default)]
pub(super) struct Gateway {
    session: Option<Session>,
    line: Option<Line>,
    sessions: Sessions,
    heartbeat_ms: Option<u64>,
    refuses_resumes: bool,
    rejection: Option<u16>,
    handshake: Option<Gate>,
}

struct Session {
    id: String,
    intents: u64,
    events: Vec<Value>,
}

impl Gateway {
    pub fn has_intent(&self, intent: u64) -> bool {
        self.session.as_ref().is_some_and(|session| session.intents & intent == intent)
    }

    pub fn identifies(&self) -> usize {
        self.sessions.identified
    }
}

impl Discord {
    /// Takes effect at once: whatever is said next does not reach this connection.
    pub fn disrupt(&self, how: Disruption) {
        self.0.change(|world| {
            world.note(format_args!("gateway: {how:?}"));
            if matches!(how, Disruption::InvalidSession | Disruption::Close(Some(4007 | 4009))) {
                world.gateway.session = None;
            }
            give(&world.gateway.line.take().expect("a gateway connection"), Order::Disrupt(how));
        });
    }

    pub fn set_heartbeat_ms(&self, interval: u64) {
        self.0.change(|world| world.gateway.heartbeat_ms = Some(interval));
    }

    pub fn refuse_resumes(&self) {
        self.0.change(|world| world.gateway.refuses_resumes = true);
    }

    /// Answers every identify with this close code.
    pub fn reject_identifies(&self, code: u16) {
        self.0.change(|world| world.gateway.rejection = Some(code));
    }

    /// Leaves identifies and resumes unanswered until the gate opens.
    pub fn hold_handshakes(&self) -> Gate {
        self.0.change(|world| world.gateway.handshake.insert(Gate::default()).clone())
    }

    /// Waits until there is a connection to disrupt.
    pub async fn connected(&self) {
        self.0.until("a gateway connection", |world| world.gateway.line.as_ref().map(drop)).await;
    }

    /// Waits for an identify or a resume beyond those.
    pub async fn reconnected(&self, before: Sessions) {
        self.0.until("a new gateway connection", |world| (world.gateway.sessions != before).then_some(())).await;
    }

    pub fn sessions(&self) -> Sessions {
        self.0.read(|world| world.gateway.sessions)
    }
}

impl World {
    /// Events are kept while the connection is down, for a resume to replay.
    pub fn dispatch(&mut self, intent: u64, event: &str, data: Value) {
        let Some(session) = self.gateway.session.as_mut().filter(|session| session.intents & intent == intent) else {
            return;
        };
        let event = json!({ "op": 0, "t": event, "s": session.events.len() + 1, "d": data });
        session.events.push(event.clone());
        if let Some(line) = &self.gateway.line {
            give(line, Order::Send(event));
        }
    }

    fn receive(&mut self, frame: &Value, line: &Line) {
        let data = &frame["d"];
        let outcome = match frame["op"].as_u64() {
            Some(1) => return give(line, opcode(11, Value::Null)),
            Some(2 | 6) if string(&data["token"]).trim_start_matches("Bot ") != TOKEN => Err(4004),
            Some(2) => self.identify(data, line),
            Some(6) => return self.resume(data, line),
            // A presence update needs no answer.
            Some(3) => Ok(()),
            Some(4) => return self.move_bot(data),
            _ => {
                self.violation(format!("the gateway does not serve opcode {}", frame["op"]));
                Err(4001)
            }
        };
        if let Err(code) = outcome {
            self.note(format_args!("gateway: closes with {code}"));
            give(line, Order::Disrupt(Disruption::Close(Some(code))));
        }
    }

    fn identify(&mut self, data: &Value, line: &Line) -> Result<(), u16> {
        self.gateway.sessions.identified += 1;
        let intents = data["intents"].as_u64().ok_or(4013_u16)?;
        self.note(format_args!("gateway: identify with intents {intents}"));
        let privileged = [(MEMBERS, portal::MEMBERS), (MESSAGE_CONTENT, portal::MESSAGE_CONTENT), (PRESENCES, 0)];
        if privileged.iter().any(|(intent, switch)| intents & intent != 0 && self.portal & switch == 0) {
            return Err(4014);
        }
        if let Some(code) = self.gateway.rejection {
            return Err(code);
        }
        let id = format!("session-{}", self.gateway.sessions.identified);
        let ready = self.ready_payload(&id);
        self.gateway.session = Some(Session { id, intents, events: Vec::new() });
        self.gateway.line = Some(line.clone());
        self.dispatch(0, "READY", ready);
        self.dispatch(GUILDS, "GUILD_CREATE", self.guild_create_payload());
        Ok(())
    }

    fn resume(&mut self, data: &Value, line: &Line) {
        let session = self.gateway.session.as_ref().filter(|session| data["session_id"] == session.id);
        let seen = data["seq"].as_u64().and_then(|seen| usize::try_from(seen).ok());
        let missed = session.zip(seen).and_then(|(session, seen)| session.events.get(seen..));
        let Some(missed) = missed.filter(|_| !self.gateway.refuses_resumes) else {
            self.note("gateway: resume refused");
            self.gateway.session = None;
            return give(line, opcode(9, false.into()));
        };
        for event in missed {
            give(line, Order::Send(event.clone()));
        }
        self.note("gateway: resumed");
        self.gateway.sessions.resumed += 1;
        self.gateway.line = Some(line.clone());
        self.dispatch(0, "RESUMED", json!({}));
    }

    /// A client that closes normally gives up its session.
    fn closed_by_client(&mut self, code: Option<u16>, line: &Line) {
        let current = self.gateway.line.as_ref().is_some_and(|current| current.same_channel(line));
        if current && matches!(code, Some(1000 | 1001)) {
            self.gateway.session = None;
        }
    }
}

pub(super) async fn connect(State(world): State<Watched<World>>, upgrade: WebSocketUpgrade) -> Response {
    upgrade.on_upgrade(move |socket| converse(world, socket))
}

async fn converse(world: Watched<World>, mut socket: WebSocket) {
    let (line, mut orders) = unbounded_channel();
    let interval = world.read(|world| world.gateway.heartbeat_ms.unwrap_or(41_250));
    give(&line, opcode(10, json!({ "heartbeat_interval": interval })));
    loop {
        tokio::select! {
            biased;
            Some(order) = orders.recv() => {
                if !obey(order, &mut socket, &line).await {
                    return;
                }
            }
            frame = socket.recv() => match frame {
                Some(Ok(Frame::Text(text))) => hear(&world, &text, &line).await,
                Some(Ok(Frame::Close(close))) => {
                    world.change(|world| world.closed_by_client(close.map(|close| close.code), &line));
                }
                Some(Ok(_)) => {}
                Some(Err(_)) | None => return,
            },
        }
    }
}

async fn hear(world: &Watched<World>, text: &str, line: &Line) {
    if text.len() > 4096 {
        world.change(|world| world.violation(format!("a gateway frame of {} bytes", text.len())));
    }
    let frame: Value = serde_json::from_str(text).unwrap_or_default();
    if let (Some(2 | 6), Some(gate)) = (frame["op"].as_u64(), world.read(|world| world.gateway.handshake.clone())) {
        gate.pass().await;
    }
    world.change(|world| world.receive(&frame, line));
}

/// Returns whether the connection goes on.
async fn obey(order: Order, socket: &mut WebSocket, line: &Line) -> bool {
    match order {
        Order::Send(event) => return socket.send(Frame::text(event.to_string())).await.is_ok(),
        Order::Disrupt(Disruption::Reconnect) => give(line, opcode(7, Value::Null)),
        Order::Disrupt(Disruption::InvalidSession) => give(line, opcode(9, false.into())),
        Order::Disrupt(Disruption::Drop) => return false,
        Order::Disrupt(Disruption::Silence) => {
            while let Some(Ok(_)) = socket.recv().await {}
            return false;
        }
        Order::Disrupt(Disruption::Close(code)) => {
            let _ = socket.send(Frame::Close(code.map(|code| CloseFrame { code, reason: "".into() }))).await;
            // Dropping the socket with input unread would reset it, and the close code could be lost.
            while let Some(Ok(_)) = socket.recv().await {}
            return false;
        }
    }
    true
}

fn opcode(op: u8, data: Value) -> Order {
    Order::Send(json!({ "op": op, "d": data, "s": null, "t": null }))
}

/// The connection may have ended, and then nobody is listening.
fn give(line: &Line, order: Order) {
    let _ = line.send(order);
}
