//! What Matins adds to a model that answers at once.

use std::time::Duration;

use matins_tests::discord::{Call, DM};
use matins_tests::model::Step;
use matins_tests::{Scene, scenario};
use tokio::time::sleep;

use crate::measure::{median, millis, report};

const TURNS: usize = 12;

pub async fn run() {
    scenario(async |s| {
        s.serve().await;
        s.kill().await;
        report("Launch to connected and caught up", format!("{:.0} ms", millis(s.serve()).await));
        sleep(Duration::from_secs(5)).await;
        report("Memory, idle", format!("{} MB", s.server().memory_mb()));

        let questions: Vec<_> =
            (0..TURNS).map(|turn| format!("Question {turn}: what should I cook tonight?")).collect();
        let times = discord_turns(s, &questions).await;
        report("First request to the model", format!("{} bytes", s.model.prompts()[0].size));
        report("Discord message to visible reply, the first", format!("{:.0} ms", times[0]));
        report("Discord message to visible reply, median", format!("{:.1} ms", median(times)));
        report(format!("Memory after {TURNS} turns"), format!("{} MB", s.server().memory_mb()));

        ask(s, "matins ask, beside a server").await;
        s.kill().await;
        ask(s, "matins ask, alone").await;
    })
    .await;
}

/// The milliseconds until each question's first words can be seen.
pub async fn discord_turns(s: &Scene, questions: &[String]) -> Vec<f64> {
    s.model.always(|_| Step::says("Soup."));
    let mut times = Vec::new();
    for question in questions {
        let posts = s.discord.count(Call::Post);
        s.owner.says(DM, question);
        times.push(millis(s.discord.received(Call::Post, posts + 1)).await);
        s.discord.reply(DM).await;
        // Any quicker, and Discord's rate limit would be what is measured.
        sleep(Duration::from_millis(2500)).await;
    }
    times
}

async fn ask(s: &Scene, figure: &str) {
    let mut times = Vec::new();
    for _ in 0..TURNS {
        times.push(millis(async { s.run(&["ask", "What should I cook?"]).await.ok() }).await);
    }
    report(format!("{figure}, median"), format!("{:.0} ms", median(times)));
}
