//! The use cases as data, for a face that runs in another process.

use std::path::PathBuf;

use anyhow::Result;
use matins_config::say;
use matins_host::Download;
use matins_outbox::Letter;
use matins_rag::{Depth, ImportReport, IndexReport};
use serde::{Deserialize, Serialize};
use tokio::sync::broadcast::error::RecvError;

use crate::{Assistant, Caller, Command, Found, Indexing, Question, Report, Status, terminal};

#[derive(Clone, Serialize, Deserialize)]
pub enum Request {
    /// Questions that name the same conversation share a history.
    Ask {
        conversation: String,
        text: String,
    },
    Clear {
        conversation: String,
    },
    Team {
        name: String,
        request: String,
    },
    Goal {
        goal: crate::Goal,
        request: String,
    },
    Search {
        query: String,
        limit: usize,
        depth: Depth,
    },
    Command(Command),
    Index(Indexing),
    Unindex {
        paths: Vec<PathBuf>,
    },
    ImportChat {
        path: PathBuf,
        wait: bool,
    },
    Import(crate::import::Order),
    Read {
        path: PathBuf,
    },
    FetchModels {
        deep: bool,
        voice: bool,
    },
    Transcribe {
        path: PathBuf,
        language: Option<String>,
    },
    Speak {
        text: String,
        language: Option<String>,
    },
    Status,
    Names,
    /// If a turn in the terminal waits for it, the response is what that turn says next.
    Decide {
        id: crate::DecisionId,
        choice: String,
        passphrase: Option<String>,
    },
    SetPassphrase {
        old: Option<String>,
        new: String,
    },
    /// Those that other agents are offered.
    Tools,
    Call {
        name: String,
        arguments: serde_json::Value,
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
    Transcribing {
        done: u64,
        total: u64,
    },
    Draft(Box<Letter>),
    /// The turn has raised it, and it waits for an answer.
    Question(Question),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Response {
    Letter(Letter),
    Found(Vec<Found>),
    Indexed(IndexReport),
    Imported(ImportReport),
    Text { text: String, gap: Option<String> },
    Audio { ogg: Vec<u8>, gap: Option<String> },
    Status(Status),
    Names(crate::Names),
    Tools(Vec<crate::ToolSpec>),
    Report(Report),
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
        self.config().await;
        Ok(match request {
            Request::Ask { conversation, text } => {
                Response::Letter(self.ask(caller, &conversation, &text, report).await?)
            }
            Request::Team { name, request } => {
                Response::Letter(self.ask_team(caller, &name, &request, None, report).await?)
            }
            Request::Goal { goal, request } => {
                Response::Letter(self.ask_team(caller, "", &request, Some(goal), report).await?)
            }
            Request::Clear { conversation } => {
                Response::Sentence(self.clear(caller, &terminal::address(&conversation), true).await?)
            }
            Request::Search { query, limit, depth } => {
                Response::Found(self.search(caller, &query, limit, depth).await?)
            }
            Request::Command(command) => Response::Report(self.command(caller, command).await?),
            Request::Index(indexing) => Response::Indexed(self.index(caller, indexing, report).await?),
            Request::Unindex { paths } => {
                self.owner(caller)?;
                Response::Indexed(self.memory.unindex(&paths).await?)
            }
            Request::ImportChat { path, wait } => {
                Response::Imported(self.import_chat(caller, &path, wait, report).await?)
            }
            Request::Import(order) => Response::Report(self.import(caller, order).await?),
            Request::Read { path } => self.read(caller, &path).await.map(|(text, gap)| Response::Text { text, gap })?,
            Request::Status => Response::Status(self.status(caller).await?),
            Request::Names => Response::Names(self.names(caller).await?),
            Request::Decide { id, choice, passphrase } => {
                self.decide_in_terminal(caller, id, &choice, passphrase, report).await?
            }
            Request::SetPassphrase { old, new } => Response::Sentence(self.set_passphrase(caller, old, new).await?),
            Request::Tools => Response::Tools(self.tools_for_agents()),
            Request::Call { name, arguments } => {
                Response::Sentence(self.call_for_agent(caller, name, arguments).await?)
            }
            Request::Transcribe { path, language } => self
                .transcribe_file(caller, &path, language, report)
                .await
                .map(|(text, gap)| Response::Text { text, gap })?,
            Request::Speak { text, language } => self.speak_for(caller, &text, language).await?,
            Request::FetchModels { deep, voice } => {
                self.owner(caller)?;
                self.memory.prepare(deep).await?;
                self.agent.models.prepare().await?;
                if voice {
                    self.ears.prepare().await?;
                    self.mouth.prepare(&self.mouth.language(None, "")).await?;
                }
                Response::Sentence(say!("models-fetched"))
            }
        })
    }
}
