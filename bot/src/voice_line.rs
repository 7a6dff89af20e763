//! Carries sound between a voice channel and its room. This is all that knows songbird.

use std::collections::HashMap;
use std::io::Read;
use std::num::NonZeroU8;
use std::sync::{Arc, Mutex};

use anyhow::{Result, bail};
use async_trait::async_trait;
use matins_assistant::{Room, SPEAKING_RATE};
use matins_host::locked;
use serde_json::json;
use serenity::all::{ChannelId, Event as Signal, GuildId, ShardMessenger, UserId};
use songbird::driver::{Channels, DecodeConfig, DecodeMode, SampleRate};
use songbird::input::RawAdapter;
use songbird::tracks::Track;
use songbird::{ConnectionInfo, CoreEvent, Driver, Event, EventContext, EventHandler};
use songbird_symphonia::core::io::ReadOnlySource;
use tokio::sync::mpsc;

use crate::Bot;

/// The packets that are kept to smooth out the network. Each adds 20 ms to the time that an interruption takes.
const JITTER_PACKETS: NonZeroU8 = NonZeroU8::new(2).expect("not zero");

pub(crate) struct Line {
    bot: Arc<Bot>,
    room: Arc<Room>,
    shard: ShardMessenger,
    place: (GuildId, ChannelId),
    signals: mpsc::UnboundedReceiver<Signal>,
    driver: Driver,
    session: Option<String>,
    /// Its address and its token.
    server: Option<(String, String)>,
}

impl Line {
    pub fn new(
        bot: Arc<Bot>,
        room: Arc<Room>,
        shard: ShardMessenger,
        place: (GuildId, ChannelId),
        signals: mpsc::UnboundedReceiver<Signal>,
    ) -> Self {
        let decoding = DecodeMode::Decode(DecodeConfig::new(Channels::Mono, SampleRate::Hz16000));
        let mut driver =
            Driver::new(songbird::Config::default().decode_mode(decoding).playout_buffer_length(JITTER_PACKETS));
        let receiver = Receiver { bot: bot.clone(), room: room.clone(), users: Arc::default() };
        for event in [CoreEvent::SpeakingStateUpdate, CoreEvent::VoiceTick, CoreEvent::DriverDisconnect] {
            driver.add_global_event(event.into(), receiver.clone());
        }
        Self { bot, room, shard, place, signals, driver, session: None, server: None }
    }

    pub async fn join(&mut self) -> Result<()> {
        self.tell_gateway(true, false);
        while let Some(signal) = self.signals.recv().await
            && !self.obey(signal).await?
        {}
        Ok(())
    }

    /// Until the room is left.
    pub async fn carry(mut self) {
        let sound = RawAdapter::new(ReadOnlySource::new(Sound(self.room.clone())), SPEAKING_RATE as u32, 1);
        let (track, mut states, mut is_deaf) =
            (self.driver.play(Track::new(sound.into()).pause()), self.room.watch(), false);
        let _ = track.make_playable();
        loop {
            let state = states.borrow_and_update().clone();
            if state.has_left {
                break;
            }
            let _ = if state.is_sounding { track.play() } else { track.pause() };
            if std::mem::replace(&mut is_deaf, state.is_muted) != is_deaf {
                self.tell_gateway(true, is_deaf);
            }
            tokio::select! {
                _ = states.changed() => {}
                Some(signal) = self.signals.recv() => if let Err(error) = self.obey(signal).await {
                    tracing::warn!("a call has ended: {error:#}");
                    self.room.leave();
                },
            }
        }
        self.driver.leave();
        self.tell_gateway(false, false);
    }

    fn tell_gateway(&self, is_there: bool, is_deaf: bool) {
        let state = json!({
            "guild_id": self.place.0, "channel_id": is_there.then_some(self.place.1),
            "self_mute": false, "self_deaf": is_deaf,
        });
        self.shard.websocket_message(json!({ "op": 4, "d": state }).to_string().into());
    }

    /// True if it has connected. Discord may move a call to another server at any time.
    async fn obey(&mut self, signal: Signal) -> Result<bool> {
        match signal {
            Signal::VoiceStateUpdate(update) if update.voice_state.channel_id == Some(self.place.1) => {
                self.session = Some(update.voice_state.session_id)
            }
            // Nobody there has asked for it.
            Signal::VoiceStateUpdate(_) if self.session.is_some() => bail!("Matins was moved or disconnected"),
            Signal::VoiceServerUpdate(update) => self.server = update.endpoint.map(|endpoint| (endpoint, update.token)),
            _ => {}
        }
        let Some(session_id) = self.session.clone() else { return Ok(false) };
        let Some((endpoint, token)) = self.server.take() else { return Ok(false) };
        let (guild_id, channel_id, user_id) = (self.place.0.into(), self.place.1.into(), self.bot.me().into());
        self.driver.connect(ConnectionInfo { channel_id, endpoint, guild_id, session_id, token, user_id }).await?;
        Ok(true)
    }
}

/// One frame at a time, so that songbird cannot read ahead of an interruption.
struct Sound(Arc<Room>);

impl Read for Sound {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let (mut frame, slots) = ([0.0; SPEAKING_RATE / 50], buffer.as_chunks_mut::<4>().0);
        let count = frame.len().min(slots.len());
        self.0.fill(&mut frame[..count]);
        slots.iter_mut().zip(frame).for_each(|(slot, sample)| *slot = sample.to_le_bytes());
        Ok(4 * count)
    }
}

#[derive(Clone)]
struct Receiver {
    bot: Arc<Bot>,
    room: Arc<Room>,
    /// By the number that their packets carry.
    users: Arc<Mutex<HashMap<u32, UserId>>>,
}

#[async_trait]
impl EventHandler for Receiver {
    async fn act(&self, event: &EventContext<'_>) -> Option<Event> {
        let mut users = locked(&self.users);
        match event {
            EventContext::SpeakingStateUpdate(speaking) => {
                users.extend(speaking.user_id.map(|user| (speaking.ssrc, UserId::new(user.0))))
            }
            EventContext::VoiceTick(tick) => {
                let sounds = tick.speaking.iter().filter_map(|(number, data)| {
                    Some((self.bot.caller(*users.get(number)?), data.decoded_voice.as_deref()?))
                });
                self.room.hear(&Vec::from_iter(sounds));
            }
            // songbird has given up reconnecting.
            EventContext::DriverDisconnect(data) if data.reason.is_some() => self.room.leave(),
            _ => {}
        }
        None
    }
}
