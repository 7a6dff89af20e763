//! What keeps Matins going unattended: a second route for alerts, a place for backups, and the service.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use matins_config::text::unique_key;
use matins_config::{Change, Severity, full_path, inherited, say};
use matins_outbox::{Card, Notice, Push};
use matins_scheduler::local_time;
use matins_store::Millis;
use url::Url;

use super::Setup;
use super::dialogue::Typing;
use crate::service::{self, Service};

/// Whoever knows the address can read the topic or post to it, so it is a secret.
const PUSH_ADDRESS: &str = "MATINS_PUSH_ADDRESS";

impl Setup {
    pub(super) async fn push(&self) -> Result<()> {
        let config = self.config()?;
        let names: Vec<_> = Push::all(&config)?.into_iter().map(|push| push.name).collect();
        let take = async |address: &str| self.try_route(address).await;
        let is_wanted = self.options.push.is_some();
        let sent = match inherited(PUSH_ADDRESS) {
            Some(address) => Some(take(&address).await?),
            None if is_wanted || names.is_empty() => {
                self.dialogue.ask(say!("setup-ask-push"), Typing::Hidden, take).await?
            }
            None => None,
        };
        let sentence = match sent {
            Some(name) => say!("setup-push-sent", name = name),
            None if is_wanted => bail!(say!("setup-push-missing", name = PUSH_ADDRESS)),
            None if names.is_empty() => say!("setup-push-none"),
            None => say!("setup-push-kept", names = names.join(", ")),
        };
        self.dialogue.tell("alerts", sentence)
    }

    /// Saves it if it takes a test alert, and gives its name.
    async fn try_route(&self, address: &str) -> Result<String> {
        let is_slack = Url::parse(address).is_ok_and(|url| url.host_str() == Some("hooks.slack.com"));
        let (stated, url) = (self.options.push.as_deref(), format!("${{{PUSH_ADDRESS}}}"));
        let mut change = Change::of(&self.home);
        let routes = change.config()?.settings.alerts.routes;
        change.secret(PUSH_ADDRESS, address)?;
        if !routes.iter().any(|route| route.url.as_ref() == Some(&url)) {
            let kind = stated.unwrap_or(if is_slack { "slack" } else { "ntfy" });
            change.prepend("alerts.routes", [("kind", kind.into()), ("url", url.into())])?;
        }
        let config = change.config()?;
        let push = Push::all(&config)?.into_iter().find(|push| push.settings.url.as_deref() == Some(address));
        let push = push.with_context(|| say!("setup-push-missing", name = PUSH_ADDRESS))?;
        if let Some(kind) = stated.or(is_slack.then_some("slack")).filter(|kind| *kind != push.name) {
            bail!(say!("setup-push-other-kind", name = push.name, kind = kind, path = self.home.settings().display()));
        }
        let card = Card {
            headline: say!("setup-push-headline"),
            source: say!("author-matins"),
            severity: Severity::Info,
            time: local_time(Millis::now(), &config.settings.timezone),
        };
        let sent = push.send(&Notice { card, text: say!("setup-push-text") }).await;
        sent.map_err(|error| anyhow!(say!("setup-push-failed", cause = error)))?;
        change.keep();
        Ok(push.name)
    }

    pub(super) async fn backup(&self) -> Result<()> {
        let usual = self.home.backups();
        if let Some(folder) = &self.options.backup_folder {
            let folder = full_path(&folder.to_string_lossy()).map_or_else(|| std::path::absolute(folder), Ok)?;
            self.try_folder(&folder)?;
        } else if self.config()?.settings.backup.folder.is_none() {
            let take = async |typed: &str| self.try_folder(&full_path(typed).context(say!("settings-bad-folder"))?);
            self.dialogue.ask(say!("setup-ask-backup", path = usual.display()), Typing::Shown, take).await?;
        }
        let folder = self.config()?.settings.backup.folder.unwrap_or(usual);
        self.dialogue.tell("backup", say!("setup-backup", path = folder.display()))
    }

    /// Saves it if a file can be written there.
    fn try_folder(&self, folder: &Path) -> Result<()> {
        let probe = folder.join(format!(".matins-{}", unique_key()));
        std::fs::create_dir_all(folder)
            .and_then(|()| std::fs::write(&probe, ""))
            .and_then(|()| std::fs::remove_file(&probe))
            .with_context(|| say!("setup-backup-unusable", path = folder.display()))?;
        let mut change = Change::of(&self.home);
        change.set("backup", "folder", &*folder.to_string_lossy())?;
        change.keep();
        Ok(())
    }

    pub(super) async fn service(&self) -> Result<()> {
        let take = async |typed: &str| match typed.to_lowercase().as_str() {
            "y" | "yes" => Ok(true),
            "n" | "no" => Ok(false),
            _ => bail!(say!("setup-yes-or-no")),
        };
        let is_wanted = !self.options.no_service
            && service::has_manager()
            && self.dialogue.ask(say!("setup-ask-service"), Typing::Shown, take).await?.unwrap_or(true);
        if is_wanted {
            let installed = service::change(&self.home, Service::Install { no_start: false }).await;
            installed.with_context(|| say!("setup-service-failed"))?;
        }
        self.dialogue.tell("service", if is_wanted { say!("setup-service-started") } else { say!("setup-no-service") })
    }
}
