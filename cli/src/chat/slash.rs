//! At the chat prompt, `/today` runs `matins today`.

use anyhow::{Result, bail, ensure};
use clap::{CommandFactory, Parser, Subcommand};
use matins_assistant::SKILL_PREFIX;
use matins_config::text::regex;
use matins_config::{full_path, say};

use crate::arguments::{Arguments, ClientCommand, Command};
use crate::screen::print_line;
use crate::session::Session;

/// Its name. A line that begins with a path, or asks for a skill, is for the model.
pub fn command_in(line: &str) -> Option<&str> {
    let name = line.split_whitespace().next()?.strip_prefix('/')?;
    let is_name = !name.is_empty() && name.chars().all(|it| it.is_ascii_lowercase() || it == '-');
    (is_name && !line.trim_start().starts_with(SKILL_PREFIX)).then_some(name)
}

pub fn help() -> String {
    let names = Vec::from_iter(all_names().into_iter().filter(|name| runs_here(name)).map(|name| format!("/{name}")));
    format!("{}\n{}\n{}", say!("chat-welcome"), say!("chat-commands"), names.join(" "))
}

pub async fn run(session: &Session, name: &str, line: &str, json: bool) -> Result<()> {
    ensure!(all_names().iter().any(|known| known == name), say!("chat-no-command", name = format!("/{name}")));
    let words = ["matins".to_owned()].into_iter().chain(words(line.trim_start().trim_start_matches('/')));
    match runs_here(name).then(|| Arguments::try_parse_from(words)) {
        Some(Ok(Arguments { command: Some(Command::Client(command)), json: is_asked })) => {
            Box::pin(crate::commands::run(session, command, json || is_asked)).await
        }
        Some(Err(help)) if !help.use_stderr() => print_line(help.to_string().trim_end()),
        Some(Err(mistake)) => bail!(mistake.to_string()),
        _ => bail!(say!("chat-in-shell", name = name)),
    }
}

fn all_names() -> Vec<String> {
    Arguments::command().get_subcommands().filter(|it| !it.is_hide_set()).map(|it| it.get_name().to_owned()).collect()
}

fn runs_here(name: &str) -> bool {
    ClientCommand::has_subcommand(name) && name != "chat"
}

/// Quotes count only around whole words, so that an apostrophe needs no escape. Outside them, `~/` is the home folder.
fn words(line: &str) -> Vec<String> {
    let pattern = regex(r#""([^"]*)"(?:\s|$)|'([^']*)'(?:\s|$)|\S+"#);
    let words = pattern.captures_iter(line).map(|found| match (found.get(1).or(found.get(2)), &found[0]) {
        (Some(quoted), _) => quoted.as_str().to_owned(),
        (None, word) if word.starts_with("~/") => {
            full_path(word).map_or(word.to_owned(), |it| it.display().to_string())
        }
        (None, word) => word.to_owned(),
    });
    words.collect()
}
