//! What is sent, before any route has decided how it looks.

use matins_config::Severity;
use matins_store::{DecisionId, PassageKind};
use serde::{Deserialize, Serialize};

use crate::Chart;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Letter {
    pub kind: Kind,
    /// Markdown.
    pub text: String,
    pub sources: Vec<Citation>,
    /// Remarks by Matins, as opposed to the model.
    pub notes: Vec<String>,
    pub model: Option<String>,
    /// Some of the asker's memory could not be used where this goes, so they may want the answer in private.
    #[serde(default)]
    pub offers_privacy: bool,
    #[serde(default)]
    pub question: Option<Question>,
    /// Set if nobody is waiting for it in a conversation.
    #[serde(default)]
    pub card: Option<Card>,
    #[serde(default)]
    pub chart: Option<Chart>,
    /// Its name and its text. A route that has no attachments leaves it out.
    #[serde(default)]
    pub file: Option<(String, String)>,
    /// Each key is a command.
    #[serde(default)]
    pub buttons: Vec<Choice>,
    /// The spoken words that it answers.
    #[serde(default)]
    pub heard: Option<String>,
    /// With this, it is a voice message and has nothing else.
    #[serde(default)]
    pub speech: Option<Spoken>,
    /// A PNG in base64.
    #[serde(default)]
    pub picture: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spoken {
    /// Opus in Ogg, in base64.
    pub audio: String,
    pub seconds: f64,
    /// A byte of loudness for each point, in base64.
    pub waveform: String,
}

/// The frame of an alert.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Card {
    /// One line, in which nothing is markup.
    pub headline: String,
    /// The job or service that it comes from.
    pub source: String,
    pub severity: Severity,
    /// As its reader's clock shows it.
    pub time: String,
}

/// Something for one person to decide.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub id: DecisionId,
    pub blocks: Vec<Block>,
    pub choices: Vec<Choice>,
}

/// A part of what Matins shows without a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Block {
    Sentence(String),
    /// Someone's words, on one line.
    Quote(String),
    /// A page of the wiki. It alone is read as markup.
    Page(String),
    /// Shown exactly, line by line.
    Code(String),
    /// Someone's words, and the web address that they stand for.
    Link {
        text: String,
        url: String,
    },
}

impl Block {
    /// A character that cannot be seen, or that would change how others look, is written as its number.
    pub fn code(text: &str) -> Self {
        let is_hidden = |it: char| {
            it.is_control() && !matches!(it, '\n' | '\t')
                || matches!(it, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}')
                || matches!(it, '\u{feff}' | '\u{e0000}'..='\u{e01ef}')
        };
        Self::Code(
            text.chars()
                .map(|it| if is_hidden(it) { it.escape_default().to_string() } else { it.to_string() })
                .collect(),
        )
    }

    /// With no markup, and with a link's address.
    pub fn plain(&self) -> String {
        if let Self::Link { text, url } = self { format!("{text} {url}") } else { self.text().to_owned() }
    }

    pub fn text(&self) -> &str {
        let (Self::Sentence(text) | Self::Quote(text) | Self::Page(text) | Self::Code(text) | Self::Link { text, .. }) =
            self;
        text
    }
}

impl Choice {
    pub fn new(key: &str, label: String) -> Self {
        Self { key: key.to_owned(), label }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub key: String,
    pub label: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Still being written: it can be stopped.
    Writing,
    Answer,
    /// There is no answer, and the notes say why. It can be tried again.
    Failure,
    Notice,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Citation {
    /// The number that the text refers to it by. `None` if it was consulted and not cited.
    pub number: Option<usize>,
    pub kind: PassageKind,
    pub source: String,
    /// The heading within a file; the author and date of anything else.
    pub detail: String,
    pub text: String,
    /// Whether the text itself is to be shown.
    pub quoted: bool,
}

impl Letter {
    pub fn new(kind: Kind, text: impl Into<String>) -> Self {
        Self {
            kind,
            text: text.into(),
            sources: Vec::new(),
            notes: Vec::new(),
            model: None,
            offers_privacy: false,
            question: None,
            card: None,
            chart: None,
            file: None,
            buttons: Vec::new(),
            heard: None,
            speech: None,
            picture: None,
        }
    }

    /// A sentence in which nothing is markup, whoever is named in it.
    pub fn plain(sentence: &str) -> Self {
        let question = Question { blocks: vec![Block::Sentence(sentence.to_owned())], ..Question::default() };
        Self { question: Some(question), ..Self::new(Kind::Notice, "") }
    }

    pub fn with_note(mut self, note: String) -> Self {
        self.notes.push(note);
        self
    }

    pub fn from_json(body: &str) -> anyhow::Result<Self> {
        Ok(serde_json::from_str(body)?)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a letter is plain data")
    }
}
