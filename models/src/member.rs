//! One model with one key, and what all its callers share: its slots, and what it has shown about itself.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use matins_config::{Config, ModelSettings, Price, Provider as Kind, Role, say};
use matins_host::Hub;
use tokio::sync::watch;
use tokio::time::Instant;

use crate::builtin::Builtin;
use crate::claude_cli::ClaudeCli;
use crate::meter::Meter;
use crate::price::Rate;
use crate::provider::{Call, Failure, Offer, Provider, Terms};
use crate::remote::{Anthropic, Ollama, OpenAi};
use crate::slots::Slots;
use crate::{Delta, Reply};

const LOCAL_SLOTS: usize = 16;
const HOSTED_SLOTS: usize = 256;
/// After this many failures in a row, a model rests: others are tried before it. Each further failure doubles the rest.
const FAILURES_BEFORE_REST: u32 = 3;
const FIRST_REST: Duration = Duration::from_secs(30);
const LONGEST_REST: Duration = Duration::from_secs(300);
const GB: f64 = 1e9;

pub struct Member {
    pub provider: Box<dyn Provider>,
    pub settings: ModelSettings,
    slots: OnceLock<Slots>,
    terms: OnceLock<Terms>,
    health: watch::Sender<Health>,
    refuses_tools: AtomicBool,
}

#[derive(Clone, Copy)]
struct Health {
    ready_at: Instant,
    failures: u32,
    rests_until: Instant,
}

impl Member {
    pub fn new(settings: &ModelSettings, config: &Config, hub: &Hub) -> anyhow::Result<Self> {
        let provider: Box<dyn Provider> = match settings.provider {
            Kind::Anthropic => Box::new(Anthropic::new(settings, &config.secrets)?),
            Kind::Openai => Box::new(OpenAi::new(settings, &config.secrets)?),
            Kind::Ollama => Box::new(Ollama::new(settings, &config.secrets)?),
            Kind::ClaudeCli => Box::new(ClaudeCli::new(settings, config)),
            Kind::Builtin => Box::new(Builtin::new(settings, hub.clone())?),
        };
        Ok(Self {
            provider,
            settings: settings.clone(),
            slots: OnceLock::new(),
            terms: OnceLock::new(),
            health: watch::Sender::new(Health { ready_at: Instant::now(), failures: 0, rests_until: Instant::now() }),
            refuses_tools: AtomicBool::new(false),
        })
    }

    pub fn is_starter(&self) -> bool {
        self.settings.provider == Kind::Builtin
    }

    pub fn serves(&self, role: Role) -> bool {
        self.settings.roles.contains(&role)
    }

    pub fn terms(&self) -> Terms {
        *self.terms.get_or_init(|| {
            let Terms { local, price } = self.provider.terms();
            Terms { local: self.settings.local.unwrap_or(local), price: self.settings.price.or(price) }
        })
    }

    fn slots(&self) -> &Slots {
        self.slots.get_or_init(|| {
            Slots::new(match self.settings.provider {
                // One call already uses every core.
                Kind::Builtin => 1,
                Kind::Anthropic | Kind::Openai if !self.terms().local => HOSTED_SLOTS,
                _ => LOCAL_SLOTS,
            })
        })
    }

    /// A subscription is paid whether or not it is used.
    pub fn is_free(&self) -> bool {
        let Terms { local, price } = self.terms();
        let is_subscription = self.settings.provider == Kind::ClaudeCli && self.settings.key_env.is_empty();
        price.map_or(local || is_subscription, |Price { input, output, .. }| input.0 + output.0 == 0.0)
    }

    /// The end of the latest `Retry-After`, which binds every caller.
    pub fn ready_at(&self) -> Instant {
        self.health.borrow().ready_at
    }

    pub fn is_resting(&self) -> bool {
        self.health.borrow().rests_until > Instant::now()
    }

    /// One recorded try.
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
        self.check_memory().await?;
        offer.tools &= abilities.tools && !self.refuses_tools.load(Ordering::Relaxed);
        let mut reading = meter.reserve(self.provider.name(), Rate::of(self.terms().price), offer).await?;
        // Only now, so that a call which waits for room in its budget keeps nobody else from the model.
        let slot = &self.slots().take(meter.spender).await;
        // A call ahead in the line for the slot may have been told to wait.
        if self.ready_at() > Instant::now() {
            return Err(Failure::NotYet);
        }
        reading.begin();
        offer.most_output = reading.most_output;
        on(Delta::Start(self.provider.name()));
        let mut on_text = |text: String| {
            reading.written += crate::tokens(&text) as u64;
            on(Delta::Text(text));
        };
        let call = Call { offer, slot, usage: &mut reading.usage, on_text: &mut on_text };
        let result = match self.provider.respond(call).await {
            Ok(reply) if reply.cut_short && reading.is_modest => Err(Failure::NeedsRoom),
            result => result.and_then(|reply| self.accept(reply)),
        };
        self.learn(result.as_ref().err());
        reading.finish(matches!(result, Ok(_) | Err(Failure::NeedsRoom))).await;
        result
    }

    async fn check_memory(&self) -> Result<(), Failure> {
        let Some(load) = self.provider.load().await else { return Ok(()) };
        let needed = self.settings.memory_gb.map_or(load.bytes as f64, |amount| amount.0 * GB);
        let free = (matins_host::free_memory() + load.freed) as f64;
        if needed <= free {
            return Ok(());
        }
        let [needed, free] = [needed, free].map(|bytes| format!("{:.1}", bytes / GB));
        Err(Failure::Lasting {
            sentence: say!("model-too-large", model = self.provider.name(), needed = needed, free = free),
        })
    }

    fn accept(&self, reply: Reply) -> Result<Reply, Failure> {
        let model = self.provider.name();
        if reply.text.trim().is_empty() && reply.calls.is_empty() {
            return Err(Failure::Transient { sentence: say!("model-empty", model = model), retry_after: None });
        }
        Ok(Reply { model, ..reply })
    }

    fn learn(&self, failure: Option<&Failure>) {
        self.health.send_modify(|health| match failure {
            None => (health.failures, health.rests_until) = (0, Instant::now()),
            Some(Failure::RefusedTools) => self.refuses_tools.store(true, Ordering::Relaxed),
            Some(Failure::Transient { retry_after: Some(wait), .. }) => {
                health.ready_at = health.ready_at.max(Instant::now() + *wait)
            }
            Some(Failure::Transient { .. } | Failure::Lasting { .. }) => {
                health.failures += 1;
                if let Some(beyond) = health.failures.checked_sub(FAILURES_BEFORE_REST) {
                    health.rests_until = Instant::now() + (FIRST_REST * 2_u32.pow(beyond.min(8))).min(LONGEST_REST);
                }
            }
            Some(
                Failure::Overflow
                | Failure::RefusedImages
                | Failure::NeedsRoom
                | Failure::NotYet
                | Failure::OverBudget { .. },
            ) => {}
        });
    }
}
