//! The model's way to reminders, jobs and watched services.

use std::sync::{Arc, LazyLock, Weak};

use anyhow::{Result, ensure};
use async_trait::async_trait;
use jiff::Timestamp;
use matins_config::say;
use matins_config::text::regex;
use matins_models::{Role, ToolSpec};
use matins_ops::JobDraft;
use matins_scheduler::Timing;
use matins_skills::{CallContext, Listing, Output, Permit, Plan, Realm, Risk, Tool, arguments, spec, text_parameter};
use matins_store::{Person, Provenance};
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::tools::upgraded;
use crate::{Assistant, excerpt};

#[derive(Clone, Copy, PartialEq)]
enum Which {
    Remind,
    Schedule,
    List,
    Cancel,
    Status,
    Logs,
    Restart,
}

struct NightTool(Which, Weak<Assistant>);

pub(crate) fn all(assistant: &Weak<Assistant>) -> Vec<Arc<dyn Tool>> {
    let all = [Which::Remind, Which::Schedule, Which::List, Which::Cancel, Which::Status, Which::Logs, Which::Restart];
    all.map(|which| Arc::new(NightTool(which, assistant.clone())) as _).into()
}

#[derive(Deserialize)]
struct Note {
    when: String,
    text: String,
}

#[derive(Deserialize)]
struct Wanted {
    name: Option<String>,
    when: String,
    prompt: Option<String>,
    command: Option<String>,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

#[async_trait]
impl Tool for NightTool {
    fn spec(&self) -> ToolSpec {
        let (text, named) = (text_parameter, json!({ "name": text_parameter("") }));
        let when = text("Such as: in 20 minutes; 5 March at 9am; every weekday at 7am.");
        match self.0 {
            Which::Remind => {
                spec("remind", "Set a reminder.", json!({ "when": when, "text": text("") }), &["when", "text"])
            }
            Which::Schedule => spec(
                "schedule_job",
                "Schedule a job that runs a prompt, or a shell command on the host, once or again and again.",
                json!({ "name": text("Short, with hyphens."), "when": when, "prompt": text(""), "command": text("") }),
                &["when"],
            ),
            Which::List => spec("list_jobs", "List the person's scheduled jobs and reminders.", json!({}), &[]),
            Which::Cancel => {
                spec("cancel_job", "Remove a scheduled job or a reminder, by its name in list_jobs.", named, &["name"])
            }
            Which::Status => {
                spec("service_status", "Probe a watched service, or with no name all of them.", named, &[])
            }
            Which::Logs => spec("service_logs", "Read the end of a watched service's log.", named, &["name"]),
            Which::Restart => spec("restart_service", "Restart a watched service, and check it.", named, &["name"]),
        }
    }

    async fn listing(&self) -> Listing {
        match (self.0, self.1.upgrade()) {
            (Which::Remind, _) => Listing::ForAnyone,
            (Which::Status | Which::Logs | Which::Restart, Some(assistant))
                if !assistant.ops.watch_names().await.is_empty() =>
            {
                Listing::Core
            }
            _ => Listing::OnDemand,
        }
    }

    async fn plan(&self, input: &Value, context: &CallContext<'_>) -> Result<Plan> {
        let assistant = upgraded(&self.1)?;
        Ok(match self.0 {
            Which::Remind => {
                let Note { when, text } = arguments(input)?;
                // A guest's words always count as outside text, and a reminder goes only to the one who asked.
                let is_vouched = context.own_words.to_lowercase().contains("remind");
                Plan { is_vouched, ..Plan::new(Risk::Change, Realm::Memory, "") }
                    .showing(say!("dry-run-remind", when = excerpt(&when, 100)), &text)
            }
            Which::Schedule => {
                let draft = assistant.draft_of(arguments(input)?, context).await?;
                let (risk, realm) = match draft.fields.get("command").and_then(Value::as_str) {
                    Some(command) if matins_skills::is_ruinous(command) => (Risk::Forbidden, Realm::Machine),
                    Some(_) => (Risk::Outward, Realm::Machine),
                    None if context.agent.is_some() => (Risk::Outward, Realm::Workspace),
                    None => (Risk::Change, Realm::Workspace),
                };
                // The words for its time are shown, since a time such as "in an hour" moves while it waits.
                let lines = draft.fields.iter().filter_map(|(key, value)| Some(format!("{key}: {}", value.as_str()?)));
                let lines: Vec<_> =
                    [format!("when: {}", draft.when.clone().unwrap_or_default())].into_iter().chain(lines).collect();
                assistant.ops.drafted(context.caller, draft)?;
                Plan::new(risk, realm, "").showing(say!("dry-run-job"), &lines.join("\n"))
            }
            Which::List => Plan::new(Risk::Read, Realm::Memory, ""),
            Which::Cancel => Plan::new(Risk::Change, Realm::Memory, arguments::<Named>(input)?.name),
            Which::Status | Which::Logs => Plan::new(Risk::Read, Realm::Machine, ""),
            Which::Restart => {
                let (name, command) = assistant.ops.restart_of(&arguments::<Named>(input)?.name).await?;
                let plan = Plan { scope: Some(name.clone()), ..Plan::new(Risk::Change, Realm::Machine, &name) };
                plan.showing(say!("dry-run-restart", name = name), &command)
            }
        })
    }

    async fn call(&self, input: &Value, context: &CallContext<'_>, permit: Permit) -> Result<Output> {
        let (assistant, person) = (upgraded(&self.1)?, context.caller);
        let (ops, name) = (&assistant.ops, || arguments::<Named>(input).map(|it| it.name));
        ensure!(
            context.is_private() || !matches!(self.0, Which::List | Which::Cancel),
            "Jobs are private, and others read this conversation."
        );
        ops.reload_jobs().await?;
        let sheet = match self.0 {
            Which::Remind => {
                let (Note { when, text }, destination) = (arguments(input)?, assistant.shared_place(context).await?);
                Timing::read(&when, &Timestamp::now().to_zoned_datetime(context.zone.clone()))?;
                let provenance = Provenance { audience: context.readers.clone(), ..context.prompt.clone() };
                ops.remind(
                    person,
                    &format!("{when} to {text}"),
                    format!("receipt {} of {}", permit.receipt, context.run),
                    destination,
                    provenance,
                )
                .await?
            }
            Which::Schedule => ops.add_job(person, assistant.draft_of(arguments(input)?, context).await?).await?,
            Which::List => ops.list_jobs(person).await?,
            Which::Cancel => ops.remove_job(person, &name()?).await?,
            Which::Status => ops.list_watches(name().ok().as_deref().filter(|name| !name.is_empty())).await?,
            Which::Logs => return Ok(Output::outside(ops.show_logs(&name()?).await?.text())),
            Which::Restart => ops.restart(&name()?).await?,
        };
        // The time that was understood is told by Matins, whatever the model makes of it.
        let receipt = matches!(self.0, Which::Remind | Which::Schedule).then(|| sheet.text().replace('\n', " "));
        Ok(match &sheet.failure {
            Some(failure) => Output { is_error: true, ..Output::outside(format!("{failure}\n{}", sheet.text())) },
            None => Output { receipt, ..Output::text(sheet.text()) },
        })
    }
}

impl Assistant {
    /// The conversation that a call comes from, unless that is a terminal or the caller's own DMs.
    async fn shared_place(&self, context: &CallContext<'_>) -> Result<Option<String>> {
        let run = self.store.run(context.run).await?;
        Ok(run.lane.filter(|lane| run.kind == crate::turn::KIND && is_elsewhere(context.caller, lane)))
    }

    async fn draft_of(
        &self,
        Wanted { name, when, prompt, command }: Wanted,
        context: &CallContext<'_>,
    ) -> Result<JobDraft> {
        let fields = [("prompt", prompt), ("command", command), ("to", self.shared_place(context).await?)];
        let given = |(key, text): (&str, Option<String>)| {
            Some((key.to_owned(), json!(text.filter(|text| !text.trim().is_empty())?)))
        };
        Ok(JobDraft { name, when: Some(when), fields: fields.into_iter().filter_map(given).collect() })
    }

    /// Sets the reminder that a message asks for in plain terms, and says so. Anything else is left to the model.
    pub(crate) async fn remind_in_passing(
        &self,
        person: &Person,
        message: &matins_store::Message,
    ) -> Result<Option<String>> {
        static ASKS: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i-u)^(please,? )?remind me "));
        static WONDERS: LazyLock<Regex> =
            LazyLock::new(|| regex(r"(?i)remind me (of |about )?(wh|how|if)|\b(this|that|it)\W*$|\?|\n"));
        let content = &message.content;
        if !ASKS.is_match(&content.text)
            || WONDERS.is_match(&content.text)
            || !content.quotes.is_empty()
            || !content.attachments.is_empty()
        {
            return Ok(None);
        }
        let destination = Some(message.conversation.clone()).filter(|place| is_elsewhere(person, place));
        let (words, key) = (content.text.replacen("lease,", "lease", 1), format!("message {}", message.id));
        match self.ops.remind(person, &words, key, destination, message.provenance.clone()).await {
            Ok(sheet) => Ok(Some(sheet.text())),
            Err(_) if self.agent.models.is_capable(Role::Main).await => Ok(None),
            Err(question) => Ok(Some(question.to_string())),
        }
    }
}

fn is_elsewhere(person: &Person, conversation: &str) -> bool {
    !conversation.starts_with(crate::terminal::SCHEME) && person.reach.as_deref() != Some(conversation)
}
