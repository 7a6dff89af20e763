//! Carries rig's requests over the shared client, and notices silence.

use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use rig_core::http_client::{
    self, BoxedStream, Error, HttpClientExt, LazyBody, MultipartForm, Request, Response, StreamingResponse,
};
use serde_json::Value;
use tokio::time::timeout;
use tokio_util::bytes::Bytes;

use crate::slots::Slot;

/// A change to the request's JSON that rig has no setting for.
pub type Amendment = Arc<dyn Fn(&mut Value) + Send + Sync>;

#[derive(Clone)]
pub struct Transport {
    pub idle: Duration,
    pub amend: Option<Amendment>,
    pub slot: Slot,
}

/// Holds no address, since one may contain a password.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("no connection")]
    Unreachable,
    #[error("untrusted certificate")]
    Certificate,
    #[error("silence")]
    Silent,
    #[error("broken connection")]
    Broken,
}

impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        match error.is_connect() {
            // rustls's error arrives wrapped beyond the reach of a downcast.
            true if format!("{error:?}").contains("InvalidCertificate") => Self::Certificate,
            true => Self::Unreachable,
            false => Self::Broken,
        }
    }
}

impl Transport {
    async fn open(self, request: Request<Bytes>) -> http_client::Result<StreamingResponse> {
        let (mut head, mut body) = request.into_parts();
        if let Some(amend) = &self.amend {
            let mut json = serde_json::from_slice(&body).map_err(Error::permanent)?;
            amend(&mut json);
            body = json.to_string().into();
        }
        // rig sends this header even when there is no key.
        if head.headers.get("x-api-key").is_some_and(|key| key.is_empty()) {
            head.headers.remove("x-api-key");
        }
        let sent = matins_host::http().request(head.method, head.uri.to_string()).headers(head.headers).body(body);
        let answer = within(self.idle, sent.send()).await?;

        let (status, headers) = (answer.status(), answer.headers().clone());
        // After a refusal it is kept, so that the next call in line learns of a `Retry-After` first.
        if status.is_success() {
            self.slot.release();
        }
        let chunks = stream::try_unfold(answer, move |mut answer| async move {
            Ok(within(self.idle, answer.chunk()).await?.map(|chunk| (chunk, answer)))
        });
        let mut response = Response::new(Box::pin(chunks.fuse()) as BoxedStream);
        (*response.status_mut(), *response.headers_mut()) = (status, headers);
        Ok(response)
    }
}

async fn within<T>(idle: Duration, step: impl Future<Output = reqwest::Result<T>>) -> http_client::Result<T> {
    timeout(idle, step).await.map_or(Err(Fault::Silent), |done| Ok(done?)).map_err(Error::transient)
}

impl HttpClientExt for Transport {
    fn send_streaming(&self, request: Request<Bytes>) -> impl Future<Output = http_client::Result<StreamingResponse>> {
        self.clone().open(request)
    }

    fn send(&self, _: Request<Bytes>) -> impl Future<Output = http_client::Result<Response<LazyBody>>> + 'static {
        ready(Err(streams_only()))
    }

    fn send_multipart(
        &self,
        _: Request<MultipartForm>,
    ) -> impl Future<Output = http_client::Result<Response<LazyBody>>> + 'static {
        ready(Err(streams_only()))
    }
}

/// rig's trait also covers embeddings and uploads, which chat has no use for.
fn streams_only() -> Error {
    Error::permanent(std::io::Error::from(std::io::ErrorKind::Unsupported))
}
