//! Steady mixed traffic for a long time, and whether what Matins holds levels off.

use std::time::{Duration, Instant};

use matins_tests::crowd::Conversation;
use matins_tests::discord::DM;
use matins_tests::{Scene, scenario};
use tokio::time::{interval, sleep};

use crate::load_traffic::{SlowModel, account_for, interactions, spread};
use crate::measure::report;
use crate::scale::Prose;

const MINUTES: u64 = 20;
const INTERVALS: u32 = 10;
const PEOPLE: usize = 20;
const CONVERSATIONS: usize = 60;
const BETWEEN_MESSAGES: Duration = Duration::from_millis(500);
const FILES: usize = 50;

pub async fn run() {
    let Some(mut prose) = Prose::new() else { return };
    let minutes = matins_tests::setting("MATINS_SOAK_MINUTES").unwrap_or(MINUTES);
    let lasting = Duration::from_secs(60 * minutes);
    scenario(async |s| {
        s.add_settings("[memory]\nlearn_after = 10");
        let (crowd, model) = (s.crowd(PEOPLE, CONVERSATIONS).await, SlowModel::start(s, Duration::from_secs(3)));
        (0..FILES).for_each(|file| edit(s, &mut prose, file));
        s.job("tick", "schedule = \"*/5 * * * * *\"\ncommand = \"echo tick\"");
        s.job("news", "schedule = \"* * * * *\"\nprompt = \"What is new?\"");
        s.serve().await;
        s.run(&["index", "notes"]).await.ok();

        let ((), (), acknowledgements) = tokio::join!(
            traffic(s, &crowd, &mut prose, lasting),
            watch(s, lasting),
            interactions(s, Duration::from_secs(2), lasting)
        );
        for job in ["tick", "news"] {
            s.run(&["jobs", "pause", job]).await.ok();
            let slots = s.slots(job).await;
            let ran = slots.iter().filter(|slot| slot["state"] == "ran").count();
            report(format!("Soak: slots of the job {job} that ran"), format!("{ran} of {}", slots.len()));
        }
        account_for(s, "Soak", &crowd).await;
        report("Soak: overhead to the first words, median, p99, worst", spread(model.overheads(&crowd).first_words));
        report("Soak: acknowledgement of an interaction, median, p99, worst", spread(acknowledgements));
        s.discord.settles(DM, "the last reports", |_| true).await;
    })
    .await;
}

fn edit(s: &Scene, prose: &mut Prose, file: usize) {
    s.write(&format!("notes/{file}.md"), (0..5).map(|part| prose.section(part)).collect::<String>());
}

/// Each conversation in turn. After every fourth message a file is rewritten, and now and then a command is run.
async fn traffic(s: &Scene, crowd: &[Conversation], prose: &mut Prose, lasting: Duration) {
    let (began, mut ticks) = (Instant::now(), interval(BETWEEN_MESSAGES));
    for (at, conversation) in crowd.iter().cycle().enumerate().take_while(|_| began.elapsed() < lasting) {
        ticks.tick().await;
        conversation.ask(&prose.sentence());
        if at % 4 == 0 {
            edit(s, prose, at / 4 % FILES);
        }
        if at % 40 == 0 {
            s.run(&["ask", &format!("What of this? {}", prose.sentence())]).await.ok();
        }
    }
}

/// The most of each in every interval, looking once a second.
async fn watch(s: &Scene, lasting: Duration) {
    let (began, worker) = (Instant::now(), s.server().worker().expect("a worker"));
    for number in 1..=INTERVALS {
        let (end, mut most) = (lasting * number / INTERVALS, [0; 3]);
        while began.elapsed() < end {
            let files = std::fs::read_dir(format!("/proc/{worker}/fd")).expect("the same worker").count();
            let log = s.home().join("matins.db-wal").metadata().map_or(0, |it| it.len());
            let now = [s.server().memory_mb(), files as u64, log / 1000];
            most = std::array::from_fn(|at| now[at].max(most[at]));
            sleep(Duration::from_secs(1)).await;
        }
        let [memory, files, log] = most;
        report(
            format!("Soak to {} s: most memory, open files, write-ahead log", end.as_secs()),
            format!("{memory} MB, {files}, {log} kB"),
        );
    }
}
