//! What the services share: whose each account is, and the doctor's look at them all.

use std::sync::Arc;

use anyhow::{Result, ensure};
use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use matins_config::{Account, Config, Live};
use matins_skills::{CallContext, Realm};
use matins_store::{Audience, Person, PersonId, Store};

use crate::breaker::Breakers;

pub struct Errands {
    pub(crate) config: Live<Config>,
    pub(crate) store: Store,
    pub(crate) breakers: Breakers,
    pub(crate) browser: crate::browser::Browser,
    /// Held while a mail is sent.
    pub(crate) sending: tokio::sync::Mutex<()>,
    pub(crate) knocks: crate::webhooks::Knocks,
}

/// Those that the person may use, their own first.
pub(crate) fn usable<'a, T: Account>(accounts: impl IntoIterator<Item = &'a T>, person: &Person) -> Vec<&'a T> {
    let mut usable = Vec::from_iter(
        accounts.into_iter().filter(|it| it.person() == person.id.0 || it.is_shared() && person.is_household()),
    );
    usable.sort_by_key(|account| account.person() != person.id.0);
    usable
}

impl Errands {
    pub fn new(config: Live<Config>, store: Store) -> Arc<Self> {
        Arc::new(Self {
            config,
            store,
            breakers: Default::default(),
            browser: Default::default(),
            knocks: Default::default(),
            sending: Default::default(),
        })
    }

    /// Whether there is anything of theirs to be briefed on.
    pub fn serves(&self, person: &Person) -> bool {
        let settings = &self.config.get().settings;
        !usable(&settings.calendars, person).is_empty()
            || !usable(&settings.mail, person).is_empty()
            || settings.weather.is_some() && person.id == PersonId::OWNER
    }

    /// Tries each that is set up. Gives its kind, and what was found.
    pub async fn examine(&self) -> Vec<(&'static str, Result<String>)> {
        self.breakers.reset();
        let settings = &self.config.get().settings;
        let mut checks = Vec::<(_, BoxFuture<'_, _>)>::new();
        checks.extend(settings.calendars.iter().map(|it| ("calendar", self.examine_calendar(it).boxed())));
        checks.extend(settings.mail.iter().map(|it| ("mail", self.examine_mail(it).boxed())));
        checks.extend(settings.notes.iter().map(|it| ("notes", async { crate::notes::examine(it) }.boxed())));
        checks.extend(settings.home.iter().map(|it| ("home", self.examine_home(it).boxed())));
        checks.extend(settings.browser.iter().map(|it| ("browser", crate::browser::examine(it).boxed())));
        checks.extend(
            settings
                .weather
                .iter()
                .map(|_| ("weather", self.forecast(None, 1).map(|days| Ok(days?.join(" "))).boxed())),
        );
        let has_hooks = !settings.webhooks.incoming.is_empty() || !settings.webhooks.outgoing.is_empty();
        checks.extend(has_hooks.then(|| ("webhooks", async { self.examine_webhooks() }.boxed())));
        let (kinds, work): (Vec<_>, Vec<_>) = checks.into_iter().unzip();
        kinds.into_iter().zip(join_all(work).await).collect()
    }

    /// Of a call that uses these accounts.
    pub(crate) async fn realm<T: Account>(&self, accounts: &[&T], context: &CallContext<'_>) -> Result<Realm> {
        ensure!(!accounts.is_empty(), "This person has no such account set up.");
        let household = self.household().await?;
        let is_open =
            context.is_private() || household.admits(context.readers) && accounts.iter().all(|it| it.is_shared());
        Ok(if is_open { Realm::Web } else { Realm::Account })
    }

    pub(crate) fn filled(&self, text: &str) -> Result<String> {
        self.config.get().secrets.expanded(text)
    }

    pub(crate) async fn household(&self) -> Result<Audience> {
        Ok(Audience::people(self.store.people().await?.iter().filter(|it| it.is_household()).map(|it| it.id)))
    }
}
