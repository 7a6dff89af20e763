//! What Matins itself adds to a dev task, in a large repository.

use matins_tests::coding::fix;
use matins_tests::scenario;

use crate::measure::{median, millis, report};

pub async fn run() {
    scenario(async |s| {
        for number in 0..10_000 {
            s.write(&format!("repo/part-{}/file-{number}.py", number % 200), format!("VALUE = {number}\n").repeat(150));
        }
        s.repository(&matins_tests::coding::CALC[..1]);
        s.codes(vec![fix()]);
        let mut times = Vec::new();
        for _ in 0..5 {
            times.push(
                millis(async { assert_eq!(s.queue("grep -q 'a + b' calc.py", "Fix add").await["state"], "review") })
                    .await
                    / 1e3,
            );
        }
        report("matins dev add to review among 10,000 files, median of 5", format!("{:.2} s", median(times)));
    })
    .await;
}
