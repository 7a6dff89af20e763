//! Many people in many conversations. Each question carries a ticket that its answer repeats, so that every reply can
//! be accounted for.

use std::cell::RefCell;
use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::Scene;
use crate::discord::{Discord, GENERAL, Id, Person, Reply};
use crate::model::{Prompt, Step};

const TICKET: &str = "ticket-";

pub struct Conversation {
    pub person: Person,
    pub channel: Id,
    discord: Discord,
    mention: &'static str,
    asked: RefCell<Vec<Timestamp>>,
}

/// Counted in questions.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Mishaps {
    pub lost: usize,
    pub duplicated: usize,
    pub reordered: usize,
}

impl Scene {
    /// Call before serving. Family and guests by turns each get a DM, and then share out channels and threads.
    pub async fn crowd(&self, people: usize, conversations: usize) -> Vec<Conversation> {
        let people: Vec<_> = (0..people).map(|_| self.discord.newcomer()).collect();
        // Pairing is limited to a few people an hour, so they are entered in the database, which this creates.
        self.status().await;
        let path = self.home().join("matins.db");
        let database = sqlx::SqlitePool::connect(path.to_str().expect("a plain path")).await.expect("the database");
        for (person, role) in people.iter().zip(["family", "guest"].into_iter().cycle()) {
            let insert = sqlx::query(
                "INSERT INTO people (name, role, account, reach, folder, paired_at)
                 VALUES (?1, ?2, 'discord:' || ?1, 'discord:' || ?3, ?1, 0)",
            );
            let insert = insert.bind(person.id.to_string()).bind(role).bind(person.dm().to_string());
            insert.execute(&database).await.expect("a further person");
        }
        database.close().await;
        let conversation = |number: usize| {
            let (person, name) = (self.discord.person(people[number % people.len()].id), format!("room-{number}"));
            let (channel, mention) = match number % 2 {
                _ if number < people.len() => (person.dm(), ""),
                0 => (self.discord.open_channel(&name), "@matins "),
                _ => (self.discord.open_thread(GENERAL, &name), "@matins "),
            };
            Conversation { person, channel, discord: self.discord.clone(), mention, asked: RefCell::default() }
        };
        (0..conversations).map(conversation).collect()
    }
}

impl Conversation {
    pub fn ask(&self, words: &str) {
        let mut asked = self.asked.borrow_mut();
        asked.push(Timestamp::now());
        self.person.says(self.channel, &format!("{}{words} ({})", self.mention, self.ticket(asked.len() - 1)));
    }

    /// The ticket of each question, and when it was asked.
    pub fn questions(&self) -> Vec<(String, Timestamp)> {
        self.asked.borrow().iter().enumerate().map(|(at, time)| (self.ticket(at), *time)).collect()
    }

    pub fn answers(&self) -> Vec<Reply> {
        self.discord.replies(self.channel).into_iter().filter(|reply| reply.last().has_button("Regenerate")).collect()
    }

    pub fn is_answered(&self) -> bool {
        let last = self.asked.borrow().len().checked_sub(1).map(|last| self.ticket(last));
        last.is_none_or(|last| self.answers().iter().any(|answer| tickets(&answer.text).contains(&last.as_str())))
    }

    fn ticket(&self, question: usize) -> String {
        format!("{TICKET}{:x}-{question}", self.channel)
    }
}

/// Of the answers as they stand, which then count as read.
pub async fn mishaps(conversations: &[Conversation]) -> Mishaps {
    let mut mishaps = Mishaps::default();
    for conversation in conversations {
        let (questions, answers) = (conversation.questions(), conversation.answers());
        let places: Vec<_> = (answers.iter().flat_map(|answer| tickets(&answer.text)))
            .map(|ticket| questions.iter().position(|(own, _)| own == ticket).expect("a ticket of this conversation"))
            .collect();
        let answered = BTreeSet::from_iter(&places).len();
        mishaps.lost += questions.len() - answered;
        mishaps.duplicated += places.len() - answered;
        mishaps.reordered += places.windows(2).filter(|pair| pair[0] > pair[1]).count();
        conversation.discord.settles(conversation.channel, "the answers", |_| true).await;
    }
    mishaps
}

pub fn tickets(text: &str) -> Vec<&str> {
    text.split(|it: char| !it.is_alphanumeric() && it != '-').filter(|word| word.starts_with(TICKET)).collect()
}

/// The first line of an answer: the tickets of all that is asked.
pub fn heading(prompt: &Prompt) -> String {
    format!("On {}:\n", tickets(prompt.words()).join(" "))
}

pub fn prompt_answer(prompt: &Prompt) -> Step {
    Step::says(&(heading(prompt) + "That is all."))
}
