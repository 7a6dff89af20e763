//! The prompt: a front that stays the same from turn to turn, then the time, memory and the question.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};
use jiff::Zoned;
use jiff::tz::TimeZone;
use matins_config::say;
use matins_models::{Brief, Image, Message as Said, Request, Role, ToolSpec};
use matins_store::{Audience, Message, Origin, Passage, PassageKind, Provenance, Source};
use serde::{Deserialize, Serialize};

use crate::transcript::{history_messages, render_content, shorten};

/// The instructions. A file of the same name in the user's folder replaces a shipped one.
pub struct Prompts {
    system: String,
    summarise: String,
}

pub struct Question<'a> {
    pub asked: &'a [Message],
    pub images: Vec<Image>,
    /// From the last few turns, in case the question is still about them.
    pub earlier_images: Vec<Image>,
    pub history: &'a [Message],
    pub recalled: Vec<Recalled>,
    pub readers: &'a Audience,
    pub tools: Vec<ToolSpec>,
    pub now: Zoned,
    /// The model's, in tokens.
    pub window: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recalled {
    pub passage: Passage,
    /// It is surely about what was asked.
    pub close: bool,
}

/// Stored with its run, so that a resumed run continues from the very same words.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prompt {
    pub(crate) role: Role,
    pub(crate) request: Request,
    /// Passage `[n]` is at `n - 1`.
    pub(crate) shelf: Vec<Recalled>,
    /// The passages in the request's brief, by their place on the shelf.
    pub(crate) briefed: Vec<usize>,
    pub(crate) own_words: String,
    pub(crate) readers: Audience,
    pub(crate) shortened: bool,
    pub provenance: Provenance,
}

impl Prompt {
    pub(crate) fn tool_names(&self) -> Vec<&str> {
        self.request.tools.iter().map(|tool| tool.name.as_str()).collect()
    }
}

impl Prompts {
    pub fn load(folder: &Path, language: &str) -> Result<Self> {
        let read = |name: &str, shipped: &str| match std::fs::read_to_string(folder.join(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(shipped.to_owned()),
            read => read.with_context(|| folder.join(name).display().to_string()),
        };
        Ok(Self {
            system: read("system.md", include_str!("../prompts/system.md"))?.replace("{language}", language),
            summarise: read("summarise.md", include_str!("../prompts/summarise.md"))?,
        })
    }

    pub fn question(&self, question: Question<'_>) -> Prompt {
        let Question { asked, images, earlier_images, history, recalled, readers, tools, now, window } = question;
        let mut provenance = Provenance::household(readers.clone());
        for message in history.iter().chain(asked) {
            provenance.derive_from(Source::Message(message.id), &message.provenance);
        }
        let mut context = format!("Now: {}", now.strftime("%A %Y-%m-%d %H:%M %Q"));
        for (at, Recalled { passage, .. }) in recalled.iter().enumerate() {
            provenance.derive_from(Source::Chunk(passage.id), &passage.provenance);
            context.push_str(&format!("\n\n{}", labelled(at + 1, passage, now.time_zone())));
        }
        let mut words = asked.iter().map(|message| render_content(&message.content)).collect::<Vec<_>>().join("\n\n");
        // Half of the window, at four bytes a token.
        let shortened = shorten(&mut words, 2 * window);

        // The built-in model repeats whatever it is shown, so it gets only the best, and what surely bears on the question.
        let usable = |at: &usize| {
            (*at == 0 || recalled[*at].close)
                && recalled[*at].passage.kind != PassageKind::Reply
                && !is_question(&recalled[*at].passage)
        };
        let briefed: Vec<_> = (0..recalled.len()).filter(usable).collect();
        let brief = Brief {
            question: words.clone(),
            passages: briefed.iter().map(|at| recalled[*at].passage.text.clone()).collect(),
        };

        let (role, images) = if images.is_empty() { (Role::Main, earlier_images) } else { (Role::Vision, images) };
        let mut messages = history_messages(history);
        let stable = messages.len();
        messages.push(Said::User { text: format!("<context>\n{context}\n</context>\n\n{words}"), images });
        Prompt {
            role,
            request: Request { system: self.system.clone(), tools, messages, stable, brief },
            shelf: recalled,
            briefed,
            own_words: asked.iter().map(|message| message.content.text.as_str()).collect::<Vec<_>>().join("\n"),
            readers: readers.clone(),
            shortened,
            provenance,
        }
    }

    pub fn summary(&self, text: &str, provenance: Provenance) -> Prompt {
        let request = Request {
            system: self.summarise.clone(),
            messages: vec![Said::User { text: text.to_owned(), images: Vec::new() }],
            brief: Brief { question: format!("Summarise this text in two sentences:\n\n{text}"), passages: Vec::new() },
            ..Request::default()
        };
        let readers = provenance.audience.clone();
        Prompt {
            role: Role::Fast,
            request,
            shelf: Vec::new(),
            briefed: Vec::new(),
            own_words: String::new(),
            readers,
            shortened: false,
            provenance,
        }
    }
}

fn is_question(passage: &Passage) -> bool {
    passage.kind == PassageKind::Said && passage.text.ends_with(['?', '？'])
}

/// The heading within a file; the author and date of anything else.
pub fn passage_detail(passage: &Passage, zone: &TimeZone) -> String {
    let date = passage.time.timestamp().to_zoned(zone.clone()).date();
    match passage.kind {
        PassageKind::File => {
            let page = passage.page.map(|page| say!("source-page", page = page));
            Some(passage.heading.clone())
                .filter(|heading| !heading.is_empty())
                .into_iter()
                .chain(page)
                .collect::<Vec<_>>()
                .join(", ")
        }
        PassageKind::Note => date.to_string(),
        PassageKind::Said | PassageKind::Reply => format!("{}, {date}", passage.heading),
    }
}

pub(crate) fn labelled(number: usize, passage: &Passage, zone: &TimeZone) -> String {
    let source = match passage.kind {
        PassageKind::File => &passage.source,
        PassageKind::Note => "note",
        PassageKind::Said | PassageKind::Reply => "conversation",
    };
    let detail =
        Some(passage_detail(passage, zone)).filter(|detail| !detail.is_empty()).map(|detail| format!(" ({detail})"));
    let caution = if passage.provenance.origin == Origin::Outside { ", holds outside text" } else { "" };
    // Recalled text must not be able to close the block and speak as the person.
    format!("[{number}] {source}{}{caution}\n{}", detail.unwrap_or_default(), passage.text)
        .replace("</context", "<\\/context")
}
