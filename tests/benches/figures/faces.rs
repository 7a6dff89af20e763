//! Times every feature through each face that offers it, on an empty install and on a heavy one.

use std::time::Duration;

use matins_tests::console::Visitor;
use matins_tests::discord::{Call, DM};
use matins_tests::model::Step;
use matins_tests::{Process, Scene, Site, eventually, public_data, scenario};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::data::{list, text};
use crate::features::{FEATURES, Feature};
use crate::heavy::{self, Talk};
use crate::measure::{median, millis, report};

const NOTHING_NEW: &str = r#"{"facts": [], "changes": [], "contradictions": []}"#;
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
    let Some(words) = Words::new() else { return };
    s.model.always(|prompt| Step::says(if prompt.context().is_empty() { NOTHING_NEW } else { "Soup." }));
    s.write("week.ics", "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:1\nSUMMARY:Swim\nDTSTART:20250101T070000Z\nRRULE:FREQ=DAILY\nEND:VEVENT\nEND:VCALENDAR\n");
    s.add_settings(&format!("[[calendars]]\nurl = {:?}", s.path("week.ics")));
    s.write("note.md", "# Shed\n\nThe spade hangs behind the door.");
    let site = Site::start().await;
    let story =
        |number| format!("<item><title>Story {number}</title><link>https://news.example/{number}</link></item>");
    let feed = format!("<rss version='2.0'><channel>{}</channel></rss>", (0..50).map(story).collect::<String>());
    s.add_settings(&format!("[news]\nfeeds = [{:?}]", site.page("/rss", "text/xml", &feed)));
    report(format!("{install}: first launch"), format!("{:.0} ms", millis(s.serve()).await));
    s.take_server().terminate().await.ok();
    report(format!("{install}: launch to connected and caught up"), format!("{:.0} ms", millis(s.serve()).await));
    sleep(Duration::from_secs(20)).await;
    report(format!("{install}: memory, idle"), format!("{} MB", s.server().memory_mb()));

    let mut faces = Faces::open(s, words).await;
    let only = std::env::var("MATINS_BENCH_FEATURES").unwrap_or_default();
    println!("| {install}: median (first), in ms | Discord | Terminal | Console | MCP |");
    for feature in FEATURES.iter().filter(|it| only.is_empty() || only.split(',').any(|name| name == it.name)) {
        println!("| {} | {} |", feature.name, faces.time(feature).await.join(" | "));
        if feature.name == "Search" {
            report(format!("{install}: memory after those"), format!("{} MB", s.server().memory_mb()));
        }
    }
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
}

impl Words {
    fn new() -> Option<Self> {
        let all: Value =
            serde_json::from_slice(&std::fs::read(public_data("passages/xquad.en.json")?).unwrap()).unwrap();
        let paragraphs = list(&all["data"]).iter().flat_map(|article| list(&article["paragraphs"]));
        let questions = paragraphs.map(|paragraph| text(&paragraph["qas"][0]["question"])).collect();
        Some(Self { questions, talk: Talk::new(2)?, drawn: 0 })
    }

    fn fill(&mut self, form: &str) -> String {
        if !form.contains("{}") {
            return form.to_owned();
        }
        self.drawn += 1;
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

    async fn time(&mut self, feature: &Feature) -> [String; 4] {
        [
            figure(feature.discord, async |form| self.discord(form).await).await,
            figure(feature.terminal, async |form| self.terminal(form).await).await,
            figure(feature.console, async |form| self.console(form).await).await,
            figure(feature.mcp, async |form| self.mcp(form).await).await,
        ]
    }

    async fn discord(&mut self, form: &str) -> f64 {
        let (s, line) = (self.s, self.words.fill(form));
        let Some(command) = line.strip_prefix('/') else {
            // Any quicker, and Discord's rate limit would be what is measured.
            sleep(Duration::from_millis(2500)).await;
            let posts = s.discord.count(Call::Post);
            s.owner.says(DM, &line);
            let time = millis(s.discord.received(Call::Post, posts + 1)).await;
            s.discord.read_through(DM, "Soup").await;
            return time;
        };
        let (name, option) = command.split_once(' ').unwrap_or((command, ""));
        let mut reply = String::new();
        let time = millis(async { reply = s.owner.runs(DM, name, option.split_once('=').as_slice()).await }).await;
        // Nothing marks a refusal, so it is left to the reader to see one.
        eprintln!("/{name}: {:.70}", reply.replace('\n', " "));
        time
    }

    async fn terminal(&mut self, form: &str) -> f64 {
        let line = self.words.fill(form);
        let arguments = Vec::from_iter(line.split_whitespace());
        let mut outcome = None;
        let time = millis(async { outcome = Some(self.s.run(&arguments).await) }).await;
        let Some(failed) = outcome.filter(|it| !it.status.success()) else { return time };
        eprintln!("matins {line} failed: {}{}", failed.stdout, failed.stderr);
        f64::NAN
    }

    async fn console(&mut self, form: &str) -> f64 {
        let line = self.words.fill(form);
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

async fn figure(form: &str, mut time: impl AsyncFnMut(&str) -> f64) -> String {
    let mut times = Vec::new();
    while !form.is_empty() && times.len() < TRIES && times.iter().sum::<f64>() < PATIENCE_MS {
        times.push(time(form).await);
    }
    match times[..] {
        [] => String::new(),
        [only] => format!("{only:.0}"),
        [first, ..] => format!("{:.0} ({first:.0})", median(times)),
    }
}
