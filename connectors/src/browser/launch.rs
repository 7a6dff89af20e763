//! Finding Chromium, and starting it so that it can reach nothing but the allowed origins.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use matins_config::{BrowserSettings, Home, say};
use matins_host::Group;
use url::Origin;

const NAMES: [&str; 7] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];
const QUIET: [&str; 9] = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-extensions",
    "--block-new-web-contents",
    "--mute-audio",
    "--window-size=1280,900",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
];

pub fn browser_program(settings: &BrowserSettings) -> Result<PathBuf> {
    let found = || NAMES.into_iter().find_map(matins_host::find_program);
    settings.program.clone().or_else(found).with_context(|| say!("browser-missing"))
}

/// With no keyring, the profile's cookies can be read both with a window and without.
pub fn profile_arguments(home: &Home) -> Vec<String> {
    let fixed = ["--no-first-run", "--no-default-browser-check", "--password-store=basic", "--use-mock-keychain"];
    // Chromium's sandbox refuses to run as root.
    let unboxed = nix::unistd::geteuid().is_root().then_some("--no-sandbox");
    fixed
        .into_iter()
        .chain(unboxed)
        .map(str::to_owned)
        .chain([format!("--user-data-dir={}", home.browser_profile().display())])
        .collect()
}

/// All traffic goes to a proxy that does not exist, except to the allowed origins, and no other name is looked up. That
/// holds for frames and workers too. No message on a WebSocket can be held back, so one opens only if it is listed.
fn fence(origins: &[Origin]) -> [String; 3] {
    let (mut passed, mut resolved) = ("<-loopback>".to_owned(), "MAP * ~NOTFOUND".to_owned());
    for origin in origins {
        let Origin::Tuple(scheme, host, port) = origin else { continue };
        passed += &format!(";{scheme}://{host}:{port}");
        resolved += &format!(", EXCLUDE {}", host.to_string().trim_matches(['[', ']']));
    }
    [
        "--proxy-server=http://fence.invalid".to_owned(),
        format!("--proxy-bypass-list={passed}"),
        format!("--host-resolver-rules={resolved}"),
    ]
}

/// It is driven through its standard streams, so no other program can reach it through a port.
pub(super) fn start(settings: &BrowserSettings, home: &Home) -> Result<Group> {
    let mut command = matins_host::plain_command(matins_host::shell());
    command.args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#]).arg(browser_program(settings)?);
    command.args(QUIET).args(profile_arguments(home)).args(fence(&settings.origins)).arg("about:blank");
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    Ok(Group::start(command)?)
}

pub(crate) async fn examine(settings: &BrowserSettings) -> Result<String> {
    let mut command = matins_host::plain_command(browser_program(settings)?);
    command.arg("--version");
    let finished =
        matins_host::run(command, matins_host::Limits { time: Duration::from_secs(20), memory: u64::MAX }).await?;
    ensure!(finished.ending == matins_host::Ending::Exited(0), finished.output);
    Ok(finished.output.lines().next_back().unwrap_or_default().trim().to_owned())
}
