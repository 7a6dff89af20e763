//! The prompt: a front that stays the same from turn to turn, then the time, memory and the question.

use jiff::ZonedDateTime;
use jiff::tz::TimeZone;
use matins_config::say;
use matins_models::{Brief, Image, Message as Said, Request, Role, ToolSpec, shorten};
use matins_store::{
    Audience, Channel, FactDetail, Message, MessageId, Origin, Passage, PassageKind, Person, Provenance, Source,
    Summary,
};
use serde::{Deserialize, Serialize};

use crate::instructions::speaker;
use crate::transcript::{history_messages, render_content};
use crate::{Prompts, Rigour};

pub struct Question<'a> {
    pub person: &'a Person,
    pub channel: Channel,
    pub role: Role,
    /// The instructions of the skill that they asked for.
    pub skill: Option<String>,
    pub asked: &'a [Message],
    pub images: Vec<Image>,
    /// From the last few turns, in case the question is still about them.
    pub earlier_images: Vec<Image>,
    pub summaries: &'a [Summary],
    /// The lessons that apply, and the digest of their insights.
    pub guidance: &'a [matins_store::Entry],
    pub history: &'a [Message],
    pub recalled: Vec<Recalled>,
    pub readers: &'a Audience,
    pub tools: Vec<ToolSpec>,
    pub now: ZonedDateTime,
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
    /// They were spoken, and may have been misheard.
    #[serde(default)]
    pub(crate) is_doubtful: bool,
    /// The web addresses that the person or a search has given.
    #[serde(default)]
    pub(crate) places: std::collections::BTreeSet<String>,
    pub(crate) readers: Audience,
    pub(crate) shortened: bool,
    #[serde(default)]
    pub(crate) asked: Option<MessageId>,
    /// In tokens.
    #[serde(default)]
    pub(crate) window: Option<usize>,
    #[serde(default)]
    pub(crate) rigour: Rigour,
    /// It may call only the tools that it lists.
    #[serde(default)]
    pub(crate) is_confined: bool,
    pub provenance: Provenance,
}

impl Prompt {
    /// With nothing recalled, and no checks of its reply.
    pub(crate) fn bare(role: Role, request: Request, readers: Audience, provenance: Provenance) -> Self {
        Self {
            role,
            request,
            shelf: Vec::new(),
            briefed: Vec::new(),
            own_words: String::new(),
            is_doubtful: false,
            places: Default::default(),
            readers,
            shortened: false,
            asked: None,
            window: None,
            rigour: Rigour::None,
            is_confined: false,
            provenance,
        }
    }

    pub(crate) fn tool_names(&self) -> Vec<&str> {
        self.request.tools.iter().map(|tool| tool.name.as_str()).collect()
    }
}

impl Prompts {
    pub fn question(&self, question: Question<'_>) -> Prompt {
        let Question { person, channel, asked, summaries, history, recalled, readers, now, window, .. } = question;
        let mut provenance = Provenance::household(readers.clone());
        summaries.iter().for_each(|summary| provenance.derive_from(Source::Summary(summary.id), &summary.provenance));
        for message in history.iter().chain(asked) {
            provenance.derive_from(Source::Message(message.id), &message.provenance);
        }
        let passages = || recalled.iter().map(|recalled| &recalled.passage);
        passages().for_each(|passage| provenance.derive_from_passage(passage));
        let own_words = asked.iter().map(|message| message.content.text.as_str()).collect::<Vec<_>>().join("\n");

        let typed = history.iter().chain(asked).filter(|message| message.person == Some(person.id));
        let places = typed.flat_map(|message| matins_skills::places_in(&message.content.text)).collect();
        if question.skill.is_some() {
            provenance.origin = Origin::Outside;
        }
        let mut context = vec![circumstances(person, &now)];
        context.extend(self.sections(&own_words, passages(), provenance.origin).into_iter().map(str::to_owned));
        for entry in question.guidance {
            provenance.derive_from(Source::Entry(entry.id), &entry.provenance);
            let is_lesson = entry.kind == matins_store::EntryKind::Lesson;
            let lead = if is_lesson {
                "A rule from their corrections:"
            } else {
                "Their recent patterns, to use only where they help:"
            };
            context.push(sealed(&format!("{lead} {}", entry.text)));
        }
        context.extend((1..).zip(passages()).map(|(number, passage)| labelled(number, passage, now.time_zone())));
        context.extend(
            question.skill.as_ref().map(|skill| sealed(&format!("The person asks you to follow this.\n{skill}"))),
        );
        let context = context.join("\n\n");
        let mut words = asked.iter().map(|message| render_content(&message.content)).collect::<Vec<_>>().join("\n\n");
        // Half of the window, at four bytes a token.
        let shortened = shorten(&mut words, 2 * window);

        // The built-in model repeats whatever it is shown, so it gets only the best, and what surely bears on the
        // question.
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

        let (role, images) = if question.images.is_empty() {
            (question.role, question.earlier_images)
        } else {
            (Role::Vision, question.images)
        };
        let is_shared = readers.only_person().is_none();
        let mut messages = history_messages(summaries, history, is_shared);
        let stable = messages.len();
        messages.push(Said::User { text: format!("<context>\n{context}\n</context>\n\n{words}"), images });
        let system = self.front(is_shared, channel.persona.as_deref());
        Prompt {
            role,
            request: Request {
                system,
                tools: question.tools,
                messages,
                stable,
                brief,
                model: channel.model,
                ..Request::default()
            },
            shelf: recalled,
            briefed,
            own_words,
            is_doubtful: asked.iter().filter_map(|it| it.content.heard()).any(|heard| heard.is_doubtful),
            places,
            asked: asked.last().map(|message| message.id),
            window: Some(window),
            rigour: Rigour::Watched,
            is_confined: false,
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
        Prompt::bare(Role::Fast, request, provenance.audience.clone(), provenance)
    }
}

/// The first lines of the context.
pub(crate) fn circumstances(person: &Person, now: &ZonedDateTime) -> String {
    format!("Now: {}\n{}", now.strftime("%A %Y-%m-%d %H:%M %Q"), sealed(&speaker(person)))
}

fn is_question(passage: &Passage) -> bool {
    passage.kind == PassageKind::Said && passage.text.ends_with(['?', '？'])
}

/// The heading within a file; the author and date of anything else.
pub fn passage_detail(passage: &Passage, zone: &TimeZone) -> String {
    let date = passage.time.date(zone);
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
        PassageKind::Fact => match &passage.fact {
            Some(FactDetail { name, until: Some(until), .. }) => {
                say!("source-fact-past", name = name, since = date, until = until.date(zone))
            }
            Some(FactDetail { name, .. }) => say!("source-fact-since", name = name, since = date),
            None => date.to_string(),
        },
        PassageKind::Said | PassageKind::Reply => format!("{}, {date}", passage.heading),
    }
}

pub fn labelled(number: usize, passage: &Passage, zone: &TimeZone) -> String {
    let source = match passage.kind {
        PassageKind::File => passage.source.clone(),
        PassageKind::Fact => passage.fact.as_ref().map_or("fact".to_owned(), |fact| format!("fact {}", fact.id)),
        PassageKind::Said | PassageKind::Reply => "conversation".to_owned(),
    };
    let detail =
        Some(passage_detail(passage, zone)).filter(|detail| !detail.is_empty()).map(|detail| format!(" ({detail})"));
    let caution = if passage.provenance.origin == Origin::Outside { ", holds outside text" } else { "" };
    sealed(&format!("[{number}] {source}{}{caution}\n{}", detail.unwrap_or_default(), passage.text))
}

/// No text in the block may close it and go on to speak as the person.
pub(crate) fn sealed(text: &str) -> String {
    text.replace("</context", "<\\/context")
}
