//! What each person chooses for themselves.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::tz::TimeZone;
use matins_config::text::unique_key;
use matins_config::{language_tag, say};
use matins_outbox::Block;
use matins_store::{Person, Profile, Speech, Verbosity};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::forget::expiry;
use crate::questions::{Asking, CANCEL, Matter, choice};
use crate::{Assistant, Caller, Report};

const LONGEST_ADDRESS: usize = 60;
const MOST_DAYS: u32 = 36_500;

/// As typed. What is left out stays as it is, and "default" gives up a choice.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProfileEdit {
    pub address: Option<String>,
    pub language: Option<String>,
    pub timezone: Option<String>,
    pub verbosity: Option<String>,
    pub keep: Option<String>,
    #[serde(default)]
    pub voice: Option<String>,
}

/// Sets `field` from what was typed, if anything was.
pub(crate) fn set<T>(field: &mut Option<T>, typed: Option<&String>, read: impl Fn(&str) -> Result<T>) -> Result<()> {
    if let Some(typed) = typed.map(|typed| typed.trim()) {
        *field = if typed.is_empty() || typed.eq_ignore_ascii_case("default") { None } else { Some(read(typed)?) };
    }
    Ok(())
}

/// One of an enum's names, in any case.
pub(crate) fn named<T: for<'de> Deserialize<'de>>(typed: &str) -> Option<T> {
    T::deserialize(json!(typed.to_lowercase())).ok()
}

impl ProfileEdit {
    fn apply(&self, mut profile: Profile) -> Result<Profile> {
        set(&mut profile.address, self.address.as_ref(), |typed| {
            ensure!(typed.chars().count() <= LONGEST_ADDRESS, say!("profile-bad-address", limit = LONGEST_ADDRESS));
            Ok(typed.to_owned())
        })?;
        set(&mut profile.language, self.language.as_ref(), |typed| {
            language_tag(typed).with_context(|| say!("profile-bad-language"))
        })?;
        set(&mut profile.timezone, self.timezone.as_ref(), |typed| {
            let zone = TimeZone::get(&typed.replace(' ', "_")).ok();
            zone.as_ref().and_then(TimeZone::iana_name).map(str::to_owned).with_context(|| say!("profile-bad-timezone"))
        })?;
        set(&mut profile.verbosity, self.verbosity.as_ref(), |typed| {
            named(typed).with_context(|| say!("profile-bad-verbosity"))
        })?;
        set(&mut profile.voice, self.voice.as_ref(), |typed| named(typed).with_context(|| say!("profile-bad-voice")))?;
        let keep = self.keep.as_ref().map(|typed| typed.to_lowercase().replace("forever", ""));
        set(&mut profile.keep_days, keep.as_ref(), |typed| {
            let days = typed.trim_end_matches(['d', 'a', 'y', 's', ' ']).parse().ok();
            days.filter(|days| (1..=MOST_DAYS).contains(days)).with_context(|| say!("profile-bad-keep"))
        })?;
        Ok(profile)
    }
}

impl Assistant {
    /// If any of it is bad, nothing changes. A keeping time that would remove conversations at once is asked about
    /// first.
    pub(crate) async fn edit_profile(&self, person: &Person, edit: ProfileEdit) -> Result<Report> {
        let mut profile = edit.apply(person.profile.clone())?;
        let mut questions = Vec::new();
        if let Some(days) = profile.keep_days.filter(|days| Some(*days) != person.profile.keep_days) {
            let count = self.store.sent_before(person.id, expiry(days), u32::MAX).await?.len();
            if count > 0 {
                profile.keep_days = person.profile.keep_days;
                let asking = Asking {
                    key: unique_key(),
                    matter: Matter::Keep(days),
                    blocks: vec![Block::Sentence(say!("profile-keep-ask", count = count, days = days))],
                    choices: vec![choice("remove", say!("button-remove")), choice(CANCEL, say!("button-cancel"))],
                    lasts: Some(Duration::from_secs(15 * 60)),
                    destination: None,
                    parent: None,
                };
                questions.push(self.put_question(person, asking).await?);
            }
        }
        self.save_profile(person, &profile).await?;

        let person = self.person(Caller::Known(person.id))?;
        let verbosity = json!(profile.verbosity.unwrap_or(Verbosity::Normal));
        let lines = [
            say!("profile-address", value = profile.address.as_ref().unwrap_or(&person.name)),
            say!("profile-language", value = profile.language.clone().unwrap_or_else(|| say!("profile-any-language"))),
            say!("profile-timezone", value = self.zone(&person).iana_name().unwrap_or("UTC")),
            say!("profile-verbosity", value = verbosity.as_str().unwrap_or_default()),
            match profile.voice.unwrap_or(Speech::Text) {
                Speech::Text => say!("profile-text"),
                Speech::WhenSpokenTo => say!("profile-when-spoken-to"),
                Speech::Always => say!("profile-always-spoken"),
            },
            profile.keep_days.map_or_else(|| say!("profile-keep-forever"), |days| say!("profile-keep", count = days)),
        ];
        Ok(Report { questions, ..Report::of(lines.map(Block::Sentence).into(), json!(profile)) })
    }

    pub(crate) async fn settle_keeping(&self, person: &Person, days: u32) -> Result<String> {
        self.save_profile(person, &Profile { keep_days: Some(days), ..person.profile.clone() }).await?;
        self.expire_conversations().await?;
        Ok(say!("profile-keep", count = days))
    }

    pub(crate) async fn save_profile(&self, person: &Person, profile: &Profile) -> Result<()> {
        let _administering = self.administering.lock().await;
        self.store.update_person(person.id, None, None, Some(profile)).await?;
        self.people.set(self.store.people().await?);
        Ok(())
    }
}
