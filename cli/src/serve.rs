//! Holds the data folder for good, and serves Discord from it.

use std::future::pending;

use anyhow::Result;
use matins_assistant::Response;
use matins_config::{Home, say};
use tokio::signal::unix::{SignalKind, signal};

use crate::chat;
use crate::holder::{Holder, Purpose};
use crate::session::{Session, Waiting, try_call};
use crate::socket::Call;

pub async fn until_signalled(holder: Holder) -> Result<()> {
    let home = &holder.config.home;
    let announce = async {
        tracing::info!("{}", holder.assistant.model_choice().await.sentence);
        if !matins_bot::is_configured(&holder.config) {
            tracing::info!("{}", say!("serve-no-discord", path = home.secrets().display()));
        }
        pending().await
    };
    let result = tokio::select! {
        result = faces(&holder) => result,
        result = signalled(SignalKind::terminate()) => result,
        result = signalled(SignalKind::interrupt()) => result,
        never = announce => never,
    };
    holder.close().await;
    result
}

/// If Matins is serving already, the prompt is simply its client.
pub async fn with_prompt(home: Home, json: bool) -> Result<()> {
    let status = try_call(&home, &Call::Request(matins_assistant::Request::Status), &mut drop).await?;
    if matches!(status, Some(Response::Status(status)) if status.presence.serving) {
        return Session::with(home, async |session| chat::run(session, json).await).await;
    }
    let holder = take_over(&home, Purpose::Serve).await?;
    if matins_bot::is_configured(&holder.config) {
        eprintln!("{}", say!("serve-with-prompt", path = home.log().display()));
    } else {
        eprintln!("{}", say!("serve-no-discord", path = home.secrets().display()));
    }
    let session = Session::new(home);
    // The prompt is still of use when Discord is not.
    let serve = async {
        if let Err(error) = faces(&holder).await {
            tracing::error!("{error:#}");
            eprintln!("\r{error:#}\r");
        }
        pending().await
    };
    let result = tokio::select! {
        result = chat::run(&session, json) => result,
        result = signalled(SignalKind::terminate()) => result,
        never = serve => never,
    };
    holder.close().await;
    result
}

async fn faces(holder: &Holder) -> Result<()> {
    // Chat goes on without it.
    let console = async {
        if let Err(error) = matins_console::serve(&holder.config, holder.assistant.clone()).await {
            tracing::error!("the console and the webhooks are not served: {error:#}");
        }
        pending().await
    };
    tokio::select! {
        result = discord(holder) => result,
        never = console => never,
    }
}

async fn discord(holder: &Holder) -> Result<()> {
    if !matins_bot::is_configured(&holder.config) {
        return pending().await;
    }
    matins_bot::serve(&holder.config, holder.assistant.clone()).await
}

/// An error if another process is serving.
pub async fn take_over(home: &Home, purpose: Purpose) -> Result<Holder> {
    matins_host::allow_many_files();
    let mut waiting = Waiting::default();
    loop {
        if let Some(holder) = Holder::try_start(home, purpose).await? {
            return Ok(holder);
        }
        try_call(home, &Call::HandOver, &mut drop).await?;
        waiting.pause().await;
    }
}

pub async fn signalled(kind: SignalKind) -> Result<()> {
    signal(kind)?.recv().await;
    Ok(())
}
