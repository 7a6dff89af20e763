//! The data folder.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Context;

use crate::say;

#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    /// Finds the folder, creates it if need be, and closes it to other users.
    pub fn open() -> anyhow::Result<Self> {
        let path = match std::env::var_os("MATINS_HOME").filter(|path| !path.is_empty()) {
            Some(path) => std::path::absolute(path)?,
            None => dirs::data_dir().with_context(|| say!("home-unknown"))?.join("matins"),
        };
        fs::create_dir_all(&path)
            .and_then(|()| fs::set_permissions(&path, Permissions::from_mode(0o700)))
            .with_context(|| say!("home-unusable", path = path.display()))?;
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn settings(&self) -> PathBuf {
        self.0.join("matins.toml")
    }

    pub fn secrets(&self) -> PathBuf {
        self.0.join(".env")
    }

    pub fn database(&self) -> PathBuf {
        self.0.join("matins.db")
    }

    pub fn index(&self) -> PathBuf {
        self.0.join("index")
    }

    pub fn prompts(&self) -> PathBuf {
        self.0.join("prompts")
    }

    /// The user's own file of that name, or else the `shipped` text.
    pub fn prompt(&self, name: &str, shipped: &str) -> anyhow::Result<String> {
        Ok(crate::read_if_present(&self.prompts().join(name))?.unwrap_or_else(|| shipped.to_owned()))
    }

    pub fn wiki(&self) -> PathBuf {
        self.0.join("wiki")
    }

    pub fn mcp(&self) -> PathBuf {
        self.0.join("mcp.json")
    }

    pub fn skills(&self) -> PathBuf {
        self.0.join("skills")
    }

    pub fn workspaces(&self) -> PathBuf {
        self.0.join("workspace")
    }

    /// For files that last no longer than the process that holds the folder.
    pub fn scratch(&self) -> PathBuf {
        self.0.join("scratch")
    }

    pub fn ledger_head(&self) -> PathBuf {
        self.0.join("ledger-head")
    }

    pub fn lock(&self) -> PathBuf {
        self.0.join("matins.lock")
    }

    pub fn log(&self) -> PathBuf {
        self.0.join("matins.log")
    }

    pub fn chat_history(&self) -> PathBuf {
        self.0.join("chat-history")
    }

    pub fn jobs(&self) -> PathBuf {
        self.0.join("jobs")
    }

    pub fn watches(&self) -> PathBuf {
        self.0.join("watches")
    }

    /// What remedies have printed.
    pub fn logs(&self) -> PathBuf {
        self.0.join("logs")
    }

    pub fn backups(&self) -> PathBuf {
        self.0.join("backups")
    }

    /// What the supervisor knows of earlier starts.
    pub fn starts(&self) -> PathBuf {
        self.0.join("starts.json")
    }

    pub fn supervisor_lock(&self) -> PathBuf {
        self.0.join("supervisor.lock")
    }

    pub fn good_settings(&self) -> PathBuf {
        self.0.join(".last-good-settings")
    }

    /// The worktrees of running tasks, and what set-up commands have downloaded.
    pub fn dev(&self) -> PathBuf {
        self.0.join("dev")
    }

    /// Left by set-up, until the bot has sent its first DM.
    pub fn welcome_due(&self) -> PathBuf {
        self.0.join(".welcome-due")
    }

    pub fn teams(&self) -> PathBuf {
        self.0.join("teams")
    }

    /// Copies of what is kept elsewhere.
    pub fn cache(&self) -> PathBuf {
        self.0.join("cache")
    }

    pub fn browser_profile(&self) -> PathBuf {
        self.0.join("browser")
    }
}
