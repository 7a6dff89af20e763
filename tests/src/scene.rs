//! The harness: a scratch data folder, both stand-ins, and the binary between them.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;

use crate::discord::{self, Discord, Person};
use crate::model::{self, Model, Protocol};
use crate::process::{Capture, Outcome, Process};

use crate::places::{binary, files_under, model_cache};

/// Runs one test. It then fails if a stand-in saw its contract broken, a scripted step went unused, a reply was left
/// unread or unfinished, or the product panicked or exited. Any failure prints the transcripts and the logs.
pub async fn scenario(test: impl AsyncFnOnce(&mut Scene)) {
    let mut scene = Scene::new().await;
    test(&mut scene).await;
    let problems = scene.problems();
    assert!(problems.is_empty(), "the test passed its own checks, but:\n- {}", problems.join("\n- "));
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the tests are a member of the workspace")
}

/// The value of one of the tests' own variables.
pub fn setting<T: FromStr>(variable: &str) -> Option<T> {
    std::env::var(variable).ok().map(|text| text.parse().unwrap_or_else(|_| panic!("{variable} cannot be {text:?}")))
}

/// For a test that makes random choices.
pub fn seed() -> u64 {
    setting("MATINS_TEST_SEED").unwrap_or(1)
}

/// The public data sets, which are not part of the project. Says that the caller is skipped if they are not there.
pub fn public_data(relative: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("MATINS_TEST_DATA").map(|folder| repository().join(folder).join(relative));
    if folder.is_none() {
        // Written past the test runner's capture, so that it is seen.
        let _ = writeln!(std::io::stderr(), "skipped: MATINS_TEST_DATA is not set, and {relative} is needed");
    }
    folder
}

pub struct Scene {
    pub discord: Discord,
    /// Configured at first as the only model, speaking OpenAI's protocol.
    pub model: Model,
    /// The owner of the Discord application, and so of Matins.
    pub owner: Person,
    /// Another member of the server.
    pub guest: Person,
    /// A third person, who is not in the server at first.
    pub family: Person,
    other_models: Vec<Model>,
    environment: BTreeMap<String, OsString>,
    serving: Option<Process>,
    runs: RefCell<Vec<Run>>,
    folder: TempDir,
}

struct Run {
    arguments: String,
    stdout: Capture,
    stderr: Capture,
}

impl Scene {
    async fn new() -> Self {
        let (discord, model) = (Discord::start().await, Model::start().await);
        let mut scene = Self {
            owner: discord.person(discord::OWNER),
            guest: discord.person(discord::GUEST),
            family: discord.person(discord::FAMILY),
            discord,
            model,
            other_models: Vec::new(),
            environment: BTreeMap::new(),
            serving: None,
            runs: RefCell::default(),
            folder: tempfile::tempdir().expect("a scratch folder"),
        };
        let origin = scene.model.origin().to_owned();
        // Every address that has a default points at a stand-in, so that no test can reach a real service.
        scene.set_env("DISCORD_API_URL", scene.discord.origin());
        scene.set_env("ANTHROPIC_BASE_URL", &origin);
        scene.set_env("OPENAI_BASE_URL", format!("{origin}/v1"));
        scene.set_env("OLLAMA_HOST", &origin);
        scene.set_env("HF_HUB_OFFLINE", "1");
        scene.set_env("HF_HOME", model_cache());
        scene.set_env("HOME", scene.path(""));
        scene.set_env("MATINS_HOME", scene.home());
        scene.set_env("DISCORD_TOKEN", discord::TOKEN);
        scene.set_env(model::KEY_VARIABLE, model::KEY);
        scene.settings(&scene.model.entry(Protocol::OpenAi));
        scene
    }

    /// A path in the scratch folder, which is also the working directory of every command.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn home(&self) -> PathBuf {
        self.path("data")
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().expect("a folder")).and_then(|()| fs::write(&path, content)).expect("a write");
    }

    /// Puts a setting above all tables.
    pub fn prepend_setting(&self, line: &str) {
        self.settings(&format!("{line}\n{}", self.read("data/matins.toml")));
    }

    /// Replaces `matins.toml`.
    pub fn settings(&self, text: &str) {
        self.write("data/matins.toml", text);
    }

    pub fn add_settings(&self, text: &str) {
        let before = fs::read_to_string(self.home().join("matins.toml")).expect("the settings");
        self.settings(&format!("{before}{text}\n"));
    }

    pub fn set_env(&mut self, name: &str, value: impl Into<OsString>) {
        self.environment.insert(name.to_owned(), value.into());
    }

    pub fn unset_env(&mut self, name: &str) {
        self.environment.remove(name);
    }

    /// Starts another model server and lists it after those already configured.
    pub async fn add_model(&mut self, protocol: Protocol) -> Model {
        let model = Model::start().await;
        self.add_settings(&model.entry(protocol));
        self.other_models.push(model.clone());
        model
    }

    pub fn start(&self, arguments: &[&str]) -> Process {
        self.record(arguments, Process::piped(self.command(arguments)))
    }

    pub fn start_on_terminal(&self, arguments: &[&str]) -> Process {
        self.record(arguments, Process::on_terminal(self.command(arguments)))
    }

    pub async fn run(&self, arguments: &[&str]) -> Outcome {
        self.start(arguments).finish().await
    }

    pub async fn run_with_input(&self, arguments: &[&str], input: &str) -> Outcome {
        let mut process = self.start(arguments);
        process.pipes(input);
        process.finish().await
    }

    /// Writes a file and indexes it.
    pub async fn index(&self, relative: &str, content: &str) {
        self.write(relative, content);
        self.run(&["index", relative]).await.ok();
    }

    /// The text of every hit, one after another.
    pub async fn search(&self, query: &str) -> String {
        let found = self.run(&["search", "--json", query]).await.json();
        let hits = found["hits"].as_array().expect("a list of hits");
        hits.iter().map(|hit| format!("{}\n", hit["text"].as_str().expect("a hit's text"))).collect()
    }

    /// The source of every hit, best first.
    pub async fn sources(&self, arguments: &[&str]) -> Vec<String> {
        let found = self.run(&[&["search", "--json"], arguments].concat()).await.json();
        let hits = found["hits"].as_array().expect("a list of hits");
        hits.iter().map(|hit| hit["source"].as_str().expect("a hit's source").to_owned()).collect()
    }

    /// The bytes in the data folder.
    pub fn disk_use(&self) -> u64 {
        files_under(&self.home()).iter().filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum()
    }

    pub async fn status(&self) -> Value {
        self.run(&["status", "--json"]).await.json()
    }

    /// Starts `matins serve` without waiting for it.
    pub fn launch(&mut self) {
        assert!(self.serving.is_none(), "matins is serving already");
        self.serving = Some(self.start(&["serve"]));
    }

    /// Starts `matins serve` and waits until it is connected and has caught up.
    pub async fn serve(&mut self) {
        self.launch();
        self.caught_up(1).await;
    }

    /// Waits until this process has caught up after as many new gateway sessions.
    pub async fn caught_up(&self, sessions: usize) {
        self.server().logs("caught up", sessions).await;
    }

    pub fn server(&self) -> &Process {
        self.serving.as_ref().expect("matins is serving")
    }

    /// Hands over the serving process, for a test that expects it to end.
    pub fn take_server(&mut self) -> Process {
        self.serving.take().expect("matins is serving")
    }

    pub async fn kill(&mut self) {
        self.take_server().kill().await;
    }

    /// Kills the process and starts another.
    pub async fn restart(&mut self) {
        self.kill().await;
        self.serve().await;
    }

    /// Standard error of every command so far, then the log file.
    pub fn logs(&self) -> String {
        self.runs.borrow().iter().map(|run| run.stderr.text()).chain([self.log_file()]).collect()
    }

    fn log_file(&self) -> String {
        fs::read_to_string(self.home().join("matins.log")).unwrap_or_default()
    }

    /// Another program, in the same cleared environment.
    pub fn start_other(&self, program: &Path, arguments: &[&str]) -> Process {
        self.record(arguments, Process::piped(self.command_for(program, arguments)))
    }

    fn command(&self, arguments: &[&str]) -> Command {
        self.command_for(&binary(), arguments)
    }

    fn command_for(&self, program: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).env_clear().envs(&self.environment).current_dir(self.folder.path());
        command
    }

    fn record(&self, arguments: &[&str], process: Process) -> Process {
        let (stdout, stderr) = (process.stdout.clone(), process.stderr.clone());
        self.runs.borrow_mut().push(Run { arguments: arguments.join(" "), stdout, stderr });
        process
    }

    fn models(&self) -> impl Iterator<Item = &Model> {
        [&self.model].into_iter().chain(&self.other_models)
    }

    fn problems(&mut self) -> Vec<String> {
        let mut problems = self.discord.problems();
        problems.extend(self.models().flat_map(Model::problems));
        problems.extend(self.logs().lines().filter(|line| line.contains("panicked at")).map(str::to_owned));
        if self.serving.as_mut().is_some_and(|process| !process.is_running()) {
            problems.push("matins serve exited".to_owned());
        }
        problems
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            return;
        }
        for run in self.runs.borrow().iter() {
            print_section(&format!("matins {}", run.arguments), &(run.stderr.text() + &run.stdout.text()));
        }
        print_section("matins.log", &self.log_file());
        print_section("Discord", &self.discord.transcript());
        for model in self.models() {
            print_section("model", &model.transcript());
        }
        print_section("open problems", &self.problems().join("\n"));
    }
}

fn print_section(title: &str, text: &str) {
    let lines: Vec<_> = text.lines().collect();
    if !lines.is_empty() {
        let skipped = lines.len().saturating_sub(300);
        let note = if skipped > 0 { format!(" (after {skipped} earlier lines)") } else { String::new() };
        eprintln!("──── {title}{note}\n{}", lines[skipped..].join("\n"));
    }
}
