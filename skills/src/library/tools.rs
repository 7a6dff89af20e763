//! The model's way to skills. What a skill says is outside text, however often it has been approved.

use std::sync::Arc;

use anyhow::{Context, Result};
use async_trait::async_trait;
use matins_config::say;
use matins_host::Sandbox;
use matins_models::ToolSpec;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Skill;
use super::skill::{FILE, interpreter};
use crate::{CallContext, Kit, Listing, Output, Permit, Plan, Realm, Risk, Tool, arguments, spec, text_parameter};

const FILES_LISTED: usize = 50;

struct UseSkill(Arc<Kit>);
struct RunScript(Arc<Kit>);

pub(crate) fn tools(kit: &Arc<Kit>) -> Vec<Arc<dyn Tool>> {
    vec![Arc::new(UseSkill(kit.clone())), Arc::new(RunScript(kit.clone()))]
}

#[derive(Deserialize)]
struct Reading {
    name: String,
    file: Option<String>,
    #[serde(default)]
    from: usize,
}

#[derive(Deserialize)]
struct Script {
    skill: String,
    script: String,
    #[serde(default)]
    args: Vec<String>,
}

impl Skill {
    /// As the model is given them.
    pub fn instructions(&self) -> String {
        let mut text = format!("The skill {}: {}\n\n{}", self.name, self.description, self.body);
        let files: Vec<_> =
            self.files.iter().map(|(file, _)| file.as_str()).filter(|file| *file != FILE).take(FILES_LISTED).collect();
        if !files.is_empty() {
            text += &format!("\n\nIts files, which use_skill reads: {}.", files.join(", "));
        }
        if let Some(script) = self.scripts().first() {
            let call =
                json!({ "name": "run_script", "arguments": { "skill": self.name, "script": script, "args": [] } });
            text += &format!(" Run a script with use_tool, like {call}.");
        }
        text
    }

    fn file(&self, name: &str) -> Result<&(String, bool)> {
        self.files.iter().find(|(file, _)| file == name.trim_start_matches("./")).context("The skill has no such file.")
    }
}

#[async_trait]
impl Tool for UseSkill {
    fn spec(&self) -> ToolSpec {
        let properties =
            json!({ "name": text_parameter(""), "file": text_parameter(""), "from": { "type": "integer" } });
        spec("use_skill", "Load a skill's instructions, or one of its files.", properties, &["name"])
    }

    async fn listing(&self) -> Listing {
        let records = self.0.store.skill_records().await.unwrap_or_default();
        if records.iter().any(|skill| skill.approved.is_some()) { Listing::Core } else { Listing::OnDemand }
    }

    async fn plan(&self, input: &Value, _: &CallContext<'_>) -> Result<Plan> {
        Ok(Plan::new(Risk::Read, Realm::Workspace, arguments::<Reading>(input)?.name))
    }

    async fn call(&self, input: &Value, _: &CallContext<'_>, _: Permit) -> Result<Output> {
        let Reading { name, file, from } = arguments(input)?;
        let skill = self.0.usable_skill(&name).await?;
        Ok(Output::outside(match file.filter(|file| !file.is_empty() && file != FILE) {
            Some(file) => {
                Output::part(&matins_host::decode_text(&std::fs::read(skill.folder.join(&skill.file(&file)?.0))?), from)
                    .text
            }
            None => skill.instructions(),
        }))
    }
}

#[async_trait]
impl Tool for RunScript {
    fn spec(&self) -> ToolSpec {
        let (text, script) = (text_parameter(""), text_parameter("Its path in the skill."));
        let properties = json!({ "skill": text, "script": script, "args": { "type": "array", "items": text } });
        spec("run_script", "Run one of a skill's scripts in the sandbox.", properties, &["skill", "script"])
    }

    /// The owner has approved these very files, and whether they may write.
    async fn plan(&self, input: &Value, _: &CallContext<'_>) -> Result<Plan> {
        let Script { skill, script, args } = arguments(input)?;
        let skill = self.0.usable_skill(&skill).await?;
        let (script, _) =
            skill.file(&script).ok().filter(|(_, is_script)| *is_script).context("The skill has no such script.")?;
        let (risk, path) =
            (if skill.may_write() { Risk::Change } else { Risk::Read }, format!("{}/{script}", skill.name));
        let plan = Plan { is_vouched: true, scope: Some(path.clone()), ..Plan::new(risk, Realm::Sandbox, &path) };
        Ok(plan.showing(say!("dry-run-sandbox"), &format!("{path} {args:?}")))
    }

    async fn call(&self, input: &Value, context: &CallContext<'_>, permit: Permit) -> Result<Output> {
        let Script { skill, script, args } = arguments(input)?;
        let skill = self.0.usable_skill(&skill).await?;
        let folder = skill.folder.canonicalize()?;
        let path = Sandbox::find()
            .await
            .map(|sandbox| sandbox.place_of_extra(&folder))
            .unwrap_or_default()
            .join(&skill.file(&script)?.0);
        let path = path.to_string_lossy();
        let words: Vec<_> =
            interpreter(&script).into_iter().chain([&*path]).chain(args.iter().map(String::as_str)).collect();
        let output = self
            .0
            .run_sandboxed(&words, Some(&folder), skill.may_write() && permit.risk != Risk::Read, context, permit)
            .await?;
        Ok(Output { origin: matins_store::Origin::Outside, ..output })
    }
}
