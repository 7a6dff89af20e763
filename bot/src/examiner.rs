//! The doctor's checks of the token and the intents. They need no gateway session.

use anyhow::Context;
use async_trait::async_trait;
use matins_assistant::{Check, Examiner};
use matins_config::{Config, say};

use crate::Application;

pub struct DiscordExaminer;

#[async_trait]
impl Examiner for DiscordExaminer {
    fn is_configured(&self, config: &Config) -> bool {
        crate::is_configured(config)
    }

    async fn examine(&self, config: &Config) -> Vec<Check> {
        let Some(token) = config.secrets.get(crate::TOKEN) else {
            return vec![Check::note("token", say!("serve-no-discord", path = config.home.secrets().display()))];
        };
        match Application::of(&token, config).await.and_then(|found| found.with_context(|| say!("discord-bad-token"))) {
            Ok(application) => vec![
                Check::of("token", Ok(say!("check-token", name = application.name()))),
                match application.reads_content() {
                    true => Check::of("intents", Ok(say!("check-intents"))),
                    false => Check::note("intents", say!("discord-no-content-intent")),
                },
            ],
            Err(error) => vec![Check::of("token", Err(error))],
        }
    }
}
