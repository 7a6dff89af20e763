//! One model in the list, with what all its callers share: its slots, and what it has said about itself.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use matins_config::{ModelSettings, Provider as Kind, Secrets, say};
use matins_host::Hub;
use tokio::sync::Semaphore;
use tokio::time::Instant;

use crate::builtin::Builtin;
use crate::meter::Meter;
use crate::provider::{Call, Failure, Offer, Provider};
use crate::remote::{Anthropic, Ollama, OpenAi};
use crate::{Delta, Reply, Role};

const SERVER_SLOTS: usize = 16;

pub struct Member {
    pub provider: Box<dyn Provider>,
    pub roles: Vec<Role>,
    pub starter: bool,
    pub slots: Semaphore,
    ready_at: Mutex<Instant>,
    refuses_tools: AtomicBool,
}

impl Member {
    pub fn new(settings: &ModelSettings, secrets: &Secrets, hub: &Hub) -> anyhow::Result<Self> {
        let provider: Box<dyn Provider> = match settings.provider {
            Kind::Anthropic => Box::new(Anthropic::new(settings, secrets)?),
            Kind::Openai => Box::new(OpenAi::new(settings, secrets)?),
            Kind::Ollama => Box::new(Ollama::new(settings, secrets)?),
            Kind::Builtin => Box::new(Builtin::new(settings, hub.clone())?),
        };
        let starter = settings.provider == Kind::Builtin;
        Ok(Self {
            provider,
            roles: settings.roles.clone(),
            starter,
            // One built-in call already uses every core.
            slots: Semaphore::new(if starter { 1 } else { SERVER_SLOTS }),
            ready_at: Mutex::new(Instant::now()),
            refuses_tools: AtomicBool::new(false),
        })
    }

    /// The end of the latest `Retry-After`, which binds every caller.
    pub fn ready_at(&self) -> Instant {
        *self.ready_at.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// One recorded try. The caller holds a slot.
    pub async fn attempt(
        &self,
        mut offer: Offer<'_>,
        meter: &Meter<'_>,
        on: &mut (dyn FnMut(Delta) + Send),
    ) -> Result<Reply, Failure> {
        let abilities = self.provider.abilities().await;
        if offer.images && !abilities.images {
            return Err(Failure::RefusedImages);
        }
        offer.tools &= abilities.tools && !self.refuses_tools.load(Ordering::Relaxed);

        let mut reading = meter.start(&*self.provider);
        let mut spoke = false;
        let mut on_text = |text| {
            spoke = true;
            on(Delta::Text(text));
        };
        let call = Call { offer, usage: &mut reading.usage, on_text: &mut on_text };
        let result = self.provider.respond(call).await.and_then(|reply| self.accept(reply));
        if let Err(failure) = &result {
            self.learn(failure);
            if spoke {
                on(Delta::Restart);
            }
        }
        reading.finish(result.is_ok()).await;
        result
    }

    fn accept(&self, reply: Reply) -> Result<Reply, Failure> {
        let model = self.provider.name();
        if reply.text.trim().is_empty() && reply.calls.is_empty() {
            return Err(Failure::Transient { sentence: say!("model-empty", model = model), retry_after: None });
        }
        Ok(Reply { model, ..reply })
    }

    fn learn(&self, failure: &Failure) {
        match failure {
            Failure::RefusedTools => self.refuses_tools.store(true, Ordering::Relaxed),
            Failure::Transient { retry_after: Some(wait), .. } => {
                let mut ready_at = self.ready_at.lock().unwrap_or_else(PoisonError::into_inner);
                *ready_at = (*ready_at).max(Instant::now() + *wait);
            }
            _ => {}
        }
    }
}
