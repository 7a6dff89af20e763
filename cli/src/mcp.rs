//! Matins as an MCP server.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use matins_assistant::{Request, Response, serve_mcp};
use matins_config::{Home, say};

use crate::session::Session;

pub async fn serve(home: Home) -> Result<()> {
    let session = Arc::new(Session::new(home));
    let Response::Tools(tools) = session.request(Request::Tools, drop).await? else {
        bail!(say!("holder-other-version"))
    };
    let shared = session.clone();
    let call = move |name, arguments| {
        let session = shared.clone();
        async move {
            match session.request(Request::Call { name, arguments }, drop).await {
                Ok(Response::Sentence(text)) => Ok(text),
                Ok(_) => Err(say!("holder-other-version")),
                Err(error) => Err(format!("{error:#}")),
            }
        }
    };
    let served = serve_mcp(tools, call).await;
    session.close().await;
    served
}

/// No call is ever answered: whoever started Claude Code sees the call, ends it, and takes the call to the gate.
pub async fn bridge(tools: &Path) -> Result<()> {
    serve_mcp(serde_json::from_slice(&std::fs::read(tools)?)?, |_, _| std::future::pending()).await
}
