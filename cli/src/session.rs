//! A command's way to the assistant: through whichever process holds the data folder, which may become this one.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use matins_assistant::{Progress, Request, Response};
use matins_config::{Home, say};
use tokio::sync::Mutex;

use crate::holder::{Holder, Purpose};
use crate::socket;
use crate::socket::{Call, Reply};

const RETRY: Duration = Duration::from_millis(10);
const RETRIES_IN_SILENCE: u32 = 300;

pub struct Session {
    pub home: Home,
    holder: Mutex<Option<Holder>>,
    holding: tokio::sync::Notify,
}

impl Session {
    pub fn new(home: Home) -> Self {
        Self { home, holder: Mutex::default(), holding: Default::default() }
    }

    /// Lets go of the data folder afterwards, however the work ends.
    pub async fn with<T>(home: Home, work: impl AsyncFnOnce(&Self) -> T) -> T {
        let session = Self::new(home);
        let result = work(&session).await;
        session.close().await;
        result
    }

    /// Dropping the future withdraws the request.
    pub async fn request(&self, request: Request, mut progress: impl FnMut(Progress)) -> Result<Response> {
        let (call, mut waiting) = (Call::Request(request), Waiting::default());
        loop {
            if let Some(response) = try_call(&self.home, &call, &mut progress).await? {
                return Ok(response);
            }
            match Holder::try_start(&self.home, Purpose::Command).await? {
                Some(holder) => {
                    *self.holder.lock().await = Some(holder);
                    self.holding.notify_one();
                }
                None => waiting.pause().await,
            }
        }
    }

    /// Resolves at Ctrl-C, once this process holds the data folder. Until then, Ctrl-C simply ends it.
    pub async fn interrupted(&self) {
        self.holding.notified().await;
        let _ = tokio::signal::ctrl_c().await;
    }

    pub async fn close(&self) {
        if let Some(holder) = self.holder.lock().await.take() {
            holder.close().await;
        }
    }
}

/// `None` if no process took the call.
pub async fn try_call(home: &Home, call: &Call, progress: &mut impl FnMut(Progress)) -> Result<Option<Response>> {
    let Ok((mut reader, mut writer)) = socket::connect(home).await else { return Ok(None) };
    if writer.write(call).await.is_err() || reader.read::<Reply>().await?.is_none() {
        return Ok(None);
    }
    loop {
        match reader.read().await.with_context(|| say!("holder-other-version"))?.with_context(|| say!("holder-gone"))? {
            Reply::Accepted => {}
            Reply::Progress(report) => progress(report),
            Reply::Done(result) => return result.map(Some).map_err(|sentence| anyhow!(sentence)),
        }
    }
}

/// For a holder that is starting or leaving.
#[derive(Default)]
pub struct Waiting(u32);

impl Waiting {
    pub async fn pause(&mut self) {
        self.0 += 1;
        if self.0 == RETRIES_IN_SILENCE {
            eprintln!("{}", say!("holder-busy"));
        }
        tokio::time::sleep(RETRY).await;
    }
}
