//! Times in plain English. What could be read in two ways is an error that asks which is meant.

mod parts;
mod resolve;

use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use jiff::{Timestamp, Zoned};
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
    let words = r"\d.*|before|after|until|till|from|between|and|or|of|by|but|except|next|last|this|every|each|other|ago|past|in|on|at|half|quarter|[ecmp][sd]?t|utc.*|gmt.*|[cew]es?t|[bijk]st|pacific|eastern|central|mountain|.*\btime|starting|for|early|late";
    Regex::new(&format!("(?i)^(?:{words})[,.]?$")).expect("a fixed pattern")
});

/// `None` unless all of the text is a time.
pub(crate) fn timing_in(text: &str, now: &Zoned) -> Option<Result<Timing>> {
    if let Ok(time) = text.parse::<Timestamp>() {
        return Some(Ok(Timing::At(Millis(time.as_millisecond()))));
    }
    Parts::of(text).map(|parts| parts.resolve(now))
}

/// Splits words such as "in 20 minutes to take the bread out" into a time and what it is for.
pub fn reminder_in(text: &str, now: &Zoned) -> Result<(Timing, String)> {
    let mut words: Vec<_> = text.split_whitespace().collect();
    for opening in ["please", "remind", "me"] {
        words.drain(..usize::from(words.first().is_some_and(|word| word.eq_ignore_ascii_case(opening))));
    }
    let (all, most) = (words.len(), words.len().min(MOST_WORDS));
    let read = |head: usize, tail: usize| Parts::of(&[&words[..head], &words[all - tail..]].concat().join(" "));
    let head = (1..=most).rev().find(|head| read(*head, 0).is_some()).unwrap_or(0);
    // What follows a complete time is all text: "at 5pm to book a table for Friday at 8".
    let is_complete = read(head, 0).is_some_and(|parts| parts.has_clock());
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
        !is_complete && subject.iter().any(|word| Parts::of(word).is_some_and(|parts| parts.names_a_day()));
    ensure!(!is_qualified && !names_a_day, say!("when-partly"));
    let subject = subject[usize::from(subject.first().is_some_and(is_link))..].join(" ");
    let (timing, subject) = (parts.resolve(now)?, subject.trim_matches([' ', ',', ':', '-', '.']));
    ensure!(!subject.is_empty(), say!("remind-of-what"));
    Ok((timing, subject.to_owned()))
}

fn is_link(word: &&str) -> bool {
    ["to", "that", "about"].iter().any(|link| word.eq_ignore_ascii_case(link))
}
