//! Where a recording has speech, and where it can be cut.

use std::ops::Range;

use earshot::Detector;

use crate::HEARING_RATE;
use crate::audio::as_float;

/// The samples that the detector judges at a time: 16 ms.
pub(crate) const FRAME: usize = 256;
const A_SECOND: usize = HEARING_RATE / FRAME;
const SURE: f32 = 0.7;
const LIKELY: f32 = 0.5;
/// In frames, like the rest. Kept on either side of speech, since soft sounds at its edges are missed.
const MARGIN: usize = A_SECOND / 4;
const LEAST_SPEECH: usize = A_SECOND / 10;
/// Whisper hears 30 seconds at most.
const LONGEST_PIECE: usize = 27 * A_SECOND;
const MOST_GAIN: f32 = 50.0;

/// Its speech without the long pauses, in pieces that Whisper can take.
pub(crate) fn pieces(samples: &[i16]) -> Vec<Vec<i16>> {
    let scores = scores(samples);
    let mut pieces = Vec::<Vec<i16>>::new();
    for span in spans(&scores).into_iter().flat_map(|span| shortened(span, &scores)) {
        let speech = &samples[span.start * FRAME..samples.len().min(span.end * FRAME)];
        match pieces.last_mut().filter(|piece| piece.len() + speech.len() <= LONGEST_PIECE * FRAME) {
            Some(piece) => piece.extend_from_slice(speech),
            None => pieces.push(speech.to_vec()),
        }
    }
    pieces
}

/// What brings the loudest sample near the top.
pub(crate) fn gain(samples: &[i16]) -> f32 {
    (0.8 / samples.iter().map(|sample| as_float(sample).abs()).fold(0.0, f32::max)).min(MOST_GAIN)
}

/// The detector misses faint speech, so each stretch is brought to the same loudness.
fn scores(samples: &[i16]) -> Vec<f32> {
    let (mut detector, mut scores) = (Detector::default_boxed(), Vec::new());
    for stretch in samples.chunks(LONGEST_PIECE * FRAME) {
        let gain = gain(stretch);
        for frame in stretch.as_chunks::<FRAME>().0 {
            scores.push(detector.predict_f32(&frame.map(|sample| as_float(&sample) * gain)));
        }
    }
    scores
}

fn spans(scores: &[f32]) -> Vec<Range<usize>> {
    let mut spans = Vec::<Range<usize>>::new();
    for at in (0..scores.len()).filter(|at| scores[*at] >= LIKELY) {
        let around = at.saturating_sub(MARGIN)..scores.len().min(at + MARGIN);
        match spans.last_mut().filter(|span| span.end >= around.start) {
            Some(span) => span.end = around.end,
            None => spans.push(around),
        }
    }
    spans.retain(|span| scores[span.clone()].iter().filter(|score| **score >= SURE).count() >= LEAST_SPEECH);
    spans
}

/// Speech with no long pause is cut where it is faintest.
fn shortened(mut span: Range<usize>, scores: &[f32]) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    while span.len() > LONGEST_PIECE {
        let around = |at: usize| scores[at - 4..scores.len().min(at + 4)].iter().sum::<f32>();
        let places = span.start + LONGEST_PIECE / 2..(span.start + LONGEST_PIECE).min(span.end - A_SECOND);
        let cut = places.min_by(|a, b| around(*a).total_cmp(&around(*b))).unwrap_or(span.end);
        parts.push(std::mem::replace(&mut span.start, cut)..cut);
    }
    parts.into_iter().chain([span]).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 40, rng_seed: proptest::test_runner::RngSeed::Fixed(9), ..ProptestConfig::default() })]
        #[test]
        fn cutting_keeps_every_frame_and_no_part_is_too_long(scores in proptest::collection::vec(0.0_f32..1.0, 1..9000)) {
            let parts = shortened(0..scores.len(), &scores);
            prop_assert!(parts.iter().all(|part| (1..=LONGEST_PIECE).contains(&part.len())));
            prop_assert!(parts.into_iter().flatten().eq(0..scores.len()));
        }
    }
}
