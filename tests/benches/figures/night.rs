//! How punctual jobs are, and how soon what was killed is back.

use std::time::Duration;

use matins_tests::{eventually, free_port, scenario};

use crate::measure::{median, millis, report};

const JOBS: usize = 1000;

pub async fn run() {
    punctuality().await;
    scenario(async |s| {
        s.serve().await;
        for (figure, signal) in [("Killed worker to gateway", "SIGKILL"), ("Frozen worker to gateway", "SIGSTOP")] {
            let before = s.discord.sessions().identified;
            s.server().signal_worker(signal);
            let time = millis(eventually("a session", async || s.discord.sessions().identified > before)).await;
            report(figure, format!("{:.1} s", time / 1e3));
            s.discord.alert(matins_tests::discord::DM, "restarted itself").await;
        }
        let (port, mut times) = (free_port(), Vec::new());
        s.watch("web", &format!("tcp = '127.0.0.1:{port}'\nremedy = 'echo $$ > id; exec /usr/bin/python3 -m http.server --bind 127.0.0.1 {port}'"));
        let is_up = async || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok();
        let end = || std::process::Command::new("kill").args(["-9", s.read("id").trim()]).status().unwrap();
        eventually("the service", is_up).await;
        for round in 0..7 {
            tokio::time::sleep(Duration::from_millis(1000 + 300 * round)).await;
            let id = s.read("id");
            end();
            times.push(millis(eventually("the service", async || s.read("id") != id && is_up().await)).await / 1e3);
        }
        let slowest = times.iter().copied().fold(0.0, f64::max);
        report("Killed service to serving again, median and slowest of 7", format!("{:.1} s, {slowest:.1} s", median(times)));
        s.kill().await;
        std::process::Command::new("kill").args(["-9", s.read("id").trim()]).status().unwrap();
        s.discord.settles(matins_tests::discord::DM, "anything", |_| true).await;
    })
    .await;
}

/// Each job runs hourly, and four are due in every second. The command itself reads the clock.
async fn punctuality() {
    scenario(async |s| {
        let first = jiff::Timestamp::now().as_second() + 5;
        for number in 0..JOBS {
            let due = first + number as i64 / 4;
            let schedule = format!("{} {} * * * *", due % 60, due / 60 % 60);
            s.job(
                &format!("job-{number}"),
                &format!("schedule = '{schedule}'\ncommand = 'echo {due} $EPOCHREALTIME >> starts'"),
            );
        }
        s.serve().await;
        eventually("300 starts", async || s.read("starts").lines().count() >= 300).await;
        let late = |line: &str| {
            line.split_once(' ').map(|(due, began)| (began.parse::<f64>().unwrap() - due.parse::<f64>().unwrap()) * 1e3)
        };
        let mut times: Vec<_> = s.read("starts").lines().filter_map(late).collect();
        times.sort_by(f64::total_cmp);
        let figure = format!("{:.0} ms ({:.0} ms)", median(times.clone()), times[times.len() * 99 / 100]);
        report("Due time to running command, median (99th percentile)", figure);
        for command in ["audit", "backup", "jobs", "status"] {
            report(
                format!("matins {command}, with {JOBS} jobs"),
                format!("{:.0} ms", millis(async { s.run(&[command]).await.ok() }).await),
            );
        }
    })
    .await;
}
