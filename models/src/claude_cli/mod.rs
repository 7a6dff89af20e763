//! Claude Code as a model, on the owner's own login.
//!
//! Each call is a process of its own, with Claude Code's tools off and ours listed over MCP. That server runs nothing:
//! the process is ended as soon as the model has asked for tools, and the calls go through the gate like any model's.

mod events;
mod input;

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use matins_config::{Config, ModelSettings, Secrets, say};
use matins_host::{Group, Limits, plain_command};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;
use tokio::sync::OnceCell;

use crate::Reply;
use crate::provider::{Abilities, Call, Failure, Offer, Provider, Terms};

/// The hidden subcommand that lists the tools in a file over MCP.
pub const TOOL_BRIDGE: &str = "tool-bridge";
const SERVER: &str = "matins";
const PREFIX: &str = "mcp__matins__";
/// An older one reads `@/a/path` in a message as an order to send that file.
const OLDEST_VERSION: [u32; 3] = [2, 1, 248];
const WINDOW: usize = 200_000;
const IDLE: Duration = Duration::from_secs(120);
const FLAGS: &str = "-p --verbose --input-format stream-json --output-format stream-json --include-partial-messages \
                     --strict-mcp-config --mcp-config mcp.json --permission-mode dontAsk --allowedTools mcp__matins \
                     --setting-sources= --system-prompt-file system.txt --no-session-persistence --disable-slash-commands";
/// The first turns its retries off.
pub const SWITCHES: [(&str, &str); 5] = [
    ("CLAUDE_CODE_MAX_RETRIES", "0"),
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    ("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1"),
    ("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1"),
    ("ENABLE_TOOL_SEARCH", "false"),
];

pub struct ClaudeCli {
    settings: ModelSettings,
    secrets: Secrets,
    scratch: PathBuf,
    program: OnceCell<PathBuf>,
}

impl ClaudeCli {
    pub fn new(settings: &ModelSettings, config: &Config) -> Self {
        Self {
            settings: settings.clone(),
            secrets: config.secrets.clone(),
            scratch: config.home.scratch(),
            program: OnceCell::new(),
        }
    }

    async fn program(&self) -> Result<&PathBuf> {
        let find = async || {
            let program = matins_host::find_program("claude").with_context(|| say!("model-cli-missing"))?;
            let mut command = plain_command(&program);
            command.arg("--version").envs(SWITCHES);
            let said = matins_host::run(command, Limits { time: IDLE, memory: u64::MAX }).await?.output;
            let version: Vec<u32> = said.split(['.', ' ']).map_while(|number| number.parse().ok()).collect();
            ensure!(version[..] >= OLDEST_VERSION[..], say!("model-cli-old"));
            Ok(program)
        };
        self.program.get_or_try_init(find).await
    }

    /// Text goes in files, since anyone on the machine can read a command's arguments.
    async fn command(&self, offer: Offer<'_>, folder: &Path) -> Result<Command> {
        let (tools, bridge) = (folder.join("tools.json"), matins_host::own_program()?);
        let servers = if offer.tools {
            json!({ SERVER: { "command": bridge, "args": [TOOL_BRIDGE, tools] } })
        } else {
            json!({})
        };
        std::fs::write(&tools, json!(offer.request.tools).to_string())?;
        std::fs::write(folder.join("mcp.json"), json!({ "mcpServers": servers }).to_string())?;
        std::fs::write(folder.join("system.txt"), &offer.request.system)?;

        let mut command = plain_command(self.program().await?);
        command
            .args(FLAGS.split_whitespace())
            .args(["--tools", ""])
            .args(self.settings.model.iter().map(|it| format!("--model={it}")));
        command
            .current_dir(folder)
            .envs(SWITCHES)
            .envs(offer.most_output.map(|most| ("CLAUDE_CODE_MAX_OUTPUT_TOKENS", most.to_string())));
        command.envs(std::env::var_os("CLAUDE_CONFIG_DIR").map(|folder| ("CLAUDE_CONFIG_DIR", folder)));
        command.envs(self.settings.url.as_ref().map(|url| ("ANTHROPIC_BASE_URL", url.as_str().trim_end_matches('/'))));
        // A key wins over the login, so none is passed on unless the settings name it.
        if let Some(name) = self.settings.key_env.first() {
            let key = self.secrets.get(name).with_context(|| say!("model-no-key", model = self.name(), key = name))?;
            command.env("ANTHROPIC_API_KEY", key.expose());
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        Ok(command)
    }

    async fn converse(&self, call: Call<'_>) -> Result<Result<Reply, Failure>> {
        std::fs::create_dir_all(&self.scratch)?;
        let folder = tempfile::tempdir_in(&self.scratch)?;
        let mut group = Group::start(self.command(call.offer, folder.path()).await?)?;
        let (mut input, output) = group.child.stdin.take().zip(group.child.stdout.take()).context("no pipes")?;
        let line = format!("{}\n", input::message(call.offer));
        tokio::spawn(async move { input.write_all(line.as_bytes()).await });

        let idle = self.settings.idle_timeout.map_or(IDLE, |seconds| Duration::from_secs(seconds.get()));
        let (mut lines, mut heard) = (BufReader::new(output).lines(), events::Heard::new(self.name(), call));
        loop {
            let ending = match tokio::time::timeout(heard.patience(idle), lines.next_line()).await {
                Ok(line) => heard.line(&line?.with_context(|| say!("model-cli-ended"))?),
                Err(_) => Some(heard.silence(idle)),
            };
            if let Some(ending) = ending {
                return Ok(ending);
            }
        }
    }
}

#[async_trait]
impl Provider for ClaudeCli {
    fn name(&self) -> String {
        format!("claude-cli/{}", self.settings.model.as_deref().unwrap_or("default"))
    }

    async fn abilities(&self) -> Abilities {
        Abilities {
            window: self.settings.context.map_or(WINDOW, |tokens| tokens.get() as usize),
            tools: true,
            images: true,
        }
    }

    fn terms(&self) -> Terms {
        let billed = self.settings.model.as_ref().filter(|_| !self.settings.key_env.is_empty());
        Terms { local: false, price: billed.and_then(|model| crate::price::listed("anthropic", model)) }
    }

    async fn respond(&self, call: Call<'_>) -> Result<Reply, Failure> {
        self.converse(call).await.map_err(|error| Failure::Lasting { sentence: format!("{error:#}") })?
    }
}
