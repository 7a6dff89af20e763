//! An incoming webhook raises an event.

use anyhow::Result;
use matins_connectors::{Knock, Rebuff};
use matins_store::PersonId;

use crate::Assistant;

impl Assistant {
    /// Gives how many jobs it has set off.
    pub async fn knock(&self, knock: &Knock<'_>) -> Result<Result<usize, Rebuff>> {
        let key = match self.ops.errands.admit_knock(knock) {
            Ok(key) => key,
            Err(rebuff) => return Ok(Err(rebuff)),
        };
        let event = format!("hook.{}", knock.name);
        self.ops.reload_jobs().await?;
        if self.ops.listeners(PersonId::OWNER, &event).is_empty() {
            return Ok(Err(Rebuff::Unheard));
        }
        let jobs = self.ops.emit_once(PersonId::OWNER, &event, &key, &String::from_utf8_lossy(knock.body)).await?;
        Ok(Some(jobs.len()).filter(|count| *count > 0).ok_or(Rebuff::Repeated))
    }
}
