//! One running MCP server.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use matins_config::{Config, McpServer, say};
use matins_host::Group;
use rmcp::model::Tool;
use rmcp::service::RunningService;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{RoleClient, ServiceExt};

/// `npx` may have to download it first.
const START_TIME: Duration = Duration::from_secs(60);

pub(super) struct Connection {
    pub service: RunningService<RoleClient, ()>,
    pub tools: Vec<Tool>,
    _process: Option<Group>,
}

impl Connection {
    /// The error holds none of the server's own words, which would be outside text.
    pub async fn open(server: &McpServer, config: &Config) -> Result<Self> {
        let open = async {
            let (service, process) = connect(server, config).await?;
            let tools = service.list_all_tools().await.ok().with_context(|| say!("mcp-no-tools"))?;
            Ok(Self { service, tools, _process: process })
        };
        tokio::time::timeout(START_TIME, open)
            .await
            .ok()
            .with_context(|| say!("mcp-slow", count = START_TIME.as_secs()))?
    }
}

async fn connect(server: &McpServer, config: &Config) -> Result<(RunningService<RoleClient, ()>, Option<Group>)> {
    let filled = |text: &String| config.secrets.expanded(text);
    match (&server.command, &server.url) {
        _ if server.transport.as_deref() == Some("sse") => bail!(say!("mcp-sse")),
        (Some(program), _) => {
            let mut command = matins_host::plain_command(filled(program)?);
            command.args(server.args.iter().map(filled).collect::<Result<Vec<_>>>()?);
            for (name, value) in &server.env {
                command.env(name, filled(value)?);
            }
            let folder = server.cwd.as_ref().map(filled).transpose()?.unwrap_or("~".to_owned());
            command
                .current_dir(matins_config::full_path(&folder).filter(|folder| folder.is_dir()).unwrap_or("/".into()));
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
            let mut process = Group::start(command).with_context(|| say!("mcp-not-started", program = program))?;
            let pipes = process.child.stdout.take().zip(process.child.stdin.take()).context("no pipes")?;
            Ok((().serve(pipes).await.ok().with_context(|| say!("mcp-no-answer"))?, Some(process)))
        }
        (None, Some(url)) => {
            let header = |(name, value): (&String, _)| anyhow::Ok((name.parse()?, filled(value)?.parse()?));
            let headers = server.headers.iter().map(header).collect::<Result<_>>()?;
            let settings = StreamableHttpClientTransportConfig::with_uri(filled(url)?).custom_headers(headers);
            let transport = StreamableHttpClientTransport::with_client(matins_host::http(), settings);
            Ok((().serve(transport).await.ok().with_context(|| say!("mcp-no-answer"))?, None))
        }
        (None, None) => bail!(say!("mcp-incomplete")),
    }
}
