//! A strict stand-in for Discord: one server, a real WebSocket gateway, and the REST routes that Matins uses.
//!
//! It refuses what Discord refuses. A refusal that only a faulty client can earn also fails the test.

mod faults;
mod gateway;
mod growth;
mod interactions;
mod messages;
mod payloads;
mod people;
mod reading;
mod rest;
mod rules;
mod uploads;
mod voice;
mod world;

use axum::Router;
use axum::routing::get;

pub use faults::{Call, Fault};
pub use gateway::{Disruption, Sessions};
pub use people::{Draft, Person};
pub use reading::{Interaction, Reply};
pub use voice::VoiceChannel;
pub use world::{Message, Sight};

use crate::text::string;
use crate::waiting::{Gate, Watched};
use world::{Channel, Place, Thread, World};

/// Shaped like a real token, whose first part is the bot's id in base64.
pub const TOKEN: &str = "NzAwMDAwMDAwMDAwMDAwMTAx.StandI.n-token-that-opens-nothing";

pub type Id = u64;

/// The bot's user and its application.
pub const BOT: Id = 700_000_000_000_000_101;
pub const OWNER: Id = BOT + 1;
pub const GUEST: Id = BOT + 2;
pub const OTHER_BOT: Id = BOT + 3;
/// Not in the server until a test admits her.
pub const FAMILY: Id = BOT + 4;
pub const GUILD: Id = BOT + 100;
/// `#general`, which every member can see.
pub const GENERAL: Id = GUILD + 1;
/// `#kitchen`, which every member can see.
pub const KITCHEN: Id = GUILD + 2;
/// `#study`, which only the owner and the bot can see.
pub const STUDY: Id = GUILD + 3;
/// Between the owner and the bot.
pub const DM: Id = GUILD + 4;
pub const GUEST_DM: Id = GUILD + 5;
pub const FAMILY_DM: Id = GUILD + 6;

/// A voice channel, once a test has opened it.
pub const LOUNGE: Id = GUILD + 7;

pub mod permission {
    pub const SEND_VOICE_MESSAGES: u64 = 1 << 46;
    pub const VIEW_CHANNEL: u64 = 1 << 10;
    pub const SEND_MESSAGES: u64 = 1 << 11;
    pub const READ_HISTORY: u64 = 1 << 16;
    pub const CREATE_THREADS: u64 = 1 << 35;
    pub const SEND_IN_THREADS: u64 = 1 << 38;
    /// What the invitation link asks for.
    pub const INVITED: u64 = 70_678_018_640_960;
}

/// The switches in the developer portal, as application flags.
pub mod portal {
    pub const MEMBERS: u64 = 1 << 15;
    pub const MESSAGE_CONTENT: u64 = 1 << 19;
}

#[derive(Clone)]
pub struct Discord(Watched<World>);

impl Discord {
    pub(crate) async fn start() -> Self {
        let world = Watched::new(World::new());
        let routes = Router::new().route("/", get(gateway::connect)).fallback(rest::serve).with_state(world.clone());
        let origin = crate::server::serve(routes).await;
        world.change(|world| world.origin = origin);
        Self(world)
    }

    pub fn origin(&self) -> String {
        self.0.read(|world| world.origin.clone())
    }

    /// Only message content is switched on at first.
    pub fn set_portal(&self, switches: u64) {
        self.0.change(|world| world.portal = switches);
    }

    /// Leaves the owner and the bot as the server's only members.
    pub fn empty_the_server(&self) {
        self.0.change(|world| world.members.retain(|member| [BOT, OWNER].contains(member)));
    }

    pub fn admit(&self, user: Id) {
        self.0.change(|world| {
            world.members.push(user);
            world.dispatch(gateway::MEMBERS, "GUILD_MEMBER_ADD", payloads::member(user));
        });
    }

    pub fn deny(&self, user: Id, channel: Id, permissions: u64) {
        self.change_channel(channel, |channel| channel.overwrites.entry(user).or_default().deny(permissions));
    }

    pub fn allow(&self, user: Id, channel: Id, permissions: u64) {
        self.change_channel(channel, |channel| channel.overwrites.entry(user).or_default().allow(permissions));
    }

    /// A thread that the bot has not joined. It joins by posting.
    pub fn open_thread(&self, parent: Id, name: &str) -> Id {
        self.0.change(|world| {
            let id = world.next_id();
            world.add_thread(id, name, Thread { parent, creator: OWNER, joined: false, archived: None });
            id
        })
    }

    pub fn archive(&self, thread: Id) {
        self.change_channel(thread, |channel| {
            let Place::Thread(thread) = &mut channel.place else { panic!("only threads are archived") };
            thread.archived = Some(jiff::Timestamp::now());
        });
    }

    fn change_channel(&self, id: Id, change: impl FnOnce(&mut Channel)) {
        self.0.change(|world| {
            change(world.channels.get_mut(&id).expect("a known channel"));
            world.announce_channel(id);
        });
    }

    /// For a test of many turns, which would otherwise mostly wait.
    pub fn lift_rate_limits(&self) {
        self.0.change(|world| world.faults.unlimited = true);
    }

    /// Discord remembers a nonce for a few minutes only.
    pub fn expire_nonces(&self) {
        self.0.change(|world| world.nonces.clear());
    }

    /// Applies the fault to the next such call.
    pub fn inject(&self, call: Call, fault: Fault) {
        self.0.change(|world| world.faults.planned.push((call, fault)));
    }

    /// A fault that no call has met otherwise fails the test.
    pub fn cancel_faults(&self) {
        self.0.change(|world| world.faults.planned.clear());
    }

    /// Waits until each injected fault has met its call.
    pub async fn faults_met(&self) {
        self.0.until("calls to meet the faults", |world| world.faults.planned.is_empty().then_some(())).await;
    }

    /// Holds the next such call before it takes effect.
    pub fn hold(&self, call: Call) -> Gate {
        let gate = Gate::default();
        self.inject(call, Fault::Hold(gate.clone()));
        gate
    }

    /// How many such calls have arrived, refused ones included.
    pub fn count(&self, call: Call) -> usize {
        self.0.read(|world| world.faults.count(call))
    }

    /// Waits until that many have arrived.
    pub async fn received(&self, call: Call, times: usize) {
        self.0.until(&format!("{call:?} {times}"), |world| (world.faults.count(call) >= times).then_some(())).await;
    }

    /// How often a channel's own rate limit was exceeded.
    pub fn overruns(&self) -> usize {
        self.0.read(|world| world.faults.overruns)
    }

    /// Waits for the slash commands to be registered, and gives their names in order.
    pub async fn commands(&self) -> Vec<String> {
        let names = |world: &World| world.commands.iter().map(|command| string(&command["name"]).to_owned()).collect();
        let mut names: Vec<String> =
            self.0.until("slash commands", |world| (!world.commands.is_empty()).then(|| names(world))).await;
        names.sort();
        names
    }

    /// Adds a line to the transcript that a failed test prints.
    pub fn note(&self, what: &str) {
        self.0.change(|world| world.note(what));
    }

    pub(crate) fn transcript(&self) -> String {
        self.0.read(|world| world.transcript.join("\n"))
    }
}
