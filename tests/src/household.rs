//! What tests of people and memory do again and again.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::discord::{DM, Id, Person};
use crate::model::Prompt;
use crate::text::{items, string};
use crate::{Scene, files_under};

pub fn pairing_code(notice: &str) -> String {
    let mut numbers = notice.split(|character: char| !character.is_ascii_digit());
    numbers.find(|number| number.len() == 6).unwrap_or_else(|| panic!("no code in {notice}")).to_owned()
}

impl Scene {
    /// They write, and the owner approves them as `family` or `guest`.
    pub async fn pair(&self, person: &Person, role: &str) {
        person.says(person.dm(), "Hello");
        self.discord.notice(person.dm()).await;
        let label = format!("Approve as {role}");
        let request = self.discord.question(DM, &label).await;
        self.owner.clicks(request.id, &label).await;
        self.discord.notice(person.dm()).await;
        self.discord.becomes(request.id, "is paired").await;
    }

    /// One turn, with a reply of no interest. Gives what the model was asked.
    pub async fn converse(&self, person: &Person, channel: Id, text: &str) -> Prompt {
        self.model.says("I see.");
        person.says(channel, text);
        self.discord.reply(channel).await;
        self.model.last_prompt()
    }

    /// The same in the terminal.
    pub async fn tell(&self, text: &str) -> Prompt {
        self.model.says("I see.");
        self.run(&["ask", text]).await.ok();
        self.model.last_prompt()
    }

    /// Has the model draw these facts from the one conversation that waits.
    pub async fn learn(&self, facts: Value) {
        self.model.says(&json!({ "facts": facts, "digest": "" }).to_string());
        self.run(&["memory", "learn"]).await.ok();
    }

    /// One turn in the terminal, from which the model draws these commitments.
    pub async fn promise(&self, commitments: Value) {
        self.tell("Here is what I mean to do").await;
        self.model.says(&json!({ "facts": [], "commitments": commitments }).to_string());
        self.run(&["memory", "learn"]).await.ok();
    }

    /// The text of each thing that this command lists.
    pub async fn listed(&self, command: &str) -> Vec<String> {
        let list = self.run(&[command, "--json"]).await.json();
        items(list.get("open").unwrap_or(&list)).iter().map(|it| string(&it["text"]).to_owned()).collect()
    }

    /// Gives the fact's id.
    pub async fn remember(&self, text: &str) -> String {
        self.run(&["remember", "--json", text]).await.json()["id"].to_string()
    }

    /// The owner's ten newest.
    pub async fn facts(&self) -> Vec<String> {
        let facts = self.run(&["memory", "--json"]).await.json();
        items(&facts).iter().map(|fact| string(&fact["text"]).to_owned()).collect()
    }

    /// As it is on disk.
    pub fn page(&self, path: &str) -> String {
        fs::read_to_string(self.home().join(format!("wiki/{path}.md"))).unwrap_or_default()
    }

    /// The files of the data folder that have the text in their name or their bytes, in any case.
    pub fn files_holding(&self, text: &str) -> Vec<PathBuf> {
        let holds = |bytes: &[u8]| bytes.windows(text.len()).any(|part| part.eq_ignore_ascii_case(text.as_bytes()));
        let is_holder =
            |path: &PathBuf| holds(path.as_os_str().as_encoded_bytes()) || holds(&fs::read(path).unwrap_or_default());
        files_under(&self.home()).into_iter().filter(is_holder).collect()
    }
}
