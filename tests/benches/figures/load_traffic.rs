//! What the load and the soak share: a slow model, commands and clicks, and each reply's overhead.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use matins_tests::Scene;
use matins_tests::crowd::{Conversation, Mishaps, heading, mishaps, tickets};
use matins_tests::discord::DM;
use matins_tests::model::Step;
use tokio::time::{sleep, timeout};

use crate::measure::{millis, report};

/// Before the model's first words.
const THINKING: Duration = Duration::from_millis(500);
const LINES: u32 = 30;
/// Discord takes none after three seconds, and a scene in which one is late fails at its end.
const NEVER_ACKNOWLEDGED: Duration = Duration::from_secs(4);
/// An answer that takes longer than this after all traffic has ended counts as lost.
const PATIENCE: Duration = Duration::from_secs(240);

/// Writes each answer to a fixed schedule, so that its own time is known.
pub struct SlowModel {
    lasts: Duration,
    /// When it was last asked about each ticket.
    calls: Arc<Mutex<HashMap<String, Timestamp>>>,
}

/// In milliseconds, for each answer.
#[derive(Default)]
pub struct Overheads {
    /// Until the model is called. Only this has no wait for Discord's rate limit in it.
    pub call: Vec<f64>,
    pub first_words: Vec<f64>,
    pub last_words: Vec<f64>,
}

impl SlowModel {
    pub fn start(s: &Scene, lasts: Duration) -> Self {
        let calls = Arc::<Mutex<HashMap<_, _>>>::default();
        let noted = calls.clone();
        s.model.always(move |prompt| {
            let asked = tickets(prompt.words());
            if prompt.context().is_empty() || asked.is_empty() {
                let is_learning = prompt.system.contains("\"facts\"");
                return Step::says(if is_learning { r#"{"facts": []}"# } else { "Nothing much has happened." });
            }
            noted.lock().unwrap().extend(asked.into_iter().map(|ticket| (ticket.to_owned(), Timestamp::now())));
            let begins = Instant::now() + THINKING;
            (1..=LINES).fold(Step::says("").waits_until(begins).goes_on(&heading(prompt)), |step, line| {
                let due = begins + (lasts - THINKING) * line / LINES;
                step.waits_until(due).goes_on(&format!("This is line {line} of a slow answer.\n"))
            })
        });
        Self { lasts, calls }
    }

    pub fn most_at_once(&self) -> usize {
        let calls = self.calls.lock().unwrap();
        let open_at = |time: &Timestamp| calls.values().filter(|it| *it <= time && *time < **it + self.lasts).count();
        calls.values().map(open_at).max().unwrap_or_default()
    }

    /// A question that is asked during an answer counts from when the model has finished that.
    pub fn overheads(&self, conversations: &[Conversation]) -> Overheads {
        let (calls, mut overheads) = (self.calls.lock().unwrap(), Overheads::default());
        for conversation in conversations {
            let (asked, mut free) = (HashMap::<_, _>::from_iter(conversation.questions()), Timestamp::MIN);
            for answer in conversation.answers() {
                let Some(ticket) = tickets(&answer.text).pop() else { continue };
                let due = asked[ticket].max(free) + THINKING;
                overheads.call.push((calls[ticket] + THINKING).duration_since(due).as_secs_f64() * 1e3);
                free = calls[ticket] + self.lasts;
                overheads.first_words.push(answer.first().posted_at().duration_since(due).as_secs_f64() * 1e3);
                overheads.last_words.push(answer.last().changed_at().duration_since(free).as_secs_f64() * 1e3);
            }
        }
        overheads
    }
}

/// The owner's commands and clicks by turns, for that long. Gives the milliseconds until each was acknowledged.
pub async fn interactions(s: &Scene, every: Duration, lasting: Duration) -> Vec<f64> {
    s.owner.says(DM, "What is new?");
    let (reply, began, mut times) = (s.discord.reply(DM).await.last().id, Instant::now(), Vec::new());
    while began.elapsed() < lasting {
        let turn = times.len() % 4;
        let interact = async {
            match turn {
                0 => s.owner.begins(DM, "search", &[("query", "the risk of heart disease")]).await,
                1 => s.owner.clicks(reply, "Summarise").await,
                2 => s.owner.begins(DM, "status", &[]).await,
                _ => s.owner.begins(DM, "memory", &[]).await,
            }
        };
        times.push(millis(timeout(NEVER_ACKNOWLEDGED, interact)).await);
        sleep(every).await;
    }
    times
}

/// Waits for the last answers, and reports what became of all.
pub async fn account_for(s: &Scene, name: &str, conversations: &[Conversation]) {
    let began = Instant::now();
    for conversation in conversations {
        while !conversation.is_answered() && began.elapsed() < PATIENCE {
            sleep(Duration::from_millis(250)).await;
        }
    }
    let (Mishaps { lost, duplicated, reordered }, asked) =
        (mishaps(conversations).await, conversations.iter().map(|it| it.questions().len()).sum::<usize>());
    report(format!("{name}: lost, duplicated, reordered"), format!("{lost}, {duplicated}, {reordered} of {asked}"));
    assert_eq!(lost + duplicated + reordered, 0);
    s.discord.settles(DM, "the owner's replies", |all| all.iter().all(|it| !it.has_button("Stop"))).await;
}

/// The median, the 99th percentile and the worst.
pub fn spread(mut times: Vec<f64>) -> String {
    times.sort_by(f64::total_cmp);
    let at = |percent: usize| times.get((times.len() * percent).div_ceil(100).saturating_sub(1)).unwrap_or(&f64::NAN);
    format!("{:.0}, {:.0}, {:.0} ms of {}", at(50), at(99), at(100), times.len())
}
