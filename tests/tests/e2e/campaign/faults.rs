//! Each kind of fault, from its start until its cause is gone. One that has to be reported lasts until it is.

use std::fs;
use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use matins_tests::discord::{Call, DM, Disruption, Fault};
use matins_tests::model::Step;
use matins_tests::{Scene, assert_has, eventually, files_under};
use serde_json::Value;
use sqlx::{Connection, SqliteConnection};
use tokio::time::sleep;

use super::disk::Disk;
use super::traffic::FACT;
use Kind::*;

pub const CANNOT_STORE: &str = "cannot write to my database";
pub const SETTINGS_KEPT: &str = "the last good settings stay";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    KilledWorker,
    KilledTree,
    FrozenForGood,
    FrozenAndThawed,
    FullDisk,
    DamagedVectors,
    DamagedKeywords,
    LockedDatabase,
    DroppedGateway,
    SilentGateway,
    Discord429,
    Discord5xx,
    Model429Or5xx,
    CutStream,
    ClockJump,
    SecondInstance,
    HalfWrittenSettings,
}

pub const KINDS: [Kind; 17] = [
    KilledWorker,
    KilledTree,
    FrozenForGood,
    FrozenAndThawed,
    FullDisk,
    DamagedVectors,
    DamagedKeywords,
    LockedDatabase,
    DroppedGateway,
    SilentGateway,
    Discord429,
    Discord5xx,
    Model429Or5xx,
    CutStream,
    ClockJump,
    SecondInstance,
    HalfWrittenSettings,
];

pub struct Saboteur {
    random: Rng,
    disk: Option<Disk>,
    has_clock: bool,
    /// The seconds by which Matins' clock is ahead.
    pub shift: i64,
    pub dead_workers: usize,
    /// A worker says only once in an hour that it cannot store. Those before it have said so this often.
    said_by_earlier_workers: usize,
}

/// The time to give the scene's clock, which rounds up, so that it is this many seconds ahead.
pub fn shifted(seconds: i64) -> Timestamp {
    Timestamp::now() + SignedDuration::from_secs(seconds - 1)
}

impl Saboteur {
    pub fn new(random: Rng, disk: Option<Disk>, has_clock: bool) -> Self {
        Self { random, disk, has_clock, shift: 0, dead_workers: 0, said_by_earlier_workers: 0 }
    }

    pub fn can_inflict(&self, kind: Kind) -> bool {
        (kind != FullDisk || self.disk.is_some()) && (kind != ClockJump || self.has_clock)
    }

    pub async fn inflict(&mut self, kind: Kind, s: &mut Scene) {
        let sessions = s.discord.sessions();
        match kind {
            KilledWorker => {
                self.end_worker(s, "SIGKILL").await;
                s.discord.reconnected(sessions).await;
            }
            KilledTree => {
                // The kernel sends the worker the same signal.
                s.kill().await;
                self.note_new_worker(s);
                self.pause(0..2000).await;
                s.launch();
                s.discord.reconnected(sessions).await;
            }
            FrozenForGood => {
                self.end_worker(s, "SIGSTOP").await;
                s.discord.reconnected(sessions).await;
            }
            FrozenAndThawed => {
                s.server().signal_worker("SIGSTOP");
                self.pause(500..7000).await;
                s.server().signal_worker("SIGCONT");
            }
            FullDisk => {
                let disk = self.disk.take().expect("a disk");
                disk.fill(s, self.random.u64(..4) * 16_384);
                self.last_through_outage(s).await;
                self.disk.insert(disk).free(s);
            }
            LockedDatabase => {
                let mut database =
                    SqliteConnection::connect(s.home().join("matins.db").to_str().unwrap()).await.unwrap();
                eventually("the lock", async || sqlx::raw_sql("BEGIN EXCLUSIVE").execute(&mut database).await.is_ok())
                    .await;
                // SQLite waits out a lock of up to five seconds.
                self.pause(1000..7000).await;
                if self.random.bool() {
                    self.last_through_outage(s).await;
                }
                database.close().await.unwrap();
            }
            DamagedVectors => {
                let ending = self.pick(["lance", "manifest", ""]);
                let mut files = files_under(&s.home().join("index"));
                files.retain(|file| file.to_string_lossy().ends_with(ending));
                assert!(!files.is_empty(), "there is no index to damage");
                let is_removed = self.random.u8(..3) == 0;
                for file in files {
                    if is_removed { fs::remove_file(file) } else { fs::write(file, "scribble") }.unwrap();
                }
                self.use_indexes(s).await;
            }
            DamagedKeywords => {
                let damage = [
                    "UPDATE chunk_terms_data SET block = x'ffffffffffffffff'",
                    "DELETE FROM chunk_terms_data",
                    "DROP TABLE chunk_terms",
                ];
                s.alter_database(self.pick(damage)).await;
                self.use_indexes(s).await;
            }
            DroppedGateway => {
                let closed = [Some(4000), Some(4009), None].map(Disruption::Close);
                let dropped = [Disruption::Drop, Disruption::Reconnect, Disruption::InvalidSession];
                disrupt(s, self.pick([closed, dropped].concat())).await;
            }
            SilentGateway => disrupt(s, Disruption::Silence).await,
            Discord429 => {
                for _ in 0..self.random.u8(1..4) {
                    s.discord.inject(self.pick([Call::Post, Call::Edit]), Fault::Throttle(self.random.u64(1..4)));
                }
                s.discord.faults_met().await;
            }
            Discord5xx => {
                let calls = self.pick([&[Call::Post, Call::Edit][..], &[Call::Post], &[Call::History]]);
                for _ in 0..self.random.u8(1..4) {
                    let status = Fault::Status(self.pick([500, 502, 503, 504]));
                    s.discord.inject(*self.pick(calls), self.pick([status, Fault::LoseResponse]));
                }
                if calls == [Call::History] {
                    disrupt(s, Disruption::InvalidSession).await;
                }
                s.discord.faults_met().await;
            }
            Model429Or5xx => {
                let busy = Step::busy_for(self.random.u64(1..3));
                self.fail_model(s, [busy, Step::status(500), Step::status(503), Step::status(529)]).await;
            }
            CutStream => {
                let start = || Step::says_slowly("A false start.\nIt ends in the mid", Duration::from_millis(200));
                self.fail_model(s, [start().then_is_cut(), start().then_fails()]).await;
            }
            ClockJump => {
                // Back by four hours is taken for the correction of a clock that was wrong.
                let jumps =
                    [self.random.i64(5..60), self.random.i64(60..1800), -self.random.i64(2..15), -3600, -14_400];
                let jump = self.pick(jumps);
                self.move_clock(s, jump).await;
                if jump == -3600 {
                    self.move_clock(s, -jump).await;
                }
            }
            SecondInstance => {
                for rival in Vec::from_iter((0..self.random.u8(1..4)).map(|_| s.start(&["serve"]))) {
                    assert_has(&rival.finish().await.failed(), "already serving");
                }
            }
            HalfWrittenSettings => {
                // A cut outside a string can leave valid settings, which nothing tells from an edit.
                let (whole, said) = (s.read("data/matins.toml"), times_said(s, SETTINGS_KEPT));
                let cuts = (0..whole.len()).filter(|cut| whole[..*cut].matches('"').count() % 2 == 1);
                s.settings(&whole[..self.pick(Vec::from_iter(cuts))]);
                eventually("word of the settings", async || times_said(s, SETTINGS_KEPT) > said).await;
                if self.kills_too(s).await {
                    s.discord.reconnected(sessions).await;
                }
                self.pause(0..2000).await;
                s.settings(&whole);
            }
        }
    }

    async fn end_worker(&mut self, s: &Scene, signal: &str) {
        let worker = s.server().worker();
        s.server().signal_worker(signal);
        eventually("the worker's end", async || s.server().worker() != worker).await;
        self.dead_workers += 1;
        self.note_new_worker(s);
    }

    fn note_new_worker(&mut self, s: &Scene) {
        self.said_by_earlier_workers = times_said(s, CANNOT_STORE);
        if self.random.bool() {
            s.discord.expire_nonces();
        }
    }

    /// Now and then, a fault comes on top of another.
    async fn kills_too(&mut self, s: &Scene) -> bool {
        let kills = self.dead_workers < 2 && self.random.bool();
        if kills {
            self.end_worker(s, "SIGKILL").await;
        }
        kills
    }

    async fn last_through_outage(&mut self, s: &Scene) {
        eventually("word of the outage", async || times_said(s, CANNOT_STORE) > self.said_by_earlier_workers).await;
        self.pause(0..4000).await;
        self.kills_too(s).await;
        self.pause(0..2000).await;
    }

    /// Turns meet the damage first. Once both indexes have been read and written, they must be whole.
    async fn use_indexes(&mut self, s: &Scene) {
        self.pause(500..2000).await;
        let word = format!("ZX{}", self.random.u32(..));
        s.index(&format!("notes/{word}.md"), &format!("The cage's serial number is {word}.")).await;
        assert_has(&s.search(&word).await, &word);
        assert_has(&s.search("where the ferret sleeps in MkFactowner").await, FACT);
        let checks: Vec<Value> = serde_json::from_str(&s.run(&["doctor", "--json"]).await.stdout).expect("checks");
        let index = checks.iter().find(|check| check["name"] == "index").expect("a check of the indexes");
        assert_eq!(index["verdict"], "ok", "an index was not repaired: {index}");
    }

    /// A call is tried three times, so two failures still leave an answer.
    async fn fail_model<const N: usize>(&mut self, s: &Scene, steps: [Step; N]) {
        let (calls, failures) = (s.model.call_count(), self.random.usize(1..3));
        (0..failures).for_each(|_| s.model.then(self.pick(steps.clone())));
        s.model.called(calls + failures + 1).await;
    }

    async fn move_clock(&mut self, s: &Scene, seconds: i64) {
        self.shift += seconds;
        s.set_clock(&shifted(self.shift).to_string());
        self.pause(1000..3000).await;
    }

    fn pick<T>(&mut self, choices: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>) -> T {
        self.random.choice(choices).expect("a choice")
    }

    async fn pause(&mut self, milliseconds: Range<u64>) {
        sleep(Duration::from_millis(self.random.u64(milliseconds))).await;
    }
}

/// To the owner.
pub fn times_said(s: &Scene, text: &str) -> usize {
    s.discord.written(DM).iter().filter(|message| message.words().contains(text)).count()
}

async fn disrupt(s: &Scene, how: Disruption) {
    s.discord.connected().await;
    let before = s.discord.sessions();
    s.discord.disrupt(how);
    s.discord.reconnected(before).await;
}
