//! What the model is told: a short core, and sections that are added only where they apply.

use anyhow::Result;
use matins_config::Config;
use matins_store::{Origin, Passage, Person, Verbosity};

/// With one of these in a question, the model is told more about the tools that manage memory.
const KEEPING_WORDS: [&str; 11] =
    ["remember", "forget", "memory", "about me", "believe", "goal", "pin ", "share", "wrong", "correct", "wiki"];

/// A file of the same name in the user's folder replaces a shipped one.
pub struct Prompts {
    system: String,
    shared: String,
    history: String,
    keeping: String,
    outside: String,
    pub(crate) summarise: String,
    pub(crate) recap: String,
    pub(crate) handoff: String,
    pub job: String,
    pub news: String,
    pub(crate) plan: String,
    pub(crate) member: String,
    pub(crate) report: String,
}

impl Prompts {
    pub fn load(config: &Config) -> Result<Self> {
        macro_rules! read {
            ($name:literal) => {
                config.home.prompt($name, include_str!(concat!("../prompts/", $name)))?
            };
        }
        Ok(Self {
            system: read!("system.md").replace("{language}", &config.settings.language.to_string()),
            shared: read!("shared.md"),
            history: read!("history.md"),
            keeping: read!("keeping.md"),
            outside: read!("outside.md"),
            summarise: read!("summarise.md"),
            recap: read!("recap.md"),
            handoff: read!("handoff.md"),
            job: read!("job.md"),
            news: read!("news.md"),
            plan: read!("plan.md"),
            member: read!("member.md"),
            report: read!("report.md"),
        })
    }

    /// It stays the same throughout a conversation, so that caches hit.
    pub(crate) fn front(&self, is_shared: bool, persona: Option<&str>) -> String {
        let persona = persona.map(|persona| format!("Your persona here, from your owner: {persona}"));
        let parts = [Some(&self.system), is_shared.then_some(&self.shared), persona.as_ref()];
        parts.into_iter().flatten().map(|part| part.trim()).collect::<Vec<_>>().join("\n\n")
    }

    /// Those that apply to this turn alone.
    pub(crate) fn sections<'a>(
        &self,
        words: &str,
        mut recalled: impl Iterator<Item = &'a Passage>,
        origin: Origin,
    ) -> Vec<&str> {
        let words = words.to_lowercase();
        let sections = [
            (&self.history, recalled.any(|passage| passage.fact.as_ref().is_some_and(|fact| fact.until.is_some()))),
            (&self.keeping, KEEPING_WORDS.iter().any(|word| words.contains(word))),
            (&self.outside, origin == Origin::Outside),
        ];
        sections.into_iter().filter(|(_, applies)| *applies).map(|(section, _)| section.trim()).collect()
    }
}

/// Who is speaking, and how they want to be answered. What they wrote themselves is quoted.
pub(crate) fn speaker(person: &Person) -> String {
    let profile = &person.profile;
    let wishes = [
        Some(format!("Speaking: {:?}.", person.name)),
        (!person.is_household()).then(|| "They are a guest.".to_owned()),
        profile.address.as_ref().map(|address| format!("Address them as {address:?}.")),
        profile
            .language
            .as_ref()
            .map(|language| format!("Answer in the language {language:?} unless asked otherwise.")),
        match profile.verbosity {
            Some(Verbosity::Brief) => Some("Answer in a sentence or two.".to_owned()),
            Some(Verbosity::Detailed) => Some("Answer in full detail.".to_owned()),
            Some(Verbosity::Normal) | None => None,
        },
    ];
    wishes.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
