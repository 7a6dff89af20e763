//! What a command prints: data on standard output, progress on standard error.

use std::io::{IsTerminal, Write, stderr, stdin, stdout};

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use matins_assistant::{Kind, Letter, Progress, Question, Request, Response, excerpt, source_label};
use matins_config::say;
use serde::Serialize;
use serde_json::json;

use crate::questions::{Asking, choose, decision, listed, put};
use crate::session::Session;

const EXCERPT: usize = 400;
const BYTES_BAR: &str = "{msg} {wide_bar} {bytes}/{total_bytes} {eta}";
const COUNT_BAR: &str = "{msg} {wide_bar} {pos}/{len} {eta}";

pub struct Screen {
    json: bool,
    /// Text is streamed only to a terminal: a pipe cannot take it back when a model fails and another starts over.
    streams: bool,
    printed: String,
    /// Lines that are said once.
    said: Vec<String>,
    bar: Option<ProgressBar>,
    /// Raised by the turn, to be put once its answer is printed.
    questions: Vec<Question>,
}

impl Screen {
    pub fn new(json: bool) -> Self {
        Self {
            json,
            streams: !json && stdout().is_terminal(),
            printed: String::new(),
            said: Vec::new(),
            bar: None,
            questions: Vec::new(),
        }
    }

    pub async fn request(&mut self, session: &Session, request: Request) -> Result<Response> {
        let response = session.request(request, |progress| self.show(progress)).await;
        self.clear_bar();
        response
    }

    /// Prints the answer. The error says why there is none.
    pub async fn ask(&mut self, session: &Session, conversation: &str, text: String) -> Result<()> {
        self.converse(session, Request::Ask { conversation: conversation.to_owned(), text }).await
    }

    /// Follows a turn through its approvals. With nobody at the terminal, it is left waiting for one.
    pub async fn converse(&mut self, session: &Session, mut request: Request) -> Result<()> {
        self.printed.clear();
        let letter = loop {
            let question = match self.request(session, request).await? {
                Response::Letter(Letter { question: Some(question), .. }) => question,
                Response::Letter(letter) => break letter,
                Response::Report(report) if self.json => return print_json(&report.data),
                Response::Report(report) => return print_line(&crate::reports::text(&report.blocks)),
                _ => bail!(say!("holder-other-version")),
            };
            if !self.printed.is_empty() {
                eprintln!();
            }
            let Some(choice) = (if stdin().is_terminal() { choose(&question).await? } else { None }) else {
                if self.json {
                    print_json(&json!({ "question": question }))?;
                }
                bail!("{}{}", printable(&listed(&question)), say!("approval-pending"));
            };
            request = decision(question.id, choice).await?;
        };
        match letter.kind {
            Kind::Failure if !self.printed.is_empty() => print_line("")?,
            Kind::Failure => {}
            _ if self.json => print_json(&as_json(&letter))?,
            _ => self.print_answer(&letter)?,
        }
        for question in std::mem::take(&mut self.questions) {
            if !stdin().is_terminal() {
                eprintln!("{}", printable(&listed(&question)));
            } else if let Err(error) = Box::pin(put(session, &question, Asking::Prompt, self.json)).await {
                eprintln!("{error:#}");
            }
        }
        anyhow::ensure!(letter.kind != Kind::Failure, printable(&letter.notes.join("\n")));
        Ok(())
    }

    fn show(&mut self, progress: Progress) {
        match progress {
            Progress::Model(sentence) => self.say_once(&sentence),
            Progress::Download(download) => {
                self.advance(say!("progress-download", name = download.name), BYTES_BAR, download.done, download.total)
            }
            Progress::Embedding { done, total } => self.advance(say!("progress-embedding"), COUNT_BAR, done, total),
            Progress::Transcribing { done, total } => {
                self.advance(say!("progress-transcribing"), COUNT_BAR, done, total)
            }
            Progress::Question(question) => self.questions.push(question),
            Progress::Draft(draft) => {
                self.clear_bar();
                draft.notes.iter().for_each(|note| self.say_once(note));
                if self.streams && !draft.text.is_empty() {
                    // A failure to print shows again with the finished answer.
                    let _ = self.extend(&draft.text);
                }
            }
        }
    }

    fn print_answer(&mut self, letter: &Letter) -> Result<()> {
        self.extend(&letter.text)?;
        print_line("")?;
        if let Some(first) = letter.sources.first() {
            print_line(&format!(
                "\n{}:",
                if first.number.is_some() { say!("sources-cited") } else { say!("sources-consulted") }
            ))?;
        }
        for source in &letter.sources {
            let lead = source.number.map_or("-".to_owned(), |number| format!("[{number}]"));
            print_line(&format!("{lead} {}", source_label(source.kind, &source.source, &source.detail)))?;
            if source.quoted {
                print_line(&format!("  \"{}\"", excerpt(&source.text, EXCERPT)))?;
            }
        }
        if !letter.notes.is_empty() {
            eprintln!("\n{}", printable(&letter.notes.join("\n")));
        }
        Ok(())
    }

    /// Prints what `text` adds to what has been printed.
    fn extend(&mut self, text: &str) -> Result<()> {
        let rest = text.strip_prefix(&self.printed).unwrap_or_else(|| {
            eprintln!("\n{}", say!("answer-restarted"));
            text
        });
        print(rest)?;
        text.clone_into(&mut self.printed);
        Ok(())
    }

    fn advance(&mut self, label: String, template: &str, done: u64, total: u64) {
        if !stderr().is_terminal() {
            return self.say_once(&label);
        }
        if self.bar.as_ref().is_none_or(|bar| bar.message() != label) {
            self.clear_bar();
            let style = ProgressStyle::with_template(template).expect("a fixed template");
            self.bar = Some(ProgressBar::new(total).with_style(style).with_message(label));
        }
        self.bar.iter().for_each(|bar| bar.set_position(done));
    }

    fn clear_bar(&mut self) {
        self.bar.take().iter().for_each(ProgressBar::finish_and_clear);
    }

    pub fn say_once(&mut self, line: &str) {
        if !self.said.iter().any(|said| said == line) {
            eprintln!("{line}");
            self.said.push(line.to_owned());
        }
    }
}

fn as_json(letter: &Letter) -> serde_json::Value {
    let sources: Vec<_> = letter
        .sources
        .iter()
        .map(|source| json!({ "number": source.number, "source": source.source, "text": source.text }))
        .collect();
    json!({ "answer": letter.text, "sources": sources, "notes": letter.notes, "model": letter.model })
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    Ok(writeln!(stdout(), "{}", serde_json::to_string(value)?)?)
}

pub fn print_line(line: &str) -> Result<()> {
    print(&format!("{line}\n"))
}

fn print(text: &str) -> Result<()> {
    let mut output = stdout().lock();
    output.write_all(printable(text).as_bytes())?;
    Ok(output.flush()?)
}

/// Text from a model or a file must not be able to drive the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && !matches!(character, '\n' | '\t'), "")
}
