//! Ten times a heavy user's data. It takes long to embed, so it is kept in the target folder and copied for each run.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use jiff::{SignedDuration, Timestamp};
use matins_tests::{Scene, in_target_folder, public_data, scenario};
use serde_json::json;

use crate::data::{json_lines, text};
use crate::facts;
use crate::measure::{millis, report, watch_memory};
use crate::scale::Prose;

const MESSAGES: usize = 1_000_000;
const CHUNKS: usize = 100_000;
/// So many different ones are repeated, since embedding all would take an hour. Each copy has its own row in each index.
const REMARKS: usize = 50_000;
const COPIES_OF_A_CHUNK: usize = 5;
const FACTS: usize = 20_000;
const JOBS: usize = 2_000;
const CONVERSATIONS: usize = 40;

/// Makes the imported messages Matins' own: each two become a turn, with all the rows that a turn leaves.
/// The newest conversation is the console's, and the others are on Discord.
const AS_TURNS: &str = "
    BEGIN;
    CREATE TEMP TABLE m AS SELECT chunks.id AS chunk, time, text, source + 10000 AS id, (source + 10000) / 2 AS turn,
        source % 2 AS is_reply, iif(key = 'chat:39', 'terminal:console', 'discord:' || (800000 + substr(key, 6))) AS place
        FROM chunks JOIN documents ON documents.id = document WHERE key GLOB 'chat:*';
    INSERT INTO conversations SELECT place, 0, max(time), max(turn) - 400 FROM m GROUP BY place;
    INSERT INTO runs (id, kind, key, caller, lane, input, state, attempts, outcome, created_at, finished_at, audience, origin, sources)
        SELECT turn, 'turn', 'message ' || id, 1, place,
        json_object('task', 'answer', 'rewrites', NULL, 'parent', NULL, 'destination', place, 'reply_to', NULL),
        'done', 1, 'answered', time, time + 900, 'person:1', 'household', '[]' FROM m WHERE NOT is_reply;
    INSERT INTO messages (id, conversation, turn, external_id, person, author, text, sent_at, audience, origin, sources)
        SELECT id, place, turn, iif(is_reply, NULL, id), iif(is_reply, NULL, 1), iif(is_reply, 'Matins', 'owner'), text, time,
        'person:1', 'household', iif(is_reply, json_array(json_object('message', id - 1)), '[]') FROM m;
    INSERT INTO steps SELECT turn, 'model 0', 0, NULL, time, time, 'person:1', 'household', '[]' FROM m WHERE is_reply;
    INSERT INTO outbox SELECT turn, turn, turn, place, NULL, '', 'delivered', NULL, time, 'person:1', 'household', '[]'
        FROM m WHERE is_reply;
    INSERT INTO outbox_parts SELECT turn, 0, hex(randomblob(12)), '', id, '' FROM m WHERE is_reply;
    INSERT INTO model_calls (run, model, role, input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, millis,
        outcome, created_at, cost, kind, day)
        SELECT turn, 'model', 'main', 900, 0, 0, 80, 800, 'ok', time, 0.0004, 'chat', date(time / 1000, 'unixepoch') FROM m WHERE is_reply;
    UPDATE chunks SET document = NULL, message = m.id, thread = m.place, kind = iif(is_reply, 'reply', 'said'),
        origin = 'household',
        sources = json_array(json_object('message', m.id)) FROM m WHERE chunk = chunks.id;
    DELETE FROM documents WHERE key GLOB 'chat:*';
    COMMIT";

/// Half a million runs of the jobs, each every four hours up to now.
const JOB_HISTORY: &str = "
    BEGIN;
    CREATE TEMP TABLE n AS WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 500000)
        SELECT i + 600000 AS id, unixepoch() * 1000 - (500001 - i) * 7200 AS time FROM c;
    INSERT INTO runs (id, kind, key, caller, lane, input, state, attempts, outcome, created_at, finished_at, audience, origin, sources)
        SELECT id, 'job', 'slot ' || id, 1, 'job:job-' || (id % 2000), '{\"budget\":0.5}', 'done', 1, 'ended', time, time + 9,
        'person:1', 'household', '[]' FROM n;
    INSERT INTO steps SELECT id, 'try 0', 1, NULL, time, time + 9, 'person:1', 'household', '[]' FROM n;
    INSERT INTO slots (id, job, cause, due, state, run, started, millis)
        SELECT id, 'job-' || (id % 2000), '', time, 'ran', id, time, 9 FROM n;
    COMMIT";

/// Remarks of 4 to 17 words, each spliced from two of LoCoMo's. One in five has a word of SciFact too.
pub struct Talk {
    lines: Vec<Vec<String>>,
    prose: Prose,
    random: fastrand::Rng,
}

impl Talk {
    pub fn new(seed: u64) -> Option<Self> {
        let mut files = matins_tests::files_under(&public_data("chat")?);
        files.retain(|file| file.to_string_lossy().ends_with("messages.jsonl"));
        files.sort();
        let words = |line: serde_json::Value| text(&line["text"]).split_whitespace().map(str::to_owned).collect();
        let lines = files.iter().flat_map(|file| json_lines(file)).map(words);
        Some(Self {
            lines: lines.filter(|words: &Vec<_>| words.len() > 8).collect(),
            prose: Prose::new()?,
            random: fastrand::Rng::with_seed(seed),
        })
    }

    pub fn remark(&mut self) -> String {
        let mut parts = vec![self.piece(), self.piece()];
        if self.random.u8(..5) == 0 {
            parts.insert(1, self.random.choice(Vec::from_iter(self.prose.sentence().split(' '))).unwrap().to_owned());
        }
        parts.join(" ")
    }

    fn piece(&mut self) -> String {
        let (line, length) = (&self.lines[self.random.usize(..self.lines.len())], self.random.usize(2..=8));
        let start = self.random.usize(..=line.len() - length);
        line[start..start + length].join(" ")
    }
}

/// Where it is kept. `None` without the public data sets.
pub async fn prepare() -> Option<PathBuf> {
    let kept = in_target_folder("heavy");
    let talk = Talk::new(1)?;
    if !kept.join("ready").exists() {
        let _ = fs::remove_dir_all(&kept);
        fs::create_dir_all(kept.join("data")).unwrap();
        scenario(async |s| make(s, &kept, talk).await).await;
        fs::write(kept.join("ready"), "").unwrap();
    }
    Some(kept)
}

pub async fn install(s: &Scene, kept: &Path) {
    let settings = s.read("data/matins.toml");
    assert!(Command::new("cp").arg("-a").arg(kept.join("data")).arg(s.path("")).status().unwrap().success());
    s.settings(&settings);
    s.alter_database(JOB_HISTORY).await;
    for number in 0..JOBS {
        let schedule = format!("{} {} {}/4 * * *", number * 7 % 60, number % 60, number / 60 % 4);
        s.job(&format!("job-{number}"), &format!("schedule = '{schedule}'\ncommand = 'true'"));
    }
}

async fn make(s: &mut Scene, kept: &Path, mut talk: Talk) {
    fs::copy(s.home().join("matins.toml"), kept.join("data/matins.toml")).unwrap();
    fs::remove_dir_all(s.home()).unwrap();
    std::os::unix::fs::symlink(kept.join("data"), s.home()).unwrap();
    report(format!("Learning {FACTS} facts"), format!("{:.0} s", millis(facts::learn(s, FACTS)).await / 1e3));

    let library = kept.join("library");
    for copy in 0..COPIES_OF_A_CHUNK {
        Prose::new().unwrap().write_library(&library.join(format!("copy-{copy}")), CHUNKS / COPIES_OF_A_CHUNK);
    }
    timed(s, &format!("Indexing {CHUNKS} chunks"), &["index", &library.to_string_lossy()]).await;

    // Two years of sittings, with 20 messages in each.
    let first = Timestamp::now() - SignedDuration::from_hours(2 * 365 * 24 + 12);
    let remarks = Vec::from_iter((0..REMARKS).map(|_| talk.remark()));
    let line = |number: usize| {
        let (sitting, author) = (number / 20, ["owner", "Matins"][number % 2]);
        let time = first + SignedDuration::from_secs((sitting * 1261 + number % 20 * 30) as i64);
        let (id, conversation) = (number.to_string(), (sitting % CONVERSATIONS).to_string());
        let (time, text) = (time.to_string(), &remarks[talk.random.usize(..REMARKS / 2) * 2 + number % 2]);
        let message = json!({ "id": id, "conversation": conversation, "author": author, "time": time, "text": text });
        format!("{message}\n")
    };
    s.write("chat.jsonl", (0..MESSAGES).map(line).collect::<String>());
    timed(s, &format!("Importing {MESSAGES} messages"), &["import", "chat", "--no-wait", "chat.jsonl"]).await;
    timed(s, "Embedding them", &["index", &library.to_string_lossy()]).await;
    s.alter_database(AS_TURNS).await;
}

async fn timed(s: &Scene, figure: &str, arguments: &[&str]) {
    let (seconds, peak) = watch_memory(s.start(arguments)).await;
    report(figure, format!("{seconds:.0} s, peak {peak} MB"));
}
