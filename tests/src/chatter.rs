//! Generated weeks of one person's messages, in bursts, with shifts planted in them.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

/// The commonest first.
pub const TOPICS: [&str; 20] = [
    "deploy server release pipeline rollback",
    "dinner recipe oven garlic noodles",
    "running marathon shoes stretching pace",
    "school homework teacher exam classroom",
    "garden tomatoes compost weeds seedlings",
    "budget invoice taxes savings receipts",
    "novel chapter author library paperback",
    "piano scales sonata metronome chords",
    "flight hotel luggage passport itinerary",
    "bicycle tyre chain saddle brakes",
    "camera lens portrait aperture tripod",
    "plumber leak boiler radiator valve",
    "chess opening endgame gambit rook",
    "dentist tooth filling floss molar",
    "puppy leash kibble kennel collar",
    "mortgage lender deposit surveyor solicitor",
    "insomnia melatonin pillow nightmare mattress",
    "interview recruiter salary resume promotion",
    "sailing harbour mast anchor tide",
    "wedding venue bouquet caterer vows",
];
const FRAMES: [&str; 6] = [
    "What do you think about the {} and the {}?",
    "I spent a while on the {} today, then the {}.",
    "Can you help with my {}? It is about the {}.",
    "The {} went well, but the {} did not.",
    "Remind me what we said about {} and {}.",
    "Is the {} better than the {}?",
];

/// For ten days from that day on, the topic comes up so many times a day. Zero makes it stop.
#[derive(Clone, Copy, Debug)]
pub struct Shift {
    pub topic: usize,
    pub day: usize,
    pub talks: usize,
}

/// As `matins import chat` reads it. A weekday has about `talks` talks of one to five messages, and a weekend half.
pub fn chatter(seed: u64, first: Timestamp, days: usize, talks: usize, shifts: &[Shift]) -> String {
    let (mut random, mut lines, mut count) = (fastrand::Rng::with_seed(seed), String::new(), 0);
    let weighted: Vec<_> = (0..TOPICS.len()).flat_map(|topic| std::iter::repeat_n(topic, 60 / (topic + 2))).collect();
    for day in 0..days {
        let shifts: Vec<_> = shifts.iter().filter(|it| (it.day..it.day + 10).contains(&day)).collect();
        let usual = random.usize(talks / 2..=talks * 3 / 2) / if day % 7 > 4 { 2 } else { 1 };
        let mut topics: Vec<_> = (0..usual).map(|_| weighted[random.usize(..weighted.len())]).collect();
        topics.retain(|topic| shifts.iter().all(|it| it.topic != *topic));
        for shift in shifts {
            topics.extend(std::iter::repeat_n(shift.topic, (0..2 * shift.talks).filter(|_| random.bool()).count()));
        }
        for topic in topics {
            let began = first + SignedDuration::from_mins(day as i64 * 1440 + random.i64(7 * 60..23 * 60));
            let words: Vec<_> = TOPICS[topic].split(' ').collect();
            for minute in 0..random.i64(1..=5) {
                let frame = FRAMES[random.usize(..FRAMES.len())].to_owned();
                let text = (0..2).fold(frame, |text, _| text.replacen("{}", words[random.usize(..words.len())], 1));
                let time = began + SignedDuration::from_mins(minute);
                count += 1;
                let line = json!({ "id": format!("m{count}"), "conversation": "diary", "author": "Owner", "time": time.to_string(), "text": text });
                lines += &format!("{line}\n");
            }
        }
    }
    lines
}
