//! Starting a team, showing how far it has got, and keeping what it reports.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use futures::FutureExt;
use matins_agent::{AgentError, Answering, Commission, MemberState, Minutes, Recalled, Team, Unwatched};
use matins_config::text::unique_key;
use matins_config::{Severity, say};
use matins_ops::Alert;
use matins_outbox::{Kind, Letter};
use matins_scheduler::{Outcome, Runner, Running};
use matins_skills::Ask;
use matins_store::{Envelope, Millis, NewRun, Origin, Person, Provenance, Run, RunId};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::request::Reporter;
use crate::{Assistant, Caller, Report, excerpt, terminal};

/// Also the scheme of its lane, which is followed by its destination.
pub(crate) const KIND: &str = "team";
const LONGEST_REQUEST: usize = 20_000;
const TITLE: usize = 80;

/// It is stored, so a change needs a migration.
#[derive(Serialize, Deserialize)]
struct Input {
    name: String,
    destination: String,
    /// The request, until the run has ended.
    matter: Option<String>,
    /// With one, no team sits.
    goal: Option<crate::Goal>,
}

/// One team's work within a run.
pub(crate) struct Sitting<'a> {
    pub running: &'a Running,
    pub person: &'a Person,
    pub name: &'a str,
    pub request: &'a str,
    pub provenance: Provenance,
    /// Where its progress is shown.
    pub envelope: Option<&'a Envelope>,
    pub agent: Option<&'a str>,
}

pub(crate) enum Sat {
    Reported(Box<Letter>, Provenance),
    Failed(String),
    Waits(Ask),
}

pub(crate) fn destination_of(run: &Run) -> Option<&str> {
    run.input["destination"].as_str().filter(|_| run.kind == KIND)
}

impl Assistant {
    pub fn team_names(&self, caller: Caller) -> Vec<String> {
        let may = self.person(caller).is_ok_and(|person| person.is_household());
        Team::names(&self.config.get().home).into_keys().filter(|_| may).collect()
    }

    pub(crate) fn list_teams(&self, person: &Person) -> Result<Report> {
        ensure!(person.is_household(), say!("team-household-only"));
        let (mut report, mut data) = (Report::default(), Vec::new());
        for name in self.team_names(Caller::Known(person.id)) {
            let team = Team::load(&self.config.get().home, &name);
            let members =
                team.iter().flat_map(|team| &team.members).map(|member| member.name.clone()).collect::<Vec<_>>();
            report.say(
                team.as_ref().map_or_else(ToString::to_string, |team| {
                    format!("{name}: {} ({})", team.about, members.join(", "))
                }),
            );
            let about = team.as_ref().ok().map(|team| &team.about);
            let problem = team.as_ref().err().map(ToString::to_string);
            data.push(json!({ "name": name, "about": about, "members": members, "problem": problem }));
        }
        Ok(Report { data: data.into(), ..report })
    }

    /// Gives the team's own name.
    pub(crate) fn check_team(&self, person: &Person, name: &str, request: &str) -> Result<String> {
        ensure!(person.is_household(), say!("team-household-only"));
        ensure!(
            (1..=LONGEST_REQUEST).contains(&request.trim().len()),
            say!("team-bad-request", limit = LONGEST_REQUEST / 1000)
        );
        let name = name.trim().to_lowercase();
        Team::load(&self.config.get().home, &name).map(|_| name)
    }

    pub(crate) async fn enqueue_team(
        &self,
        person: &Person,
        (name, goal): (String, Option<crate::Goal>),
        request: &str,
        destination: String,
        provenance: Provenance,
    ) -> Result<RunId> {
        let (key, lane) = (unique_key(), Some(format!("{KIND}:{destination}")));
        let input = json!(Input { name, goal, destination, matter: Some(request.trim().to_owned()) });
        self.engine
            .enqueue(&NewRun { kind: KIND, key, parent: None, caller: person.id, lane, input, provenance })
            .await?
            .context("the key is new")
    }

    /// In a new thread, where the conversation can have one. Gives a sentence that says so.
    pub(crate) async fn start_team_at(
        &self,
        person: &Person,
        name: &str,
        request: &str,
        at: &str,
        origin: Origin,
    ) -> Result<String> {
        let name = self.check_team(person, name, request)?;
        let thread = self.outbox.open_thread(at, &excerpt(&format!("{name}: {request}"), TITLE)).await;
        let sentence = match &thread {
            Some(_) => say!("team-started-thread", name = name),
            None if at.starts_with(terminal::SCHEME) => say!("team-started-later", name = name),
            None => say!("team-started", name = name),
        };
        let destination = thread.unwrap_or_else(|| at.to_owned());
        let readers =
            self.readers_at(Some(destination.as_str()).filter(|at| !at.starts_with(terminal::SCHEME)), person).await;
        self.enqueue_team(
            person,
            (name, None),
            request,
            destination,
            Provenance { origin, ..Provenance::household(readers) },
        )
        .await
        .map(|_| sentence)
    }

    /// The same request, while a crash has left it unfinished, is taken up rather than begun again.
    pub(crate) async fn ask_team(
        &self,
        caller: Caller,
        name: &str,
        request: &str,
        goal: Option<crate::Goal>,
        report: Reporter<'_>,
    ) -> Result<Letter> {
        let person = self.owner(caller)?;
        let name = match &goal {
            Some(goal) => goal.validate(request).map(|()| crate::goal::NAME.to_owned())?,
            None => self.check_team(&person, name, request)?,
        };
        let mut runs = self.store.unfinished_runs().await?;
        runs.retain(|run| run.input["goal"] == json!(goal));
        let is_orphan = |run: &Run| {
            destination_of(run).is_some_and(|to| to.starts_with(terminal::SCHEME) && !self.listeners.has(to))
        };
        runs.retain(|run| {
            is_orphan(run) && !run.stop_asked && run.input["name"] == *name && run.input["matter"] == request.trim()
        });
        let destination =
            runs.first().and_then(destination_of).map_or_else(|| terminal::address(&unique_key()), str::to_owned);
        let mut waiting = terminal::Waiting::at(self, destination.clone());
        waiting.runs.push(match runs.first() {
            Some(run) => run.id,
            None => {
                self.enqueue_team(&person, (name, goal), request, destination, Provenance::household(person.alone()))
                    .await?
            }
        });
        self.engine.open_lanes(KIND);
        self.follow(waiting, None, report).await
    }

    pub(crate) async fn hold_sitting(&self, sitting: Sitting<'_>) -> Result<Sat> {
        const STEP: &str = ".team";
        let Sitting { running, person, name, request, envelope, agent, .. } = sitting;
        // Its file and its evidence stay as they were when it began.
        let (team, evidence): (Team, Vec<Recalled>) = match running.output(STEP)? {
            Some(begun) => begun,
            None => {
                let team = match Team::load(&self.config.get().home, name) {
                    Ok(team) => team,
                    Err(error) => return Ok(Sat::Failed(error.to_string())),
                };
                self.store.give_budget(running.run.id, team.budget).await?;
                let evidence =
                    self.evidence(person, &team.sources, &sitting.provenance.audience, request).boxed().await?;
                let begun = (team, evidence);
                running.finish(STEP, &begun, &sitting.provenance).await.map(|()| begun)?
            }
        };
        let progress = |members: &[(String, MemberState)]| {
            let Some(envelope) = envelope else { return };
            self.outbox.draft(envelope, Letter { notes: progress(name, members), ..Letter::new(Kind::Writing, "") });
        };
        let (zone, prompts) = (self.zone(person), self.prompts.get());
        let commission = Commission {
            team: &team,
            request,
            provenance: &sitting.provenance,
            evidence: &evidence,
            prompts: &prompts,
            progress: &progress,
        };
        let answering = Answering { run: running, person, zone: &zone, watcher: &Unwatched, agent, part: "" };
        let mut answer = match self.agent.convene(answering, &commission).await {
            Ok(answer) => answer,
            Err(AgentError::Waits(ask)) => return Ok(Sat::Waits(ask)),
            Err(AgentError::Internal(error)) => return Err(error),
            Err(error) => return Ok(Sat::Failed(error.to_string())),
        };
        let minutes = Minutes::take_from(&mut answer.text, Millis::now().date(&zone));
        let letter = Letter { kind: Kind::Notice, ..crate::turn::letter_of(&answer, &zone) };
        let letter = matins_agent::with_receipts(letter, running);
        self.keep_report(running, person, (name, request), &letter, &minutes, &answer.provenance).await?;
        Ok(Sat::Reported(Box::new(letter), answer.provenance))
    }
}

fn progress(name: &str, members: &[(String, MemberState)]) -> Vec<String> {
    let line = |(member, state): &(String, MemberState)| match state {
        MemberState::Working => say!("team-member-works", member = member),
        MemberState::Done => say!("team-member-done", member = member),
        MemberState::Failed => say!("team-member-out", member = member),
    };
    let lead = match members {
        [] => Some(say!("team-planning", name = name)),
        [_, _, ..] if members.iter().all(|(_, state)| *state != MemberState::Working) => Some(say!("team-merging")),
        _ => None,
    };
    members.iter().map(line).chain(lead).collect()
}

pub(crate) struct TeamRunner(pub Arc<Assistant>);

impl TeamRunner {
    fn envelope(run: &Run) -> Envelope {
        let destination = destination_of(run).unwrap_or_default().to_owned();
        Envelope { subject: run.id, writer: run.id, destination, reply_to: None, provenance: run.provenance.clone() }
    }

    async fn end(&self, running: &Running, letter: &Letter, provenance: Provenance) -> Result<()> {
        let (assistant, envelope) = (&self.0, Envelope { provenance, ..Self::envelope(&running.run) });
        // Whoever asked in a terminal has gone.
        if envelope.destination.starts_with(terminal::SCHEME)
            && !assistant.listeners.has(&envelope.destination)
            && letter.kind == Kind::Notice
            && !running.is_stopped()
            && assistant.ops.has_routes()
        {
            let name = running.run.input["name"].as_str().unwrap_or_default();
            let alert = Alert {
                is_wanted: true,
                ..Alert::new(running.run.caller, Severity::Info, name, name.to_owned(), letter.clone())
            };
            assistant.ops.alert(format!("team {}", running.run.id), &alert, envelope.provenance.clone(), None).await?;
        }
        assistant.withdraw_approvals(Some(running.run.id)).await?;
        assistant.outbox.send(&envelope, letter).await?;
        assistant.store.drop_matter(running.run.id).await
    }
}

#[async_trait]
impl Runner for TeamRunner {
    fn kind(&self) -> &'static str {
        KIND
    }

    async fn run(&self, running: &Running) -> Result<Outcome> {
        let (assistant, run) = (&self.0, &running.run);
        let (Input { name, matter, goal, .. }, envelope) = (Input::deserialize(&run.input)?, Self::envelope(run));
        let Some(request) = matter else { return Ok(Outcome::Done("reported")) };
        let work = async {
            let person = assistant.person(Caller::Known(run.caller))?;
            let provenance = run.provenance.clone();
            let sitting = Sitting {
                running,
                person: &person,
                name: &name,
                request: &request,
                provenance,
                envelope: Some(&envelope),
                agent: None,
            };
            match &goal {
                Some(goal) => assistant.pursue(sitting, goal).boxed().await,
                None => assistant.hold_sitting(sitting).await,
            }
        };
        let sat = tokio::select! {
            biased;
            () = running.stopped() => Sat::Failed(say!("turn-stopped")),
            sat = work => sat?,
        };
        assistant.offer_raises(Some(run.id)).await?;
        match sat {
            Sat::Reported(letter, provenance) => {
                self.end(running, &letter, provenance).await.map(|()| Outcome::Done("reported"))
            }
            Sat::Failed(cause) => {
                assistant.agent.settle_calls(running).await?;
                let kind =
                    if envelope.destination.starts_with(terminal::SCHEME) { Kind::Failure } else { Kind::Notice };
                let letter = Letter {
                    notes: [cause].into_iter().chain(matins_agent::receipts(running)).collect(),
                    ..Letter::new(kind, "")
                };
                self.end(running, &letter, run.provenance.clone())
                    .await
                    .map(|()| Outcome::Failed("there is no report".to_owned()))
            }
            Sat::Waits(ask) => {
                let parked = assistant.park(run, ask).await?;
                let question = envelope.destination.starts_with(terminal::SCHEME).then_some(parked.question);
                assistant.outbox.draft(
                    &envelope,
                    Letter { question, ..Letter::new(Kind::Writing, "").with_note(say!("approval-waiting")) },
                );
                Ok(parked.outcome)
            }
        }
    }

    async fn give_up(&self, running: &Running, error: &anyhow::Error) -> Result<()> {
        let letter = Letter::new(Kind::Failure, "").with_note(say!("turn-crashed", cause = error));
        self.end(running, &letter, running.run.provenance.clone()).await
    }
}
