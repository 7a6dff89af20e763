//! Timing and reporting.

use std::fmt::Display;
use std::time::{Duration, Instant};

use matins_tests::Process;

pub fn report(figure: impl Display, value: impl Display) {
    println!("{:<72} {value}", figure.to_string());
}

pub async fn millis(work: impl Future) -> f64 {
    let began = Instant::now();
    work.await;
    began.elapsed().as_secs_f64() * 1e3
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn percent(values: &[f64]) -> String {
    format!("{:.1}% of {}", 100.0 * mean(values), values.len())
}

/// The seconds until the command has succeeded, and the most megabytes that it held.
pub async fn watch_memory(mut command: Process) -> (f64, u64) {
    let (began, mut peak) = (Instant::now(), 0);
    while command.is_running() {
        peak = peak.max(command.memory_mb());
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    command.finish().await.ok();
    (began.elapsed().as_secs_f64(), peak)
}
