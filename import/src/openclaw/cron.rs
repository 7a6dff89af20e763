//! Scheduled jobs. A failed migration leaves them in the old files alone, so every store is read.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use matins_config::{Span, say};
use serde_json::{Value, json};

use crate::markdown::body;
use crate::secrets::passes_secret;
use crate::sqlite::Snapshot;
use crate::{
    Belongings, Item, Job, Thing, When, discord_id, elements, fields, files, filled, machine_zone, members, plain,
};

const JOBS: &str = "SELECT json_array(job_id, job_json, enabled) FROM cron_jobs ORDER BY sort_order";
const CHECKLISTS: &str = "SELECT json_array(job_id, content) FROM cron_job_scratch";
const USUAL_HEARTBEAT: Duration = Duration::from_mins(30);

pub fn read(found: &mut Belongings, config: &Value, workspace: &Path, scratch: &Path) {
    let path = found.root.join("state/openclaw.sqlite");
    let stored = path.exists().then(|| found.attempt(&found.label(&path), from_database(&path, scratch))).flatten();
    let has_database = stored.is_some();
    let mut jobs: Vec<_> = stored.into_iter().flatten().map(|job| (job, None)).collect();

    let is_store = |name: String| name == "jobs.json" || name.starts_with("jobs.json.migrated");
    let mut stores = Vec::from_iter(filled(&config["cron"]["store"]).and_then(matins_config::full_path));
    stores.extend(found.list(&found.root.join("cron")).into_iter().filter(|file| is_store(files::name(file))));
    for file in stores {
        let (store, label) = (found.json(&file), found.label(&file));
        for job in elements(store.get("jobs").unwrap_or(&store)) {
            match jobs.iter().find(|(known, _)| key(known) == key(job)) {
                Some((known, _)) if gist(known) == gist(job) => {}
                Some(_) => found.skip(&name(job), say!("import-job-superseded", file = label)),
                None => jobs.push((job.clone(), has_database.then(|| say!("import-job-only-in", file = label)))),
            }
        }
    }
    if let Some(checklist) = found.text(&workspace.join("HEARTBEAT.md")) {
        let every = filled(&config["agents"]["defaults"]["heartbeat"]["every"]).and_then(|it| it.parse::<Span>().ok());
        let schedule = json!({ "kind": "every", "everyMs": every.map_or(USUAL_HEARTBEAT, |it| it.0).as_millis() });
        let payload = json!({ "kind": "heartbeat", "text": checklist });
        jobs.push((json!({ "name": "heartbeat", "schedule": schedule, "payload": payload }), None));
    }
    for (job, note) in jobs {
        if let Some(mut item) = found.attempt(&name(&job), convert(&job)) {
            item.notes.extend(note);
            found.push(item);
        }
    }
}

fn from_database(path: &Path, scratch: &Path) -> Result<Vec<Value>> {
    let mut database = Snapshot::of(path, scratch)?;
    let checklists: BTreeMap<_, _> =
        database.rows(CHECKLISTS)?.iter().map(|row| (plain(&row[0]), row[1].clone())).collect();
    let job = |row: &Value| {
        let job = serde_json::from_str(&plain(&row[1])).ok().filter(Value::is_object);
        let mut job = job.unwrap_or_else(|| json!({}));
        (job["id"], job["enabled"]) = (row[0].clone(), json!(row[2] != 0));
        if job["payload"]["kind"] == "heartbeat" {
            job["payload"]["text"] = checklists.get(&plain(&row[0])).cloned().unwrap_or_default();
        }
        job
    };
    Ok(database.rows(JOBS)?.iter().map(job).collect())
}

fn key(job: &Value) -> String {
    ["id", "jobId", "name"].iter().find_map(|key| filled(&job[key])).map_or_else(|| job.to_string(), str::to_owned)
}

fn name(job: &Value) -> String {
    ["name", "id", "jobId"].iter().find_map(|key| filled(&job[key])).unwrap_or("job").to_owned()
}

/// What it does and when, whichever generation wrote it.
fn gist(job: &Value) -> [&Value; 6] {
    let (when, what) = (&job["schedule"], &job["payload"]);
    [&when["expr"], &when["tz"], &when["everyMs"], &when["at"], &what["text"], &what["message"]]
}

fn convert(job: &Value) -> Result<Item> {
    let (payload, mut notes) = (&job["payload"], Vec::new());
    let (kind, declared) = (filled(&payload["kind"]).unwrap_or_default(), filled(&job["declarationKey"]));
    let is_own = declared.is_some_and(|key| !key.starts_with("heartbeat-task:"));
    ensure!(!is_own || kind == "heartbeat", say!("import-job-built-in"));
    ensure!(job["trigger"]["script"].is_null(), say!("import-job-script"));
    let words = filled(&payload["message"]).or(filled(&payload["text"]));
    let arguments: Vec<_> = elements(&payload["argv"]).map(plain).collect();
    let variables = members(&payload["env"]).map(|(name, value)| format!("{name}={}", plain(value)));
    let variables: Vec<_> = variables.collect();
    let action = match kind {
        "heartbeat" => {
            let checklist = body(words.unwrap_or_default());
            let is_task = |line: &str| line.contains(char::is_alphanumeric) && !line.starts_with(['#', '`']);
            ensure!(checklist.lines().any(is_task), say!("import-job-no-checklist"));
            ("prompt", json!(checklist))
        }
        "command" if !arguments.is_empty() => {
            let env = (!variables.is_empty()).then(|| "env".to_owned());
            let words = env.iter().chain(&variables).chain(&arguments).map(|word| matins_host::quoted(word));
            let input = payload["input"].as_str().map(|text| format!("printf %s {} |", matins_host::quoted(text)));
            ("command", json!(input.into_iter().chain(words).collect::<Vec<_>>().join(" ")))
        }
        "script" => bail!(say!("import-job-script")),
        _ => ("prompt", json!(words.with_context(|| say!("import-job-no-action"))?)),
    };
    let timeout = payload["timeoutSeconds"].as_u64().filter(|seconds| *seconds > 0);
    let to = destination(job, &mut notes);
    notes.extend((job["enabled"] == false).then(|| say!("import-job-was-off")));
    let fields = fields([action, ("to", json!(to)), ("timeout", json!(timeout)), ("folder", payload["cwd"].clone())]);
    let thing = Thing::Job(Job { when: Some(when(&job["schedule"])?), fields });
    let is_secret = variables.iter().any(|word| passes_secret(word));
    Ok(Item { key: key(job), notes, is_secret, ..Item::new(&name(job), thing) })
}

fn when(schedule: &Value) -> Result<When> {
    let unknown = || say!("import-job-no-schedule");
    if let Some(expression) = filled(&schedule["expr"]).or(filled(&schedule["cron"])).or(filled(schedule)) {
        return Ok(When::Cron(expression.to_owned(), filled(&schedule["tz"]).map(str::to_owned).or_else(machine_zone)));
    }
    if let Some(millis) = schedule["everyMs"].as_u64() {
        return Ok(When::Every(Duration::from_millis(millis)));
    }
    let at = plain(schedule.get("at").or(schedule.get("atMs")).with_context(unknown)?);
    // A time without an offset is in UTC.
    let in_utc = || Some(at.parse::<jiff::civil::DateTime>().ok()?.to_zoned_datetime(TimeZone::UTC).ok()?.timestamp());
    let time = at.parse().ok().or_else(|| Timestamp::from_millisecond(at.parse().ok()?).ok()).or_else(in_utc);
    time.map(When::At).with_context(unknown)
}

/// `None` for the owner's DMs. The oldest jobs say it in their payload.
fn destination(job: &Value, notes: &mut Vec<String>) -> Option<String> {
    let delivery = job.get("delivery").unwrap_or(&job["payload"]);
    if job["sessionTarget"] != "main" && (delivery["mode"] == "none" || delivery["deliver"] == false) {
        return Some("nobody".to_owned());
    }
    let service = filled(&delivery["channel"]).or(filled(&delivery["provider"])).unwrap_or("last");
    let to = filled(&delivery["to"])?;
    let is_channel = service == "discord" && !to.contains("user:") && !to.contains('@') || to.starts_with("channel:");
    let channel = discord_id(to).filter(|_| is_channel && ["discord", "last"].contains(&service));
    notes.extend(channel.is_none().then(|| say!("import-job-to-dm")));
    channel.map(str::to_owned)
}
