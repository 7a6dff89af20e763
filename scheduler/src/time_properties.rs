//! What holds of any text that is read as a time, at any moment and in any zone.

use std::sync::LazyLock;

use fastrand::Rng;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use matins_store::Millis;

use crate::{Timing, reminder_in};

const CASES: u64 = 1500;
/// `#` stands for any number.
const PHRASES: &str = "in # minutes|in # h #m|in #.# hours|after # days|in # weeks|in # months|# years from now|# s later|\
    every # min|every #.# seconds|every # days|hourly|daily|every week|monthly|each year|every night|weekdays|mondays|\
    every sat and sun|next fri|this tue|wed|today|tomorrow|the day after tomorrow|tonight|this morning|in the evening|\
    #-#-#|#/#|#/#/#|#.#.#|# feb|the #th of may #|dec #|february #th #|the #st|noon|midnight|at #|at #:#|#:#:#|#.# pm|#am|\
    at # a.m.|half past #|a quarter to #|# to #|# minutes past #|# o'clock|twenty-one|forty five|an hour and a half|on|\
    #-#-#T#:#:#Z|#-#-#T#:#+#:#";
const FIELDS: &str =
    "*|*|*|*|#|#|#|#|#,#|#-#|*/#|#/#|#-#/#|?|L|LW|#W|#L|L-#|+#|MON|fri-tue|JAN|nov-feb|SUN%#|#%#|-|,|/|@daily";
const ODD_NUMBERS: &str = "00 07 24 29 30 31 32 59 60 99 127 128 255 256 2027 2028 2099 9999 65536 4294967296 \
    9223372036854775807 99999999999999999999999 -1 ٣ ７";
const ODD_CHARACTERS: [char; 14] =
    [' ', '\t', '\n', '\0', '\u{a0}', '\u{3000}', '.', ',', ':', 'ß', 'İ', 'ſ', '물', '🕰'];

static ZONES: LazyLock<Vec<TimeZone>> =
    LazyLock::new(|| jiff::tz::db().available().filter_map(|name| TimeZone::get(name.as_str()).ok()).collect());

/// `MATINS_TEST_CASES` replaces the usual number of them. Each has its number as its seed.
fn for_each_case(text: fn(&mut Rng) -> String, check: fn(&str, &ZonedDateTime, &mut Rng) -> bool) {
    let cases = std::env::var("MATINS_TEST_CASES").map_or(CASES, |count| count.parse().unwrap());
    let (mut read, mut failed) = (0, Vec::new());
    for case in 0..cases {
        let mut random = Rng::with_seed(case);
        let (text, now) = (text(&mut random), moment(&mut random));
        let text = spoiled(text, &mut random);
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(&text, &now, &mut random))) {
            Ok(is_read) => read += u64::from(is_read),
            Err(_) => failed.push(format!("{text:?} at {now}")),
        }
    }
    assert!(failed.is_empty(), "{} failed:\n{}", failed.len(), failed[..failed.len().min(20)].join("\n"));
    assert!(read > cases / 20, "only {read} of {cases} were read at all");
}

fn drawn(patterns: &str, count: usize, random: &mut Rng) -> String {
    let (patterns, odd) = (Vec::from_iter(patterns.split('|')), Vec::from_iter(ODD_NUMBERS.split(' ')));
    let chosen = Vec::from_iter((0..count).map(|_| *random.choice(&patterns).unwrap())).join(" ");
    let filled = |character| match character {
        '#' if random.u8(..6) == 0 => (*random.choice(&odd).unwrap()).to_owned(),
        '#' => random.u8(..13).to_string(),
        '%' => "#".to_owned(),
        other => other.to_string(),
    };
    chosen.chars().map(filled).collect()
}

/// One text in four has a character put in, taken out or replaced.
fn spoiled(text: String, random: &mut Rng) -> String {
    let mut text = Vec::from_iter(text.chars());
    if random.u8(..4) == 0 {
        let (at, odd) = (random.usize(..text.len()), [random.choice(ODD_CHARACTERS), Some(random.char(..)), None]);
        text.splice(at..at + random.usize(..2), random.choice(odd).flatten());
    }
    String::from_iter(text)
}

/// Mostly close to a change of the clock, and now and then at an end of the calendar.
fn moment(random: &mut Rng) -> ZonedDateTime {
    let zone = random.choice(&*ZONES).cloned().unwrap_or(TimeZone::UTC);
    let any = Timestamp::from_second(random.i64(0..4_000_000_000)).unwrap();
    let (near, reach) = match random.u8(..20) {
        0 => (Timestamp::MAX, 400 * 86_400),
        1 => (Timestamp::MIN, 86_400),
        _ => {
            (zone.following(any).next().map_or(any, |change| change.timestamp()), [2, 7200, 86_400][random.usize(..3)])
        }
    };
    let shift = SignedDuration::from_millis(random.i64(-reach * 1000..reach * 1000));
    near.saturating_add(shift).unwrap().to_zoned_datetime(zone)
}

/// Its slots lie ahead and in order, are the same from wherever they are sought, and survive being stored.
fn check_slots(timing: &Timing, now: &ZonedDateTime, random: &mut Rng) {
    let (since, zone) = (Millis(now.timestamp().as_millisecond()), now.time_zone());
    assert!(!timing.describe(zone).is_empty());
    let (stored, mut before) = (Timing::from_stored(&timing.stored(), zone).expect("it is read back"), since);
    for slot in timing.slots(since, since).take(4) {
        assert!(slot > before, "{slot} follows {before}");
        assert_eq!(slot.timestamp().as_millisecond(), slot.0, "it is within the calendar");
        for from in [Millis(random.i64(before.0..slot.0)), Millis(slot.0 - 1)] {
            assert_eq!(stored.after(from, since), Some(slot), "from {from}");
        }
        before = slot;
    }
}

fn is_sound_schedule(text: &str, now: &ZonedDateTime, random: &mut Rng) -> bool {
    Timing::read(text, now).map(|timing| check_slots(&timing, now, random)).is_ok()
}

fn words(random: &mut Rng) -> String {
    drawn(PHRASES, random.usize(1..4), random)
}

#[test]
fn any_cron_expression_is_refused_or_has_sound_slots() {
    let text = |random: &mut Rng| {
        let count = [1, 5, 5, 5, 5, 6, 6, 7][random.usize(..8)];
        // Most fields are plain, or hardly an expression would be valid.
        Vec::from_iter((0..count).map(|_| drawn(if random.u8(..3) == 0 { FIELDS } else { "*|#" }, 1, random))).join(" ")
    };
    for_each_case(text, is_sound_schedule);
}

#[test]
fn any_words_are_refused_or_have_sound_slots() {
    for_each_case(words, is_sound_schedule);
}

#[test]
fn any_reminder_is_refused_or_lies_ahead() {
    let text = |random: &mut Rng| match random.u8(..3) {
        0 => format!("remind me to go {}", words(random)),
        1 => format!("{} go {}", words(random), words(random)),
        _ => format!("{} to go", words(random)),
    };
    for_each_case(text, |text, now, random| {
        let Ok((timing, subject)) = reminder_in(text, now) else { return false };
        assert!(!subject.is_empty());
        assert!(!matches!(timing, Timing::At(time) if time.0 <= now.timestamp().as_millisecond()));
        check_slots(&timing, now, random);
        true
    });
}
