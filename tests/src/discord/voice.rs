//! A voice channel and its server: a gateway over TLS, and Opus in encrypted RTP, 20 ms at a time and in real time.
//!
//! It offers no end-to-end encryption (DAVE), which Discord's own servers require.

use std::sync::Arc;
use std::time::{Duration, Instant};

use aes_gcm::aead::{Aead, Payload};
use aes_gcm::{Aes256Gcm, KeyInit};
use futures::{SinkExt, StreamExt};
use opus2::{Application, Channels, Decoder, Encoder};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::{Value, json};
use songbird_tungstenite::tungstenite::Message as Frame;
use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio_rustls::TlsAcceptor;

use super::world::{Channel, Place, World};
use super::{BOT, Discord, FAMILY, GUEST, GUILD, Id, LOUNGE, OWNER, payloads};
use crate::Scene;
use crate::waiting::Watched;

const VOICE_STATES: u64 = 1 << 7;
const KEY: [u8; 32] = [7; 32];
const MODE: &str = "aead_aes256_gcm_rtpsize";
/// In samples, at 48 kHz.
const FRAME: usize = 960;
const HEADER: usize = 12;

#[derive(Default)]
struct Media {
    bot: Option<std::net::SocketAddr>,
    /// Each frame of the bot's that was not silent, and when it came.
    played: Vec<(Instant, Vec<i16>)>,
    /// How many packets each person has sent.
    sent: std::collections::HashMap<Id, u32>,
}

#[derive(Clone)]
pub struct VoiceChannel {
    discord: Discord,
    socket: Arc<UdpSocket>,
    media: Watched<Media>,
    opened: Instant,
}

impl Scene {
    /// Adds [`LOUNGE`] to the server. Call it before serving.
    pub async fn open_voice_channel(&mut self) -> VoiceChannel {
        let request = "req -x509 -newkey rsa:2048 -nodes -keyout voice.key -out voice.pem -subj /CN=voice \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
        self.start_other(&crate::program("openssl"), &crate::words(request)).finish().await.ok();
        self.set_env("SSL_CERT_FILE", self.path("voice.pem"));
        let certificate = CertificateDer::from_pem_file(self.path("voice.pem")).expect("a certificate");
        let key = PrivateKeyDer::from_pem_file(self.path("voice.key")).expect("a key");
        #[allow(deprecated, reason = "the product uses ring too")]
        let tls = rustls::ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()))
            .with_safe_default_protocol_versions()
            .expect("the usual ones")
            .with_no_client_auth()
            .with_single_cert(vec![certificate], key)
            .expect("a pair");
        let (listener, socket) = (
            TcpListener::bind("127.0.0.1:0").await.expect("a port"),
            UdpSocket::bind("127.0.0.1:0").await.expect("a port"),
        );
        self.discord.0.change(|world| {
            world.voice_server = listener.local_addr().expect("an address").to_string();
            world.channels.insert(LOUNGE, Channel::new("lounge", Place::Server));
        });
        let channel = VoiceChannel {
            discord: self.discord.clone(),
            socket: Arc::new(socket),
            media: Watched::default(),
            opened: Instant::now(),
        };
        let (tls, port) = (TlsAcceptor::from(Arc::new(tls)), channel.socket.local_addr().expect("an address").port());
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(negotiate(tls.clone(), stream, port));
            }
        });
        tokio::spawn(channel.clone().receive());
        channel
    }
}

async fn negotiate(tls: TlsAcceptor, stream: TcpStream, port: u16) -> anyhow::Result<()> {
    let mut socket = songbird_tungstenite::accept_async(tls.accept(stream).await?).await?;
    while let Some(Frame::Text(text)) = socket.next().await.transpose()? {
        let frame: Value = serde_json::from_str(&text)?;
        let speaking = |user: Id| (5, json!({ "speaking": 1, "ssrc": user - BOT, "user_id": user.to_string() }));
        let answers = match frame["op"].as_u64() {
            Some(0) => vec![
                (8, json!({ "heartbeat_interval": 41_250.0 })),
                (2, json!({ "ip": "127.0.0.1", "port": port, "ssrc": 99, "modes": [MODE] })),
            ],
            Some(1) => vec![
                (4, json!({ "mode": MODE, "secret_key": KEY, "dave_protocol_version": 0 })),
                speaking(OWNER),
                speaking(GUEST),
                speaking(FAMILY),
            ],
            Some(3) => vec![(6, frame["d"].clone())],
            _ => Vec::new(),
        };
        for (op, data) in answers {
            socket.send(Frame::text(json!({ "op": op, "d": data }).to_string())).await?;
        }
    }
    Ok(())
}

fn nonce(counter: &[u8]) -> aes_gcm::Nonce<aes_gcm::aead::consts::U12> {
    std::array::from_fn::<u8, 12, _>(|at| counter.get(at).copied().unwrap_or(0)).into()
}

impl World {
    fn announce_voice(&mut self, user: Id, channel: &Value) {
        let state = json!({
            "guild_id": GUILD.to_string(), "channel_id": channel, "user_id": user.to_string(),
            "member": payloads::member(user), "session_id": "voice", "deaf": false, "mute": false,
            "self_deaf": false, "self_mute": false, "self_video": false, "suppress": false,
        });
        self.dispatch(VOICE_STATES, "VOICE_STATE_UPDATE", state);
    }

    pub(super) fn move_bot(&mut self, wish: &Value) {
        let before = std::mem::replace(&mut self.own_voice, wish.clone());
        self.announce_voice(BOT, &wish["channel_id"]);
        if before["channel_id"].is_null() && !wish["channel_id"].is_null() {
            self.dispatch(
                0,
                "VOICE_SERVER_UPDATE",
                json!({ "guild_id": GUILD.to_string(), "endpoint": self.voice_server, "token": "voice" }),
            );
        }
    }
}

impl VoiceChannel {
    pub fn enters(&self, user: Id) {
        self.discord.0.change(|world| world.announce_voice(user, &LOUNGE.to_string().into()));
    }

    pub fn leaves(&self, user: Id) {
        self.discord.0.change(|world| world.announce_voice(user, &Value::Null));
    }

    pub async fn bot_has_left(&self) {
        self.discord
            .0
            .until("the bot to leave the call", |world| world.own_voice["channel_id"].is_null().then_some(()))
            .await;
    }

    /// Waits for the message that shows the bot's state to have this text.
    pub async fn shows(&self, text: &str) -> super::Message {
        self.discord
            .settles(LOUNGE, &format!("the call to show {text:?}"), |all| {
                all.first().is_some_and(|it| it.text.contains(text))
            })
            .await
            .remove(0)
    }

    /// Takes as long as the sound does. Gives when its first and its last frame were sent.
    pub async fn says(&self, user: Id, samples: &[i16]) -> (Instant, Instant) {
        let bot = self.media.until("the bot to connect", |media| media.bot).await;
        let mut encoder = Encoder::new(48_000, Channels::Mono, Application::Voip).expect("an encoder");
        let (mut ticks, began) = (tokio::time::interval(Duration::from_millis(20)), Instant::now());
        let first = self.media.change(|media| {
            let sent = media.sent.entry(user).or_default();
            std::mem::replace(sent, *sent + (samples.len() / FRAME) as u32)
        });
        for (number, frame) in (0..).zip(samples.as_chunks::<FRAME>().0) {
            ticks.tick().await;
            let (count, time) =
                (first + number, (began.duration_since(self.opened).as_millis() as u32 / 20 + number) * FRAME as u32);
            let header = [
                &[0x80, 0x78][..],
                &(count as u16).to_be_bytes(),
                &time.to_be_bytes(),
                &((user - BOT) as u32).to_be_bytes(),
            ]
            .concat();
            let payload = Payload { msg: &encoder.encode_vec(frame, 1024).expect("a frame"), aad: &header };
            let sealed =
                Aes256Gcm::new(&KEY.into()).encrypt(&nonce(&count.to_be_bytes()), payload).expect("a short payload");
            self.socket.send_to(&[&header[..], &sealed, &count.to_be_bytes()].concat(), bot).await.expect("a send");
        }
        (began, Instant::now())
    }

    /// Waits until the bot has played that many milliseconds of sound after `since`. Gives when the last of them came.
    pub async fn plays(&self, since: Instant, millis: usize) -> Instant {
        self.media
            .until("the bot's sound", |media| {
                media.played.iter().map(|(time, _)| *time).filter(|time| *time > since).nth(millis / 20)
            })
            .await
    }

    pub fn last_played(&self) -> Option<Instant> {
        self.media.read(|media| Some(media.played.last()?.0))
    }

    /// Waits for it to fall silent. Gives what it has played after `since`, and when.
    pub async fn played(&self, since: Instant) -> Vec<(Instant, Vec<i16>)> {
        crate::eventually("silence", async || self.last_played().is_none_or(|time| time.elapsed().as_secs() >= 1))
            .await;
        self.media.read(|media| media.played.iter().filter(|(time, _)| *time > since).cloned().collect())
    }

    async fn receive(self) {
        let (mut buffer, mut decoder) = ([0; 2048], Decoder::new(48_000, Channels::Mono).expect("a decoder"));
        while let Ok((length, from)) = self.socket.recv_from(&mut buffer).await {
            let packet = &buffer[..length];
            if packet.starts_with(&[0, 1]) {
                // It asks for its own address.
                let address = [&b"127.0.0.1"[..], &[0; 55], &from.port().to_be_bytes()].concat();
                self.socket.send_to(&[&[0, 2], &packet[2..8], &address].concat(), from).await.expect("a send");
                self.media.change(|media| media.bot = Some(from));
            } else if length > HEADER + 4 {
                let payload = Payload { msg: &packet[HEADER..length - 4], aad: &packet[..HEADER] };
                let opus = Aes256Gcm::new(&KEY.into())
                    .decrypt(&nonce(&packet[length - 4..]), payload)
                    .expect("the agreed key");
                let mut samples = vec![0; FRAME];
                decoder.decode(&opus, &mut samples, false).expect("Opus");
                if samples.iter().any(|sample| sample.unsigned_abs() > 150) {
                    self.media.change(|media| media.played.push((Instant::now(), samples)));
                }
            }
        }
    }
}
