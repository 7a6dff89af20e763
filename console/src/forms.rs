//! Buttons and fields, and doing what they ask. The work goes on if the browser leaves.

use std::time::Duration;

use anyhow::Result;
use matins_assistant::{
    Action, Block, Command, Dev, Kind, Letter, OVERRIDE, Order, Progress, Question, Report, Request, Response,
};
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::json;

use crate::offered;
use crate::visit::Visit;

/// What takes longer is shown when it ends.
const PATIENCE: Duration = Duration::from_millis(400);

#[derive(Deserialize)]
pub(crate) struct Sent {
    pub key: String,
    pub back: String,
    /// As JSON. Without one, the text is a question.
    command: Option<String>,
    text: Option<String>,
}

/// The part of it that is typed.
fn text_of(command: &mut Command) -> Option<&mut String> {
    match command {
        Command::Edit(_, text)
        | Command::Remember { text, .. }
        | Command::Forget(text)
        | Command::Dev(Dev::Change(_, text))
        | Command::Night(Order::Remind(text)) => Some(text),
        _ => None,
    }
}

/// Where a command that only shows something leads.
fn link_of(command: &Command) -> Option<String> {
    Some(match command {
        Command::Facts(page) => format!("/memory?page={page}"),
        Command::Fact(id) => format!("/memory?id={id}"),
        Command::Dev(Dev::Show(id)) => format!("/dev?id={id}"),
        Command::Entry(id) => format!("/teams?id={id}"),
        Command::Questions | Command::Night(Order::Approvals) => "/approvals".to_owned(),
        Command::Export => "/export".to_owned(),
        _ => return None,
    })
}

impl Visit {
    pub fn form(&self, class: &str, fields: &Markup) -> Markup {
        html! { form method="post" action="/do" class=(class) {
            input type="hidden" name="key" value=(self.key);
            input type="hidden" name="back" value=(self.page);
            (fields)
        } }
    }

    pub fn button(&self, label: &str, command: &Command) -> Markup {
        match (link_of(command), text_of(&mut command.clone())) {
            (Some(link), _) => html! { a.button href=(link) { (label) } },
            (None, Some(text)) => self.field(label, command, text, ""),
            (None, None) if offered::is_offered(command) => {
                self.form("", &html! { button name="command" value=(json!(command)) { (label) } })
            }
            (None, None) => html! {},
        }
    }

    pub fn field(&self, label: &str, command: &Command, text: &str, hint: &str) -> Markup {
        self.form(
            "field",
            &html! {
                input name="text" value=(text) placeholder=(hint) aria-label=(label) required autocomplete="off";
                button name="command" value=(json!(command)) { (label) }
            },
        )
    }

    pub fn buttons(&self, actions: &[Action]) -> Markup {
        html! { @if !actions.is_empty() { .actions { @for it in actions { (self.button(&it.label, &it.command)) } } } }
    }

    pub fn question(&self, question: &Question) -> Markup {
        let choices = html! {
            // An override takes the passphrase, which is typed only in the terminal.
            @for choice in question.choices.iter().filter(|it| it.key != OVERRIDE) {
                button name="command" value=(json!(Command::Decide(question.id, choice.key.clone()))) { (choice.label) }
            }
        };
        html! { section.card.question { (crate::parts::blocks(&question.blocks)) (self.form("actions", &choices)) } }
    }

    pub fn report(&self, report: &Report) -> Markup {
        html! {
            (crate::parts::blocks(&report.blocks))
            @if let Some(failure) = &report.failure { p.bad { (failure) } }
            @for chart in &report.charts { (crate::pictures::chart(chart)) }
            @for question in &report.questions { (self.question(question)) }
            (self.buttons(&report.actions))
        }
    }

    pub async fn submit(self, sent: Sent) {
        self.desk.send_modify(|papers| papers.forms_sent += 1);
        let work = tokio::spawn(async move {
            let show = |progress| {
                if let Progress::Draft(letter) = progress {
                    self.desk.send_modify(|papers| papers.draft = Some(*letter));
                }
            };
            let done = async { Box::pin(self.assistant.handle(self.caller(), sent.request()?, &show)).await };
            let result = match done.await {
                Ok(Response::Report(report)) => Some(report),
                Ok(Response::Letter(letter)) => remarks(letter, self.page == "chat"),
                Ok(_) => None,
                Err(error) => Some(Report { failure: Some(format!("{error:#}")), ..Report::default() }),
            };
            self.desk.send_modify(|papers| (papers.result, papers.draft) = (result.or(papers.result.take()), None));
        });
        let _ = tokio::time::timeout(PATIENCE, work).await;
    }
}

/// The chat shows the text and any question by itself. Matins' own notes are stored nowhere.
fn remarks(letter: Letter, is_in_chat: bool) -> Option<Report> {
    let text = (!is_in_chat || letter.kind == Kind::Notice).then_some(Block::Page(letter.text));
    let blocks = Vec::from_iter(text.into_iter().chain(letter.notes.into_iter().map(Block::Sentence)));
    (!blocks.is_empty()).then(|| Report { blocks, ..Report::default() })
}

impl Sent {
    fn request(self) -> Result<Request> {
        let Some(command) = self.command else {
            return Ok(offered::question(self.text.unwrap_or_default().replace("\r\n", "\n")));
        };
        let mut command = serde_json::from_str(&command)?;
        if let (Some(field), Some(text)) = (text_of(&mut command), self.text) {
            *field = text;
        }
        offered::request(command)
    }
}
