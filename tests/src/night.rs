//! What tests of the night shift do again and again.

use std::path::PathBuf;

use serde_json::Value;

use crate::text::items;
use crate::{Scene, eventually};

/// A port that nothing listens on just now.
pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").and_then(|it| it.local_addr()).expect("a free port").port()
}

/// Says that the caller is skipped if the program is not installed.
pub fn optional_program(name: &str) -> Option<PathBuf> {
    let fetched = crate::npm().with_file_name(name).join("bin");
    let folders = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .chain([fetched, "/usr/sbin".into()])
        .collect::<Vec<_>>();
    let found = folders.into_iter().map(|folder| folder.join(name)).find(|path| path.is_file());
    if found.is_none() {
        let _ =
            std::io::Write::write_all(&mut std::io::stderr(), format!("skipped: {name} is not installed\n").as_bytes());
    }
    found
}

impl Scene {
    pub fn job(&self, name: &str, text: &str) {
        self.define("jobs", name, text);
    }

    pub fn watch(&self, name: &str, text: &str) {
        self.define("watches", name, text);
    }

    fn define(&self, folder: &str, name: &str, text: &str) {
        self.write(&format!("data/{folder}/.draft"), text);
        let folder = self.home().join(folder);
        std::fs::rename(folder.join(".draft"), folder.join(format!("{name}.toml"))).expect("a rename");
    }

    /// Oldest first.
    pub async fn slots(&self, job: &str) -> Vec<Value> {
        items(&self.run(&["jobs", "history", job, "--limit", "100000", "--json"]).await.json())
            .iter()
            .rev()
            .cloned()
            .collect()
    }

    /// Waits until that many of the job's slots have ended so, and gives the last of them.
    pub async fn slot(&self, job: &str, state: &str, count: usize) -> Value {
        let mut found = None;
        eventually(&format!("{job} to have {count} slot(s) that {state}"), async || {
            found = self.slots(job).await.into_iter().filter(|slot| slot["state"] == state).nth(count - 1);
            found.is_some()
        })
        .await;
        found.expect("it was found")
    }

    /// Of a file in the scratch folder. Empty if there is none.
    pub fn read(&self, relative: &str) -> String {
        std::fs::read_to_string(self.path(relative)).unwrap_or_default()
    }

    /// Gives Matins a wall clock of its own, through libfaketime. False where that is not installed.
    pub fn fake_clock(&mut self, time: &str) -> bool {
        let folders = std::fs::read_dir("/usr/lib").into_iter().flatten().flatten();
        let library =
            folders.map(|folder| folder.path().join("faketime/libfaketimeMT.so.1")).find(|path| path.exists());
        let Some(library) = library else {
            let _ = std::io::Write::write_all(&mut std::io::stderr(), b"skipped: libfaketime is not installed\n");
            return false;
        };
        self.set_clock(time);
        self.set_env("LD_PRELOAD", library);
        self.set_env("FAKETIME_TIMESTAMP_FILE", self.path("clock"));
        self.set_env("FAKETIME_NO_CACHE", "1");
        self.set_env("FAKETIME_DONT_FAKE_MONOTONIC", "1");
        self.set_env("FAKETIME_FORCE_MONOTONIC_FIX", "0");
        self.set_env("NO_FAKE_STAT", "1");
        self.set_env("TZ", "UTC");
        true
    }

    /// It jumps there, and runs on.
    pub fn set_clock(&self, time: &str) {
        let time: jiff::Timestamp = time.parse().expect("an RFC 3339 time");
        self.write("clock.new", format!("{:+}\n", time.duration_since(jiff::Timestamp::now()).as_secs() + 1));
        std::fs::rename(self.path("clock.new"), self.path("clock")).expect("a rename");
    }
}
