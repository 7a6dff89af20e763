//! Webhooks, in both directions.

mod incoming;
mod tools;

use anyhow::{Context, Result, ensure};
use matins_config::say;
use url::Url;

use crate::Errands;
use incoming::SHORTEST_TOKEN;

pub(crate) use incoming::Knocks;
pub use incoming::{Knock, Rebuff};
pub(crate) use tools::Tools;

impl Errands {
    /// Nothing is posted, since that would set something off.
    pub(crate) fn examine_webhooks(&self) -> Result<String> {
        let hooks = &self.config.get().settings.webhooks;
        for (name, url) in &hooks.outgoing {
            Url::parse(&self.filled(url)?).with_context(|| name.clone())?;
        }
        for (name, secret) in &hooks.incoming {
            ensure!(
                self.filled(secret)?.len() >= SHORTEST_TOKEN,
                say!("hook-weak", name = name, limit = SHORTEST_TOKEN)
            );
        }
        Ok(say!("check-webhooks", incoming = hooks.incoming.len(), outgoing = hooks.outgoing.len()))
    }
}
