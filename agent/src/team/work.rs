//! One run of a team. Every answer in it is made of recorded steps, so a resumed run pays for none twice.

use std::collections::BTreeMap;
use std::sync::PoisonError;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use matins_config::{say, span_text};
use matins_models::Role;
use matins_store::Provenance;
use serde::Deserialize;

use super::definition::Member;
use crate::citations::renumbered;
use crate::{Agent, AgentError, Answer, Answering, Assignment, Prompt, Prompts, Recalled, Rigour, Team};

const PART_TIME: Duration = Duration::from_secs(15 * 60);

type Progress<'a> = dyn Fn(&[(String, MemberState)]) + Sync + 'a;

/// What a team is asked, and with what.
pub struct Commission<'a> {
    pub team: &'a Team,
    pub request: &'a str,
    /// Of the request.
    pub provenance: &'a Provenance,
    /// Numbered alike for every member.
    pub evidence: &'a [Recalled],
    pub prompts: &'a Prompts,
    /// It is told each member's state whenever one changes. With none, the lead is still planning.
    pub progress: &'a Progress<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemberState {
    Working,
    Done,
    Failed,
}

#[derive(Deserialize)]
struct Plan {
    tasks: Vec<Share>,
}

#[derive(Deserialize)]
struct Share {
    member: String,
    task: String,
}

/// One answer within the run.
struct Part<'a> {
    name: String,
    role: Role,
    instructions: String,
    material: String,
    provenance: Provenance,
    evidence: Vec<Recalled>,
    tools: &'a [String],
    rigour: Rigour,
}

/// The answer, or why there is none.
type Finding = Result<Answer, String>;

impl Agent {
    pub async fn convene(&self, answering: Answering<'_>, commission: &Commission<'_>) -> Result<Answer, AgentError> {
        let progress = commission.progress;
        progress(&[]);
        let shares = self.plan(answering, commission).await?;
        let states = std::sync::Mutex::new(
            shares.iter().map(|(member, _)| (member.name.clone(), MemberState::Working)).collect::<Vec<_>>(),
        );
        let note = |change: Option<(usize, MemberState)>| {
            let mut states = states.lock().unwrap_or_else(PoisonError::into_inner);
            change.into_iter().for_each(|(at, state)| states[at].1 = state);
            progress(&states);
        };
        note(None);
        let mut work = Vec::new();
        for (at, (member, task)) in shares.iter().enumerate() {
            // One who works alone writes the report.
            let form = if shares.len() == 1 { commission.report_form() } else { commission.prompts.member.clone() };
            let part = Part {
                role: member.model.unwrap_or(Role::Main),
                material: task
                    .as_ref()
                    .map(|task| format!("Your lead gives you this part of the request: {task}"))
                    .unwrap_or_default(),
                tools: &member.tools,
                ..commission.part(
                    &format!("member {}", member.name),
                    format!("You are the team's {}. {}\n\n{form}", member.name, member.role),
                )
            };
            let note = &note;
            work.push(async move {
                let finding = self.answer_part(answering, commission, part).await?;
                note(Some((at, if finding.is_ok() { MemberState::Done } else { MemberState::Failed })));
                Ok::<_, AgentError>(finding)
            });
        }
        // Those who need no approval finish before the run waits for one.
        let findings = futures::future::join_all(work).await.into_iter().collect::<Result<Vec<_>, _>>()?;
        let (mut found, mut notes) = (Vec::new(), Vec::new());
        for ((member, _), finding) in shares.iter().zip(findings) {
            match finding {
                Ok(answer) => found.push((member.name.as_str(), answer)),
                Err(cause) => notes.push(say!("team-member-failed", member = member.name, cause = cause)),
            }
        }
        let mut answer = match found.len() {
            0 => {
                return Err(AgentError::Unusable(say!(
                    "team-failed",
                    cause = notes[0].split_once(". ").map_or("", |(_, cause)| cause)
                )));
            }
            1 if shares.len() == 1 => found.remove(0).1,
            _ => self.merge(answering, commission, found).await?,
        };
        for (member, _) in &shares {
            for tool in &member.tools {
                let is_unknown = self.tools.specs_named(std::slice::from_ref(tool)).await.is_empty();
                notes.extend(is_unknown.then(|| say!("team-no-tool", member = member.name, tool = tool)));
            }
        }
        answer.notes.splice(..0, notes);
        Ok(answer)
    }

    /// If the lead's plan is of no use, everyone takes the request as it is.
    async fn plan<'a>(
        &self,
        answering: Answering<'_>,
        commission: &Commission<'a>,
    ) -> Result<Vec<(&'a Member, Option<String>)>, AgentError> {
        let (team, everyone) = (commission.team, commission.team.members.iter().map(|member| (member, None)).collect());
        if team.everyone || team.members.len() == 1 {
            return Ok(everyone);
        }
        let members: String =
            team.members.iter().map(|member| format!("\n- {}: {}", member.name, member.role)).collect();
        let part =
            commission.part("plan", format!("{}\n\n{}\nThe members:{members}", team.lead, commission.prompts.plan));
        let plan = self
            .answer_part(
                answering,
                commission,
                Part { role: Role::Fast, evidence: Vec::new(), rigour: Rigour::None, ..part },
            )
            .await?;
        let tasks = plan
            .ok()
            .and_then(|plan| matins_models::json_in::<Plan>(&plan.text).ok())
            .map(|plan| plan.tasks)
            .unwrap_or_default();
        let share = |member: &'a Member| {
            let own = tasks
                .iter()
                .filter(|it| it.member.trim().eq_ignore_ascii_case(&member.name) && !it.task.trim().is_empty());
            Some(own.map(|it| it.task.as_str()).collect::<Vec<_>>().join("\n"))
                .filter(|task| !task.is_empty())
                .map(|task| (member, Some(task)))
        };
        Ok(Some(team.members.iter().filter_map(share).collect::<Vec<_>>())
            .filter(|shares| !shares.is_empty())
            .unwrap_or(everyone))
    }

    /// If the lead fails, the findings are handed over as they are.
    async fn merge(
        &self,
        answering: Answering<'_>,
        commission: &Commission<'_>,
        found: Vec<(&str, Answer)>,
    ) -> Result<Answer, AgentError> {
        let mut part = commission.part("report", format!("{}\n\n{}", commission.team.lead, commission.report_form()));
        let (mut sections, mut unmerged) =
            (Vec::new(), Answer { sources: Vec::new(), notes: Vec::new(), ..found[0].1.clone() });
        for (name, answer) in &found {
            let mut numbers = BTreeMap::new();
            for (own, passage) in answer.sources.iter().filter_map(|(number, passage)| Some(((*number)?, passage))) {
                let known = part
                    .evidence
                    .iter()
                    .position(|it| it.passage.id == passage.id && it.passage.source == passage.source);
                numbers.insert(own, known.unwrap_or(part.evidence.len()) + 1);
                part.evidence.extend(known.is_none().then(|| Recalled { passage: passage.clone(), close: false }));
            }
            sections.push(format!("## {name}\n{}", renumbered(&answer.text, |number| numbers.get(&number).copied())));
            part.provenance.absorb(&answer.provenance);
        }
        (part.material, unmerged.provenance) = (sections.join("\n\n"), part.provenance.clone());
        let cited = crate::citations::cited(&part.material, part.evidence.len());
        unmerged.sources =
            cited.into_iter().map(|number| (Some(number), part.evidence[number - 1].passage.clone())).collect();
        unmerged.text.clone_from(&part.material);
        Ok(self
            .answer_part(answering, commission, part)
            .await?
            .unwrap_or_else(|cause| Answer { notes: vec![say!("team-lead-failed", cause = cause)], ..unmerged }))
    }

    async fn answer_part(
        &self,
        answering: Answering<'_>,
        commission: &Commission<'_>,
        part: Part<'_>,
    ) -> Result<Finding, AgentError> {
        let (run, [prompt_step, finding_step]) =
            (answering.run, ["prompt", "finding"].map(|step| format!(".{step} of {}", part.name)));
        if let Some(finding) = run.output(&finding_step)? {
            return Ok(finding);
        }
        let prompt = match run.output::<Prompt>(&prompt_step)? {
            Some(prompt) => prompt,
            None => {
                let prompt = commission.prompts.assignment(Assignment {
                    person: answering.person,
                    role: part.role,
                    instructions: &part.instructions,
                    words: commission.request,
                    material: &part.material,
                    provenance: part.provenance,
                    recalled: part.evidence,
                    readers: &commission.provenance.audience,
                    tools: self.tools.specs_named(part.tools).await,
                    now: Timestamp::now().to_zoned_datetime(answering.zone.clone()),
                    window: self.models.window(part.role, None).await,
                    rigour: part.rigour,
                    is_member: true,
                });
                run.finish(&prompt_step, &prompt, &prompt.provenance).await.map(|()| prompt)?
            }
        };
        let (provenance, suffix) = (prompt.provenance.clone(), format!(" of {}", part.name));
        let finding = match tokio::time::timeout(
            PART_TIME,
            self.answer(Answering { part: &suffix, ..answering }, prompt),
        )
        .await
        {
            Ok(Ok(answer)) => Ok(answer),
            Ok(Err(error @ (AgentError::Waits(_) | AgentError::Internal(_)))) => return Err(error),
            Ok(Err(error)) => Err(error.to_string()),
            Err(_) => Err(say!("team-too-slow", time = span_text(PART_TIME))),
        };
        run.finish(&finding_step, &finding, finding.as_ref().map_or(&provenance, |answer| &answer.provenance)).await?;
        Ok(finding)
    }
}

impl Commission<'_> {
    fn part(&self, name: &str, instructions: String) -> Part<'static> {
        Part {
            name: name.to_owned(),
            role: Role::Main,
            instructions,
            material: String::new(),
            provenance: self.provenance.clone(),
            evidence: self.evidence.to_vec(),
            tools: &[],
            rigour: if self.team.research { Rigour::Research } else { Rigour::Unattended },
        }
    }

    fn report_form(&self) -> String {
        format!("{}\nIts form: {}", self.prompts.report, self.team.report)
    }
}
