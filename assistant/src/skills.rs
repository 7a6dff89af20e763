//! Adding, reviewing and removing skills.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, ensure};
use matins_config::say;
use matins_config::text::{regex, unique_key};
use matins_ops::Retraction;
use matins_outbox::{Block, Question};
use matins_skills::{APPROVE, Installed, Skill, SkillState};
use matins_store::Person;
use regex::Regex;
use serde_json::json;

use crate::questions::{Asking, CANCEL, Matter, choice};
use crate::{Assistant, Caller, Report, excerpt};

/// A message that begins so is answered with that skill loaded.
pub const SKILL_PREFIX: &str = "/skill ";
const MOST_SHOWN: usize = 20;

impl Assistant {
    /// The names of those that the caller can use.
    pub async fn skill_names(&self, caller: Caller) -> Result<Vec<String>> {
        ensure!(self.person(caller)?.is_household(), say!("skill-household-only"));
        Ok(self.kit.usable_skills().await?.into_iter().map(|skill| skill.name).collect())
    }

    /// Its instructions, if the words ask for one. An error is worded for the person.
    pub async fn skill_asked_for(&self, person: &Person, words: &str) -> Result<Option<String>> {
        let Some(name) = words.strip_prefix(SKILL_PREFIX).and_then(|rest| rest.split_whitespace().next()) else {
            return Ok(None);
        };
        ensure!(person.is_household(), say!("skill-household-only"));
        Ok(Some(self.kit.usable_skill(name).await?.instructions()))
    }

    pub(crate) async fn list_skills(&self, caller: Caller) -> Result<Report> {
        self.owner(caller)?;
        let (mut blocks, mut data) = (Vec::new(), Vec::new());
        for installed in self.kit.skills().await? {
            let (Installed { record, skill }, state) = (&installed, installed.state());
            blocks.push(Block::Sentence(match (state, skill) {
                (_, Err(cause)) => say!("skills-broken", name = record.name, cause = cause),
                (SkillState::Approved, _) => say!("skills-approved", name = record.name),
                (SkillState::Changed, _) => say!("skills-changed", name = record.name),
                _ => say!("skills-new", name = record.name),
            }));
            blocks.extend(skill.iter().map(|skill| Block::Quote(excerpt(&skill.description, 150))));
            let (description, hash) = skill.iter().map(|skill| (&skill.description, &skill.hash)).next().unzip();
            data.push(json!({
                "name": record.name, "state": state, "description": description, "source": record.source,
                "commit": record.revision, "hash": hash, "problem": skill.as_ref().err(),
            }));
        }
        blocks.extend(data.is_empty().then(|| Block::Sentence(say!("skills-none"))));
        Ok(Report::of(blocks, data.into()))
    }

    pub(crate) async fn add_skills(&self, caller: Caller, source: &str, name: Option<&str>) -> Result<Report> {
        self.owner(caller)?;
        let (mut names, mut failures) = (Vec::new(), Vec::new());
        for added in self.kit.add_skills(source, name).await? {
            match added {
                Ok(name) => names.push(name),
                Err(error) => failures.push(format!("{error:#}")),
            }
        }
        Ok(Report {
            failure: Some(failures.join("\n")).filter(|all| !all.is_empty()),
            ..self.review_skills(caller, &names).await?
        })
    }

    /// Asks about each that is not approved as it stands.
    pub(crate) async fn review_skills(&self, caller: Caller, names: &[String]) -> Result<Report> {
        let (owner, mut report) = (self.owner(caller)?, Report::of(Vec::new(), json!({ "skills": names })));
        for name in names {
            match self.kit.skill(name).await? {
                installed if installed.state() == SkillState::Approved => {
                    report.blocks.push(Block::Sentence(say!("skill-approved", name = name)))
                }
                installed => report.questions.push(self.ask_about_skill(&owner, installed).await?),
            }
        }
        Ok(report)
    }

    async fn ask_about_skill(&self, owner: &Person, Installed { record, skill }: Installed) -> Result<Question> {
        let skill = skill.map_err(|cause| anyhow!(say!("skills-broken", name = record.name, cause = cause)))?;
        for earlier in self.store.open_decisions(owner.id, None).await? {
            if matches!(self.matter_of(earlier.run).await?, Some(Matter::Skill { name, .. }) if name == skill.name) {
                self.engine.stop(earlier.run).await?;
            }
        }
        let mut blocks = vec![Block::Sentence(say!("skill-ask", name = skill.name)), Block::code(&skill.description)];
        blocks.extend(record.source.map(|source| Block::Sentence(say!("skill-source", source = source))));
        blocks.extend(record.revision.map(|revision| Block::Sentence(say!("skill-revision", revision = revision))));
        blocks.push(Block::Sentence(say!("skill-hash", hash = skill.hash)));
        blocks.extend(demands(&skill));
        let asking = Asking {
            key: unique_key(),
            matter: Matter::Skill { name: skill.name, hash: skill.hash },
            blocks,
            choices: vec![choice(APPROVE, say!("button-approve")), choice(CANCEL, say!("button-reject"))],
            lasts: Some(matins_skills::Ask::LASTS),
            destination: None,
            parent: None,
        };
        self.put_question(owner, asking).await
    }

    pub(crate) async fn settle_skill(&self, name: &str, hash: &str) -> Result<String> {
        Ok(match self.kit.approve_skill(name, hash).await {
            Ok(()) => say!("skill-approved", name = name),
            Err(error) => format!("{error} {}", say!("skill-left-inert")),
        })
    }

    pub(crate) async fn remove_skill(&self, caller: Caller, name: &str) -> Result<Report> {
        self.owner(caller)?;
        let was_added = self.kit.remove_skill(name).await.context(name.to_owned())?;
        self.ops.retract(Retraction::Skill(name.to_owned())).await?;
        Ok(Report::saying(if was_added {
            say!("skill-removed", name = name)
        } else {
            say!("skill-disabled", name = name)
        }))
    }
}

fn demands(skill: &Skill) -> Vec<Block> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| regex(r"https?://[A-Za-z0-9.:@-]+"));
    static INSTALLER: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?:curl|wget|base64)[^\n]*\|\s*(?:sudo )?(?:ba|z)?sh|sh -c .\$\("));
    let some = |all: Vec<&str>| {
        all.iter()
            .take(MOST_SHOWN)
            .copied()
            .chain((all.len() > MOST_SHOWN).then_some("…"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let addresses: BTreeSet<_> = ADDRESS.find_iter(&skill.body).map(|found| found.as_str()).collect();
    let lists = [
        (say!("skill-asks-for"), excerpt(&skill.asks_for, 500)),
        (say!("skill-needs"), excerpt(&skill.needs, 500)),
        (
            if skill.may_write() { say!("skill-scripts-write") } else { say!("skill-scripts-read") },
            some(skill.scripts()),
        ),
        (say!("skill-addresses"), some(Vec::from_iter(addresses))),
    ];
    let lists = lists
        .into_iter()
        .filter(|(_, list)| !list.is_empty())
        .flat_map(|(heading, list)| [Block::Sentence(heading), Block::code(&list)]);
    let remarks = INSTALLER.is_match(&skill.body).then(|| say!("skill-installers")).into_iter();
    lists.chain(remarks.chain([say!("skill-read-it", path = skill.folder.display())]).map(Block::Sentence)).collect()
}
