//! The use cases as data, for a face that runs in another process.

use std::path::PathBuf;

use anyhow::Result;
use matins_host::Download;
use matins_outbox::Letter;
use matins_rag::IndexReport;
use matins_store::Usage;
use serde::{Deserialize, Serialize};
use tokio::sync::broadcast::error::RecvError;

use crate::{Assistant, Caller, Found, Status, terminal};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Questions that name the same conversation share a history.
    Ask {
        conversation: String,
        text: String,
    },
    Clear {
        conversation: String,
    },
    Search {
        query: String,
        limit: usize,
    },
    Remember {
        text: String,
    },
    Index {
        paths: Vec<PathBuf>,
        wait: bool,
    },
    FetchModels,
    Status,
    Usage {
        days: u32,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Progress {
    /// Which model is about to answer.
    Model(String),
    Download(Download),
    Embedding {
        done: u64,
        total: u64,
    },
    Draft(Letter),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Response {
    Letter(Letter),
    Found(Vec<Found>),
    Indexed(IndexReport),
    Status(Status),
    Usage(Vec<Usage>),
    Sentence(String),
    Nothing,
}

pub(crate) type Reporter<'a> = &'a (dyn Fn(Progress) + Sync);

impl Assistant {
    /// Dropping the future withdraws the request.
    pub async fn handle(
        &self,
        caller: Caller,
        request: Request,
        report: &(dyn Fn(Progress) + Sync),
    ) -> Result<Response> {
        let mut downloads = self.hub.progress();
        let relay = async {
            loop {
                match downloads.recv().await {
                    Ok(download) => report(Progress::Download(download)),
                    Err(RecvError::Lagged(_)) => {}
                    Err(RecvError::Closed) => std::future::pending().await,
                }
            }
        };
        tokio::select! {
            biased;
            never = relay => never,
            response = self.respond(caller, request, report) => response,
        }
    }

    async fn respond(&self, caller: Caller, request: Request, report: Reporter<'_>) -> Result<Response> {
        Ok(match request {
            Request::Ask { conversation, text } => {
                Response::Letter(self.ask(caller, &conversation, &text, report).await?)
            }
            Request::Clear { conversation } => {
                Response::Sentence(self.clear(caller, &terminal::address(&conversation)).await?)
            }
            Request::Search { query, limit } => Response::Found(self.search(caller, &query, limit).await?),
            Request::Remember { text } => Response::Sentence(self.remember(caller, &text).await?),
            Request::Index { paths, wait } => Response::Indexed(self.index(caller, &paths, wait, report).await?),
            Request::Status => Response::Status(self.status(caller).await?),
            Request::Usage { days } => Response::Usage(self.usage(caller, days).await?),
            Request::FetchModels => {
                caller.person()?;
                self.memory.prepare().await?;
                self.agent.models.prepare().await?;
                Response::Nothing
            }
        })
    }
}
