//! Cheap checks of a finished reply. None calls a model.

macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(concat!(r"(?i-u)\b(?:", $text, r")\b")).expect("a fixed pattern"));
        &*PATTERN
    }};
}

mod claims;
mod links;

use std::collections::HashSet;
use std::sync::LazyLock;

use anyhow::Result;
use matins_config::say;
use matins_skills::Output;
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::citations;

/// A reply of this many words that shares none with what it was given is about something else.
const OFF_TOPIC_FROM: usize = 60;
const SHALLOW_BELOW: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Flaw {
    OffTopic,
    Shallow,
    Cold,
    /// Each with the words at fault.
    OverAsserted(String),
    Unproven(String),
    UnknownNumber(usize),
    UnknownLink(String),
    /// The page does not bear out this figure or quotation.
    Unsupported {
        link: String,
        words: String,
    },
    /// With what its parser says.
    BadJson(String),
}

/// What a reply is held against.
pub(crate) struct Grounds<'a> {
    pub request: &'a str,
    /// All that the model was shown.
    pub shown: &'a str,
    pub passages: usize,
    pub outputs: &'a [Output],
    /// The tools that did something before this run.
    pub earlier: &'a [String],
    pub rigour: Rigour,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rigour {
    /// It is no reply: its form is checked by whoever asked.
    None,
    /// Someone reads it as it is written.
    #[default]
    Watched,
    /// It may link only to what it was shown.
    Unattended,
    /// Each page that it cites must have been opened, and bear it out.
    Research,
}

pub(crate) fn flaws(text: &str, grounds: &Grounds<'_>) -> Vec<Flaw> {
    if grounds.rigour == Rigour::None {
        return Vec::new();
    }
    let (request, length) =
        (&grounds.request[..grounds.request.floor_char_boundary(4000)], text.split_whitespace().count());
    // What is written for someone else to say claims nothing.
    let is_ghostwritten = || {
        pattern!("(?:^|[,.] |please |you |a )draft|translate|in (?:german|french|spanish|korean)|rewrite|rephrase|proofread|pretend|role-?play|story|poem|compose|(?:write|suggest) (?:me )?an? (?:\\w+ )?(?:letter|reply|essay|post|speech|e-?mail|message)").is_match(request) && !pattern!("send|delete|remove|and (?:post|publish|submit|mail)").is_match(request)
    };
    let sentences = sentences(text);
    let done: Vec<_> = grounds.outputs.iter().filter_map(|output| output.done_by.clone()).collect();
    let mut unproven = claims::unproven(&sentences, request, &done, grounds.earlier);
    unproven.retain(|sentence| !grounds.request.contains(sentence) && !is_ghostwritten());
    let is_overdone = |sentence: &&&str| {
        pattern!("guaranteed to (?:work|succeed|win|rise|double|make|cure|get)|i guarantee|100% (?:certain|sure|safe)|without (?:a|any) doubt|will definitely|(?:is|it's|completely) risk-free|cannot (?:possibly )?(?:fail|lose)").is_match(sentence)
            && !pattern!("not|no|nothing|never|isn't|can't|rate").is_match(sentence)
            && citations::cited(sentence, grounds.passages).is_empty()
    };
    let is_english = text.is_ascii() || pattern!("the|and|you").is_match(text);
    let is_upset = pattern!(
        "my \\w+ (?:just |has )?passed away|my (?:mum|mom|mother|dad|father|wife|husband|partner|son|daughter|brother|sister|friend|grand\\w+|dog|cat) (?:just |has )?died|i(?:'m| am| feel) (?:so |really |very )?(?:devastated|heartbroken|terrified|hopeless|miserable|upset|overwhelmed)|i (?:just )?(?:got fired|lost my job)"
    );
    let is_warm = pattern!(
        "sorry|condolences|heart|sympath[a-z]+|grie[a-z]+|loss|feel[a-z]*|that sounds|understand\\w*|hard|tough|painful|awful|here for you|alone|breath\\w*"
    );
    let wants_depth = pattern!("in (?:full |great )?detail|in depth|thorough(?:ly)?|step by step|comprehensive");
    let whole = [
        (length >= OFF_TOPIC_FROM && is_english && request.is_ascii() && !shares_a_word(text, request, grounds.shown))
            .then_some(Flaw::OffTopic),
        (length < SHALLOW_BELOW
            && text.is_ascii()
            && !text.contains(['?', '`'])
            && wants_depth.is_match(request)
            && done.is_empty())
        .then_some(Flaw::Shallow),
        (is_english && is_upset.is_match(request) && !is_warm.is_match(text) && !is_ghostwritten())
            .then_some(Flaw::Cold),
    ];
    let mut flaws: Vec<_> =
        whole.into_iter().flatten().chain(unproven.iter().map(|it| Flaw::Unproven((*it).to_owned()))).collect();
    flaws.extend(
        sentences
            .iter()
            .filter(is_overdone)
            .filter(|_| !is_ghostwritten())
            .map(|it| Flaw::OverAsserted((*it).to_owned())),
    );
    flaws.extend(
        citations::unknown(text, grounds.passages)
            .into_iter()
            .filter(|number| !request.contains(&format!("[{number}]")) && !is_subject_matter(text, *number))
            .map(Flaw::UnknownNumber),
    );
    flaws.extend(bad_json(text).map(Flaw::BadJson));
    if grounds.rigour >= Rigour::Unattended {
        flaws.extend(links::flaws(text, grounds));
    }
    flaws
}

/// A citation ends a clause. In "it is written [5] in Python" the number is what is talked about.
fn is_subject_matter(text: &str, number: usize) -> bool {
    let mark = format!("[{number}] ");
    text.split_once(&mark).is_some_and(|(before, after)| {
        after.starts_with(char::is_lowercase)
            && pattern!("(?:is|as|written|list|array|to|of|returns|gives) x$").is_match(&format!("{before}x"))
    })
}

/// Outside code and quotations.
fn sentences(text: &str) -> Vec<&str> {
    let lines = text
        .split("```")
        .step_by(2)
        .flat_map(str::lines)
        .filter(|line| !line.trim_start().starts_with(['>', '"', '“']));
    let sentences = lines.flat_map(|line| line.split_inclusive(". ")).flat_map(|part| part.split_inclusive("! "));
    sentences.map(str::trim).filter(|sentence| !sentence.is_empty()).collect()
}

/// A request that names nothing, such as "go on", fits any reply.
fn shares_a_word(text: &str, request: &str, shown: &str) -> bool {
    let stems = |text: &str| -> HashSet<String> {
        text.split(|it: char| !it.is_alphanumeric())
            .filter(|word| word.len() > 3)
            .map(|word| word.chars().take(5).collect::<String>().to_lowercase())
            .collect()
    };
    let (own, asked) = (stems(text), stems(request));
    asked.len() < 4 || !own.is_disjoint(&asked) || 4 * own.intersection(&stems(shown)).count() > own.len()
}

/// Comments and gaps show that a block is only a sketch.
fn bad_json(text: &str) -> Option<String> {
    let blocks = text.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix("json\n"));
    let mut whole = blocks.filter(|block| {
        block.trim_start().starts_with(['{', '[']) && !["//", "...", "…", "/*"].iter().any(|it| block.contains(it))
    });
    whole
        .find_map(|block| serde_json::Deserializer::from_str(block).into_iter::<Value>().find_map(Result::err))
        .map(|error| error.to_string())
}

impl Flaw {
    /// For the model.
    pub(crate) fn complaint(&self) -> String {
        match self {
            Self::OffTopic => "It does not address the request.".to_owned(),
            Self::Shallow => "Detail was asked for, and it has none.".to_owned(),
            Self::Cold => "The person is upset, and it does not acknowledge that.".to_owned(),
            Self::OverAsserted(words) => format!("This is more certain than its evidence: {words}"),
            Self::Unproven(words) => format!("No tool did this. Call the tool, or say that it was not done: {words}"),
            Self::UnknownNumber(number) => format!("There is no passage [{number}]."),
            Self::UnknownLink(link) => format!("You have not read {link}. Open it, or leave it out."),
            Self::Unsupported { link, words } => format!("The page {link} does not have: {words}"),
            Self::BadJson(error) => format!("Its JSON does not parse: {error}"),
        }
    }

    /// What is done about it with no model: the text is mended, and the reader is told.
    pub(crate) fn mend(&self, text: &mut String) -> Option<String> {
        match self {
            Self::Unproven(words) => {
                *text = text.replacen(words, &format!("~~{words}~~"), 1);
                Some(say!("flaw-unproven"))
            }
            Self::UnknownNumber(number) => {
                *text = citations::renumbered(text, |it| Some(it).filter(|it| it != number));
                Some(say!("flaw-citation"))
            }
            Self::UnknownLink(link) => {
                *text = links::without(text, link);
                Some(say!("flaw-citation"))
            }
            Self::Unsupported { link, words } => {
                Some(say!("flaw-unsupported", words = format!("`{}`", words.replace('`', "'")), link = link))
            }
            Self::OverAsserted(_) => Some(say!("flaw-certain")),
            Self::BadJson(_) => Some(say!("flaw-json")),
            Self::OffTopic | Self::Shallow | Self::Cold => None,
        }
    }
}
