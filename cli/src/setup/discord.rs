//! The bot: its token, its owner, its intent and its invitation.

use anyhow::{Context, Result, ensure};
use matins_bot::{API_URL, Application, TOKEN};
use matins_config::{Change, say};

use super::Setup;
use super::dialogue::Typing;

impl Setup {
    pub(super) async fn discord(&self) -> Result<()> {
        let tell = |sentence| self.dialogue.tell("discord", sentence);
        let application = if self.options.no_discord { None } else { self.application().await? };
        let Some(application) = application else { return tell(say!("setup-no-discord")) };
        std::fs::write(self.home.welcome_due(), "")?;
        tell(say!("setup-bot", name = application.name(), owner = application.owner_name()?))?;
        if !application.reads_content() {
            tell(say!("setup-no-intent", url = application.portal_url()))?;
        }
        tell(say!("setup-invite", url = application.invite_url()))
    }

    async fn application(&self) -> Result<Option<Application>> {
        if let Some(token) = self.config()?.secrets.get(TOKEN) {
            if let Some(application) = self.try_token(token.expose()).await? {
                return Ok(Some(application));
            }
            ensure!(self.dialogue.asks && matins_config::inherited(TOKEN).is_none(), say!("setup-token-refused"));
            self.dialogue.explain(&say!("setup-token-refused"));
        } else {
            ensure!(self.dialogue.asks, say!("setup-token-missing"));
            self.dialogue.explain(&say!("setup-token-how"));
        }
        let take = async |token: &str| self.try_token(token).await?.with_context(|| say!("setup-token-refused"));
        self.dialogue.ask(say!("setup-ask-token"), Typing::Hidden, take).await
    }

    /// Saves it, unless Discord refuses it.
    async fn try_token(&self, token: &str) -> Result<Option<Application>> {
        let Some(application) = Application::of(&token.into(), &self.config()?).await? else { return Ok(None) };
        let mut change = Change::of(&self.home);
        change.secret(TOKEN, token)?;
        change.inherit(API_URL)?;
        change.keep();
        Ok(Some(application))
    }
}
