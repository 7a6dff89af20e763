//! The one process that holds the data folder, and answers every command through its socket.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use matins_assistant::{Assistant, Caller, Response};
use matins_config::{Config, Home, say};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::mpsc;
use tokio::task::{JoinHandle, JoinSet};
use tokio_util::sync::CancellationToken;

use crate::socket;
use crate::socket::{Call, Reply};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Command,
    Serve,
    /// After a restart that nobody asked for, so a bad edit must not keep it from starting.
    ServeAgain,
}

pub struct Holder {
    pub assistant: Arc<Assistant>,
    pub config: Config,
    leave: CancellationToken,
    task: JoinHandle<()>,
}

impl Holder {
    /// `None` if another process holds the folder. One that is not `serving` hands it over when asked.
    pub async fn try_start(home: &Home, purpose: Purpose) -> Result<Option<Self>> {
        let serving = purpose != Purpose::Command;
        let unusable = || say!("home-unusable", path = home.path().display());
        let Some(lock) = try_lock(&home.lock()).with_context(unusable)? else { return Ok(None) };
        matins_assistant::finish_restoring(home)?;
        let config = match Config::load(home.clone()) {
            Err(error) if purpose == Purpose::ServeAgain => Config::last_good(home.clone()).map_err(|_| error)?,
            config => config?,
        };
        let listener = socket::listen(home).with_context(unusable)?;
        let (assistant, leave) =
            (Assistant::open(&config, Arc::new(matins_bot::DiscordExaminer), serving).await?, CancellationToken::new());
        match purpose {
            Purpose::Command => {}
            Purpose::Serve => drop(config.keep_as_good()),
            Purpose::ServeAgain => assistant.reread_settings().await,
        }
        let task = tokio::spawn(hold(lock, listener, assistant.clone(), serving, leave.clone()));
        Ok(Some(Self { assistant, config, leave, task }))
    }

    pub async fn close(self) {
        self.leave.cancel();
        let _ = self.task.await;
    }
}

/// `None` if another process has it.
pub fn try_lock(path: &Path) -> std::io::Result<Option<File>> {
    let lock = File::create(path)?;
    match lock.try_lock() {
        Err(TryLockError::WouldBlock) => Ok(None),
        locked => Ok(locked.map(|()| Some(lock))?),
    }
}

async fn hold(lock: File, listener: UnixListener, assistant: Arc<Assistant>, serving: bool, leave: CancellationToken) {
    let work = tokio::spawn(assistant.clone().work());
    let mut calls = JoinSet::new();
    loop {
        tokio::select! {
            () = leave.cancelled() => break,
            Some(_) = calls.join_next() => {}
            Ok((stream, _)) = listener.accept() => {
                calls.spawn(answer(stream, assistant.clone(), (!serving).then(|| leave.clone())));
            }
        }
    }
    drop(listener);
    // A server has been told to stop. A command only happened to be the holder, so it sees the others' calls through.
    if serving {
        assistant.drain().await;
        calls.shutdown().await;
    }
    while calls.join_next().await.is_some() {}
    work.abort();
    let _ = work.await;
    assistant.close().await;
    drop(lock);
}

async fn answer(stream: UnixStream, assistant: Arc<Assistant>, hand_over: Option<CancellationToken>) -> Result<()> {
    let (mut reader, mut writer) = socket::halves(stream);
    let call = reader.read().await;
    writer.write(&Reply::Accepted).await?;
    let request = match call {
        Ok(Some(Call::Request(request))) => request,
        Ok(Some(Call::HandOver)) => {
            let handed = hand_over.map(|leave| leave.cancel()).map(|()| Response::Nothing);
            return writer.write(&Reply::Done(handed.ok_or_else(|| say!("already-serving")))).await;
        }
        Ok(None) => return Ok(()),
        Err(_) => return writer.write(&Reply::Done(Err(say!("holder-other-version")))).await,
    };
    let (sender, mut replies) = mpsc::unbounded_channel();
    let handle = async {
        // Only the owner can open the data folder, and so the socket.
        let result =
            assistant.handle(Caller::OWNER, request, &|progress| drop(sender.send(Reply::Progress(progress)))).await;
        let _ = sender.send(Reply::Done(result.map_err(|error| format!("{error:#}"))));
        std::future::pending().await
    };
    let relay = async {
        while let Some(reply) = replies.recv().await {
            writer.write(&reply).await?;
            if matches!(reply, Reply::Done(_)) {
                break;
            }
        }
        Ok(())
    };
    tokio::select! {
        relayed = relay => relayed,
        never = handle => never,
        // The caller has hung up.
        _ = reader.read::<Call>() => Ok(()),
    }
}
