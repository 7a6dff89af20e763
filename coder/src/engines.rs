//! Claude Code or Codex as the writer.
//!
//! Each needs the network and the owner's login, so it runs outside the sandbox, in an empty folder and with its own
//! tools off. It reaches the worktree only through the workbench.

use anyhow::{Context, Result, bail, ensure};
use matins_config::{DevEngine, say};
use matins_host::Ending;
use serde_json::{Value, json};

use crate::Coder;
use crate::tree::Tree;

const CLAUDE_CODE: &str = "claude -p --verbose --input-format stream-json --output-format stream-json \
    --strict-mcp-config --permission-mode dontAsk --allowedTools mcp__matins --setting-sources= \
    --no-session-persistence --disable-slash-commands";
const CODEX: &str =
    "codex exec --json --skip-git-repo-check --sandbox read-only --ephemeral --ignore-user-config --ignore-rules";
/// Set one by one, since `--disable` refuses a name that its version lacks.
const CODEX_FEATURES: &str = "shell_tool unified_exec view_image apps plugins multi_agent browser_use computer_use \
    image_generation hooks goals shell_snapshot daemon_auto_start unbounded_connection_retries";

impl Coder {
    /// Gives what it cost, if it says so.
    pub(crate) async fn write_with_engine(&self, tree: &Tree, brief: &str, budget: f64) -> Result<f64> {
        let (config, folder, file) = (self.config.get(), tree.folder.join("engine"), tree.folder.join("tree.json"));
        let settings = &config.settings.dev;
        ensure!(!config.settings.local_only && !config.settings.zero_spend, say!("dev-engine-not-local"));
        std::fs::create_dir_all(&folder)?;
        std::fs::write(&file, json!(tree).to_string())?;
        let (program, arguments) = (matins_host::own_program()?, json!([crate::WORKBENCH, file]));
        let missing = |name: &str| say!("model-no-key", model = say!("dev-engine"), key = name);
        let key = settings
            .engine_key_env
            .as_ref()
            .map(|name| config.secrets.get(name).with_context(|| missing(name)))
            .transpose()?;
        let (key, url) = (
            key.map(|key| key.expose().to_owned()),
            settings.engine_url.as_ref().map(|url| url.as_str().trim_end_matches('/').to_owned()),
        );
        let (mut words, mut variables) = (Vec::new(), Vec::new());
        let mut add = |text: &str| words.extend(text.split_whitespace().map(str::to_owned));
        let input = if settings.engine == DevEngine::Codex {
            add(CODEX);
            CODEX_FEATURES.split_whitespace().for_each(|feature| add(&format!("-c features.{feature}=false")));
            add("-c web_search=\"disabled\" -c analytics.enabled=false");
            let server = format!(
                "mcp_servers.matins={{command={},args={arguments},env_vars=[\"RUSTUP_HOME\"],required=true,\
                 tool_timeout_sec=1900,default_tools_approval_mode=\"approve\"}}",
                json!(program)
            );
            words.extend(["-c".to_owned(), server]);
            if let Some(url) = url {
                let provider = format!(
                    "model_providers.matins={{name=\"matins\",base_url={},env_key=\"CODEX_API_KEY\"}}",
                    json!(url)
                );
                words.extend(["-c", "model_provider=\"matins\"", "-c", &provider].map(str::to_owned));
            }
            variables.extend(key.map(|key| ("CODEX_API_KEY", key)));
            brief.to_owned()
        } else {
            add(CLAUDE_CODE);
            add(&format!("--max-budget-usd {:.2}", budget.max(0.01)));
            let servers = json!({ "mcpServers": { "matins": { "command": program, "args": arguments } } });
            words.extend(["--mcp-config", &servers.to_string(), "--tools", ""].map(str::to_owned));
            variables
                .extend(matins_models::CLAUDE_SWITCHES[1..].iter().map(|(name, value)| (*name, (*value).to_owned())));
            variables.extend(
                key.map(|key| ("ANTHROPIC_API_KEY", key)).into_iter().chain(url.map(|url| ("ANTHROPIC_BASE_URL", url))),
            );
            format!(
                "{}\n",
                json!({ "type": "user", "client_composed": true, "message": { "role": "user", "content": brief } })
            )
        };
        words.extend(settings.engine_model.iter().map(|model| format!("--model={model}")));
        variables.extend(
            ["RUSTUP_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"]
                .into_iter()
                .filter_map(|name| Some((name, std::env::var(name).ok()?))),
        );
        let script: Vec<_> = words.iter().map(|word| matins_host::quoted(word)).collect();
        let finished =
            matins_host::run_script_with(&script.join(" "), Some(&folder), &input, settings.time.0, &variables).await?;
        let last =
            finished.output.lines().rev().find_map(|line| serde_json::from_str::<Value>(line).ok()).unwrap_or_default();
        if finished.ending != Ending::Exited(0) || last["is_error"] == true {
            let cause =
                [&last["result"], &last["error"]["message"], &last["subtype"]].into_iter().find_map(Value::as_str);
            let cause = cause.or(finished.output.lines().last()).unwrap_or_default();
            bail!("{}: {}", words[0], config.secrets.redacted(cause));
        }
        Ok(last["total_cost_usd"].as_f64().unwrap_or_default())
    }
}
