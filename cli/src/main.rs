//! The `matins` binary: arguments, terminal output and wiring. Never knows SQL or a prompt.

mod arguments;
mod backoff;
mod browser;
mod chat;
mod commands;
mod console;
mod dev;
mod holder;
mod logging;
mod mcp;
mod night;
mod passphrase;
mod questions;
mod reports;
mod restore;
mod screen;
mod serve;
mod service;
mod session;
mod settings;
mod setup;
mod socket;
mod subcommands;
mod supervisor;
mod upgrade;
mod voice;
mod worker;

use std::io::{ErrorKind, IsTerminal, stdin, stdout};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::{CommandFactory, Parser};
use matins_config::{Home, say};
use nix::sys::stat::{Mode, umask};

use arguments::{Arguments, ClientCommand, Command};
use session::Session;

fn main() -> ExitCode {
    matins_host::keep_memory_tight();
    let arguments = Arguments::parse();
    umask(Mode::S_IRWXG | Mode::S_IRWXO);
    match start(arguments) {
        Ok(code) => code,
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

fn start(Arguments { command, json }: Arguments) -> Result<ExitCode> {
    let done = match command {
        Some(Command::ReadWorker) => matins_reader::work(),
        Some(Command::VoiceWorker) => matins_assistant::serve_voice(),
        Some(Command::ToolBridge { tools }) => tokio::runtime::Runtime::new()?.block_on(mcp::bridge(&tools)),
        Some(Command::Workbench { tree }) => {
            tokio::runtime::Runtime::new()?.block_on(matins_assistant::serve_workbench(&tree))
        }
        Some(Command::Mcp) => in_data_folder(async |home| {
            logging::to_standard_error("error");
            mcp::serve(home).await
        }),
        None if stdin().is_terminal() && stdout().is_terminal() => in_data_folder(async |home| {
            logging::to_file(&home)?;
            serve::with_prompt(home, json).await
        }),
        None | Some(Command::Serve) => {
            logging::to_standard_error("info");
            // On Linux a worker dies with the thread that started it, so there is only one.
            return tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()?
                .block_on(supervisor::supervise(Home::open()?));
        }
        Some(Command::Worker { after }) => in_data_folder(async |home| {
            logging::to_standard_error("info");
            worker::work(home, after).await
        }),
        Some(Command::Restore { file, identity }) => {
            in_data_folder(async |home| restore::restore(home, file, identity, json).await)
        }
        Some(Command::Settings(action)) => settings::run(action, json),
        Some(Command::Completions { shell }) => print_completions(shell),
        Some(Command::Setup(options)) => in_data_folder(async |home| setup::run(home, options, json).await),
        Some(Command::Console(options)) => in_data_folder(async |home| console::run(home, options, json).await),
        Some(Command::Upgrade(options)) => in_data_folder(async |home| upgrade::run(home, options, json).await),
        Some(Command::Service(action)) => in_data_folder(async |home| service::manage(&home, action, json).await),
        Some(Command::Client(command)) => in_data_folder(async |home| {
            logging::to_standard_error("error");
            Session::with(home, async |session| run_client(session, command, json).await).await
        }),
    };
    done.map(|()| ExitCode::SUCCESS)
}

async fn run_client(session: &Session, command: ClientCommand, json: bool) -> Result<()> {
    use ClientCommand::{Approvals, Ask, Goal, Team};
    // A turn is stopped in good order, so that what its tools have done can be undone.
    let has_turn = matches!(command, Ask { .. } | Team { .. } | Goal { .. } | Approvals { .. });
    tokio::select! {
        result = commands::run(session, command, json) => result,
        () = session.interrupted(), if has_turn => Err(anyhow!(say!("turn-stopped"))),
    }
}

fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    // The generator would offer the hidden commands too, and panics when a pipe closes.
    let (all, mut script) = (Arguments::command(), Vec::new());
    let mut shown = clap::Command::new("matins")
        .version(env!("CARGO_PKG_VERSION"))
        .args(all.get_arguments())
        .subcommands(all.get_subcommands().filter(|command| !command.is_hide_set()));
    clap_complete::generate(shell, &mut shown, "matins", &mut script);
    screen::print_line(String::from_utf8(script)?.trim_end())
}

fn in_data_folder<T>(run: impl AsyncFnOnce(Home) -> Result<T>) -> Result<T> {
    // Unoptimised, the frames of nested futures outgrow the usual stack. Only what is touched takes memory.
    let (home, runtime) =
        (Home::open()?, tokio::runtime::Builder::new_multi_thread().thread_stack_size(8 << 20).enable_all().build()?);
    matins_config::wording::follow_settings(&home);
    let result = runtime.block_on(run(home));
    // A thread may still be waiting for a key press.
    runtime.shutdown_background();
    result
}
