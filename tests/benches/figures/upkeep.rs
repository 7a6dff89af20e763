//! Following a folder that keeps changing.

use std::time::Duration;

use matins_tests::{Scene, eventually, scenario};
use tokio::time::sleep;

use crate::measure::{median, millis, report};
use crate::scale::Prose;

const FILES: usize = 200;
const SECTIONS: usize = 5;
const EDITS: usize = 10_000;
const EDITS_AT_ONCE: usize = 100;

struct Notes {
    prose: Prose,
    files: Vec<Vec<String>>,
}

impl Notes {
    fn new() -> Option<Self> {
        let mut prose = Prose::new()?;
        let files = (0..FILES).map(|_| (0..SECTIONS).map(|number| prose.section(number)).collect()).collect();
        Some(Self { prose, files })
    }

    async fn index(&self, s: &Scene) {
        (0..FILES).for_each(|file| self.save(s, file));
        s.run(&["index", "notes"]).await.ok();
    }

    /// As an editor saves: to a new file, which is then renamed.
    fn save(&self, s: &Scene, file: usize) {
        s.write("notes/.saving", self.files[file].concat());
        std::fs::rename(s.path("notes/.saving"), s.path(&format!("notes/{file}.md"))).unwrap();
    }

    /// Rewrites one section, and gives a word that only the new text has.
    fn edit(&mut self, s: &Scene, number: usize) -> String {
        let (file, section, marker) = (number % FILES, number / FILES % SECTIONS, format!("edit{number}x"));
        self.files[file][section] = format!("{} {marker}\n\n", self.prose.section(section).trim_end());
        self.save(s, file);
        marker
    }
}

async fn until_found(s: &Scene, marker: &str) {
    while !s.search(marker).await.contains(marker) {
        sleep(Duration::from_millis(5)).await;
    }
}

pub async fn watch() {
    let Some(mut notes) = Notes::new() else { return };
    scenario(async |s| {
        s.serve().await;
        notes.index(s).await;
        let mut times = Vec::new();
        for number in 0..30 {
            times.push(millis(until_found(s, &notes.edit(s, number))).await);
        }
        let slowest = times.iter().copied().fold(0.0, f64::max);
        report(
            "Saved file to search hit, median and slowest of 30",
            format!("{:.0} ms, {slowest:.0} ms", median(times)),
        );
    })
    .await;
}

/// Each edit is indexed before its file is edited again. The server is still running when the folder is measured.
pub async fn disk() {
    let Some(mut notes) = Notes::new() else { return };
    let mut worn = 0;
    scenario(async |s| {
        s.serve().await;
        notes.index(s).await;
        for round in 0..EDITS / EDITS_AT_ONCE {
            let markers: Vec<_> = (0..EDITS_AT_ONCE).map(|edit| notes.edit(s, round * EDITS_AT_ONCE + edit)).collect();
            until_found(s, &markers[EDITS_AT_ONCE - 1]).await;
            eventually("the vectors", async || s.status().await["memory"]["waiting_for_vectors"] == 0).await;
        }
        sleep(Duration::from_secs(2)).await;
        worn = s.disk_use();
    })
    .await;
    scenario(async |s| {
        notes.index(s).await;
        let (worn, fresh) = (worn as f64 / 1e6, s.disk_use() as f64 / 1e6);
        report(
            format!("Disk after {EDITS} edits, against a fresh index"),
            format!("{worn:.1} MB, {fresh:.1} MB: {:.2} times", worn / fresh),
        );
    })
    .await;
}
