//! How Matins is doing.

use std::time::Duration;

use anyhow::Result;
use matins_config::{say, span_text};
use matins_host::locked;
use matins_models::Choice;
use matins_rag::Skipped;
use matins_store::{Incident, MemoryCounts, Millis, Person};
use serde::{Deserialize, Serialize};

use crate::{Assistant, Caller};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Link {
    Off,
    Connecting,
    Connected,
    Reconnecting,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Presence {
    /// False when the data folder is held only for the length of a command.
    pub serving: bool,
    pub discord: Link,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Status {
    pub version: String,
    #[serde(flatten)]
    pub presence: Presence,
    pub console_url: Option<String>,
    pub model: Choice,
    pub memory: MemoryCounts,
    pub disk_bytes: u64,
    /// The one that searches use, then the one that is taking over from it, if any.
    pub embedders: Vec<String>,
    pub folder_problems: Vec<Skipped>,
    pub database_fault: Option<String>,
    pub settings_problem: Option<String>,
    pub lockdown: bool,
    pub has_passphrase: bool,
    /// Of skills and MCP servers.
    pub tool_problems: Vec<String>,
    pub open_runs: u64,
    pub open_questions: usize,
    /// The owner's, that no facts have been drawn from yet.
    pub unlearned_messages: u64,
    pub replies_waiting: u64,
    pub replies_refused: u64,
    #[serde(flatten)]
    pub night: matins_ops::Dashboard,
}

impl Assistant {
    pub fn set_discord(&self, link: Link) {
        locked(&self.presence).discord = link;
    }

    pub fn presence(&self) -> Presence {
        *locked(&self.presence)
    }

    pub fn is_locked_down(&self) -> bool {
        self.kit.is_locked()
    }

    pub fn is_healthy(&self) -> bool {
        self.store.fault().is_none()
    }

    /// It changes whenever anything is stored. `None` in the middle of a write.
    pub async fn revision(&self) -> Option<i64> {
        self.store.rows_written().await
    }

    pub async fn undelivered(&self, person: &Person) -> Result<Vec<String>> {
        self.ops.undelivered(person).await
    }

    /// Their own that are open, and those that closed since then. The latest first.
    pub async fn incidents(&self, person: &Person, since: Millis) -> Result<Vec<Incident>> {
        let mut all = [self.store.open_incidents().await?, self.store.incidents_closed_since(since).await?].concat();
        all.retain(|incident| incident.person == person.id);
        all.sort_by_key(|incident| (incident.closed_at.is_some(), std::cmp::Reverse(incident.opened_at)));
        Ok(all)
    }

    /// Which model answers, and why.
    pub async fn model_choice(&self) -> Choice {
        self.agent.models.choice().await
    }

    pub async fn status(&self, caller: Caller) -> Result<Status> {
        let owner = self.owner(caller)?;
        let (replies_waiting, replies_refused) = self.store.count_unsent_letters().await?;
        let mut folder_problems = self.memory.root_problems().await?;
        folder_problems
            .extend(self.wiki.problems(&owner).await?.into_iter().map(|(path, reason)| Skipped { path, reason }));
        let servers = self
            .agent
            .tools
            .problems()
            .into_iter()
            .map(|(name, cause)| format!("{}: {cause}", say!("mcp-unusable", name = name)));
        let skills = self
            .kit
            .skills()
            .await?
            .into_iter()
            .filter(|it| it.record.approved.is_some() && it.state() != matins_skills::SkillState::Approved);
        let console_url = self.console.borrow().clone();
        let tool_problems = servers.chain(skills.map(|it| say!("skills-changed", name = it.record.name))).collect();
        Ok(Status {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            presence: self.presence(),
            console_url,
            model: self.model_choice().await,
            memory: self.memory.counts().await?,
            disk_bytes: self.memory.disk_bytes().await?,
            embedders: self.memory.embedder_names(),
            folder_problems,
            database_fault: self.store.fault(),
            lockdown: self.kit.is_locked(),
            has_passphrase: self.kit.has_passphrase().await?,
            tool_problems,
            open_runs: self.store.count_open_runs(crate::turn::KIND).await?,
            open_questions: self.store.open_decisions(owner.id, None).await?.len(),
            unlearned_messages: self
                .store
                .unlearned()
                .await?
                .iter()
                .filter(|turns| turns.person == owner.id)
                .map(|turns| turns.messages)
                .sum(),
            settings_problem: Option::clone(&self.reloading.problem.get()),
            replies_waiting,
            replies_refused,
            night: self.ops.dashboard(&owner).await?,
        })
    }
}

impl Status {
    pub fn lines(&self) -> Vec<String> {
        let MemoryCounts { files, unread_files, passages, waiting_for_vectors } = self.memory;
        let discord = match self.presence.discord {
            Link::Off => say!("status-discord-off"),
            Link::Connecting => say!("status-discord-connecting"),
            Link::Connected => say!("status-discord-connected"),
            Link::Reconnecting => say!("status-discord-reconnecting"),
        };
        let lines = [
            Some(if self.presence.serving {
                say!(
                    "status-serving",
                    version = self.version,
                    uptime = span_text(Duration::from_secs(self.night.uptime_seconds.max(1)))
                )
            } else {
                say!("status-not-serving", version = self.version)
            }),
            Some(discord),
            Some(self.model.sentence.clone()),
            Some(say!(
                "status-memory",
                count = passages,
                files = files,
                megabytes = self.disk_bytes.div_ceil(1_000_000)
            )),
            Some(
                self.embedders
                    .first()
                    .map_or_else(|| say!("status-no-embedder"), |name| say!("status-embedder", name = name)),
            ),
            self.embedders.get(1).map(|name| say!("status-next-embedder", name = name)),
            (unread_files > 0).then(|| say!("status-unread-files", count = unread_files)),
            self.database_fault.as_ref().map(|cause| say!("status-database-fault", cause = cause)),
            (waiting_for_vectors > 0).then(|| say!("status-embedding", count = waiting_for_vectors)),
            (self.open_runs > 0).then(|| say!("status-open-runs", count = self.open_runs)),
            self.settings_problem.clone(),
            self.lockdown.then(|| say!("lockdown-on")),
            (self.open_questions > 0).then(|| say!("status-open-questions", count = self.open_questions)),
            (self.unlearned_messages > 0).then(|| say!("status-unlearned", count = self.unlearned_messages)),
            (self.replies_waiting > 0).then(|| say!("status-replies-waiting", count = self.replies_waiting)),
            (self.replies_refused > 0).then(|| say!("status-replies-refused", count = self.replies_refused)),
        ];
        let folders = self.folder_problems.iter().map(|problem| format!("{}: {}", problem.path, problem.reason));
        lines
            .into_iter()
            .flatten()
            .chain(self.night.lines())
            .chain(folders)
            .chain(self.tool_problems.iter().cloned())
            .collect()
    }
}
