//! One streamed call, the same for every protocol.

use futures::StreamExt;
use rig_core::completion::{CompletionRequest, CompletionResponse, FinishReason};
use rig_core::operation::Completion;
use rig_core::streaming::{Item, StreamEvent};
use rig_core::wire::{Encoded, Wire, WireFrame};
use rig_core::{DynModel, Model};
use tokio::time::timeout;
use tracing::Dispatch;
use tracing::instrument::WithSubscriber;

use super::diagnosis::{Cause, Diagnosis};
use super::server::Server;
use super::translation;
use super::transport::{Amendment, Transport};
use crate::Reply;
use crate::provider::{Call, Failure};

/// Keep-alive lines show that a model is still thinking, but only for this many idle time-outs.
const KEEP_ALIVE_SPANS: u32 = 5;

pub struct Exchange<'a> {
    pub server: &'a Server,
    pub model: &'a str,
    pub request: CompletionRequest,
    pub amend: Option<Amendment>,
}

impl Exchange<'_> {
    pub async fn over<W>(self, wire: W, mut call: Call<'_>) -> Result<Reply, Failure>
    where
        W: Wire<Op = Completion, Payload = Encoded, Frame = WireFrame>,
    {
        let Self { server, model, request, amend } = self;
        let offer = call.offer;
        let fail = |diagnosis: Diagnosis| diagnosis.failure(server, model);
        if server.needs_key && server.key.is_none() {
            return Err(fail(Cause::NoKey.into()));
        }
        if !server.key().chars().all(|c| c.is_ascii_graphic()) {
            return Err(fail(Cause::BadKey.into()));
        }
        let model = Model::new(wire, Transport { idle: server.idle, amend, slot: call.slot.clone() }).erase();
        let response = stream(&model, request, server, &mut call).await.map_err(fail)?;
        *call.usage = translation::usage(&response.usage);
        match response.finish_reason() {
            Some(FinishReason::ContentFilter) => Err(fail(Cause::Declined.into())),
            // How gateways report a failure after the first words.
            Some(FinishReason::Other(reason)) if reason.contains("error") || reason.contains("abort") => {
                Err(fail(Cause::Cut.into()))
            }
            _ if response.error.is_some() || response.aborted.is_some() => Err(fail(Cause::Cut.into())),
            _ => Ok(translation::reply(&response, offer.request)),
        }
    }
}

async fn stream(
    model: &DynModel<Completion>,
    request: CompletionRequest,
    server: &Server,
    call: &mut Call<'_>,
) -> Result<CompletionResponse, Diagnosis> {
    let offer = call.offer;
    let diagnose = |error| Diagnosis::of(&error, offer);
    let mut events = unlogged(async { model.stream(request) }).await.map_err(diagnose)?;
    let patience = server.idle.saturating_mul(KEEP_ALIVE_SPANS);
    while let Some(item) = timeout(patience, unlogged(events.next())).await.map_err(|_| Cause::Silent)? {
        if let Item::Event(StreamEvent::Text { text, .. }) = item.map_err(diagnose)?
            && !text.is_empty()
        {
            (call.on_text)(text);
        }
    }
    unlogged(events.finish()).await.map_err(diagnose)
}

/// rig logs requests and the providers' error text, and both can hold what a person wrote.
fn unlogged<F: Future>(work: F) -> impl Future<Output = F::Output> {
    work.with_subscriber(Dispatch::none())
}
