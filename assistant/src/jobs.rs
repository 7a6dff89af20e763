//! A job's run: its check, then its command, prompt or task.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use futures::FutureExt;
use jiff::Timestamp;
use matins_agent::{AgentError, Answering, Assignment, Prompt, Recalled, Unwatched};
use matins_config::{say, span_text};
use matins_models::Role;
use matins_ops::{Action, Ending, Sheet, Shift, Task};
use matins_outbox::{Kind, Letter};
use matins_rag::Asker;
use matins_scheduler::{Outcome, Runner, Running};
use matins_store::{Audience, Millis, Origin, Person, Provenance, SlotState};

use crate::learning::Work;
use crate::teams::Sitting;
use crate::{Assistant, Caller, Link};

/// Just after a start, for Discord to say what a channel is.
const CHANNEL_WAIT: Duration = Duration::from_secs(10);

pub(crate) struct JobRunner(pub Arc<Assistant>);

/// A person has to decide before the job can go on.
type Waiting = Result<Ending, matins_skills::Ask>;

#[async_trait]
impl Runner for JobRunner {
    fn kind(&self) -> &'static str {
        matins_ops::JOB
    }

    async fn run(&self, running: &Running) -> Result<Outcome> {
        let assistant = &self.0;
        let Some(shift) = assistant.ops.begin_shift(running).await? else { return Ok(Outcome::Done("it had ended")) };
        let heeds_lockdown = matches!(shift.job.action, Action::Command(_)) && !assistant.kit.is_locked();
        let ending = tokio::select! {
            biased;
            () = running.stopped() => Ok(Ending::because(SlotState::Interrupted, say!("slot-stopped"))),
            () = assistant.kit.lockdown(), if heeds_lockdown => {
                Ok(Ending::because(SlotState::Interrupted, say!("slot-lockdown")))
            }
            ending = assistant.work_shift(&shift, running) => ending?,
        };
        assistant.offer_raises(None).await?;
        match ending {
            Ok(ending) => {
                if matches!(shift.job.action, Action::Prompt(_) | Action::Team(..)) {
                    assistant.withdraw_approvals(Some(running.run.id)).await?;
                    assistant.agent.settle_calls(running).await?;
                }
                let job = shift.job.clone();
                let outcome = shift.end(ending).await?;
                assistant.propose_repair(&job).await.map(|()| outcome)
            }
            Err(ask) => Ok(assistant.park(&running.run, ask).await?.outcome),
        }
    }

    async fn give_up(&self, running: &Running, error: &anyhow::Error) -> Result<()> {
        match self.0.ops.begin_shift(running).await? {
            Some(shift) => shift.conclude(Ending::because(SlotState::Failed, format!("{error:#}"))).await.map(drop),
            None => Ok(()),
        }
    }
}

impl Assistant {
    pub fn job_names(&self, caller: Caller) -> Result<Vec<String>> {
        let jobs = self.ops.jobs_of(&self.person(caller)?);
        Ok(jobs
            .iter()
            .filter(|job| !matches!(job.action, Action::Remind(_)))
            .map(|job| job.name().to_owned())
            .collect())
    }

    async fn work_shift(&self, shift: &Shift<'_>, running: &Running) -> Result<Waiting> {
        let (job, failed) = (&shift.job, |note| Ending::because(SlotState::Failed, note));
        let person = match self.person(Caller::Known(job.person)) {
            Ok(person) if person.is_household() || matches!(job.action, Action::Remind(_)) => person,
            _ => return Ok(Ok(Ending::because(SlotState::Skipped, say!("job-household-only")))),
        };
        let checked = match shift.check().await? {
            Ok(output) => output,
            Err(ending) => return Ok(Ok(ending)),
        };
        let work = async {
            Ok(match &job.action {
                Action::Command(command) => Ok(shift.command(command).await?),
                Action::Remind(reminder) => {
                    let letter = Some(Letter::new(Kind::Notice, ""));
                    Ok(Ending { provenance: Some(reminder.provenance.clone()), ..Ending::ran(String::new(), letter) })
                }
                Action::Task(Task::BoardMeeting) => {
                    self.board_meeting(running, &person, &job.subject().to_string()).await?
                }
                Action::Team(name, request) => {
                    let (input, mut provenance) =
                        shift.input(&self.readers_at(job.to.as_deref(), &person).await).await?;
                    if !checked.is_empty() {
                        provenance.origin = Origin::Outside;
                    }
                    let (request, agent) = (format!("{request}\n\n{input}\n\n{checked}"), job.subject().to_string());
                    let sitting = Sitting {
                        running,
                        person: &person,
                        name,
                        request: request.trim(),
                        provenance,
                        envelope: None,
                        agent: Some(&agent),
                    };
                    self.hold_sitting(sitting).await?.ending()
                }
                Action::Task(task) => {
                    Ok(self.do_task(*task, running, &person).await.unwrap_or_else(|error| failed(format!("{error:#}"))))
                }
                Action::Prompt(words) => self.answer_prompt(shift, running, &person, words, &checked).await?,
            })
        };
        // A command keeps its own time, so that its output is not lost.
        let time = job.timeout + if matches!(job.action, Action::Command(_)) { CHANNEL_WAIT } else { Duration::ZERO };
        let late = || Ok(Ok(failed(say!("command-out-of-time", time = span_text(job.timeout)))));
        tokio::time::timeout(time, work).await.unwrap_or_else(|_| late())
    }

    /// Who will read what is sent to that place. If it cannot be told, it goes to the person alone.
    pub(crate) async fn readers_at(&self, place: Option<&str>, person: &Person) -> Audience {
        let Some(place) = place else { return person.alone() };
        let began = Millis::now();
        loop {
            match self.outbox.locate(place).await {
                Some((_, readers)) => return readers,
                None if self.presence().discord == Link::Off || Millis::now().since(began) > CHANNEL_WAIT => {
                    return person.alone();
                }
                None => tokio::time::sleep(CHANNEL_WAIT / 20).await,
            }
        }
    }

    pub(crate) async fn recall_for(&self, person: &Person, readers: &Audience, words: &str) -> Result<Vec<Recalled>> {
        let asker = Asker { person: person.id, readers, zone: &self.zone(person) };
        let hits = self.memory.recall(words, asker, &HashSet::new()).await?;
        Ok(matins_agent::worth_recalling(
            hits.into_iter().map(|hit| Recalled { passage: hit.passage, close: hit.close }).collect(),
            person,
        ))
    }

    async fn answer_prompt(
        &self,
        shift: &Shift<'_>,
        running: &Running,
        person: &Person,
        words: &str,
        checked: &str,
    ) -> Result<Waiting> {
        const STEP: &str = ".prompt";
        let (zone, agent) = (self.zone(person), shift.job.subject().to_string());
        let prompt = match running.output::<Prompt>(STEP)? {
            Some(prompt) => prompt,
            None => {
                let readers = self.readers_at(shift.job.to.as_deref(), person).await;
                let (input, mut provenance) = shift.input(&readers).await?;
                if !checked.is_empty() {
                    provenance.origin = Origin::Outside;
                }
                let material = format!("{input}\n\n{checked}");
                let prompt = self.unattended_prompt(person, words, material.trim(), provenance, &readers).await?;
                running.finish(STEP, &prompt, &prompt.provenance).await.map(|()| prompt)?
            }
        };
        let answering =
            Answering { run: running, person, zone: &zone, watcher: &Unwatched, agent: Some(&agent), part: "" };
        Ok(match self.agent.answer(answering, prompt).await {
            Ok(answer) => {
                let letter = Letter { kind: Kind::Notice, ..crate::turn::letter_of(&answer, &zone) };
                let letter = matins_agent::with_receipts(letter, running);
                Ok(Ending { provenance: Some(answer.provenance), ..Ending::ran(answer.text, Some(letter)) })
            }
            Err(AgentError::Waits(ask)) => Err(ask),
            Err(AgentError::Internal(error)) => return Err(error),
            Err(error) => Ok(Ending::because(SlotState::Failed, error.to_string())),
        })
    }

    /// With memory and all of the person's tools.
    pub(crate) async fn unattended_prompt(
        &self,
        person: &Person,
        words: &str,
        material: &str,
        provenance: Provenance,
        readers: &Audience,
    ) -> Result<Prompt> {
        let (prompts, role) = (self.prompts.get(), matins_agent::role_for(words, &self.config.get().settings.rules));
        Ok(prompts.assignment(Assignment {
            person,
            role,
            instructions: &prompts.job,
            words,
            material,
            provenance,
            recalled: self.recall_for(person, readers, words).await?,
            readers,
            tools: self.agent.tools.specs(person).await?,
            now: Timestamp::now().to_zoned_datetime(self.zone(person)),
            window: self.agent.models.window(role, None).await,
            rigour: matins_agent::Rigour::Unattended,
            is_member: false,
        }))
    }

    async fn do_task(&self, task: Task, running: &Running, owner: &Person) -> Result<Ending> {
        let sheet = match task {
            Task::WikiSynthesis => return self.work_on_wiki(Work::Synthesise, owner).await,
            Task::WikiLint => return self.work_on_wiki(Work::Lint, owner).await,
            Task::EntityGraph => {
                let (messages, names) = (self.memory.update_graph().await?, self.store.count_names().await?);
                Sheet::saying(say!("graph-done", messages = messages, names = names))
            }
            Task::IndexCompaction => self.memory.compact().await.map(|()| Sheet::default())?,
            Task::Audit => {
                let sheet = self.ops.audit(owner).await?;
                return Ok(Ending::ran(sheet.text(), self.ops.has_routes().then(|| sheet.letter())));
            }
            Task::HealthCheck | Task::SelfTest => self.ops.health_check(task == Task::SelfTest).await?,
            Task::Insights => return self.reflect_for_everyone().await,
            Task::News => return self.news_job(running, owner).await,
            Task::CodeAudit => return self.audit_code(running).await,
            Task::Briefing => return self.brief_everyone(running).boxed().await,
            Task::SpeakFirst => return self.speak_first().await,
            Task::BoardMeeting => anyhow::bail!("the board may wait for an approval, so it is no plain task"),
            Task::Backup => self.ops.back_up().await?,
            Task::Retention => self.ops.retire().await?,
        };
        Ok(Ending::of_sheet(&sheet))
    }

    /// No model is called unless memory has changed since the last time. What was found is sent, and only counted here.
    async fn work_on_wiki(&self, work: Work, owner: &Person) -> Result<Ending> {
        let (mark, state) = (format!("memory at the last {work:?}"), self.store.fact_turnover().await?);
        if self.store.mark(&mark).await?.unwrap_or((0, 0, 0)) == state {
            return Ok(Ending::because(SlotState::Skipped, say!("slot-nothing-new")));
        } else if !self.agent.models.is_capable(Role::Fast).await {
            return Ok(Ending::because(SlotState::Skipped, say!("slot-needs-model")));
        }
        let is_lint = matches!(work, Work::Lint);
        if let Some(cause) = self.work_for_everyone(work).await? {
            return Ok(Ending::because(SlotState::Failed, cause));
        }
        self.store.set_mark(&mark, &self.store.fact_turnover().await?).await?;
        let findings = if is_lint { self.wiki.lint(owner).await?.len() } else { 0 };
        let sheet = Sheet::saying(say!("lint-found", count = findings));
        Ok(if findings == 0 {
            Ending::ran(String::new(), None)
        } else {
            Ending::ran(sheet.text(), Some(sheet.letter()))
        })
    }
}
