//! `matins transcribe` and `matins speak`.

use std::io::{IsTerminal, Write, stdout};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use matins_assistant::{Request, Response};
use matins_config::say;
use serde_json::json;

use crate::screen::{Screen, print_json, print_line};
use crate::session::Session;

/// A file that fails or is silent gives an empty line, so that lines and files stay in step.
pub async fn transcribe(session: &Session, files: Vec<PathBuf>, language: Option<String>, json: bool) -> Result<()> {
    let mut failures = 0;
    for file in files {
        let request = Request::Transcribe { path: std::path::absolute(&file)?, language: language.clone() };
        let (text, remark) = match Screen::new(json).request(session, request).await {
            Ok(Response::Text { text, .. }) if text.is_empty() => {
                (text, Some(format!("{}: {}", file.display(), say!("voice-nothing"))))
            }
            Ok(Response::Text { text, gap }) => (text, gap),
            Ok(_) => bail!(say!("holder-other-version")),
            Err(error) => {
                failures += 1;
                (String::new(), Some(format!("{error:#}")))
            }
        };
        if json {
            print_json(&json!({ "file": file.to_string_lossy(), "text": text, "note": remark }))
        } else {
            print_line(&text)
        }?;
        remark.iter().for_each(|remark| eprintln!("{remark}"));
    }
    ensure!(failures == 0, say!("transcribe-failed", count = failures));
    Ok(())
}

pub async fn speak(session: &Session, request: Request, output: Option<PathBuf>, json: bool) -> Result<()> {
    let is_ogg = |path: &PathBuf| {
        path.extension().is_none_or(|end| ["ogg", "opus", "oga"].iter().any(|known| end.eq_ignore_ascii_case(known)))
    };
    ensure!(output.iter().all(is_ogg), say!("speak-only-ogg"));
    let Response::Audio { ogg, gap } = Screen::new(json).request(session, request).await? else {
        bail!(say!("holder-other-version"))
    };
    gap.iter().for_each(|gap| eprintln!("{gap}"));
    let Some(path) = output.or((json || stdout().is_terminal()).then(|| "speech.ogg".into())) else {
        return Ok(stdout().write_all(&ogg).and_then(|()| stdout().flush())?);
    };
    std::fs::write(&path, ogg).with_context(|| path.display().to_string())?;
    if json { print_json(&json!({ "file": path.to_string_lossy() })) } else { print_line(&path.to_string_lossy()) }
}
