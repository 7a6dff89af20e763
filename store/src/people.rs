//! The people who may use Matins, and how each channel is set up.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;

use crate::{Audience, Millis, PersonId, Store};

/// Most trusted first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(rename_all = "lowercase")]
pub enum Standing {
    Owner,
    Family,
    Guest,
}

#[derive(Clone, Debug, Serialize, Deserialize, sqlx::FromRow)]
pub struct Person {
    pub id: PersonId,
    pub name: String,
    /// `None` once they are revoked.
    pub role: Option<Standing>,
    pub account: Option<String>,
    /// The address of a conversation that only they can read.
    pub reach: Option<String>,
    /// Theirs in the wiki.
    pub folder: String,
    pub paired_at: Millis,
    #[sqlx(json)]
    pub profile: Profile,
}

/// What a person has chosen. Whatever is `None` follows the settings.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Profile {
    pub address: Option<String>,
    pub language: Option<String>,
    pub timezone: Option<String>,
    pub verbosity: Option<Verbosity>,
    /// For how many days their conversations are kept.
    pub keep_days: Option<u32>,
    pub voice: Option<Speech>,
}

/// When a reply also comes as a voice message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Speech {
    #[serde(alias = "never", alias = "off")]
    Text,
    #[serde(alias = "when spoken to", alias = "voice")]
    WhenSpokenTo,
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verbosity {
    Brief,
    Normal,
    Detailed,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, sqlx::FromRow)]
pub struct Channel {
    pub persona: Option<String>,
    pub model: Option<String>,
    pub answers: Option<Answers>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(rename_all = "lowercase")]
pub enum Answers {
    Mentions,
    Always,
    Never,
}

impl Person {
    pub fn alone(&self) -> Audience {
        Audience::person(self.id)
    }

    pub fn is_household(&self) -> bool {
        matches!(self.role, Some(Standing::Owner | Standing::Family))
    }

    pub fn zone(&self, usual: &jiff::tz::TimeZone) -> jiff::tz::TimeZone {
        let own = self.profile.timezone.as_deref().and_then(|name| jiff::tz::TimeZone::get(name).ok());
        own.unwrap_or_else(|| usual.clone())
    }
}

impl Store {
    /// The revoked too.
    pub async fn people(&self) -> Result<Vec<Person>> {
        Ok(sqlx::query_as("SELECT * FROM people ORDER BY id").fetch_all(&self.readers).await?)
    }

    /// Someone who was paired before gets their id back, and with it their memory.
    pub async fn pair(
        &self,
        account: &str,
        name: &str,
        reach: &str,
        folder: &str,
        role: Option<Standing>,
    ) -> Result<PersonId> {
        let query = sqlx::query_scalar(
            "INSERT INTO people (account, name, reach, role, paired_at, folder)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6 || '-' || (SELECT max(id) + 1 FROM people))
             ON CONFLICT (account) DO UPDATE SET name = ?2, reach = ?3, role = ?4, paired_at = ?5 RETURNING id",
        );
        let query = query.bind(account).bind(name).bind(reach).bind(role).bind(Millis::now()).bind(folder);
        Ok(query.fetch_one(&self.writer).await?)
    }

    pub async fn set_role(&self, id: PersonId, role: Option<Standing>) -> Result<()> {
        self.write_durably(sqlx::query("UPDATE people SET role = ? WHERE id = ?").bind(role).bind(id)).await
    }

    /// Leaves as it is whichever is `None`.
    pub async fn update_person(
        &self,
        id: PersonId,
        name: Option<&str>,
        reach: Option<&str>,
        profile: Option<&Profile>,
    ) -> Result<()> {
        let query = sqlx::query(
            "UPDATE people SET name = coalesce(?, name), reach = coalesce(?, reach), profile = coalesce(?, profile)
             WHERE id = ?",
        );
        query.bind(name).bind(reach).bind(profile.map(Json)).bind(id).execute(&self.writer).await?;
        Ok(())
    }

    pub async fn channels(&self) -> Result<Vec<(String, Channel)>> {
        let query = sqlx::query_as("SELECT address, persona, model, answers FROM channels");
        let rows: Vec<(String, _, _, _)> = query.fetch_all(&self.readers).await?;
        Ok(rows.into_iter().map(|(at, persona, model, answers)| (at, Channel { persona, model, answers })).collect())
    }

    pub async fn save_channel(&self, address: &str, channel: &Channel) -> Result<()> {
        let query = sqlx::query("INSERT OR REPLACE INTO channels VALUES (?, ?, ?, ?)").bind(address);
        query.bind(&channel.persona).bind(&channel.model).bind(channel.answers).execute(&self.writer).await?;
        Ok(())
    }
}
