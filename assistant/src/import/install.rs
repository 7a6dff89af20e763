//! Stores one thing, so that it is private and does nothing until the owner says so.

use anyhow::{Context, Result, ensure};
use matins_config::{Change, read_if_present, replace, say};
use matins_import::{Job, Kind, Statement, Thing};
use matins_ops::JobDraft;
use matins_store::{Channel, Fact, FactKind, Millis, Origin, PersonId, Provenance};
use serde_json::{Value, json};

use super::{Importing, on_discord};

impl Importing<'_> {
    pub(super) async fn install(&self, name: &str, thing: Thing) -> Result<()> {
        let (assistant, home) = (self.assistant, self.assistant.config.get().home.clone());
        match thing {
            Thing::Person(id) => self.add_person(&id, name).await?,
            Thing::Facts(person, facts) => self.keep_facts(person, facts).await?,
            // They hold other people's words and what was read on the web.
            Thing::Notes(messages) | Thing::Transcripts(messages) => {
                let provenance = Provenance { origin: Origin::Outside, ..Provenance::owners() };
                for message in messages {
                    assistant.memory.overhear(message, &provenance).await?;
                }
            }
            Thing::Persona(channel, text) => {
                let (address, _administering) =
                    (self.address(channel.as_deref())?, assistant.administering.lock().await);
                let channel = Channel { persona: Some(text), ..assistant.channel(&address, None) };
                assistant.save_channel(&address, &channel).await?;
            }
            Thing::Team(text) => replace(&home.teams().join(format!("{name}.toml")), &text)?,
            Thing::Skill(folder) => {
                for added in assistant.kit.add_skills(&folder.canonicalize()?.to_string_lossy(), None).await? {
                    added?;
                }
            }
            Thing::Server(server) => {
                let ((mut file, key), mut entry) = (self.servers()?, json!(server));
                let unset = [json!(null), json!([]), json!({})];
                entry.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, value| !unset.contains(value)));
                file[key][name] = entry;
                replace(&home.mcp(), &format!("{file:#}\n"))?;
            }
            Thing::Job(job) => self.add_job(name, job).await?,
            Thing::Secret(value) => {
                let mut change = Change::of(&home);
                change.secret(name, &value)?;
                change.keep();
            }
        }
        Ok(())
    }

    /// With no role, like someone who was revoked: their memory is theirs once the owner pairs them.
    async fn add_person(&self, id: &str, name: &str) -> Result<()> {
        let (store, _administering) = (&self.assistant.store, self.assistant.administering.lock().await);
        if self.person(id).is_none() {
            store.pair(&on_discord(id), name, "", "person", None).await?;
        }
        self.assistant.people_changed().await
    }

    async fn keep_facts(&self, person: Option<String>, facts: Vec<Statement>) -> Result<()> {
        let person =
            person.map_or(Some(self.owner.clone()), |id| self.person(&id)).with_context(|| say!("people-unknown"))?;
        let origin = if person.id == PersonId::OWNER { Origin::Household } else { Origin::Outside };
        let provenance = Provenance { origin, ..Provenance::household(person.alone()) };
        let fact = |Statement { text, kind, topic, since }| {
            let kind = match kind {
                Kind::Fact => FactKind::Fact,
                Kind::Preference => FactKind::Preference,
                Kind::Correction => FactKind::Correction,
                Kind::Plan => FactKind::Plan,
            };
            let stated = Fact::stated(person.id, kind, &text, provenance.clone());
            let since = since.map_or(stated.since, |time| Millis(time.as_millisecond()).min(stated.since));
            // As reviewed, so that importing calls no model.
            Fact { topic, since, reviewed: true, ..stated }
        };
        self.assistant.wiki.keep_all(facts.into_iter().map(fact).collect()).await
    }

    /// Its file holds it back until the pause is stored, where `jobs resume` can lift it.
    async fn add_job(&self, name: &str, Job { mut fields, .. }: Job) -> Result<()> {
        let (Self { assistant, owner, .. }, unpaused) = (self, toml::to_string(&fields)?);
        fields.insert("paused".to_owned(), json!(true));
        assistant.ops.add_job(owner, JobDraft { name: Some(name.to_owned()), when: None, fields }).await?;
        assistant.store.pause_job(name, true).await?;
        if assistant.store.job_state(name).await?.paused {
            replace(&assistant.config.get().home.jobs().join(format!("{name}.toml")), &unpaused)?;
        }
        assistant.ops.reload_jobs().await
    }

    /// `mcp.json` as it is written, and the key that its servers are under.
    pub(super) fn servers(&self) -> Result<(Value, &'static str)> {
        let text = read_if_present(&self.assistant.config.get().home.mcp())?.filter(|text| !text.trim().is_empty());
        let file: Value =
            text.map_or(json!({ "mcpServers": {} }), |text| serde_json::from_str(&text).unwrap_or_default());
        let key = if file.get("servers").is_some() { "servers" } else { "mcpServers" };
        ensure!(file[key].is_object(), say!("import-bad-mcp"));
        Ok((file, key))
    }
}
