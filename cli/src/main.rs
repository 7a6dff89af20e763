//! The `matins` binary: arguments, terminal output and wiring. Never knows SQL or a prompt.

mod arguments;
mod chat;
mod commands;
mod holder;
mod logging;
mod mcp;
mod passphrase;
mod questions;
mod reports;
mod screen;
mod serve;
mod session;
mod socket;
mod subcommands;

use std::io::{ErrorKind, IsTerminal, stdin, stdout};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use matins_config::Home;
use nix::sys::stat::{Mode, umask};

use arguments::{Arguments, Command};
use session::Session;

fn main() -> ExitCode {
    matins_host::keep_memory_tight();
    let arguments = Arguments::parse();
    umask(Mode::S_IRWXG | Mode::S_IRWXO);
    match start(arguments) {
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

fn start(Arguments { command, json }: Arguments) -> Result<()> {
    match command {
        Some(Command::ReadWorker) => matins_reader::work(),
        Some(Command::ToolBridge { tools }) => tokio::runtime::Runtime::new()?.block_on(mcp::bridge(&tools)),
        Some(Command::Mcp) => in_data_folder(async |home| {
            logging::to_standard_error("error");
            mcp::serve(home).await
        }),
        None if stdin().is_terminal() && stdout().is_terminal() => in_data_folder(async |home| {
            logging::to_file(&home)?;
            serve::with_prompt(home, json).await
        }),
        None | Some(Command::Serve) => in_data_folder(async |home| {
            logging::to_standard_error("info");
            serve::until_signalled(home).await
        }),
        Some(Command::Client(command)) => in_data_folder(async |home| {
            logging::to_standard_error("error");
            let session = Session::new(home);
            let result = commands::run(&session, command, json).await;
            session.close().await;
            result
        }),
    }
}

fn in_data_folder(run: impl AsyncFnOnce(Home) -> Result<()>) -> Result<()> {
    let (home, runtime) = (Home::open()?, tokio::runtime::Runtime::new()?);
    let result = runtime.block_on(run(home));
    // A thread may still be waiting for a key press.
    runtime.shutdown_background();
    result
}
