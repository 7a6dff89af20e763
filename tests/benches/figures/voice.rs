//! Transcription beside whisper-rs at its defaults, the delays of live talk, and memory afterwards.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use matins_tests::discord::{LOUNGE, OWNER};
use matins_tests::model::Step;
use matins_tests::sound::{errors, samples_of};
use matins_tests::{public_data, scenario};
use serde_json::Value;
use whisper_rs::{FullParams, SamplingStrategy, WhisperContext};

use crate::measure::{median, report};

const QUESTIONS: [&str; 5] = [
    "What time is it?",
    "Is there any milk left in the fridge?",
    "Who won the game last night?",
    "Could you tell me how long the train to the coast takes on a Sunday morning?",
    "How is the weather?",
];
const ANSWER: &str = "It is about what you would expect at this time of the year. There is little more to say about it, \
    but I will go on for a while, so that there is something to interrupt. And then I will go on a little longer.";

#[derive(Default)]
struct Tally {
    millis: f64,
    wrong: usize,
    all: usize,
}

pub async fn transcription() {
    let Some(data) = public_data("speech") else { return };
    scenario(async |s| {
        s.add_settings("[voice]\nwhisper = \"base\"");
        s.offer_programs(&[matins_tests::program("espeak-ng")]);
        s.serve().await;
        s.run(&["fetch-models", "--voice"]).await.ok();
        whisper_rs::install_logging_hooks();
        let model = matins_tests::model_cache().join("matins/openai--whisper-base--q8_0.bin");
        let mut stock = WhisperContext::new_with_params(model, Default::default()).unwrap().create_state().unwrap();
        let mut tallies = BTreeMap::<_, [Tally; 2]>::new();
        for clip in std::fs::read_to_string(data.join("manifest.jsonl")).unwrap().lines() {
            let clip: Value = serde_json::from_str(clip).unwrap();
            let [file, text, language] = ["file", "text", "lang"].map(|key| clip[key].as_str().unwrap());
            let samples: Vec<_> =
                samples_of(&data.join(file), 16_000).iter().map(|it| f32::from(*it) / 32_768.0).collect();
            for (mode, told) in [("detected", "auto"), ("known", language)] {
                let [ours, theirs] = tallies.entry(format!("{language}, language {mode}")).or_default();
                let count = |tally: &mut Tally, began: Instant, heard: &str| {
                    let (wrong, all) = errors(text, heard, language);
                    *tally = Tally {
                        millis: tally.millis + began.elapsed().as_secs_f64() * 1e3,
                        wrong: tally.wrong + wrong,
                        all: tally.all + all,
                    };
                };
                count(
                    ours,
                    Instant::now(),
                    &s.run(&["transcribe", "--language", told, data.join(file).to_str().unwrap()]).await.ok(),
                );
                let (mut parameters, began) =
                    (FullParams::new(SamplingStrategy::Greedy { best_of: 5 }), Instant::now());
                parameters.set_language(Some(told));
                stock.full(parameters, &samples).unwrap();
                count(
                    theirs,
                    began,
                    &stock.as_iter().map(|segment| segment.to_str_lossy().unwrap()).collect::<String>(),
                );
            }
        }
        for (name, [ours, theirs]) in tallies {
            let line = |it: &Tally| {
                format!("{:.1} s, {:.1}% errors", it.millis / 1e3, 100.0 * it.wrong as f64 / it.all as f64)
            };
            report(
                name,
                format!("{} against {}: {:.1} times", line(&ours), line(&theirs), theirs.millis / ours.millis),
            );
        }
        let (mut wrong, mut all) = (0, 0);
        for text in QUESTIONS.into_iter().chain([ANSWER]) {
            let counted = errors(text, &s.transcript(&s.spoken(text).await).await, "en");
            (wrong, all) = (wrong + counted.0, all + counted.1);
        }
        report("Spoken, then transcribed", format!("{wrong} of {all} words wrong"));
    })
    .await;
}

pub async fn live() {
    scenario(async |s| {
        s.add_settings("[voice]\nwhisper = \"base\"");
        s.offer_programs(&[matins_tests::program("espeak-ng")]);
        let (channel, mut questions) = (s.open_voice_channel().await, Vec::new());
        for text in QUESTIONS {
            questions.push(s.spoken_live(text).await);
        }
        s.model.always(|_| Step::says(ANSWER));
        s.serve().await;
        channel.enters(OWNER);
        s.owner.runs(LOUNGE, "join", &[]).await;
        channel.shows("Listening").await;
        let (mut cues, mut words, mut stops) = (Vec::new(), Vec::new(), Vec::new());
        let between = |from: Instant, to: Instant| to.duration_since(from).as_secs_f64() * 1e3;
        for question in questions.iter().cycle().take(15) {
            let (began, ended) = channel.says(OWNER, question).await;
            stops.extend(channel.last_played().filter(|last| *last > began).map(|last| between(began, last)));
            let cue = channel.plays(ended, 0).await;
            cues.push(between(ended, cue));
            words.push(between(ended, channel.plays(cue + Duration::from_millis(160), 0).await));
            channel.plays(cue, 1200).await;
        }
        for (name, times) in [
            ("End of speech to the cue", cues),
            ("End of speech to the first words", words),
            ("Speaking over it to silence", stops),
        ] {
            report(
                format!("{name}, median and worst of {}", times.len()),
                format!("{:.0} ms, {:.0} ms", median(times.clone()), times.into_iter().fold(0.0, f64::max)),
            );
        }
        report("Memory in a call", format!("{} MB", s.server().memory_mb()));
        s.owner.runs(LOUNGE, "leave", &[]).await;
        tokio::time::sleep(Duration::from_secs(300)).await;
        report("Memory five minutes after it", format!("{} MB", s.server().memory_mb()));
    })
    .await;
}
