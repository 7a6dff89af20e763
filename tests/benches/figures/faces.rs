//! Times every feature through each face that offers it, on an empty install and on a heavy one.

use std::time::Duration;

use matins_tests::console::Visitor;
use matins_tests::discord::{DM, Draft, Message};
use matins_tests::{Process, Scene, eventually, public_data, scenario};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::data::{list, text};
use crate::features::{ERRANDS, FEATURES, Feature};
use crate::heavy::{self, Talk};
use crate::measure::{median, millis, report};
use crate::surroundings;

/// So that each is timed by itself.
const BETWEEN_MESSAGES: Duration = Duration::from_millis(300);
const TRIES: usize = 7;
/// A feature is not tried again once it has taken this long in all.
const PATIENCE_MS: f64 = 3000.0;

pub async fn empty() {
    scenario(async |s| {
        s.job("job-1", "schedule = '0 0 1 1 *'\ncommand = 'true'");
        s.run(&["memory", "move", &s.remember("The office's receipt is R04711").await, "work"]).await.ok();
        time_all(s, "Empty").await;
    })
    .await;
}

pub async fn heavy() {
    let Some(kept) = heavy::prepare().await else { return };
    scenario(async |s| {
        heavy::install(s, &kept).await;
        time_all(s, "Heavy").await;
    })
    .await;
}

async fn time_all(s: &mut Scene, install: &str) {
    let site = surroundings::set_up(s).await;
    let Some(words) = Words::new(format!("{}{}", site.origin, surroundings::PAGE)) else { return };
    s.discord.lift_rate_limits();
    report(format!("{install}: first launch"), format!("{:.0} ms", millis(s.serve()).await));
    s.take_server().terminate().await.ok();
    report(format!("{install}: launch to connected and caught up"), format!("{:.0} ms", millis(s.serve()).await));
    sleep(Duration::from_secs(20)).await;
    report(format!("{install}: memory, idle"), format!("{} MB", s.server().memory_mb()));

    let mut faces = Faces::open(s, words).await;
    let only = std::env::var("MATINS_BENCH_FEATURES").unwrap_or_default();
    println!("| {install}: median (first), in ms | Discord | Terminal | Console | MCP |");
    faces.time_each(FEATURES, &only).await;
    report(format!("{install}: memory after those"), format!("{} MB", s.server().memory_mb()));
    let office = surroundings::add_errands(s, &site).await;
    sleep(Duration::from_secs(3)).await;
    faces.time_each(ERRANDS, &only).await;
    drop(office);
    if only.is_empty() || only.contains("Forget") {
        time_forgetting(&mut faces, install).await;
        if install == "Heavy" {
            time_rewriting(&mut faces).await;
        }
    }
    s.discord.settles(DM, "the last message", |all| all.iter().all(|it| !it.has_button("Stop"))).await;
    s.kill().await;
}

/// Questions go on meanwhile, and for as long as the traces are being removed.
async fn time_forgetting(faces: &mut Faces<'_>, install: &str) {
    let s = faces.s;
    let (done, mut replies) = (std::cell::Cell::new(false), Vec::new());
    let forgetting = async {
        let time = millis(async { s.run(&["forget", "--yes", "R04711"]).await.ok() }).await;
        eventually("the vectors", async || s.status().await["memory"]["waiting_for_vectors"] == 0).await;
        done.set(true);
        time
    };
    let asking = async {
        while !done.get() {
            replies.push(faces.terminal("ask {}").await);
            sleep(Duration::from_millis(500)).await;
        }
    };
    let (time, ()) = tokio::join!(forgetting, asking);
    let slowest = replies.into_iter().fold(0.0, f64::max);
    report(
        format!("{install}: matins forget, and the slowest reply meanwhile"),
        format!("{time:.0} ms, {slowest:.0} ms"),
    );
}

/// What forgetting puts off in a large database. A question comes as it begins.
async fn time_rewriting(faces: &mut Faces<'_>) {
    let s = faces.s;
    s.add_settings("[memory]\nlearn_after = 2");
    let ask = async {
        sleep(Duration::from_secs(5)).await;
        faces.terminal("ask {}").await
    };
    let (whole, reply) = tokio::join!(millis(s.server().logs("written anew", 1)), ask);
    report("Heavy: the rewrite after it, and a reply meanwhile", format!("{whole:.0} ms, {reply:.0} ms"));
}

/// By turns, a question of XQuAD and a remark made of the commonest words.
struct Words {
    questions: Vec<String>,
    talk: Talk,
    drawn: usize,
    page: String,
}

impl Words {
    fn new(page: String) -> Option<Self> {
        let all: Value =
            serde_json::from_slice(&std::fs::read(public_data("passages/xquad.en.json")?).unwrap()).unwrap();
        let paragraphs = list(&all["data"]).iter().flat_map(|article| list(&article["paragraphs"]));
        let questions = paragraphs.map(|paragraph| text(&paragraph["qas"][0]["question"])).collect();
        Some(Self { questions, talk: Talk::new(2)?, drawn: 0, page })
    }

    fn fill(&mut self, form: &str) -> String {
        self.drawn += 1;
        let form = form.replace("{n}", &self.drawn.to_string()).replace("{page}", &self.page);
        let words = match self.drawn % 2 {
            0 => self.talk.remark(),
            _ => self.questions[self.drawn % self.questions.len()].clone(),
        };
        form.replace("{}", words.replace(|it: char| !it.is_alphanumeric() && it != ' ', "").trim())
    }
}

struct Faces<'a> {
    s: &'a Scene,
    words: Words,
    visitor: Visitor,
    token: String,
    mcp: Process,
    mcp_answers: usize,
}

impl<'a> Faces<'a> {
    async fn open(s: &'a Scene, words: Words) -> Self {
        let (visitor, token) = (s.visitor(&[]).await, s.console_link(&["--token"]).await);
        let mut faces = Self { s, words, visitor, token, mcp: s.start(&["mcp"]), mcp_answers: 0 };
        let client = json!({ "name": "figures", "version": "1" });
        let greeting = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        faces.rpc("initialize", greeting).await;
        faces.mcp.types(&format!("{}\n", json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })));
        faces
    }

    /// `only` lists names, and is empty for all.
    async fn time_each(&mut self, features: &[Feature], only: &str) {
        for feature in features.iter().filter(|it| only.is_empty() || only.split(';').any(|name| name == it.name)) {
            let s = self.s;
            let figures = [
                figure(s, feature, feature.discord, async |form| self.discord(form).await).await,
                figure(s, feature, feature.terminal, async |form| self.terminal(form).await).await,
                figure(s, feature, feature.console, async |form| self.console(form).await).await,
                figure(s, feature, feature.mcp, async |form| self.mcp(form).await).await,
            ];
            println!("| {} | {} |", feature.name, figures.join(" | "));
        }
    }

    async fn discord(&mut self, form: &str) -> f64 {
        let (s, line) = (self.s, self.words.fill(form));
        let Some(command) = line.strip_prefix('/') else { return self.message(&line).await };
        let (name, options) = command.split_once(' ').unwrap_or((command, ""));
        let options = Vec::from_iter(options.split(" & ").filter_map(|option| option.split_once('=')));
        let mut reply = String::new();
        let time = millis(async { reply = s.owner.runs(DM, name, &options).await }).await;
        // Nothing marks a refusal, so it is left to the reader to see one.
        eprintln!("/{name}: {:.70}", reply.replace('\n', " "));
        time
    }

    async fn message(&self, line: &str) -> f64 {
        let Scene { discord, owner, .. } = self.s;
        sleep(BETWEEN_MESSAGES).await;
        let answer = || discord.read_through(DM, "Soup");
        match (line.split_once(" > "), line.strip_prefix('+')) {
            (Some((text, label)), _) => {
                owner.says(DM, text);
                let message = discord.question(DM, label).await;
                sleep(BETWEEN_MESSAGES).await;
                let is_answered = |all: &[Message]| {
                    let is_new = |it: &&Message| it.id >= message.id && it.text != message.text;
                    all.iter().filter(is_new).any(|it| it.text.contains("Soup") && it.has_button("Regenerate"))
                };
                let answered = discord.settles(DM, "the answer", is_answered);
                millis(async { tokio::join!(owner.clicks(message.id, label), answered) }).await
            }
            (None, upload) => {
                let file = upload.map(|name| (name, "text/markdown", surroundings::NOTE.as_bytes()));
                owner.sends(
                    DM,
                    Draft { text: upload.map_or(line, |_| "Where is the spade?"), file, ..Draft::default() },
                );
                millis(answer()).await
            }
        }
    }

    async fn terminal(&mut self, form: &str) -> f64 {
        let line = self.words.fill(form);
        let arguments = Vec::from_iter(line.split_whitespace());
        millis(async { self.s.run(&arguments).await.ok() }).await
    }

    async fn console(&mut self, form: &str) -> f64 {
        let mut line = self.words.fill(form);
        if line.contains("{turn}") {
            let turns = self.visitor.get("turns").send().await.unwrap().text().await.unwrap();
            line = line.replace("{turn}", turns.split("/turns?id=").nth(1).unwrap().split('"').next().unwrap());
        }
        let request = match line.split_once(' ').filter(|_| line.starts_with("api/")) {
            Some((path, body)) => self.visitor.post_json(path, body).bearer_auth(&self.token),
            None if line == "metrics" => self.visitor.get(&line).bearer_auth(&self.token),
            None => self.visitor.get(&line),
        };
        millis(async {
            let answer = request.send().await.unwrap();
            let (status, body) = (answer.status(), answer.bytes().await.unwrap());
            assert!(status.is_success(), "{line}: {}", String::from_utf8_lossy(&body));
        })
        .await
    }

    async fn mcp(&mut self, form: &str) -> f64 {
        let line = self.words.fill(form);
        let (name, arguments) = line.split_once(' ').unwrap();
        let call = json!({ "name": name, "arguments": arguments.parse::<Value>().unwrap() });
        millis(self.rpc("tools/call", call)).await
    }

    async fn rpc(&mut self, method: &str, parameters: Value) {
        self.mcp_answers += 1;
        let call = json!({ "jsonrpc": "2.0", "id": self.mcp_answers, "method": method, "params": parameters });
        self.mcp.types(&format!("{call}\n"));
        self.mcp.prints("\n", self.mcp_answers).await;
        let answer = self.mcp.output().lines().last().map(|line| line.parse::<Value>().unwrap()).unwrap();
        assert!(answer["result"].is_object() && answer["result"]["isError"] != true, "{answer}");
    }
}

async fn figure(s: &Scene, feature: &Feature, form: &str, mut time: impl AsyncFnMut(&str) -> f64) -> String {
    let mut times = Vec::new();
    while !form.is_empty() && times.len() < TRIES && times.iter().sum::<f64>() < PATIENCE_MS {
        if !feature.before.is_empty() {
            s.run(&Vec::from_iter(feature.before.split(' '))).await.ok();
        }
        times.push(time(form).await);
    }
    match times[..] {
        [] => String::new(),
        [only] => format!("{only:.0}"),
        [first, ..] => format!("{:.0} ({first:.0})", median(times)),
    }
}
