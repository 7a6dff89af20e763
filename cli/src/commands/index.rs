//! What `matins index` prints.

use anyhow::{Result, ensure};
use matins_assistant::IndexReport;
use matins_config::say;

use crate::screen::{print_json, print_line};

const SKIPPED_LISTED: usize = 10;

pub fn print_removal(report: &IndexReport, json: bool) -> Result<()> {
    if json { print_json(report) } else { print_line(&say!("index-removed", files = report.removed)) }
}

pub fn print_report(report: &IndexReport, json: bool) -> Result<()> {
    if json {
        print_json(report)?;
    } else {
        for skipped in report.skipped.iter().take(SKIPPED_LISTED) {
            eprintln!("{}", say!("index-skipped", path = skipped.path, reason = skipped.reason));
        }
        if report.skipped.len() > SKIPPED_LISTED {
            eprintln!("{}", say!("index-skipped-more", count = report.skipped.len() - SKIPPED_LISTED));
        }
        print_line(&say!(
            "index-done",
            count = report.files,
            chunks = report.chunks,
            unchanged = report.unchanged,
            removed = report.removed
        ))?;
    }
    ensure!(report.files + report.unchanged + report.removed > 0, say!("index-nothing"));
    Ok(())
}
