//! A sound file as samples of one channel, at the rate that is wanted.

use std::io::Cursor;

use anyhow::Result;
use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler as _};
use symphonia::core::codecs::audio::well_known::CODEC_ID_OPUS;
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder, CODEC_ID_NULL_AUDIO};
use symphonia::core::formats::{FormatReader, Track};
use symphonia::core::io::MediaSourceStream;
use symphonia::core::packet::Packet;

use crate::problem::Problem;

pub(crate) const MOST_HOURS: usize = 3;
const RATES: std::ops::RangeInclusive<usize> = 4000..=384_000;
/// Opus's longest packet, 120 ms, at its highest rate.
const OPUS_SAMPLES: usize = 5760;

pub(crate) struct Sound {
    pub samples: Vec<i16>,
    /// Some of what the file announces could not be decoded.
    pub has_gap: bool,
}

pub(crate) fn decode(bytes: Vec<u8>, rate: usize) -> Result<Sound, Problem> {
    // Ogg announces no length, but marks its last page.
    let last_page =
        bytes.starts_with(b"OggS").then(|| bytes.windows(6).rfind(|it| it.starts_with(b"OggS\0"))).flatten();
    let is_cut = last_page.is_some_and(|page| page[5] & 4 == 0);
    let source = MediaSourceStream::new(Box::new(Cursor::new(bytes)), Default::default());
    let probed =
        symphonia::default::get_probe().probe(&Default::default(), source, Default::default(), Default::default());
    let mut format = probed.map_err(|_| Problem::Damaged)?;
    let (mut track, mut parameters) = sound_track(&*format)?;
    // A WAV that was written to a pipe announces the most that its header can hold.
    let is_piped = parameters.bits_per_sample.is_some() && track.num_frames >= Some(1 << 28);
    let length = track.time_base.zip(track.duration).filter(|_| !is_piped);
    let announced = length.map_or(0, |(base, length)| base.calc_duration_saturating(length).as_secs() as usize);
    if announced > MOST_HOURS * 3600 {
        return Err(Problem::TooLong);
    }
    let (mut codec, mut resampler, mut skipped) = (Codec::new(&parameters, rate).ok_or(Problem::Damaged)?, None, 0);
    loop {
        let packet = match format.next_packet() {
            Ok(Some(packet)) => packet,
            // Another recording has been joined on.
            Err(symphonia::core::errors::Error::ResetRequired) => {
                (track, parameters) = sound_track(&*format)?;
                codec = Codec::new(&parameters, rate).ok_or(Problem::Damaged)?;
                continue;
            }
            Ok(None) | Err(_) => break,
        };
        if packet.track_id != track.id {
            continue;
        }
        let Some((from, samples)) = codec.decode(&packet).filter(|(from, _)| RATES.contains(from)) else {
            skipped += 1;
            continue;
        };
        let resampler = resampler.get_or_insert_with(|| Resampler::new(from, rate));
        resampler.push(&samples);
        if resampler.output.len() > MOST_HOURS * 3600 * rate {
            return Err(Problem::TooLong);
        }
    }
    let samples = resampler.ok_or(Problem::Damaged)?.finish();
    Ok(Sound { has_gap: is_cut || skipped > 3 || samples.len() / rate + 1 < announced * 9 / 10, samples })
}

fn sound_track(format: &dyn FormatReader) -> Result<(Track, AudioCodecParameters), Problem> {
    let sound = |track: &Track| {
        let parameters = track.codec_params.as_ref()?.audio()?;
        let is_known = parameters.codec != CODEC_ID_NULL_AUDIO && parameters.sample_rate.is_some();
        is_known.then(|| (track.clone(), parameters.clone()))
    };
    format.tracks().iter().find_map(sound).ok_or(Problem::Damaged)
}

/// Symphonia has no Opus decoder.
enum Codec {
    Opus(opus2::Decoder, usize),
    Other(Box<dyn AudioDecoder>),
}

impl Codec {
    fn new(parameters: &AudioCodecParameters, rate: usize) -> Option<Self> {
        Some(match parameters.codec {
            CODEC_ID_OPUS => Self::Opus(opus2::Decoder::new(rate as u32, opus2::Channels::Mono).ok()?, rate),
            _ => {
                Self::Other(symphonia::default::get_codecs().make_audio_decoder(parameters, &Default::default()).ok()?)
            }
        })
    }

    /// With their rate.
    fn decode(&mut self, packet: &Packet) -> Option<(usize, Vec<f32>)> {
        match self {
            Self::Opus(decoder, rate) => {
                let mut samples = vec![0.0; OPUS_SAMPLES];
                let count = decoder.decode_float(&packet.data, &mut samples, false).ok()?;
                samples.truncate(count);
                Some((*rate, samples))
            }
            Self::Other(decoder) => {
                let decoded = decoder.decode(packet).ok()?;
                let (spec, mut samples) = (decoded.spec(), Vec::<f32>::new());
                let channels = spec.channels().count().max(1);
                decoded.copy_to_vec_interleaved(&mut samples);
                let mixed = samples.chunks(channels).map(|frame| frame.iter().sum::<f32>() / channels as f32);
                let (mixed, first) = (Vec::from_iter(mixed), Vec::from_iter(samples.iter().step_by(channels).copied()));
                // A miswired microphone gives two channels that cancel each other.
                let level = |samples: &[f32]| samples.iter().map(|sample| sample.abs()).sum::<f32>();
                Some((spec.rate() as usize, if level(&mixed) * 10.0 < level(&first) { first } else { mixed }))
            }
        }
    }
}

pub(crate) struct Resampler {
    /// `None` if the rates are the same.
    filter: Option<Fft<f32>>,
    waiting: Vec<f32>,
    output: Vec<i16>,
}

impl Resampler {
    const CHUNK: usize = 1024;

    pub fn new(from: usize, to: usize) -> Self {
        let filter =
            (from != to).then(|| Fft::new(from, to, Self::CHUNK, 1, FixedSync::Input).expect("no rate is zero"));
        Self { filter, waiting: Vec::new(), output: Vec::new() }
    }

    pub fn push(&mut self, samples: &[f32]) {
        let Some(filter) = &mut self.filter else { return self.output.extend(samples.iter().map(as_integer)) };
        self.waiting.extend_from_slice(samples);
        for chunk in self.waiting.as_chunks::<{ Self::CHUNK }>().0 {
            let chunk = InterleavedSlice::new(chunk, 1, Self::CHUNK).expect("a whole chunk");
            self.output.extend(filter.process(&chunk, None).expect("a whole chunk").take_data().iter().map(as_integer));
        }
        self.waiting.drain(..self.waiting.len() / Self::CHUNK * Self::CHUNK);
    }

    pub fn finish(mut self) -> Vec<i16> {
        self.push(&[0.0; 2 * Self::CHUNK][..if self.filter.is_some() { 2 * Self::CHUNK } else { 0 }]);
        self.output
    }
}

pub(crate) fn as_integer(sample: &f32) -> i16 {
    (sample * 32_767.0) as i16
}

pub(crate) fn as_float(sample: &i16) -> f32 {
    f32::from(*sample) / 32_768.0
}
