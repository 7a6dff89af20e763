use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use matins_store::{Audience, DecisionId, Millis, NewDecision, NewRun, PersonId, Provenance, RunId, Store, Wait};
use serde_json::json;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use crate::engine::MAX_ERRORS;
use crate::{Effect, Engine, Outcome, Runner, Running, Step};

/// Does what its input names, and tells the test what happened.
struct Script {
    store: Store,
    events: mpsc::UnboundedSender<String>,
}

#[async_trait]
impl Runner for Script {
    fn kind(&self) -> &'static str {
        "script"
    }

    async fn run(&self, running: &Running) -> Result<Outcome> {
        let (run, provenance) = (&running.run, &running.run.provenance);
        let action = run.input.as_str().unwrap();
        let tell = |event: &str| self.events.send(format!("{action}: {event}")).unwrap();
        match (action, running.begin::<i64>("first", Effect::Once, provenance).await?) {
            ("panic", _) => panic!("on purpose"),
            (_, Step::Unknown) => tell("unknown"),
            ("hang", Step::Begun) => {
                tell("effect");
                running.stopped().await;
            }
            ("decide", Step::Finished(id)) => {
                tell(&self.store.decision(DecisionId(id)).await?.unwrap().answer.unwrap())
            }
            (_, Step::Finished(_)) => tell("woke"),
            (_, Step::Begun) => {
                let (id, wait) = match action {
                    "sleep" => (0, Wait::Time(Millis(60_000))),
                    "spawn" => (0, Wait::Child(self.store.add_run(&new_run("sleep", "test:child")).await?.unwrap())),
                    _ => {
                        let question = NewDecision {
                            kind: "approval",
                            decider: PersonId::OWNER,
                            question: json!("May I?"),
                            expires_at: None,
                        };
                        let decision = self.store.ask(&new_run("ask", "closed:a"), &question).await?.id;
                        (decision.0, Wait::Decision(decision))
                    }
                };
                running.finish("first", &id, provenance).await?;
                tell("effect");
                return Ok(Outcome::Parked(wait));
            }
        }
        Ok(Outcome::Done("done"))
    }

    async fn give_up(&self, running: &Running, error: &anyhow::Error) -> Result<()> {
        Ok(self.events.send(format!("gave up after {}: {error}", running.run.attempts))?)
    }
}

fn new_run(action: &str, lane: &str) -> NewRun {
    NewRun {
        kind: "script",
        key: format!("{action} {lane}"),
        parent: None,
        caller: PersonId::OWNER,
        lane: Some(lane.to_owned()),
        input: json!(action),
        provenance: Provenance::household(Audience::person(PersonId::OWNER)),
    }
}

struct Rig {
    engine: Arc<Engine>,
    script: Arc<Script>,
    time: Arc<AtomicI64>,
    events: mpsc::UnboundedReceiver<String>,
    work: JoinHandle<()>,
    _folder: tempfile::TempDir,
}

impl Rig {
    async fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&folder.path().join("db")).await.unwrap();
        let (sender, events) = mpsc::unbounded_channel();
        let time = Arc::new(AtomicI64::new(0));
        let clock = time.clone();
        let engine = Engine::new(store.clone(), Arc::new(move || Millis(clock.load(Ordering::SeqCst))));
        engine.open_lanes("test");
        let script = Arc::new(Script { store, events: sender });
        let work = tokio::spawn(engine.clone().work(vec![script.clone()]));
        Self { engine, script, time, events, work, _folder: folder }
    }

    async fn add(&self, action: &str, lane: &str) -> RunId {
        self.engine.enqueue(&new_run(action, lane)).await.unwrap().unwrap()
    }

    async fn crash(&mut self) {
        self.work.abort();
        let _ = (&mut self.work).await;
        self.work = tokio::spawn(self.engine.clone().work(vec![self.script.clone()]));
    }

    fn pass_a_minute(&self) {
        self.time.fetch_add(60_000, Ordering::SeqCst);
        self.engine.wake();
    }

    async fn expect(&mut self, event: &str) {
        assert_eq!(tokio::time::timeout(Duration::from_secs(30), self.events.recv()).await.unwrap().unwrap(), event);
    }
}

#[tokio::test]
async fn a_key_makes_one_run() {
    let rig = Rig::new().await;
    rig.add("sleep", "test:a").await;
    assert_eq!(rig.engine.enqueue(&new_run("sleep", "test:a")).await.unwrap(), None);
}

#[tokio::test]
async fn a_parked_run_frees_its_lane_and_wakes_after_a_restart_without_repeating_its_effect() {
    let mut rig = Rig::new().await;
    rig.add("sleep", "test:a").await;
    rig.add("hang", "test:a").await;
    rig.expect("sleep: effect").await;
    rig.expect("hang: effect").await;
    rig.crash().await;
    rig.expect("hang: unknown").await;
    rig.pass_a_minute();
    rig.expect("sleep: woke").await;
}

#[tokio::test]
async fn a_lane_runs_one_at_a_time_and_a_closed_one_not_at_all() {
    let mut rig = Rig::new().await;
    rig.add("decide", "elsewhere:a").await;
    let first = rig.add("hang", "test:a").await;
    rig.expect("hang: effect").await;
    rig.add("decide", "test:a").await;
    rig.add("sleep", "test:b").await;
    rig.expect("sleep: effect").await;
    rig.engine.stop(first).await.unwrap();
    rig.expect("decide: effect").await;
}

#[tokio::test]
async fn a_parent_wakes_when_its_child_ends() {
    let mut rig = Rig::new().await;
    rig.add("spawn", "test:a").await;
    rig.expect("spawn: effect").await;
    rig.expect("sleep: effect").await;
    rig.pass_a_minute();
    rig.expect("sleep: woke").await;
    rig.expect("spawn: woke").await;
}

#[tokio::test]
async fn the_first_decision_stands_and_wakes_the_run() {
    let mut rig = Rig::new().await;
    rig.add("decide", "test:a").await;
    rig.expect("decide: effect").await;
    assert!(!rig.engine.decide(DecisionId(1), PersonId(2), "no").await.unwrap());
    assert!(rig.engine.decide(DecisionId(1), PersonId::OWNER, "yes").await.unwrap());
    assert!(!rig.engine.decide(DecisionId(1), PersonId::OWNER, "no").await.unwrap());
    rig.expect("decide: yes").await;
}

#[tokio::test]
async fn a_run_that_keeps_panicking_is_given_up_and_reported() {
    let mut rig = Rig::new().await;
    rig.add("panic", "test:a").await;
    while rig.events.is_empty() {
        rig.pass_a_minute();
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    rig.expect(&format!("gave up after {MAX_ERRORS}: it panicked")).await;
}
