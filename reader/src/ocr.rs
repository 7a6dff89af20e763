//! Text from a scan, by the Tesseract that the user has installed.

use std::process::Stdio;
use std::{env, io};

use anyhow::anyhow;
use matins_config::say;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::time::timeout;

use crate::Scan;
use crate::limits::OCR_TIME;

/// ISO 639-1 codes and Tesseract's names for their data.
const LANGUAGES: &str = "af:afr ar:ara az:aze be:bel bg:bul bn:ben bs:bos ca:cat cs:ces cy:cym da:dan de:deu el:ell \
    es:spa et:est eu:eus fa:fas fi:fin fr:fra ga:gle gl:glg gu:guj he:heb hi:hin hr:hrv hu:hun hy:hye id:ind is:isl \
    it:ita ja:jpn ka:kat kk:kaz km:khm kn:kan ko:kor lt:lit lv:lav mk:mkd ml:mal mn:mon mr:mar ms:msa my:mya nb:nor \
    ne:nep nl:nld nn:nor no:nor pa:pan pl:pol pt:por ro:ron ru:rus si:sin sk:slk sl:slv sq:sqi sr:srp sv:swe sw:swa \
    ta:tam te:tel th:tha tl:fil tr:tur uk:ukr ur:urd uz:uzb vi:vie zh:chi_sim zh:chi_tra";

/// The scan's text, read as `language` (ISO 639-1) if Tesseract has data for it, and as English.
/// `None` if Tesseract is not installed.
pub async fn recognise(scan: &Scan, language: &str) -> anyhow::Result<Option<String>> {
    let recognition = async {
        let installed = tesseract(&["--list-langs"], &[]).await?;
        tesseract(&["stdin", "stdout", "-l", &choose(language, &installed)], &scan.bytes).await
    };
    match timeout(OCR_TIME, recognition).await {
        Ok(Ok(text)) => Ok(Some(text.trim().to_owned())),
        Ok(Err(error)) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Ok(Err(error)) => Err(anyhow!(say!("read-ocr-failed", reason = error))),
        Err(_) => Err(anyhow!(say!("read-ocr-too-slow", seconds = OCR_TIME.as_secs()))),
    }
}

fn choose(language: &str, installed: &str) -> String {
    let wanted = LANGUAGES.split(' ').filter_map(|pair| pair.strip_prefix(language)?.strip_prefix(':'));
    let chosen: Vec<_> = wanted.chain(["eng"]).filter(|name| installed.lines().any(|line| line == *name)).collect();
    // With no data at all, Tesseract's complaint about English says what to install.
    if chosen.is_empty() { "eng".to_owned() } else { chosen.join("+") }
}

async fn tesseract(arguments: &[&str], input: &[u8]) -> io::Result<String> {
    let inherited = ["PATH", "TESSDATA_PREFIX"].into_iter().filter_map(|name| Some((name, env::var_os(name)?)));
    let mut command = Command::new("tesseract");
    // Its threads spin while they wait, which makes it many times slower on a busy machine.
    command.args(arguments).env_clear().envs(inherited).env("OMP_THREAD_LIMIT", "1").kill_on_drop(true);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let mut pipe = child.stdin.take().expect("piped above");
    // If it stops reading early, its exit status says why.
    let (_, output) = tokio::join!(async move { pipe.write_all(input).await }, child.wait_with_output());
    let output = output?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(io::Error::other(complaint.lines().next().map_or(output.status.to_string(), str::to_owned)));
    }
    Ok(matins_host::decode_text(&output.stdout))
}
