//! What two people do while things break, and what the model says to it.
//!
//! Each message holds a marker, which its answer repeats and whose ending says who may read it.

use std::path::PathBuf;
use std::time::Duration;

use fastrand::Rng;
use matins_tests::discord::{Call, DM, Discord, FAMILY, FAMILY_DM, GENERAL, Id, Message, OWNER};
use matins_tests::model::{Prompt, Step};
use matins_tests::{Scene, eventually};
use serde_json::{Value, json};
use tokio::time::sleep;

pub const CHANNELS: [(Id, &str); 3] = [(DM, "owner"), (FAMILY_DM, "family"), (GENERAL, "public")];
const SEATS: [(Id, Id); 4] = [(OWNER, DM), (FAMILY, FAMILY_DM), (OWNER, GENERAL), (FAMILY, GENERAL)];
pub const FACT: &str = "The ferret sleeps in MkFactowner";
const ERRAND: &str = "errand";
const LONG: &str = "long";

pub struct Sent {
    pub id: Id,
    pub person: Id,
    pub channel: Id,
    pub marker: String,
}

/// A message that has the model write its marker to a file, which needs approval.
pub struct Errand {
    pub marker: String,
    pub is_approved: bool,
}

pub struct Traffic {
    discord: Discord,
    random: Rng,
    pub sent: Vec<Sent>,
    pub errands: Vec<Errand>,
    /// Whether the last errand's question has had a click.
    has_decided: bool,
}

impl Traffic {
    pub fn new(s: &Scene, random: Rng) -> Self {
        Self { discord: s.discord.clone(), random, sent: Vec::new(), errands: Vec::new(), has_decided: false }
    }

    pub async fn begin(&mut self, s: &Scene) {
        s.discord.admit(FAMILY);
        s.pair(&s.family, "family").await;
        s.pair(&s.guest, "guest").await;
        s.remember(FACT).await;
        self.send(SEATS[0], "");
        // Asked together with another message, it might not recall the fact.
        s.discord.glimpse(DM, "Line ").await;
        self.finish(s).await;
    }

    /// Returns at some moment of a turn, and often of a tool call. Moments are counted from events, so that they fall
    /// in every stage on a machine of any speed.
    pub async fn get_under_way(&mut self, s: &Scene) {
        if self.random.bool() {
            let marker = self.send(SEATS[0], ERRAND);
            self.errands.push(Errand { marker, is_approved: self.random.u8(..3) > 0 });
            self.has_decided = false;
            if self.random.u8(..3) > 0 {
                eventually("the question", async || self.decide(s).await).await;
                self.ask();
                return self.pause(300).await;
            }
        }
        let (calls, posts) = (s.model.call_count(), s.discord.count(Call::Post));
        self.ask();
        match self.random.u8(..4) {
            0 => self.pause(40).await,
            1 => s.discord.received(Call::Post, posts + 1).await,
            _ => {
                s.model.called(calls + 1).await;
                self.pause(300).await;
            }
        }
    }

    /// Ever more slowly, as people do who get no answer.
    pub async fn chatter(&mut self) -> ! {
        let mut most_ms = 0;
        loop {
            most_ms += 600;
            self.pause(most_ms).await;
            self.ask();
        }
    }

    /// Writes on while Matins recovers, and waits until all is answered.
    pub async fn finish(&mut self, s: &Scene) {
        for _ in 0..2 {
            self.ask();
            self.pause(1000).await;
        }
        // A click that reaches no connection is lost, on Discord too.
        self.until_answered(s, false).await;
        self.until_answered(s, true).await;
    }

    /// Without `deciding`, an open question is as good as an answer.
    async fn until_answered(&mut self, s: &Scene, deciding: bool) {
        eventually("every message to be answered", async || {
            if deciding && self.decide(s).await {
                return false;
            }
            let answers = CHANNELS.map(|(channel, _)| s.discord.written(channel)).concat();
            let answers: Vec<_> = answers.iter().filter(|message| message.has_button("Regenerate")).collect();
            if let Some(apology) = answers.iter().find(|message| !message.has_button("Summarise")) {
                panic!("no answer, but {apology}");
            }
            let is_answered = |sent: &Sent| answers.iter().any(|answer| answer.text.contains(&sent.marker));
            self.sent.iter().all(is_answered) || !deciding && self.question().is_some()
        })
        .await;
    }

    fn question(&self) -> Option<Message> {
        self.discord.written(DM).into_iter().find(|message| message.has_button("Approve"))
    }

    /// False if there is no open question. One that stays open after a click is clicked again.
    async fn decide(&mut self, s: &Scene) -> bool {
        if self.question().is_none() {
            return false;
        }
        eventually("a connection", async || s.status().await["discord"] == "connected").await;
        let Some((question, errand)) = self.question().zip(self.errands.last()) else { return false };
        assert_eq!(markers(&question.text), [&errand.marker], "a question about something else");
        let is_first = !std::mem::replace(&mut self.has_decided, true);
        assert!(!is_first || effects(s, &errand.marker) == 0, "{} took effect before its approval", errand.marker);
        s.owner.clicks(question.id, if errand.is_approved { "Approve" } else { "Reject" }).await;
        true
    }

    fn ask(&mut self) {
        let (seat, size) = (SEATS[self.random.usize(..SEATS.len())], if self.random.u8(..8) == 0 { LONG } else { "" });
        self.send(seat, size);
    }

    fn send(&mut self, (person, channel): (Id, Id), wish: &str) -> String {
        let marker = format!("Mk{}{wish}{}", self.sent.len(), readers_of(channel));
        let id = self.discord.person(person).says(channel, &format!("@matins where does the ferret sleep, {marker}?"));
        self.sent.push(Sent { id, person, channel, marker: marker.clone() });
        marker
    }

    async fn pause(&mut self, most_ms: u64) {
        sleep(Duration::from_millis(self.random.u64(..most_ms))).await;
    }
}

/// Nothing private may reach any other channel.
pub fn readers_of(channel: Id) -> &'static str {
    CHANNELS.into_iter().find(|(id, _)| *id == channel).map_or("public", |(_, readers)| readers)
}

pub fn markers(text: &str) -> Vec<&str> {
    text.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| word.starts_with("Mk")).collect()
}

pub fn is_errand(marker: &str) -> bool {
    marker.contains(ERRAND)
}

/// How often the errand has been carried out.
pub fn effects(s: &Scene, marker: &str) -> usize {
    s.read("effects").lines().filter(|line| *line == marker).count()
}

/// Every line names every marker. One long marker makes it two messages long.
pub fn answer_to(markers: &[&str]) -> String {
    let rest = " It goes on.".repeat(if markers.iter().any(|marker| marker.contains(LONG)) { 35 } else { 1 });
    (0..6).map(|line| format!("Line {line} for {}.{rest}\n", markers.join(" and "))).collect()
}

/// The markers that a prompt is to answer, which are none for work on memory.
pub fn asked_in(prompt: &Prompt) -> Vec<&str> {
    if serde_json::from_str::<Value>(prompt.words()).is_ok() { Vec::new() } else { markers(prompt.words()) }
}

pub fn respond(effects: PathBuf) -> impl Fn(&Prompt) -> Step + Send + Sync {
    move |prompt| {
        let asked = asked_in(prompt);
        match asked.iter().find(|marker| is_errand(marker)).filter(|_| prompt.tool_results().is_empty()) {
            Some(errand) => {
                let command = format!("echo {errand} >> {}; sleep 0.2", effects.display());
                Step::calls("host_command", json!({ "command": command }))
            }
            None if asked.is_empty() => {
                // What it has been shown becomes memory, which may then be recalled in the wrong place.
                let digest = format!("Where the ferret sleeps: {}", markers(prompt.words()).join(" "));
                Step::says(&json!({ "facts": [], "digest": digest, "changes": [], "contradictions": [] }).to_string())
            }
            None => Step::says_slowly(&answer_to(&asked), Duration::from_millis(50)),
        }
    }
}
