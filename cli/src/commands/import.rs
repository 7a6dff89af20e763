//! `matins import openclaw` and `matins import jarvis`: a preview, a question, and the import.

use std::path::{PathBuf, absolute};

use anyhow::{Context, Result, bail, ensure};
use matins_assistant::import::{Order, Program};
use matins_assistant::{Request, Response};
use matins_config::say;

use crate::questions::typed_line;
use crate::reports::text;
use crate::screen::{Screen, print_json, print_line};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Options {
    /// Import without a preview and a question
    #[arg(long, short)]
    yes: bool,
    /// Also import keys and tokens, and whatever has one written into it
    #[arg(long)]
    secrets: bool,
    /// Your Discord user id, if the source does not say who its owner is
    #[arg(long, value_name = "ID")]
    owner: Option<String>,
}

pub async fn run(
    session: &Session,
    program: Program,
    path: Option<PathBuf>,
    options: Options,
    json: bool,
) -> Result<()> {
    let Options { yes, secrets, owner } = options;
    let path = absolute(path.with_context(|| say!("import-no-openclaw"))?)?;
    let report = async |apply| {
        let order = Order { program, path: path.clone(), owner: owner.clone(), secrets, apply };
        match Screen::new(json).request(session, Request::Import(order)).await? {
            Response::Report(report) => Ok(report),
            _ => bail!(say!("holder-other-version")),
        }
    };
    let first = report(yes).await?;
    if json {
        return print_json(&first.data);
    }
    print_line(&text(&first.blocks))?;
    if yes || first.data["new"] == 0 {
        return Ok(());
    }
    eprint!("{} ", say!("import-confirm"));
    ensure!(matches!(typed_line().await?.trim().to_lowercase().as_str(), "y" | "yes"), say!("import-declined"));
    let done = report(true).await?;
    // Of the rest, only what the preview did not show is news.
    let shown = text(&first.blocks);
    let is_news = |line: &&str| !line.starts_with("      ") && !shown.lines().any(|known| known == *line);
    text(&done.blocks).lines().filter(is_news).try_for_each(print_line)
}
