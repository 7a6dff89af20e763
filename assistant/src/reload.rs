//! Edits to the settings, the secrets and the prompts apply while Matins runs. A bad one changes nothing.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use matins_agent::Prompts;
use matins_config::{Config, Home, Live, say};
use tokio::sync::Mutex;

use crate::{Assistant, Caller};

/// An editor empties a file for a moment while it saves, and an empty one is valid.
const SAVING: Duration = Duration::from_millis(150);

type Stamps = Vec<Option<(u64, SystemTime)>>;

pub(crate) struct Reloading {
    seen: Mutex<Stamps>,
    /// Why the files are not in force as they stand.
    pub problem: Live<Option<String>>,
}

impl Reloading {
    pub(crate) fn new(home: &Home) -> Self {
        Self { seen: Mutex::new(stamps(home)), problem: Live::default() }
    }
}

fn stamps(home: &Home) -> Stamps {
    let prompts = std::fs::read_dir(home.prompts()).into_iter().flatten().flatten().map(|entry| entry.path());
    let stamp = |path| std::fs::metadata(path).ok().and_then(|file| Some((file.len(), file.modified().ok()?)));
    [home.settings(), home.secrets(), home.mcp()].into_iter().chain(prompts).map(stamp).collect()
}

impl Assistant {
    /// The settings in force, after any edit has been looked at.
    pub async fn config(&self) -> Arc<Config> {
        let (mut seen, home) = (self.reloading.seen.lock().await, self.config.get().home.clone());
        let mut changed = false;
        while let now = stamps(&home)
            && now != *seen
        {
            (*seen, changed) = (now, true);
            tokio::time::sleep(SAVING).await;
        }
        if changed {
            let problem = self
                .reload(home)
                .unwrap_or_else(|error| Some(say!("settings-kept", cause = matins_config::without_quotation(&error))));
            match &problem {
                Some(problem) => self.report_settings(problem).await,
                None => tracing::info!("the settings were read again"),
            }
            self.reloading.problem.set(problem);
            self.notice_learnable();
        }
        self.config.get()
    }

    /// For a start with other settings than those in the files.
    pub async fn reread_settings(&self) {
        self.reloading.seen.lock().await.clear();
    }

    /// Says so if some of it has to wait for a restart.
    fn reload(&self, home: Home) -> Result<Option<String>> {
        let config = Config::load(home)?;
        let prompts = Prompts::load(&config)?;
        matins_ops::check_settings(&config)?;
        self.agent.models.reconfigure(&config)?;
        let waits = config.settings.embedder != self.config.get().settings.embedder;
        let _ = config.keep_as_good();
        self.prompts.set(prompts);
        self.config.set(config);
        Ok(waits.then(|| say!("settings-need-restart")))
    }

    async fn report_settings(&self, problem: &str) {
        tracing::warn!("{problem}");
        if let Ok(owner) = self.owner(Caller::OWNER)
            && let Err(error) = self.tell_in_private(&owner, problem.to_owned()).await
        {
            self.note_failure("the settings", &error);
        }
    }
}
