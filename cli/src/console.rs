//! `matins console`.

use anyhow::Result;
use matins_assistant::{Access, Command};
use matins_config::{Home, say};
use url::Url;

use crate::reports;
use crate::screen::{print_json, print_line};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Options {
    /// For someone who is paired, by name or id. By default, for the owner
    #[arg(long)]
    person: Option<String>,
    /// Print a token for the JSON API and /metrics instead
    #[arg(long)]
    token: bool,
    /// End every link, session and token
    #[arg(long, conflicts_with_all = ["person", "token"])]
    revoke: bool,
}

pub async fn run(home: Home, Options { person, token, revoke }: Options, json: bool) -> Result<()> {
    let access = if revoke {
        Access::Revoke
    } else if token {
        Access::Token(person)
    } else {
        Access::Link(person)
    };
    let report = Session::with(home, async |session| reports::request(session, Command::Access(access)).await).await?;
    if json {
        return print_json(&report.data);
    }
    report.blocks.iter().try_for_each(|block| print_line(block.text()))?;
    if let Some(url) = report.data["url"].as_str() {
        eprintln!("{}", say!("console-link"));
        if let Some(command) = tunnel(&Url::parse(url)?) {
            eprintln!("{}\n  {command}", say!("console-tunnel"));
        }
    }
    Ok(())
}

/// Where there is no screen to open a loopback address on.
fn tunnel(url: &Url) -> Option<String> {
    let variable = |name| std::env::var(name).ok();
    let connection = variable("SSH_CONNECTION");
    let has_screen = cfg!(target_os = "macos") || variable("DISPLAY").or(variable("WAYLAND_DISPLAY")).is_some();
    if url.host_str()? != "127.0.0.1" || has_screen && connection.is_none() {
        return None;
    }
    // The client's address and port, then this machine's.
    let (host, ssh_port) = match Vec::from_iter(connection.iter().flat_map(|it| it.split(' ')))[..] {
        [_, _, host, port] => (host.to_owned(), if port == "22" { String::new() } else { format!(" -p {port}") }),
        _ => ("HOST".to_owned(), String::new()),
    };
    let (port, user) =
        (url.port()?, nix::unistd::User::from_uid(nix::unistd::getuid()).ok().flatten().map(|it| it.name + "@"));
    Some(format!("ssh -N{ssh_port} -L {port}:127.0.0.1:{port} {}{host}", user.unwrap_or_default()))
}
