//! Webhooks: posting to those that the owner has listed, and judging those that come in.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use futures::FutureExt;
use hmac::{Hmac, Mac};
use matins_config::say;
use matins_host::locked;
use matins_skills::{CallContext, Output, Permit, Plan, Realm, Risk, ToolSpec, spec, text_parameter};
use matins_store::digest;
use serde_json::{Value, json};
use sha2::Sha256;
use url::Url;

use crate::Errands;
use crate::tool::{Service, one_line};

const A_MINUTE: usize = 30;
const SHORTEST_TOKEN: usize = 16;

pub(crate) struct Tools(pub Arc<Errands>);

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
            .is_some_and(|it| digest(it.to_lowercase()) == digest(format!("sha256={:x}", mac.into_bytes())));
        let is_proven = is_signed || knock.token.is_some_and(|token| digest(token) == digest(&secret));
        let mut knocks = locked(&self.knocks.0);
        let times = knocks.entry((knock.name.to_owned(), is_proven)).or_default();
        times.retain(|time| time.elapsed().as_secs() < 60);
        if times.len() >= A_MINUTE {
            return Err(Rebuff::TooOften);
        }
        times.push_back(Instant::now());
        // No header is signed, so only the body can tell a signed delivery from its replay.
        let identity = if is_signed {
            digest(knock.body)
        } else {
            knock.id.map_or_else(|| digest(fastrand::u128(..).to_string()), digest)
        };
        is_proven.then(|| identity[..24].to_owned()).ok_or(Rebuff::Unproven)
    }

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

impl Tools {
    /// Its name and its address.
    fn hook(&self, input: &Value) -> Result<(String, String)> {
        let hooks = &self.0.config.get().settings.webhooks.outgoing;
        let found = input["name"].as_str().and_then(|name| hooks.get_key_value(name));
        let (name, url) = found.with_context(|| format!("The webhooks are: {:?}.", Vec::from_iter(hooks.keys())))?;
        Ok((name.clone(), self.0.filled(url)?))
    }
}

#[async_trait]
impl Service for Tools {
    fn specs(&self) -> Vec<ToolSpec> {
        let properties = json!({ "name": text_parameter("Leave it out to learn the names."), "body": { "type": "object", "additionalProperties": true } });
        vec![spec("webhook", "Post JSON to one of the owner's webhooks, to trigger an automation.", properties, &[])]
    }

    async fn plan(&self, _: &str, input: &Value, _: &CallContext<'_>) -> Result<Plan> {
        let (name, _) = self.hook(input)?;
        let plan = Plan { scope: Some(name.clone()), ..Plan::new(Risk::Outward, Realm::Machine, &name) };
        Ok(plan
            .showing(say!("dry-run-webhook", name = name), &format!("{:#}", input.get("body").unwrap_or(&json!({})))))
    }

    /// A redirect is not followed, since it would lead off the list.
    async fn call(&self, _: &str, input: &Value, _: &CallContext<'_>, _: Permit) -> Result<Output> {
        let (name, url) = self.hook(input)?;
        let request = matins_host::direct_http(false).post(url).json(input.get("body").unwrap_or(&json!({})));
        let answer = self
            .0
            .breakers
            .guard(&name, async { crate::web::body(crate::web::send(request).await?).await }.boxed())
            .await?;
        Ok(if answer.is_empty() {
            Output::text("Posted.")
        } else {
            Output::outside(format!("Posted. It answered: {}", one_line(&String::from_utf8_lossy(&answer), 1000)))
        })
    }
}
