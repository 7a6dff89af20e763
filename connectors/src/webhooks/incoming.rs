//! Whether a request to an incoming hook is let in.

use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;
use std::time::Instant;

use hmac::{Hmac, KeyInit, Mac};
use matins_config::text::unique_key;
use matins_host::locked;
use matins_store::digest;
use sha2::Sha256;

use crate::Errands;

const A_MINUTE: usize = 30;
pub(super) const SHORTEST_TOKEN: usize = 16;

/// When each hook was last called: with its secret, and without.
#[derive(Default)]
pub(crate) struct Knocks(Mutex<HashMap<(String, bool), VecDeque<Instant>>>);

/// A request to an incoming hook.
pub struct Knock<'a> {
    pub name: &'a str,
    pub token: Option<&'a str>,
    /// `sha256=`, and the body's HMAC in hex.
    pub signature: Option<&'a str>,
    /// The sender's own name for this delivery.
    pub id: Option<&'a str>,
    pub body: &'a [u8],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rebuff {
    /// Also for a hook that does not exist.
    Unproven,
    TooOften,
    Repeated,
    /// No job runs on it.
    Unheard,
}

impl Errands {
    /// Gives what tells this delivery from any other.
    pub fn admit_knock(&self, knock: &Knock<'_>) -> Result<String, Rebuff> {
        let secret =
            self.config.get().settings.webhooks.incoming.get(knock.name).and_then(|secret| self.filled(secret).ok());
        let secret = secret.filter(|secret| secret.len() >= SHORTEST_TOKEN).ok_or(Rebuff::Unproven)?;
        let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes())
            .expect("a key of any length")
            .chain_update(knock.body)
            .finalize();
        // Digests are compared, so the time that it takes tells nothing.
        let is_signed = knock
            .signature
            .is_some_and(|it| digest(it.to_lowercase()) == digest(format!("sha256={}", hex::encode(mac.into_bytes()))));
        let is_proven = is_signed || knock.token.is_some_and(|token| digest(token) == digest(&secret));
        let mut knocks = locked(&self.knocks.0);
        let times = knocks.entry((knock.name.to_owned(), is_proven)).or_default();
        times.retain(|time| time.elapsed().as_secs() < 60);
        if times.len() >= A_MINUTE {
            return Err(Rebuff::TooOften);
        }
        times.push_back(Instant::now());
        // No header is signed, so only the body can tell a signed delivery from its replay.
        let body = digest(knock.body);
        let identity = if is_signed { body } else { knock.id.map_or_else(unique_key, |id| digest(body + id)) };
        is_proven.then(|| identity[..24].to_owned()).ok_or(Rebuff::Unproven)
    }
}
