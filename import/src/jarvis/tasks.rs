//! Jarvis' scheduled tasks.

use anyhow::{Context, Result, ensure};
use matins_config::{full_path, say};
use matins_host::quoted;
use serde_json::{Value, json};

use crate::secrets::passes_secret;
use crate::{Belongings, Item, Job, Thing, When, elements, fields, filled, machine_zone, members, plain};

/// They change when or whether a task runs, and a job has nothing like them.
const NOT_CARRIED: [&str; 5] = ["depends", "requiresMarket", "oncePerDay", "successPattern", "contextFile"];

pub fn read(found: &mut Belongings) {
    let files = ["config/effective-tasks.json", "config/tasks.json"].map(|file| found.root.join(file));
    let tasks = files.iter().map(|file| found.json(file)).find(|tasks| !tasks.is_null()).unwrap_or_default();
    for task in elements(&tasks["tasks"]) {
        let name = filled(&task["id"]).or(filled(&task["name"])).unwrap_or("task");
        let item = convert(found, name, task);
        found.attempt(name, item).into_iter().for_each(|item| found.push(item));
    }
}

fn convert(found: &mut Belongings, name: &str, task: &Value) -> Result<Item> {
    let when = filled(&task["schedule"]).filter(|it| !it.contains("manual"));
    let event = filled(&task["event_trigger"]).filter(|_| when.is_none());
    ensure!(when.or(event).is_some(), say!("import-job-no-schedule"));
    let variables: Vec<_> = members(&task["env"]).map(|(name, value)| format!("{name}={}", plain(value))).collect();
    let action = match filled(&task["script"]) {
        Some(script) => ("command", json!(command(found, script, task, &variables))),
        None => {
            let file = filled(&task["prompt_file"]).and_then(|file| found.text(&found.root.join("prompts").join(file)));
            let prompt = file.as_deref().or(filled(&task["prompt"])).with_context(|| say!("import-job-no-action"))?;
            ("prompt", json!(prompt.trim()))
        }
    };
    let is_secret = action.0 == "command" && variables.iter().any(|word| passes_secret(word));
    let to = match elements(&task["output"]).any(|output| output == "discord") {
        true => filled(&task["discordChannel"]).or(filled(&task["channel"])).map(|name| format!("#{name}")),
        false => Some("nobody".to_owned()),
    };
    let fields = fields([
        action,
        ("on", json!(event)),
        ("to", json!(to)),
        ("budget", json!(plain(&task["maxBudget"]).parse::<f64>().ok().filter(|dollars| *dollars > 0.0))),
        ("timeout", json!(task["timeout"].as_u64())),
        ("retries", json!(task["retry"]["max"].as_u64())),
    ]);

    let is_set = |key: &&str| ![json!(null), json!(false), json!([]), json!("")].contains(&task[key]);
    let lost: Vec<_> = NOT_CARRIED.into_iter().chain(when.map(|_| "event_trigger")).filter(is_set).collect();
    let notes = [
        (task["enabled"] == false || task["disabled"] == true).then(|| say!("import-job-was-off")),
        (!lost.is_empty()).then(|| say!("import-not-carried", names = lost.join(", "))),
    ];
    let when = when.map(|expression| When::Cron(expression.to_owned(), machine_zone()));
    let item = Item::new(name, Thing::Job(Job { when, fields }));
    Ok(Item { notes: notes.into_iter().flatten().collect(), is_secret, ..item })
}

/// As Jarvis' runner starts it.
fn command(found: &Belongings, script: &str, task: &Value, variables: &[String]) -> String {
    let home = found.root.display().to_string();
    let script = script.replace("${BOT_HOME}", &home).replace("$BOT_HOME", &home);
    let script = full_path(&script).unwrap_or_else(|| found.root.join(&script)).display().to_string();
    let node = (script.ends_with(".js") || script.ends_with(".mjs")).then_some("node");
    let (setting, argument) = (format!("BOT_HOME={home}"), filled(&task["scriptArgs"]).unwrap_or("daily"));
    let words = [&setting].into_iter().chain(variables).map(String::as_str).chain(node).chain([&script, argument]);
    words.fold("env".to_owned(), |line, word| format!("{line} {}", quoted(word)))
}
