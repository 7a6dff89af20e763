//! Mistakes, and the rules that three of a kind become.
//!
//! A rule is the person's own words or Matins' fixed wording, so outside text cannot become one.

use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::Result;
use matins_config::text::regex;
use matins_config::{DAY, HOUR, say};
use matins_store::{Audience, Entry, EntryKind, Message, Millis, Origin, Person, Provenance, Source};
use regex::Regex;
use serde_json::{Value, json};

use crate::Wiki;
use crate::markup::capitalised;

const OF_A_KIND: usize = 3;
const MOST_RULES: usize = 20;
const IN_A_PROMPT: usize = 3;
const LONGEST: usize = 240;
const SAME_MISTAKE: f32 = 0.5;
const UNRELATED: f32 = 0.2;
const RELEVANT: f32 = 0.35;
const REMEMBERED: Duration = DAY.saturating_mul(60);
/// A correction is about what the person asked no longer ago than this.
const FOLLOWS_WITHIN: Duration = HOUR;

static OBJECTION: LazyLock<Regex> = LazyLock::new(|| {
    let openings = [
        r"(?:no(?:pe)?|wrong|again|ugh)[,.!:;]",
        r"(?:that's|that is|this is|you're|you are) (?:wrong|incorrect|not right|not what i \w+)[,.!:;]?",
        r"i (?:already |just )?(?:told you|said|asked you|asked for)(?: to| that|,|:)?",
        r"how many times[a-z ]*[,?:]?",
        r"you did it again[,.!:]?",
    ];
    regex(&format!("(?i-u)^(?:(?:{})(?: +|$))+", openings.join("|")))
});
static INSTRUCTION: LazyLock<Regex> = LazyLock::new(|| {
    let orders = [
        r"stop \w+ing",
        r"(?:don't|do not|never) (?:use|say|call|write|give|add|put|show|answer|start|end|include|mention)",
        r"always (?:use|say|write|give|answer|show)",
        r"use [ -~]+(?:not|instead of)",
    ];
    regex(&format!("(?i-u)^(?:please,? )?(?:{}) ", orders.join("|")))
});

#[derive(Clone, Debug)]
pub enum Mistake {
    /// With the instruction that it holds.
    Correction(String),
    ThumbsDown,
    /// With the rule against it, in Matins' own wording.
    Failure(String),
}

/// What a mistake has led to.
pub enum Lesson {
    Learned(Entry),
    Retired(Entry),
}

/// The instruction in a message that objects to an answer.
pub fn correction_in(text: &str) -> Option<String> {
    let text = text.trim().replace('’', "'");
    let rest =
        OBJECTION.find(&text).map(|found| &text[found.end()..]).or(INSTRUCTION.is_match(&text).then_some(&text))?;
    // A bare "no" mostly answers a question. Whether the rest corrects anything is then for the extraction call to say.
    let is_bare =
        text[..text.len() - rest.len()].trim_end_matches(|it: char| !it.is_alphabetic()).eq_ignore_ascii_case("no");
    let orders = [
        "use ", "always ", "never ", "don't ", "do not ", "stop ", "give ", "say ", "write ", "call me ", "keep ",
        "answer ",
    ];
    if is_bare && !orders.iter().any(|order| rest.to_lowercase().starts_with(order)) {
        return None;
    }
    let is_polite_no = ["thank", "that's all", "i'm good", "never mind", "it's fine"]
        .iter()
        .any(|it| rest.to_lowercase().contains(it));
    (rest.len() <= LONGEST && rest.contains(' ') && !rest.contains('\n') && !is_polite_no).then(|| capitalised(rest))
}

fn short(text: &str) -> &str {
    &text[..text.floor_char_boundary(LONGEST)]
}

impl Wiki {
    /// `message` is the correction, or the question that was badly answered. It counts once for each kind.
    pub async fn note_mistake(&self, person: &Person, message: &Message, mistake: Mistake) -> Result<Option<Lesson>> {
        if message.provenance.origin == Origin::Outside
            || !person.is_household()
            || self.check(&message.content.text).is_err()
        {
            return Ok(None);
        }
        let (mut provenance, mut question) =
            (Provenance::household(message.provenance.audience.clone()), message.clone());
        if let Mistake::Correction(_) = mistake {
            let earlier =
                self.store.latest_messages(person.id, message.sent_at.minus(FOLLOWS_WITHIN), 20).await?.into_iter();
            let mut asked = earlier.filter(|it| {
                it.id < message.id
                    && it.provenance.origin == Origin::Household
                    && it.provenance.audience == provenance.audience
            });
            question = asked.next().unwrap_or(question);
        }
        provenance.sources.extend([message.id, question.id].map(Source::Message));
        let asked = short(&question.content.text);
        let (kind, text, rule) = match mistake {
            Mistake::Correction(rule) => ("correction", short(&rule).to_owned(), short(&rule).to_owned()),
            Mistake::ThumbsDown => ("thumbs-down", asked.to_owned(), say!("lesson-disliked", question = asked)),
            Mistake::Failure(rule) => ("failure", asked.to_owned(), rule),
        };
        let entry =
            Entry::new(EntryKind::Mistake, format!("{kind} of message {}", message.id), person.id, &text, provenance);
        let entry = Entry {
            detail: json!({ "kind": kind, "rule": rule, "question": asked }),
            message: Some(message.id),
            ..entry
        };
        match self.store.add_entry(&entry).await? {
            Some(id) => self.draw_lesson(Entry { id, ..entry }).await,
            None => Ok(None),
        }
    }

    async fn draw_lesson(&self, new: Entry) -> Result<Option<Lesson>> {
        let open = self.store.open_entries(new.person, &[EntryKind::Mistake, EntryKind::Lesson]).await?;
        let is_comparable = |it: &&Entry| {
            it.word("kind") == new.word("kind")
                && (new.word("kind") != "failure" || it.word("rule") == new.word("rule"))
        };
        let others: Vec<_> = open
            .iter()
            .filter(is_comparable)
            .filter(|it| it.kind == EntryKind::Lesson || Millis::now().since(it.created_at) < REMEMBERED)
            .collect();
        let texts: Vec<_> =
            others.iter().map(|it| if it.kind == EntryKind::Lesson { it.word("mistake") } else { &it.text }).collect();
        let likeness = self.memory.likeness(&texts, &texts).await;
        let is_like = |a: usize, b: usize| likeness[a][b] >= SAME_MISTAKE;
        let Some(own) = others.iter().position(|it| it.id == new.id) else { return Ok(None) };
        // Wordings differ, so one that lies between two others joins them.
        let kin = (0..others.len())
            .filter(|at| (0..others.len()).any(|between| is_like(own, between) && is_like(between, *at)));
        let (rules, mistakes): (Vec<_>, Vec<_>) = kin.map(|at| others[at]).partition(|it| it.kind == EntryKind::Lesson);
        if mistakes.len() < OF_A_KIND {
            return Ok(None);
        }
        for mistake in &mistakes {
            self.store.close_entry(mistake.id, "counted").await?;
        }
        if let Some(useless) = rules.first() {
            self.store.close_entry(useless.id, "retired").await?;
            return Ok(Some(Lesson::Retired((*useless).clone())));
        }
        let lessons: Vec<_> = open.iter().filter(|it| it.kind == EntryKind::Lesson).collect();
        for oldest in &lessons[..(lessons.len() + 1).saturating_sub(MOST_RULES)] {
            self.store.close_entry(oldest.id, "crowded out").await?;
        }
        let mut provenance = new.provenance.clone();
        mistakes.iter().for_each(|mistake| provenance.absorb(&mistake.provenance));
        // A mistake that is made whatever the question is one of manner.
        let questions: Vec<_> = mistakes.iter().map(|it| it.word("question")).collect();
        let alike = self.memory.likeness(&questions, &questions).await;
        let is_general = new.word("kind") == "correction"
            && alike.iter().enumerate().all(|(at, row)| row[..at].iter().all(|it| *it < UNRELATED));
        let cues: BTreeSet<_> = mistakes.iter().flat_map(|it| [it.word("question"), &it.text]).collect();
        let detail = json!({
            "kind": new.word("kind"), "rule": new.word("rule"), "mistake": new.text, "cues": cues,
            "is_general": is_general,
        });
        let rule =
            Entry::new(EntryKind::Lesson, format!("lesson of {}", new.id), new.person, new.word("rule"), provenance);
        let rule = Entry { detail, message: new.message, ..rule };
        Ok(self.store.add_entry(&rule).await?.map(|id| Lesson::Learned(Entry { id, ..rule })))
    }

    /// The rules that bear on the question, and in private the digest of the person's insights.
    pub async fn guidance(&self, person: &Person, readers: &Audience, question: &str) -> Result<Vec<Entry>> {
        let mut entries = self.store.open_entries(person.id, &[EntryKind::Lesson, EntryKind::Digest]).await?;
        entries.retain(|entry| entry.provenance.audience.admits(readers));
        let (rules, mut guidance): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|entry| entry.kind == EntryKind::Lesson);
        let mut scored = Vec::new();
        for rule in rules {
            let cues: Vec<_> = rule.detail["cues"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
            let score = self.memory.likeness(&[short(question)], &cues).await[0].iter().copied().fold(0.0, f32::max);
            scored.extend((score >= RELEVANT || rule.detail["is_general"] == true).then_some((score, rule)));
        }
        scored.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        guidance.extend(scored.into_iter().take(IN_A_PROMPT).map(|(_, rule)| rule));
        Ok(guidance)
    }
}
