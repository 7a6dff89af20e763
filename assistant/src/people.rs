//! Who is asking, and what they may do.

use anyhow::{Context, Result, bail, ensure};
use matins_config::say;
use matins_ops::Retraction;
use matins_outbox::Block;
use matins_store::{Person, PersonId, Standing};
use serde_json::json;

use crate::{Assistant, Command, Report};

/// What they may do is looked up at each use, so a revocation holds at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caller {
    Known(PersonId),
    Stranger,
}

impl Caller {
    pub const OWNER: Self = Self::Known(PersonId::OWNER);
}

impl Assistant {
    /// The owner first.
    pub fn paired(&self) -> Vec<Person> {
        self.people.get().iter().filter(|person| person.role.is_some()).cloned().collect()
    }

    pub fn caller_with(&self, account: &str) -> Caller {
        let people = self.people.get();
        let known = people.iter().find(|person| person.role.is_some() && person.account.as_deref() == Some(account));
        known.map_or(Caller::Stranger, |person| Caller::Known(person.id))
    }

    /// An error, worded for them, if they may not use Matins.
    pub fn person(&self, caller: Caller) -> Result<Person> {
        let people = self.people.get();
        let known = people.iter().find(|person| person.role.is_some() && caller == Caller::Known(person.id));
        known.cloned().with_context(|| say!("not-paired"))
    }

    pub fn owner(&self, caller: Caller) -> Result<Person> {
        let person = self.person(caller)?;
        ensure!(person.role == Some(Standing::Owner), say!("owner-only"));
        Ok(person)
    }

    /// Notes what a face has learned of someone: what they are called, and where they can be reached in private.
    pub async fn meet(&self, caller: Caller, name: Option<&str>, reach: Option<&str>) -> Result<()> {
        let person = self.person(caller)?;
        if name.is_some_and(|name| name != person.name) || reach.is_some() && reach != person.reach.as_deref() {
            let _administering = self.administering.lock().await;
            self.store.update_person(person.id, name, reach, None).await?;
            self.people.set(self.store.people().await?);
        }
        Ok(())
    }

    pub(crate) async fn list_people(&self, caller: Caller) -> Result<Report> {
        let (zone, people) = (self.zone(&self.owner(caller)?), self.paired());
        let entry = |it: &Person| json!({ "id": it.id, "name": it.name, "role": it.role, "account": it.account });
        let mut report = Report::of(Vec::new(), people.iter().map(entry).collect());
        for person in &people {
            let (name, role) = (&person.name, role_name(person.role));
            report.blocks.push(Block::Sentence(match &person.account {
                Some(account) => say!(
                    "people-entry",
                    id = person.id,
                    name = name,
                    role = role,
                    account = account,
                    date = person.paired_at.date(&zone)
                ),
                None => say!("people-owner", id = person.id, name = name),
            }));
            if person.role != Some(Standing::Owner) {
                report.offer(
                    say!("button-revoke", name = name),
                    Command::SetRole { person: person.id.to_string(), role: None },
                );
            }
        }
        Ok(report)
    }

    /// By id or by name.
    pub(crate) fn person_named(&self, named: &str) -> Result<Person> {
        let (people, named) = (self.paired(), named.trim().to_lowercase());
        let by_id = people.iter().find(|person| person.id.to_string() == named);
        let by_name: Vec<_> = people.iter().filter(|person| person.name.to_lowercase() == named).collect();
        match (by_id, &by_name[..]) {
            (Some(person), _) | (None, &[person]) => Ok(person.clone()),
            (None, []) => bail!(say!("people-unknown")),
            (None, _) => bail!(say!("people-ambiguous")),
        }
    }

    pub(crate) async fn set_role(&self, caller: Caller, named: &str, role: Option<Standing>) -> Result<Report> {
        self.owner(caller)?;
        let person = &self.person_named(named)?;
        ensure!(person.role != Some(Standing::Owner) && role != Some(Standing::Owner), say!("people-one-owner"));
        let administering = self.administering.lock().await;
        self.ops.retract(Retraction::Role(person.id, role)).await?;
        self.store.set_role(person.id, role).await?;
        self.people_changed().await?;
        drop(administering);
        if role.is_none() {
            self.change_passes(|all| all.retain(|pass| pass.person != person.id)).await?;
        }
        if role > person.role || role.is_none() {
            // What they have under way was begun with rights that they no longer have.
            for run in self.store.open_runs_for(person.id).await? {
                self.engine.stop(run).await?;
            }
        }
        Ok(Report::saying(match role {
            Some(_) => say!("people-role-set", name = person.name, role = role_name(role)),
            None => say!("people-revoked", name = person.name),
        }))
    }

    pub(crate) async fn people_changed(&self) -> Result<()> {
        self.people.set(self.store.people().await?);
        self.wiki.follow_household().await
    }

    pub fn zone(&self, person: &Person) -> jiff::tz::TimeZone {
        person.zone(&self.config.get().settings.timezone)
    }
}

pub(crate) fn role_name(role: Option<Standing>) -> String {
    match role {
        Some(Standing::Owner) => say!("author-owner"),
        Some(Standing::Family) => say!("role-family"),
        Some(Standing::Guest) | None => say!("role-guest"),
    }
}

/// A role that someone can be given.
pub fn role_named(typed: &str) -> Result<Standing> {
    crate::profile::named(typed.trim()).filter(|role| *role != Standing::Owner).with_context(|| say!("people-bad-role"))
}
