//! One module for each family of formats. All of this runs in the worker.

mod delimited;
mod epub;
mod front_matter;
pub(crate) mod html;
mod markdown;
mod office;
mod pdf;
mod picture;
mod workbook;

use std::path::Path;

use crate::draft::Draft;
use crate::keys::{holds_private_key, is_key_file};
use crate::kind::Kind;
use crate::problem::Problem;
use crate::{Document, Form};

/// `load` is called only if the name allows reading.
pub(crate) fn read(name: &Path, load: impl FnOnce() -> Result<Vec<u8>, Problem>) -> Result<Document, Problem> {
    if is_key_file(name) {
        return Err(Problem::Key);
    }
    let kind = Kind::of(name).ok_or(Problem::Unsupported)?;
    let bytes = load()?;
    let mut draft = Draft::default();
    match kind {
        Kind::Markdown => markdown::read(&text(&bytes)?, &mut draft),
        Kind::Text => draft.text(Form::Plain, &text(&bytes)?),
        Kind::Code => draft.text(Form::Code, &text(&bytes)?),
        Kind::Delimited => delimited::read(&text(&bytes)?, &mut draft)?,
        Kind::Html => html::read_page(&bytes, &mut draft)?,
        Kind::Pdf => pdf::read(bytes, &mut draft)?,
        Kind::Office => office::read(bytes, &mut draft)?,
        Kind::Workbook => workbook::read(&bytes, &mut draft)?,
        Kind::Epub => epub::read(bytes, &mut draft)?,
        Kind::Picture => picture::read(bytes, &mut draft)?,
    }
    let document = draft.finish();
    if document.sections.iter().any(|section| holds_private_key(&section.text)) {
        return Err(Problem::Key);
    }
    Ok(document)
}

/// Logs and fixed-width exports hold stray NULs, while a tenth or more of binary data is control codes.
fn text(bytes: &[u8]) -> Result<String, Problem> {
    let text = matins_host::decode_text(bytes);
    if !text.contains('\0') {
        return Ok(text);
    }
    let controls = text.chars().filter(|character| character.is_control() && !character.is_whitespace()).count();
    if controls * 20 > text.chars().count() { Err(Problem::NotText) } else { Ok(text.replace('\0', "")) }
}
