//! Many conversations at once beside background work, and one person's flood beside another's question.

use std::time::{Duration, Instant};

use futures::future::join_all;
use matins_tests::crowd::Conversation;
use matins_tests::discord::Call;
use matins_tests::{Scene, files_under, public_data, scenario};
use tokio::time::{sleep, sleep_until};

use crate::load_traffic::{SlowModel, account_for, interactions, spread};
use crate::measure::report;
use crate::scale::Prose;

const PEOPLE: usize = 50;
const CONVERSATIONS: u32 = 200;
const BEGUN_OVER: Duration = Duration::from_secs(20);
/// Longer than it takes to begin them all.
const ANSWER_LASTS: Duration = Duration::from_secs(22);
/// In seconds from a conversation's beginning. The second comes during the first answer.
const ASKED_AT: [u64; 3] = [0, 10, 46];
const LASTS: Duration = Duration::from_secs(88);
/// Both are more than can be done meanwhile.
const CHUNKS: usize = 60_000;
const ROUNDS_OF_CLIPS: usize = 20;
const FLOOD: usize = 300;

pub async fn run() {
    let (Some(mut prose), Some(speech)) = (Prose::new(), public_data("speech")) else { return };
    let mut clips = files_under(&speech);
    clips.retain(|file| file.extension().is_some_and(|extension| extension == "ogg"));
    let clips: Vec<_> = clips.iter().map(|file| file.to_str().unwrap()).collect();
    scenario(async |s| crowd(s, &mut prose, &clips).await).await;
    for conversations in [1, 100] {
        scenario(async |s| flood(s, &mut prose, conversations).await).await;
    }
}

async fn crowd(s: &mut Scene, prose: &mut Prose, clips: &[&str]) {
    s.add_settings("[voice]\nwhisper = \"base\"");
    prose.write_library(&s.path("library"), CHUNKS);
    let (crowd, model) = (s.crowd(PEOPLE, CONVERSATIONS as usize).await, SlowModel::start(s, ANSWER_LASTS));
    let questions: Vec<_> = crowd.iter().map(|_| ASKED_AT.map(|at| (at, prose.sentence()))).collect();
    s.serve().await;
    s.index("note.md", &prose.section(0)).await;
    let mut indexing = s.start(&["index", "library"]);
    let mut transcribing = s.start(&[&["transcribe"][..], &clips.repeat(ROUNDS_OF_CLIPS)].concat());
    sleep(Duration::from_secs(1)).await;

    let (s, began) = (&*s, Instant::now());
    let converse = async |number: u32, conversation: &Conversation, questions: &[(u64, String)]| {
        for (at, words) in questions {
            sleep_until((began + BEGUN_OVER * number / CONVERSATIONS + Duration::from_secs(*at)).into()).await;
            conversation.ask(words);
        }
    };
    let (_, acknowledgements, requests) = tokio::join!(
        join_all((0..).zip(&crowd).zip(&questions).map(|((number, it), questions)| converse(number, it, questions))),
        interactions(s, Duration::from_millis(500), LASTS),
        most_requests_a_second(s)
    );
    account_for(s, "Load", &crowd).await;
    let overheads = model.overheads(&crowd);
    report("Load: most answers being written at once", model.most_at_once());
    report("Load: overhead to the model's call, median, p99, worst", spread(overheads.call));
    report("Load: overhead to the first words, median, p99, worst", spread(overheads.first_words));
    report("Load: overhead to the last words, median, p99, worst", spread(overheads.last_words));
    report("Load: acknowledgement of an interaction, median, p99, worst", spread(acknowledgements));
    report("Load: most posts, edits and typing signals in a second", requests);
    report("Load: memory", format!("{} MB", s.server().memory_mb()));

    assert!(indexing.is_running() && transcribing.is_running(), "the background work lasts to the end");
    let waiting = s.status().await["memory"]["waiting_for_vectors"].as_u64().unwrap() as usize;
    let heard = transcribing.terminate().await.stdout.lines().count();
    report("Load: done meanwhile", format!("{} vectors, {heard} recordings", CHUNKS.saturating_sub(waiting)));
}

async fn most_requests_a_second(s: &Scene) -> usize {
    let count = || [Call::Post, Call::Edit, Call::Typing].into_iter().map(|call| s.discord.count(call)).sum::<usize>();
    let mut most = 0;
    for _ in 0..LASTS.as_secs() {
        let before = count();
        sleep(Duration::from_secs(1)).await;
        most = most.max(count() - before);
    }
    most
}

/// The flood is sent in one instant, and the other person's question right behind it.
async fn flood(s: &mut Scene, prose: &mut Prose, conversations: usize) {
    let (flood, other) = (s.crowd(1, conversations).await, s.crowd(1, 1).await);
    let model = SlowModel::start(s, Duration::from_secs(5));
    s.serve().await;
    s.index("note.md", &prose.section(0)).await;
    flood
        .iter()
        .cycle()
        .take(FLOOD)
        .for_each(|conversation| conversation.ask(&prose.sentence().chars().take(60).collect::<String>()));
    other[0].ask(&prose.sentence());

    let name = format!("Flood over {conversations} conversation(s)");
    account_for(s, &format!("{name}, the other person"), &other).await;
    account_for(s, &name, &flood).await;
    let (theirs, floods) = (model.overheads(&other), model.overheads(&flood).first_words);
    let times = format!("{:.0} ms, {:.0} ms", theirs.call[0], theirs.first_words[0]);
    report(format!("{name}: the other person's overhead to the call, and to the first words"), times);
    report(format!("{name}: its own, median, p99, worst"), spread(floods));
}
