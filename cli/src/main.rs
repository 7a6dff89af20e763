//! The `matins` binary: arguments, terminal output and wiring. Never knows SQL or a prompt.

mod arguments;
mod chat;
mod commands;
mod holder;
mod logging;
mod screen;
mod serve;
mod session;
mod socket;

use std::io::{ErrorKind, IsTerminal, stdin, stdout};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use matins_config::Home;
use nix::sys::stat::{Mode, umask};

use arguments::{Arguments, Command};
use session::Session;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    umask(Mode::S_IRWXG | Mode::S_IRWXO);
    let result = tokio::runtime::Runtime::new().map_err(anyhow::Error::from).and_then(|runtime| {
        let result = runtime.block_on(run(arguments));
        // A thread may still be waiting for a key press.
        runtime.shutdown_background();
        result
    });
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever read the output has seen enough.
        Err(error)
            if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{}", format!("{error:#}").trim_end());
            ExitCode::FAILURE
        }
    }
}

async fn run(Arguments { command, json }: Arguments) -> Result<()> {
    let home = Home::open()?;
    let command = match command {
        None if stdin().is_terminal() && stdout().is_terminal() => {
            logging::to_file(&home)?;
            return serve::with_prompt(home, json).await;
        }
        None | Some(Command::Serve) => {
            logging::to_standard_error("info");
            return serve::until_signalled(home).await;
        }
        Some(Command::Client(command)) => command,
    };
    logging::to_standard_error("error");
    let session = Session::new(home);
    let result = commands::run(&session, command, json).await;
    session.close().await;
    result
}
