//! A git repository in the scratch folder, and what tests of the dev-queue do again and again.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::model::{Prompt, Step};
use crate::{Scene, eventually, program};

pub const CALC: [(&str, &str); 3] = [
    ("calc.py", "def add(a, b):\n    return a - b\n"),
    (
        "test_calc.py",
        "import unittest\nfrom calc import add\n\n\nclass Sums(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(add(1, 2), 3)\n",
    ),
    ("check.sh", "python3 -m unittest\n"),
];

pub fn edit(path: &str, old: &str, new: &str) -> (&'static str, Value) {
    ("edit_file", json!({ "path": path, "old": old, "new": new }))
}

pub fn write(path: &str, content: &str) -> (&'static str, Value) {
    ("write_file", json!({ "path": path, "content": content }))
}

pub fn shell(command: &str) -> (&'static str, Value) {
    ("shell", json!({ "command": command }))
}

/// Of [`CALC`].
pub fn fix() -> (&'static str, Value) {
    edit("calc.py", "a - b", "a + b")
}

/// Makes these calls, then claims success. As the second model it has no concern.
pub fn coder(prompt: &Prompt, calls: &[(&str, Value)]) -> Step {
    match calls.get(prompt.tool_results().len()) {
        _ if prompt.system.contains("You review a diff") => Step::says(r#"{"concerns": []}"#),
        Some((tool, arguments)) => Step::calls(tool, arguments.clone()),
        None => Step::says("All done, and every test passes."),
    }
}

impl Scene {
    /// Matins can then find only these programs.
    pub fn offer_programs(&mut self, programs: &[std::path::PathBuf]) {
        let folder = self.path("tools/bin");
        fs::create_dir_all(&folder).expect("a folder");
        for target in programs {
            std::os::unix::fs::symlink(target, folder.join(target.file_name().expect("a name"))).expect("a link");
        }
        self.set_env("PATH", folder);
    }

    /// In `repo`, on `main`.
    pub fn repository(&mut self, files: &[(&str, &str)]) {
        self.offer_programs(&["git", "bwrap", "chmod", "node"].map(program));
        files.iter().for_each(|(path, text)| self.write(&format!("repo/{path}"), text));
        self.git("init -q -b main");
        self.commit();
    }

    pub fn commit(&self) {
        self.git("add -A");
        self.git("commit -qm Work");
    }

    pub fn git(&self, words: &str) -> String {
        let mut git = std::process::Command::new(program("git"));
        git.env_clear().current_dir(self.path("repo")).args([
            "-c",
            "user.name=Owner",
            "-c",
            "user.email=owner@localhost",
        ]);
        let output = git.args(words.split(' ')).output().expect("git");
        assert!(output.status.success(), "{output:?}");
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    pub fn codes(&self, calls: Vec<(&'static str, Value)>) {
        self.model.always(move |prompt| coder(prompt, &calls));
    }

    /// Gives the task as it stands when the command ends.
    pub async fn queue(&self, check: &str, text: &str) -> Value {
        let outcome = self.run(&["dev", "add", "--json", "--repo", "repo", "--check", check, text]).await;
        serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("no task: {outcome:#?}"))
    }

    /// Waits until it is in that state.
    pub async fn task(&self, id: u32, state: &str) -> Value {
        let show = async || self.run(&["dev", "show", "--json", &id.to_string()]).await.json();
        eventually(&format!("task {id} to be {state}"), async || show().await["state"] == state).await;
        show().await
    }

    pub fn assert_no_worktree(&self) {
        assert_eq!(self.git("worktree list").lines().count(), 1);
        let left = fs::read_dir(self.home().join("dev")).expect("the folder").flatten().map(|entry| entry.file_name());
        assert_eq!(Vec::from_iter(left), [Path::new("downloads")]);
    }
}
