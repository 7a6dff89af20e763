//! The chat prompt: line editing and history on a terminal, a turn a line from a pipe.

mod slash;

use std::io::{IsTerminal, stdin};

use anyhow::{Result, ensure};
use matins_assistant::{Request, Response};
use matins_config::say;
use matins_config::text::unique_key;
use nix::sys::termios::{SetArg, Termios, tcgetattr, tcsetattr};
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use crate::screen::Screen;
use crate::session::Session;

const HISTORY_LINES: usize = 1000;

pub async fn run(session: &Session, json: bool) -> Result<()> {
    let (interactive, history) = (stdin().is_terminal(), session.home.chat_history());
    let _restore = Restore(tcgetattr(stdin()).ok());
    let mut editor = DefaultEditor::with_config(rustyline::Config::builder().max_history_size(HISTORY_LINES)?.build())?;
    let mut screen = Screen::new(json);
    if interactive {
        // There is none the first time.
        let _ = editor.load_history(&history);
        if let Response::Status(status) = screen.request(session, Request::Status).await? {
            screen.say_once(&status.model.sentence);
        }
        eprintln!("{}", say!("chat-welcome"));
    }
    let (conversation, mut all_answered) = (unique_key(), true);
    loop {
        let line;
        (line, editor) =
            tokio::task::spawn_blocking(move || (editor.readline(if interactive { "> " } else { "" }), editor)).await?;
        let line = match line {
            Ok(line) if line.trim().is_empty() => continue,
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(error.into()),
        };
        if interactive && editor.add_history_entry(&line)? {
            editor.append_history(&history)?;
        }
        let command = slash::command_in(&line);
        if matches!(command, Some("quit" | "exit")) {
            break;
        }
        let work = async {
            match command {
                Some("help") => {
                    eprintln!("{}", slash::help());
                    Ok(())
                }
                Some("clear") => clear(session, &conversation).await,
                Some(name) => slash::run(session, name, &line, json).await,
                None => screen.ask(session, &conversation, line.clone()).await,
            }
        };
        all_answered &= carry_out(work, interactive).await;
    }
    ensure!(all_answered || interactive, say!("chat-incomplete"));
    Ok(())
}

async fn clear(session: &Session, conversation: &str) -> Result<()> {
    let request = Request::Clear { conversation: conversation.to_owned() };
    if let Response::Sentence(sentence) = session.request(request, drop).await? {
        eprintln!("{sentence}");
    }
    Ok(())
}

/// False if it failed or was stopped. The conversation goes on either way.
async fn carry_out(work: impl Future<Output = Result<()>>, interactive: bool) -> bool {
    let complaint = tokio::select! {
        done = work => done.err().map(|error| format!("{error:#}")),
        _ = tokio::signal::ctrl_c(), if interactive => Some(format!("\n{}", say!("turn-stopped"))),
    };
    complaint.iter().for_each(|complaint| eprintln!("{}", complaint.trim_end()));
    if interactive {
        eprintln!();
    }
    complaint.is_none()
}

/// The editor leaves the terminal raw if the process ends while it waits for a key.
pub struct Restore(pub Option<Termios>);

impl Drop for Restore {
    fn drop(&mut self) {
        if let Some(settings) = &self.0 {
            let _ = tcsetattr(stdin(), SetArg::TCSANOW, settings);
        }
    }
}
