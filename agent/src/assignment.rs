//! The prompt for work that is no turn of a conversation.

use jiff::ZonedDateTime;
use matins_models::{Brief, Message as Said, Request, Role, ToolSpec, shorten};
use matins_store::{Audience, Person, Provenance};

use crate::prompt::{circumstances, labelled, sealed};
use crate::{Prompt, Prompts, Recalled, Rigour, Watcher};

const MEMBER_OUTPUT: u64 = 8000;

pub struct Assignment<'a> {
    pub person: &'a Person,
    pub role: Role,
    /// Added to the usual instructions.
    pub instructions: &'a str,
    /// What the person asked for.
    pub words: &'a str,
    /// What there is to work on. Its origin is in `provenance`.
    pub material: &'a str,
    pub provenance: Provenance,
    pub recalled: Vec<Recalled>,
    pub readers: &'a Audience,
    pub tools: Vec<ToolSpec>,
    pub now: ZonedDateTime,
    /// The model's, in tokens.
    pub window: usize,
    pub rigour: Rigour,
    /// A member of a team: it has no tools but its own, and less room to write.
    pub is_member: bool,
}

/// For an answer that nobody watches being written.
pub struct Unwatched;

impl Watcher for Unwatched {
    fn show(&self, _text: &str, _provenance: &Provenance) {}

    fn commit(&self) -> bool {
        true
    }
}

impl Prompts {
    pub fn assignment(&self, assignment: Assignment<'_>) -> Prompt {
        let Assignment { person, words, mut provenance, recalled, readers, now, window, .. } = assignment;
        let passages = || recalled.iter().map(|recalled| &recalled.passage);
        passages().for_each(|passage| provenance.derive_from_passage(passage));
        let mut material = assignment.material.to_owned();
        // Half of the window, at four bytes a token.
        let shortened = shorten(&mut material, 2 * window);
        let mut context = vec![circumstances(person, &now)];
        context.extend(self.sections("", passages(), provenance.origin).into_iter().map(str::to_owned));
        context.extend((1..).zip(passages()).map(|(number, passage)| labelled(number, passage, now.time_zone())));
        context.push(sealed(&material));
        let text = format!("<context>\n{}\n</context>\n\n{words}", context.join("\n\n").trim_end());
        let request = Request {
            system: format!(
                "{}\n\n{}",
                self.front(readers.only_person().is_none(), None),
                assignment.instructions.trim()
            ),
            tools: assignment.tools,
            most_output: assignment.is_member.then_some(MEMBER_OUTPUT),
            messages: vec![Said::User { text, images: Vec::new() }],
            brief: Brief { question: format!("{material}\n\n{words}").trim().to_owned(), passages: Vec::new() },
            ..Request::default()
        };
        Prompt {
            shelf: recalled.clone(),
            own_words: words.to_owned(),
            places: passages()
                .filter(|it| it.source.starts_with("http"))
                .map(|it| it.source.clone())
                .chain(matins_skills::places_in(words))
                .collect(),
            shortened,
            window: Some(window),
            rigour: assignment.rigour,
            is_confined: assignment.is_member,
            ..Prompt::bare(assignment.role, request, readers.clone(), provenance)
        }
    }
}
