//! Indexing and searching as memory grows.

use std::fs;
use std::path::Path;

use matins_tests::model::Step;
use matins_tests::{Scene, scenario};

use crate::data::{self, search, text};
use crate::measure::{median, millis, report, watch_memory};
use crate::replies::discord_turns;

const SIZES: [usize; 2] = [10_000, 100_000];
const CHUNKS_PER_FILE: usize = 20;
const MESSAGES: usize = 1000;

/// Draws sentences of SciFact at random, so that no two chunks are alike.
pub struct Prose {
    sentences: Vec<String>,
    random: fastrand::Rng,
}

impl Prose {
    pub fn new() -> Option<Self> {
        let abstracts: Vec<_> = data::scifact("corpus.jsonl")?.iter().map(|paper| text(&paper["text"])).collect();
        let sentences =
            abstracts.iter().flat_map(|text| text.split(". ")).filter(|sentence| (60..250).contains(&sentence.len()));
        Some(Self {
            sentences: sentences.map(|sentence| format!("{}.", sentence.replace('\n', " "))).collect(),
            random: fastrand::Rng::with_seed(1),
        })
    }

    pub fn sentence(&mut self) -> String {
        self.sentences[self.random.usize(..self.sentences.len())].clone()
    }

    pub fn write_library(&mut self, library: &Path, chunks: usize) {
        for file in 0..chunks / CHUNKS_PER_FILE {
            let folder = library.join((file / 100).to_string());
            let text: String = (0..CHUNKS_PER_FILE).map(|number| self.section(number)).collect();
            fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(format!("{file}.md")), text)).unwrap();
        }
    }

    /// Becomes one chunk.
    pub fn section(&mut self, number: usize) -> String {
        format!("## Part {number}\n\n{} {}\n\n", self.sentence(), self.sentence())
    }
}

pub async fn run() {
    let (Some(mut prose), Some(claims)) = (Prose::new(), data::scifact("queries.jsonl")) else { return };
    let queries: Vec<_> = claims.iter().take(300).map(|claim| text(&claim["text"])).collect();
    for size in SIZES {
        scenario(async |s| {
            prose.write_library(&s.path("library"), size);
            index(s, size).await;
            s.serve().await;
            time_searches(s, &queries, &format!("{size} chunks")).await;
            report(
                format!("{size} chunks: Discord message to visible reply, median"),
                format!("{:.1} ms", median(discord_turns(s, &queries[..7]).await)),
            );
            report(format!("{size} chunks: memory after that"), format!("{} MB", s.server().memory_mb()));

            s.model.always(|prompt| Step::says(&format!("Noted: {}", prompt.words().trim())));
            s.run_with_input(&["chat"], &(0..MESSAGES / 2).map(|_| prose.sentence() + "\n").collect::<String>())
                .await
                .ok();
            matins_tests::eventually("the vectors", async || s.status().await["memory"]["waiting_for_vectors"] == 0)
                .await;
            time_searches(s, &queries, &format!("{size} chunks and {MESSAGES} single messages")).await;
        })
        .await;
    }
}

async fn index(s: &Scene, size: usize) {
    let keywords = millis(async { s.run(&["index", "--no-wait", "library"]).await.ok() }).await;
    report(format!("{size} chunks: searchable by keyword"), format!("{:.0} chunks/s", size as f64 / keywords * 1e3));
    let (seconds, peak) = watch_memory(s.start(&["index", "library"])).await;
    let rate = size as f64 / seconds;
    report(
        format!("{size} chunks: embedded and indexed"),
        format!("{rate:.0} chunks/s, peak {peak} MB, {} MB on disk", s.disk_use() / 1_000_000),
    );
}

async fn time_searches(s: &Scene, queries: &[String], memory: &str) {
    let mut times: Vec<_> = search(s, &[], queries).await.iter().map(|found| found.ms).collect();
    times.sort_by(f64::total_cmp);
    report(
        format!("{memory}: search, median and 95th percentile"),
        format!("{:.1} ms, {:.1} ms", times[times.len() / 2], times[times.len() * 95 / 100]),
    );
}
