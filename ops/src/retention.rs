//! Letting go of old output, records and logs.

use anyhow::Result;
use matins_config::{DAY, say};
use matins_scheduler::Timing;
use matins_store::Millis;

use crate::{Action, Ops, Sheet};

const OUTPUT_DAYS: u32 = 30;
const RECORD_DAYS: u32 = 90;
const LOG_BYTES: u64 = 1 << 20;

impl Ops {
    pub async fn retire(&self) -> Result<Sheet> {
        let (now, home) = (Millis::now(), self.config.get().home.clone());
        let (outputs, mut rows) =
            self.store.retire_records(now.minus(OUTPUT_DAYS * DAY), now.minus(RECORD_DAYS * DAY)).await?;
        for job in self.roster.jobs.get().values() {
            let is_spent = matches!(job.entry.timing, Some(Timing::At(time)) if now.since(time) > OUTPUT_DAYS * DAY);
            if let Action::Remind(reminder) = &job.action
                && is_spent
                && self.store.count_open_slots(job.name()).await? == 0
            {
                self.store.remove_reminder(reminder.id).await?;
                rows += 1;
            }
        }
        self.rebuild_jobs().await?;
        let logs = std::fs::read_dir(home.logs())
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .chain([home.log()]);
        let mut cut = 0;
        for log in logs.filter(|log| log.metadata().is_ok_and(|file| file.len() > LOG_BYTES)) {
            // In place, since a service may have it open.
            std::fs::write(&log, matins_host::tail(&log, LOG_BYTES / 2)?)?;
            cut += 1;
        }
        Ok(Sheet::saying(say!("retention-done", outputs = outputs, rows = rows, logs = cut)))
    }
}
