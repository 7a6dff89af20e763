//! The doctor's checks of the token and the intents. They need no gateway session.

use anyhow::anyhow;
use async_trait::async_trait;
use matins_assistant::{Check, Examiner};
use matins_config::{Config, say};
use serenity::all::CurrentApplicationInfo;

use crate::rest::RestError;

pub struct DiscordExaminer;

#[async_trait]
impl Examiner for DiscordExaminer {
    fn is_configured(&self, config: &Config) -> bool {
        crate::is_configured(config)
    }

    async fn examine(&self, config: &Config) -> Vec<Check> {
        if !crate::is_configured(config) {
            return vec![Check::note("token", say!("serve-no-discord", path = config.home.secrets().display()))];
        }
        let application = async {
            crate::rest_of(config)?.get::<CurrentApplicationInfo>("/oauth2/applications/@me").await.map_err(|error| {
                match error {
                    RestError::Refused { status: 401, .. } => anyhow!(say!("discord-bad-token")),
                    error => anyhow!(say!("check-discord-unreached", cause = error)),
                }
            })
        };
        match application.await {
            Ok(application) => vec![
                Check::of("token", Ok(say!("check-token", name = application.name))),
                match application.flags.is_some_and(|flags| flags.intersects(crate::CONTENT_INTENT)) {
                    true => Check::of("intents", Ok(say!("check-intents"))),
                    false => Check::note("intents", say!("discord-no-content-intent")),
                },
            ],
            Err(error) => vec![Check::of("token", Err(error))],
        }
    }
}
