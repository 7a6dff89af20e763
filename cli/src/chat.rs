//! The chat prompt: line editing and history on a terminal, a turn a line from a pipe.

use std::io::{IsTerminal, stdin};

use anyhow::{Result, ensure};
use matins_assistant::{Request, Response};
use matins_config::say;
use nix::sys::termios::{SetArg, Termios, tcgetattr, tcsetattr};
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use crate::screen::Screen;
use crate::session::Session;

const HISTORY_LINES: usize = 1000;

pub fn new_conversation() -> String {
    format!("{:016x}", fastrand::u64(..))
}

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
    let (conversation, mut all_answered) = (new_conversation(), true);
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
        match line.trim() {
            "/quit" | "/exit" => break,
            "/help" => eprintln!("{}", say!("chat-welcome")),
            "/status" => {
                if let Response::Status(status) = screen.request(session, Request::Status).await? {
                    eprintln!("{}", status.lines().join("\n"));
                }
            }
            "/clear" => {
                if let Response::Sentence(sentence) =
                    screen.request(session, Request::Clear { conversation: conversation.clone() }).await?
                {
                    eprintln!("{sentence}");
                }
            }
            _ => all_answered &= take_turn(session, &mut screen, &conversation, line, interactive).await,
        }
    }
    ensure!(all_answered || interactive, say!("chat-incomplete"));
    Ok(())
}

/// False if there was no answer. The conversation goes on either way.
async fn take_turn(
    session: &Session,
    screen: &mut Screen,
    conversation: &str,
    text: String,
    interactive: bool,
) -> bool {
    let complaint = tokio::select! {
        asked = screen.ask(session, conversation, text) => match asked {
            Ok(()) => None,
            Err(error) => Some(format!("{error:#}")),
        },
        _ = tokio::signal::ctrl_c(), if interactive => Some(format!("\n{}", say!("turn-stopped"))),
    };
    complaint.iter().for_each(|complaint| eprintln!("{complaint}"));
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
