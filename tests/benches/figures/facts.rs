//! Replies and memory commands with 10,000 facts, which are learned as any others are.

use std::sync::atomic::{AtomicUsize, Ordering};

use matins_tests::model::Step;
use matins_tests::{Scene, eventually, scenario};
use serde_json::{Value, json};

use crate::measure::{median, millis, report};
use crate::replies::discord_turns;

const FACTS: usize = 10_000;
const PER_CONVERSATION: usize = 250;
const TOPICS: [&str; 8] = ["profile", "work", "projects", "preferences", "health", "travel", "people", "ops"];
const THINGS: &str = "bicycle piano garden passport recipe invoice telescope kayak orchard camera boiler novel tent violin \
                      greenhouse printer aquarium ladder sofa workshop";
const VERBS: &str = "repaired bought borrowed painted sold insured moved lent cleaned photographed";
const PLACES: &str = "Leeds Porto Bergen Ghent Turin Graz Cork Lyon Malmö Brno Split Basel";

fn pick(words: &'static str, random: &mut fastrand::Rng) -> &'static str {
    random.choice(Vec::from_iter(words.split_whitespace())).expect("a word")
}

fn fact(number: usize) -> Value {
    let random = &mut fastrand::Rng::with_seed(number as u64);
    let (verb, thing, place) = (pick(VERBS, random), pick(THINGS, random), pick(PLACES, random));
    let text = format!("Olive {verb} the {thing} in {place}, under receipt R{number:05}.");
    json!({ "text": text, "topic": TOPICS[number % TOPICS.len()], "subject": place, "score": 3 + number % 3, "message": 1 })
}

/// Leaves a model that answers any turn.
pub async fn learn(s: &Scene, count: usize) {
    let next = AtomicUsize::new(0);
    s.model.always(move |prompt| match prompt.context() {
        "" => {
            let first = next.fetch_add(PER_CONVERSATION, Ordering::Relaxed);
            Step::says(&json!({ "facts": (first..first + PER_CONVERSATION).map(fact).collect::<Value>() }).to_string())
        }
        _ => Step::says("Noted."),
    });
    for _ in 0..count / PER_CONVERSATION {
        s.run(&["ask", "Here is my news"]).await.ok();
        s.run(&["memory", "learn"]).await.ok();
    }
}

pub async fn run() {
    scenario(async |s| {
        s.serve().await;
        report(format!("Learning {FACTS} facts"), format!("{:.1} s", millis(learn(s, FACTS)).await / 1e3));
        eventually("the vectors", async || s.status().await["memory"]["waiting_for_vectors"] == 0).await;

        let random = &mut fastrand::Rng::with_seed(1);
        let question = |_| format!("When was it that I {} the {}?", pick(VERBS, random), pick(THINGS, random));
        let times = discord_turns(s, &(0..15).map(question).collect::<Vec<_>>()).await;
        report("Discord message to visible reply, median", format!("{:.1} ms", median(times)));
        for command in ["remember I keep bees", "memory", "memory find kayak", "wiki show work", "forget --yes R04711"]
        {
            let time = millis(async { s.run(&Vec::from_iter(command.split(' '))).await.ok() }).await;
            report(format!("matins {command}"), format!("{time:.0} ms"));
        }
    })
    .await;
}
