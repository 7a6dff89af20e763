//! Speech as the file that a voice message is: Opus in Ogg.

use anyhow::Result;
use ogg::{PacketWriteEndInfo, PacketWriter};
use opus2::{Application, Bitrate, Channels, Encoder};

use crate::SPEAKING_RATE;

/// 20 ms.
const FRAME: usize = SPEAKING_RATE / 50;
const MOST_POINTS: usize = 256;

pub struct VoiceMessage {
    pub ogg: Vec<u8>,
    pub seconds: f64,
    /// How loud it is along its length, ten times a second at most.
    pub waveform: Vec<u8>,
}

impl VoiceMessage {
    pub fn of(samples: &[i16]) -> Result<Self> {
        let mut encoder = Encoder::new(SPEAKING_RATE as u32, Channels::Mono, Application::Voip)?;
        encoder.set_bitrate(Bitrate::Bits(32_000))?;
        let (delay, mut writer) = (encoder.get_lookahead()? as u16, PacketWriter::new(Vec::new()));
        // Version 1 and one channel; then no gain, and no channel map.
        let head =
            [&b"OpusHead\x01\x01"[..], &delay.to_le_bytes(), &(SPEAKING_RATE as u32).to_le_bytes(), &[0; 3]].concat();
        for header in [head, b"OpusTags\x06\0\0\0matins\0\0\0\0".to_vec()] {
            writer.write_packet(header, 1, PacketWriteEndInfo::EndPage, 0)?;
        }
        for (number, frame) in (1..).zip(samples.chunks(FRAME)) {
            let ending = match number * FRAME >= samples.len() {
                true => PacketWriteEndInfo::EndStream,
                false if number % 50 == 0 => PacketWriteEndInfo::EndPage,
                false => PacketWriteEndInfo::NormalPacket,
            };
            let whole = [frame, &[0; FRAME][frame.len()..]].concat();
            writer.write_packet(encoder.encode_vec(&whole, 1024)?, 1, ending, (number * FRAME) as u64)?;
        }
        let loudness =
            |part: &[i16]| (part.iter().map(|sample| sample.unsigned_abs()).max().unwrap_or(0) >> 7).min(255) as u8;
        let waveform =
            samples.chunks(samples.len().div_ceil(MOST_POINTS).max(SPEAKING_RATE / 10)).map(loudness).collect();
        Ok(Self { ogg: writer.into_inner(), seconds: samples.len() as f64 / SPEAKING_RATE as f64, waveform })
    }
}
