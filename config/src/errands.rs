//! `[[calendars]]`, `[[mail]]`, `[[notes]]`, `[home]`, `[browser]`, `[weather]` and `[webhooks]`.
//!
//! An address, a user, a password or a token may hold `${NAME}`, which stands for a secret.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use url::{Origin, Url};

use crate::{Settings, Span};

/// Something of one person's, which they may share with the household.
pub trait Account {
    /// By their number.
    fn person(&self) -> i64;
    fn is_shared(&self) -> bool;
}

macro_rules! accounts {
    ($($(#[$doc:meta])* $name:ident { $($fields:tt)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($fields)*
            /// Whose it is, by their number in `matins people`. By default, the owner's.
            person: Option<i64>,
            /// Whether the household may use it too.
            #[serde(default)]
            shared: bool,
        }

        impl Account for $name {
            fn person(&self) -> i64 {
                self.person.unwrap_or(1)
            }

            fn is_shared(&self) -> bool {
                self.shared
            }
        }
    )*};
}

accounts! {
    CalendarSettings {
        /// CalDAV, an ICS feed or a file's path.
        pub url: String,
        pub name: Option<String>,
        pub user: Option<String>,
        pub password: Option<String>,
    }
    MailSettings {
        pub address: String,
        /// imaps://HOST, or imap://HOST for STARTTLS.
        #[schemars(with = "String")]
        pub imap: Url,
        /// smtps://HOST, or smtp://HOST:587 for STARTTLS. Without one, nothing is sent.
        #[schemars(with = "Option<String>")]
        pub smtp: Option<Url>,
        /// By default, the address.
        pub user: Option<String>,
        pub password: String,
        /// Between looks for new mail, while a job waits for it.
        pub every: Option<Span>,
    }
    NotesSettings {
        #[serde(deserialize_with = "crate::fields::folder")]
        pub folder: Option<PathBuf>,
    }
    /// Home Assistant.
    HomeSettings {
        #[schemars(with = "String")]
        pub url: Url,
        pub token: String,
        /// Without it, devices are only read.
        #[serde(default)]
        pub control: bool,
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BrowserSettings {
    /// The only ones that it reaches, with any request.
    #[serde(deserialize_with = "crate::fields::origins_or_sockets")]
    #[schemars(with = "Vec<String>")]
    pub origins: Vec<Origin>,
    /// By default, Chromium or Chrome is looked for.
    pub program: Option<PathBuf>,
    /// After which it closes.
    pub idle: Option<Span>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WeatherSettings {
    /// A town, as "Springfield, Illinois", or "LATITUDE, LONGITUDE".
    pub place: String,
    #[serde(default)]
    pub fahrenheit: bool,
    /// An Open-Meteo server of your own.
    #[schemars(with = "Option<String>")]
    pub url: Option<Url>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WebhookSettings {
    /// By name, the address that it posts to.
    pub outgoing: BTreeMap<String, String>,
    /// By name, its token, which is also the key of its signature.
    pub incoming: BTreeMap<String, String>,
}

impl Settings {
    /// Those that are set up, in the words that a model is told.
    pub fn errands(&self) -> impl Iterator<Item = &'static str> {
        let all = [
            ("calendar", !self.calendars.is_empty()),
            ("mail", !self.mail.is_empty()),
            ("notes", !self.notes.is_empty()),
            ("home", self.home.is_some()),
            ("browser", self.browser.is_some()),
            ("weather", self.weather.is_some()),
            ("webhook", !self.webhooks.outgoing.is_empty()),
        ];
        all.into_iter().filter_map(|(name, is_on)| is_on.then_some(name))
    }
}
