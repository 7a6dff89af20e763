//! Reading the passphrase without showing it.

use std::io::stdin;

use anyhow::{Result, ensure};
use matins_assistant::{Request, Response};
use matins_config::say;
use nix::sys::termios::{LocalFlags, SetArg, tcgetattr, tcsetattr};

use crate::chat::Restore;
use crate::session::Session;

/// Until the result is dropped.
pub fn without_echo() -> Result<Restore> {
    let restore = Restore(tcgetattr(stdin()).ok());
    if let Some(mut hidden) = restore.0.clone() {
        hidden.local_flags.remove(LocalFlags::ECHO);
        tcsetattr(stdin(), SetArg::TCSANOW, &hidden)?;
    }
    Ok(restore)
}

/// From a pipe, it is the next line.
pub async fn read(prompt: String) -> Result<String> {
    let _restore = without_echo()?;
    eprint!("{prompt} ");
    let typed = tokio::select! {
        typed = crate::questions::typed_line() => typed,
        _ = tokio::signal::ctrl_c() => Err(anyhow::anyhow!(say!("question-cancelled"))),
    };
    eprintln!();
    typed
}

/// The request that sets a new one.
pub async fn change(session: &Session) -> Result<Request> {
    let has_one =
        matches!(session.request(Request::Status, drop).await?, Response::Status(status) if status.has_passphrase);
    let old = if has_one { Some(read(say!("passphrase-prompt")).await?) } else { None };
    let new = read(say!("passphrase-prompt-new")).await?;
    ensure!(new == read(say!("passphrase-prompt-again")).await?, say!("passphrase-differs"));
    Ok(Request::SetPassphrase { old, new })
}
