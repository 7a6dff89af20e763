//! Bytes as text.

use std::io::{Read, Seek};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

/// Decodes whatever encoding the bytes were saved in. Lines end in `\n`.
pub fn decode_text(bytes: &[u8]) -> String {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(None, Utf8Detection::Allow).decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n")
}

/// The end of a text file, from the start of a line.
pub fn tail(path: &Path, bytes: u64) -> std::io::Result<String> {
    let (mut file, mut end) = (std::fs::File::open(path)?, Vec::new());
    let from = file.seek(std::io::SeekFrom::Start(file.metadata()?.len().saturating_sub(bytes)))?;
    file.take(bytes).read_to_end(&mut end)?;
    let text = String::from_utf8_lossy(&end);
    Ok(text.split_once('\n').filter(|_| from > 0).map_or(&*text, |(_, rest)| rest).to_owned())
}
