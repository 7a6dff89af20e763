//! Every kind of fault, in a seeded order and amid work, with the five promises checked after each.
//!
//! `MATINS_TEST_FAULTS` says how many faults, and by default there is one of each kind. `MATINS_TEST_SEED` varies
//! their order and their moments. Most of a fault is waiting, so several scenes play side by side.

mod disk;
mod faults;
mod promises;
mod traffic;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::time::Instant;

use fastrand::Rng;
use jiff::{Timestamp, tz::TimeZone};
use matins_tests::model::Protocol;
use matins_tests::{Scene, assert_has, scenario, seed, setting};

use disk::Disk;
use faults::{KINDS, Kind, Saboteur};
use traffic::Traffic;

const FEWEST_SCENES: usize = 4;
const SCENES_AT_ONCE: usize = 10;
/// The seconds between the job's slots.
const PERIOD: i64 = 2;
/// Ample for everyone but the guest.
const BUDGET: &str = "price = { input = 0, output = 1 }\n[budget.people]\nguest = { daily = 0.0001 }\n";

#[derive(Default)]
struct Tally {
    withstood: BTreeMap<Kind, usize>,
    messages: usize,
    approved: usize,
    rejected: usize,
    failures: Vec<String>,
}

#[test]
fn the_five_promises_hold_through_every_kind_of_fault() {
    if let Some(mut again) = disk::confined_test_runner() {
        let name = "campaign::the_five_promises_hold_through_every_kind_of_fault";
        let printed = again.args(["--exact", name, "--nocapture"]).output().expect("the test runs again").stdout;
        return assert_has(&String::from_utf8_lossy(&printed), "1 passed");
    }
    let (mut random, count) = (Rng::with_seed(seed()), setting("MATINS_TEST_FAULTS").unwrap_or(KINDS.len()));
    let mut kinds: Vec<_> = KINDS.into_iter().cycle().take(count).collect();
    kinds.chunks_mut(KINDS.len()).for_each(|round| random.shuffle(round));
    // A scene ends before the supervisor's back-off, which doubles with each dead worker, has grown to minutes.
    let scenes = kinds.chunks(count.div_ceil(FEWEST_SCENES).clamp(1, KINDS.len())).map(|kinds| (kinds, random.fork()));
    let (scenes, tally, began) = (Mutex::new(scenes.enumerate()), Mutex::default(), Instant::now());
    let next_scene = || scenes.lock().unwrap().next();
    std::thread::scope(|threads| {
        for _ in 0..SCENES_AT_ONCE {
            threads.spawn(|| {
                while let Some((number, (kinds, random))) = next_scene() {
                    play(number, kinds, random, &tally);
                }
            });
        }
    });

    let Tally { withstood, messages, approved, rejected, failures } = tally.into_inner().unwrap();
    withstood.iter().for_each(|(kind, count)| eprintln!("{count:5} {kind:?}"));
    eprintln!(
        "{:5} of {count} faults withstood in {} s with seed {}: {messages} messages, {approved} calls approved and \
         {rejected} rejected",
        withstood.values().sum::<usize>(),
        began.elapsed().as_secs(),
        seed(),
    );
    assert!(failures.is_empty(), "{failures:#?}");
    // Only the short version may leave out what this machine cannot inflict.
    assert!(count <= KINDS.len() || withstood.values().sum::<usize>() == count, "some faults were skipped");
}

/// A scene that fails holds up no other.
fn play(number: usize, kinds: &[Kind], mut random: Rng, tally: &Mutex<Tally>) {
    let mut stage = "setting up".to_owned();
    let scene = scenario(async |s| {
        let disk = Disk::under(&s.home());
        let has_clock = set_up(s, &mut random).await;
        let (mut traffic, mut saboteur) = (Traffic::new(s, random.fork()), Saboteur::new(random, disk, has_clock));
        traffic.begin(s).await;
        for kind in kinds {
            if !saboteur.can_inflict(*kind) {
                eprintln!("skipped: {kind:?} cannot be inflicted on this machine");
                continue;
            }
            stage = format!("{kind:?}");
            s.discord.note(&stage);
            traffic.get_under_way(s).await;
            tokio::select! {
                biased;
                () = saboteur.inflict(*kind, s) => {}
                never = traffic.chatter() => never,
            }
            traffic.finish(s).await;
            promises::check(s, &traffic, &saboteur).await;
            *tally.lock().unwrap().withstood.entry(*kind).or_default() += 1;
        }
        stage = "the end".to_owned();
        // Nothing can be posted after this last look.
        s.take_server().terminate().await.ok();
        promises::each_message_is_answered_once(s, &traffic).await;
        let mut tally = tally.lock().unwrap();
        tally.messages += traffic.sent.len();
        tally.approved += traffic.errands.iter().filter(|errand| errand.is_approved).count();
        tally.rejected += traffic.errands.iter().filter(|errand| !errand.is_approved).count();
    });
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime");
    if let Err(panic) = catch_unwind(AssertUnwindSafe(|| runtime.block_on(scene))) {
        let cause = panic.downcast_ref::<String>().and_then(|cause| cause.lines().next()).unwrap_or_default();
        tally.lock().unwrap().failures.push(format!("scene {number}, {stage}: {cause}"));
    }
}

/// Gives whether the scene has a clock of its own.
async fn set_up(s: &mut Scene, random: &mut Rng) -> bool {
    let protocol = [Protocol::Anthropic, Protocol::OpenAi, Protocol::Ollama][random.usize(..3)];
    // There it is early afternoon, far from the shipped jobs of the night.
    let zone = format!("Etc/GMT{:+}", Timestamp::now().to_zoned_datetime(TimeZone::UTC).hour() - 14);
    s.settings(&format!(
        "timezone = \"{zone}\"\n{}{BUDGET}[embedder]\nprovider = \"ollama\"\nmodel = \"letters\"\nurl = \"{}\"\n",
        s.model.entry(protocol),
        s.model.origin()
    ));
    s.job("tick", &format!("schedule = '*/{PERIOD} * * * * *'\ncommand = 'echo >> ticks; sleep 0.2'"));
    s.model.always(traffic::respond(s.path("effects")));
    s.discord.set_heartbeat_ms(3000);
    if random.bool() {
        s.discord.lift_rate_limits();
    }
    let has_clock = s.fake_clock(&faults::shifted(0).to_string());
    s.index("notes/hutch.md", "The hutch is cleaned on Saturdays.").await;
    s.serve().await;
    has_clock
}
