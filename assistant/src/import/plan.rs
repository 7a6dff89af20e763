//! Whether a thing can be brought in, and under which name. Nothing that is here already is replaced.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use matins_agent::Team;
use matins_config::{Span, say};
use matins_import::{Item, Job, Thing, When};
use matins_scheduler::Timing;
use matins_store::Millis;
use serde_json::json;

use super::{Importing, Line, on_discord};

const NEXT_RUNS: usize = 3;
/// In bytes, which leaves room for a number.
const LONGEST_NAME: usize = 44;
/// It is part of every prompt in its channel.
const LONGEST_PERSONA: usize = 12_000;

impl Importing<'_> {
    pub(super) async fn plan(&mut self, item: &mut Item, line: &mut Line) -> Result<()> {
        let (assistant, config) = (self.assistant, self.assistant.config.get());
        let written = match &item.thing {
            Thing::Persona(_, text) | Thing::Team(text) => text.clone(),
            Thing::Server(server) => json!(server).to_string(),
            Thing::Job(job) => json!(job.fields).to_string(),
            _ => String::new(),
        };
        ensure!(self.order.secrets || !item.is_secret && !self.holds_secret(&written), say!("import-holds-secret"));
        match &mut item.thing {
            Thing::Person(id) if self.person(id).is_some() => bail!(say!("import-person-known")),
            Thing::Facts(Some(id), _) => line.notes.push(say!("import-theirs", id = id)),
            Thing::Persona(channel, text) => {
                let address = self.address(channel.as_deref())?;
                ensure!(text.chars().count() <= LONGEST_PERSONA, say!("channel-bad-persona", limit = LONGEST_PERSONA));
                ensure!(assistant.channel(&address, None).persona.is_none(), say!("import-persona-taken"));
                line.notes.extend(channel.is_none().then(|| say!("import-persona-dm")));
            }
            Thing::Team(_) => {
                let teams = Team::names(&config.home);
                line.name = self.free_name("team", &item.name, |name| teams.contains_key(name));
            }
            Thing::Skill(_) if config.home.skills().join(&item.name).exists() => {
                bail!(say!("name-taken", name = item.name))
            }
            Thing::Server(_) => {
                let (file, key) = self.servers()?;
                ensure!(file[key].get(&item.name).is_none(), say!("name-taken", name = item.name));
            }
            Thing::Job(job) => {
                self.schedule(job, line)?;
                let has_file = |name: &str| config.home.jobs().join(format!("{name}.toml")).exists();
                line.name =
                    self.free_name("job", &item.name, |name| assistant.ops.job(name).is_some() || has_file(name));
            }
            Thing::Secret(_) => {
                ensure!(config.secrets.get(&item.name).is_none(), say!("import-secret-set"));
                ensure!(self.order.secrets, say!("import-secret-unasked"));
            }
            _ => {}
        }
        Ok(())
    }

    /// Writes its time into its fields, and works out when it would run.
    fn schedule(&self, job: &mut Job, line: &mut Line) -> Result<()> {
        let (own, now) = (self.assistant.zone(&self.owner), Millis::now());
        let mut set = |key: &str, value: String| drop(job.fields.insert(key.to_owned(), json!(value)));
        let timing = match &job.when {
            Some(When::Cron(expression, name)) => {
                let zone = name.as_deref().map_or(Ok(own.clone()), TimeZone::get)?;
                set("schedule", expression.clone());
                name.iter().for_each(|name| set("timezone", name.clone()));
                Some(Timing::read(expression, &Timestamp::now().to_zoned_datetime(zone))?)
            }
            Some(When::Every(length)) => {
                let text = format!("{:#}", jiff::SignedDuration::try_from(*length)?);
                let length: Duration = text.parse::<Span>().map_err(anyhow::Error::msg)?.0;
                set("every", text);
                Some(Timing::Every(length))
            }
            Some(When::At(time)) => {
                ensure!(*time > now.timestamp(), say!("import-job-past"));
                set("at", time.to_string());
                Some(Timing::At(Millis(time.as_millisecond())))
            }
            None => None,
        };
        let field = |key: &str| job.fields.get(key).and_then(|value| value.as_str());
        line.when = field("on").map(|event| say!("job-on", event = event));
        line.does = field("command").or(field("prompt")).filter(|text| !self.holds_secret(text)).map(str::to_owned);
        line.to = Some(field("to").unwrap_or("dm").to_owned());
        if let Some(timing) = timing {
            line.next = timing.slots(now, now).take(NEXT_RUNS).map(Millis::timestamp).collect();
            ensure!(!line.next.is_empty(), say!("when-impossible"));
            line.when = Some(timing.describe(&own));
        }
        Ok(())
    }

    /// One that a file can have, with a number if it is taken.
    fn free_name(&mut self, kind: &'static str, wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
        let wanted = wanted.to_lowercase();
        let words: Vec<_> = wanted.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let stem = if words.is_empty() { kind.to_owned() } else { words.join("-") };
        let stem = &stem[..stem.floor_char_boundary(LONGEST_NAME)];
        let mut names = [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
        names.find(|name| !is_taken(name) && self.named.insert((kind, name.clone()))).unwrap_or_default()
    }

    pub(super) fn person(&self, id: &str) -> Option<matins_store::Person> {
        self.assistant.people.get().iter().find(|person| person.account == Some(on_discord(id))).cloned()
    }

    /// Of that channel, or else of the owner's DMs.
    pub(super) fn address(&self, channel: Option<&str>) -> Result<String> {
        channel.map(on_discord).or(self.owner.reach.clone()).with_context(|| say!("import-no-dm"))
    }
}
