//! Logs go through `tracing`. `RUST_LOG` sets how much Matins itself says.

use std::fs::OpenOptions;
use std::io::{IsTerminal, stderr};

use anyhow::Result;
use matins_config::Home;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::fmt::MakeWriter;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{EnvFilter, fmt};

const LONGEST_LOG_FILE: u64 = 5 << 20;

pub fn to_standard_error(level: &str) {
    start(stderr, stderr().is_terminal(), level);
}

/// For when the terminal is taken by the prompt.
pub fn to_file(home: &Home) -> Result<()> {
    let file = OpenOptions::new().create(true).append(true).open(home.log())?;
    if file.metadata()?.len() > LONGEST_LOG_FILE {
        file.set_len(0)?;
    }
    start(file, false, "info");
    Ok(())
}

fn start(writer: impl for<'a> MakeWriter<'a> + Send + Sync + 'static, colours: bool, level: &str) {
    let wanted = EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new(level));
    // Libraries log whole payloads, tokens and messages included, so none of them is heard at any level.
    let own = filter_fn(|event| event.target().starts_with("matins"));
    let layer = fmt::layer().with_writer(writer).with_ansi(colours).with_target(false).log_internal_errors(false);
    tracing_subscriber::registry().with(own).with(wanted).with(layer).init();
}
