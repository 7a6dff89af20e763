//! The status in Prometheus's text format.

use anyhow::Result;
use matins_assistant::Link;

use crate::visit::Visit;

pub(crate) async fn text(visit: &Visit) -> Result<String> {
    let it = visit.assistant.status(visit.caller()).await?;
    let gauges = [
        ("uptime_seconds", "Since the worker started", it.night.uptime_seconds),
        ("discord_connected", "1 while the gateway is connected", u64::from(it.presence.discord == Link::Connected)),
        ("lockdown", "1 during a lockdown", u64::from(it.lockdown)),
        ("open_turns", "Messages that are being answered", it.open_runs),
        ("open_questions", "Questions that wait for the owner", it.open_questions as u64),
        ("replies_waiting", "Replies that are not delivered yet", it.replies_waiting),
        ("replies_refused", "Replies that could not be delivered", it.replies_refused),
        ("passages", "Passages in memory", it.memory.passages),
        ("passages_unembedded", "Passages that wait for their vectors", it.memory.waiting_for_vectors),
        ("disk_bytes", "Size of the data folder", it.disk_bytes),
        ("jobs", "The owner's jobs", it.night.jobs as u64),
        ("jobs_paused", "Those that are paused or resting", it.night.paused_jobs as u64),
        ("open_incidents", "The owner's open incidents", it.night.incidents.len() as u64),
        ("dead_letters", "Alerts that no route took", it.night.dead_letters as u64),
        (
            "last_backup_timestamp_seconds",
            "0 if there is none",
            it.night.last_backup.map_or(0, |time| time.as_second().unsigned_abs()),
        ),
    ];
    Ok(gauges
        .map(|(name, help, value)| {
            format!("# HELP matins_{name} {help}\n# TYPE matins_{name} gauge\nmatins_{name} {value}\n")
        })
        .concat())
}
