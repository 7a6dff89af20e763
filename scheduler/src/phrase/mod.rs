//! Times in plain English. What could be read in two ways is an error that asks which is meant.

mod parts;
mod resolve;

use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use jiff::{Timestamp, ZonedDateTime};
use matins_config::say;
use matins_store::Millis;
use regex::Regex;

use crate::Timing;
use parts::Parts;

/// In bytes, of the words that give a time.
pub(crate) const LONGEST: usize = 200;
const MOST_WORDS: usize = 14;

/// A word beside a time that shows that only a part of it was understood.
static QUALIFIER: LazyLock<Regex> = LazyLock::new(|| {
    let words = concat!(
        r"\d.*|before|after|until|till|from|between|and|or|of|by|but|except|next|last|this|every|each|other|ago|past|",
        r"in|on|at|for|half|quarter|starting|early|late|again|first|second|third|fourth|the|following|coming|",
        r"[ecmp][sd]?t|utc.*|gmt.*|[cew]es?t|[bijk]st|pacific|eastern|central|mountain|time"
    );
    Regex::new(&format!("(?i)^(?:{words})[,.]?$")).expect("a fixed pattern")
});

/// Words of the text that may be meant as a part of its time: those that make it repeat, and any others.
static TIME_WORDS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    let repeats = r"(?:every|each) ?(?:other|\d+|day|night|morning|evening|hour|week\w*|month|year|\w+day)|again (?:at|in|on)|\w+days|(?:dai|night|hour|week|fortnight|month|year)ly";
    let others = concat!(
        r"to-?m+or+ow?|tmrw?|today|tonight|(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|thu(?:rs?)?|fri|",
        r"week(?:end)?s?|months?|years?|days|christmas|easter|\d+ ?(?:st|nd|rd|th|[ap]m)|\d+[:/]\d+|in may|",
        r"jan(?:uary)?|feb(?:ruary)?|march|april|june|july|aug(?:ust)?|sept?(?:ember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
    );
    [repeats, others].map(|words| Regex::new(&format!(r"(?i-u)\b(?:{words})\b")).expect("a fixed pattern"))
});

/// `None` unless all of the text is a time.
pub(crate) fn timing_in(text: &str, now: &ZonedDateTime) -> Option<Result<Timing>> {
    if let Ok(time) = text.parse::<Timestamp>() {
        return Some(Ok(Timing::At(Millis(time.as_millisecond()))));
    }
    Parts::of(text).map(|parts| parts.resolve(now))
}

/// Splits words such as "in 20 minutes to take the bread out" into a time and what it is for.
pub fn reminder_in(text: &str, now: &ZonedDateTime) -> Result<(Timing, String)> {
    let mut words: Vec<_> = text.split_whitespace().collect();
    for opening in ["please", "remind", "me"] {
        words.drain(..usize::from(words.first().is_some_and(|word| word.eq_ignore_ascii_case(opening))));
    }
    let (all, most) = (words.len(), words.len().min(MOST_WORDS));
    let read = |head: usize, tail: usize| Parts::of(&[&words[..head], &words[all - tail..]].concat().join(" "));
    let head = (1..=most).rev().find(|head| read(*head, 0).is_some()).unwrap_or(0);
    // What follows a complete time is all text: "today at 5pm to book a table for Friday at 8".
    let is_complete = read(head, 0).is_some_and(|parts| parts.is_span() || parts.has_clock() && parts.names_a_day());
    let tail = (1..=most.min(all - head)).rev().find(|tail| !is_complete && read(head, *tail).is_some()).unwrap_or(0);
    let parts = read(head, tail).with_context(|| say!("when-not-understood"))?;
    let subject = &words[head..all - tail];
    let is_qualified = head > 0
        && subject
            .iter()
            .take(2)
            .take_while(|word| !is_link(word))
            .enumerate()
            .any(|(at, word)| QUALIFIER.is_match(word) && (at == 0 || word.eq_ignore_ascii_case("time")))
        || tail > 0 && subject.last().is_some_and(|word| QUALIFIER.is_match(word) && !parts.is_span());
    let names_a_day =
        TIME_WORDS.iter().take(if is_complete { 1 } else { 2 }).any(|words| words.is_match(&subject.join(" ")));
    ensure!(!is_qualified && !names_a_day, say!("when-partly"));
    let subject = subject[usize::from(subject.first().is_some_and(is_link))..].join(" ");
    let (timing, subject) = (parts.resolve(now)?, subject.trim_matches([' ', ',', ':', '-', '.']));
    ensure!(!subject.is_empty(), say!("remind-of-what"));
    Ok((timing, subject.to_owned()))
}

fn is_link(word: &&str) -> bool {
    ["to", "that", "about"].iter().any(|link| word.eq_ignore_ascii_case(link))
}
