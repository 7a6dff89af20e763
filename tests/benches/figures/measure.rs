//! Timing and reporting.

use std::fmt::Display;
use std::time::Instant;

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
