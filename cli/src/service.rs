//! A systemd user unit, or a launchd agent.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use matins_config::{Home, read_if_present, say};
use serde_json::json;

use crate::screen::{print_json, print_line};

/// `.env` cannot hold these.
const PASSED_ON: &str = "HF_HOME HF_HUB_CACHE HF_ENDPOINT HF_HUB_OFFLINE SSL_CERT_FILE SSL_CERT_DIR \
    HTTPS_PROXY HTTP_PROXY ALL_PROXY NO_PROXY https_proxy http_proxy all_proxy no_proxy";
const LABEL: &str = "org.matins.serve";
const KEYS: [&str; 3] = ["DISCORD_TOKEN", "ANTHROPIC_API_KEY", "OPENAI_API_KEY"];
const IS_MACOS: bool = cfg!(target_os = "macos");

#[derive(Subcommand)]
pub enum Service {
    /// Write the unit, and start it now and at every boot
    Install {
        /// Only write it
        #[arg(long)]
        no_start: bool,
    },
    /// Print the unit
    Print,
    /// Stop it, and remove the unit
    Uninstall,
}

pub async fn manage(home: &Home, action: Service, json: bool) -> Result<()> {
    match change(home, action).await? {
        (sentence, Some(path)) if json => print_json(&json!({ "result": sentence, "path": path })),
        (text, _) => print_line(&text),
    }
}

pub fn has_manager() -> bool {
    matins_host::find_program(if IS_MACOS { "launchctl" } else { "systemctl" }).is_some()
}

/// Gives what to show, and the unit's path if it was written or removed.
pub async fn change(home: &Home, action: Service) -> Result<(String, Option<PathBuf>)> {
    let folder = if IS_MACOS { dirs::home_dir() } else { dirs::config_dir() }.with_context(|| say!("home-unknown"))?;
    let path = folder.join(if IS_MACOS {
        format!("Library/LaunchAgents/{LABEL}.plist")
    } else {
        "systemd/user/matins.service".to_owned()
    });
    let (program, file) =
        (std::env::current_exe()?.display().to_string(), matins_host::quoted(&path.to_string_lossy()));
    let mut variables = vec![
        ("MATINS_HOME", home.path().display().to_string()),
        ("PATH", std::env::var("PATH").unwrap_or("/usr/local/bin:/usr/bin:/bin".to_owned())),
    ];
    variables.extend(PASSED_ON.split(' ').filter_map(|name| Some((name, std::env::var(name).ok()?))));
    let text =
        if IS_MACOS { agent(&program, &variables, &home.log().to_string_lossy()) } else { unit(&program, &variables) };
    let unload = format!("launchctl bootout gui/$(id -u)/{LABEL} 2>/dev/null");
    let (sentence, script) = match action {
        Service::Print => return Ok((text.trim_end().to_owned(), None)),
        Service::Install { no_start } => {
            // A proxy's address can hold a password.
            matins_config::replace(&path, &text).with_context(|| path.display().to_string())?;
            let stored = read_if_present(&home.secrets())?.unwrap_or_default();
            for key in KEYS.into_iter().filter(|key| std::env::var_os(key).is_some() && !stored.contains(key)) {
                eprintln!("{}", say!("service-lacks-key", key = key, path = home.secrets().display()));
            }
            // Without lingering, a user's units end when they log out.
            let systemd = "systemctl --user daemon-reload && systemctl --user enable matins \
                           && systemctl --user restart matins && loginctl enable-linger";
            let start = if IS_MACOS {
                format!("{unload}; launchctl bootstrap gui/$(id -u) {file}")
            } else {
                systemd.to_owned()
            };
            (say!("service-written", path = path.display()), (!no_start).then_some(start))
        }
        Service::Uninstall => {
            ensure!(path.exists(), say!("service-absent", path = path.display()));
            let stop = if IS_MACOS { unload } else { "systemctl --user disable --now matins".to_owned() };
            (say!("service-removed", path = path.display()), Some(format!("{stop}; rm {file}")))
        }
    };
    if let Some(script) = &script {
        let finished = matins_host::run_script(script, None, "", Duration::from_secs(90)).await?;
        let failed = || say!("service-not-started", done = sentence, script = script) + "\n" + finished.output.trim();
        ensure!(finished.ending == matins_host::Ending::Exited(0), failed());
    }
    Ok((sentence, Some(path)))
}

/// The supervisor keeps the back-off, so systemd is told never to give up.
fn unit(program: &str, variables: &[(&str, String)]) -> String {
    let quoted = |text: &str| {
        format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%").replace('\n', r"\n"))
    };
    let environment: Vec<_> = variables.iter().map(|(name, value)| quoted(&format!("{name}={value}"))).collect();
    let lines = [
        "[Unit]\nDescription=Matins\nStartLimitIntervalSec=0\n\n[Service]\nType=notify".to_owned(),
        format!("ExecStart={} serve\nEnvironment={}", quoted(program), environment.join(" ")),
        "Restart=always\nRestartSec=2\nWatchdogSec=60\nKillMode=mixed\nOOMPolicy=continue\nTimeoutStopSec=30"
            .to_owned(),
        "\n[Install]\nWantedBy=default.target\n".to_owned(),
    ];
    lines.join("\n")
}

fn agent(program: &str, variables: &[(&str, String)], log: &str) -> String {
    let string = |text: &str| format!("<string>{}</string>", text.replace('&', "&amp;").replace('<', "&lt;"));
    let environment: String =
        variables.iter().map(|(name, value)| format!("<key>{name}</key>{}", string(value))).collect();
    let entries = [
        ("Label", string(LABEL)),
        ("ProgramArguments", format!("<array>{}{}</array>", string(program), string("serve"))),
        ("EnvironmentVariables", format!("<dict>{environment}</dict>")),
        ("StandardErrorPath", string(log)),
        ("RunAtLoad", "<true/>".to_owned()),
        ("KeepAlive", "<true/>".to_owned()),
        ("ExitTimeOut", "<integer>30</integer>".to_owned()),
    ];
    let entries: String = entries.iter().map(|(key, value)| format!("  <key>{key}</key>{value}\n")).collect();
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<plist version=\"1.0\"><dict>\n{entries}</dict></plist>\n")
}
