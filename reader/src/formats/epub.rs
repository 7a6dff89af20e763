//! EPUB books.

use std::io::Cursor;

use matins_config::say;
use rbook::Epub;

use super::html;
use crate::Form;
use crate::draft::Draft;
use crate::problem::{Problem, damaged};

pub(super) fn read(bytes: Vec<u8>, draft: &mut Draft) -> Result<(), Problem> {
    let book = Epub::options().skip_toc(true).read(Cursor::new(bytes)).map_err(damaged)?;
    let metadata = book.metadata();
    if let Some(title) = metadata.title() {
        draft.title(title.value());
        draft.text(Form::Markdown, title.value());
    }
    for author in metadata.creators() {
        draft.text(Form::Markdown, &say!("read-label-author", text = author.value()));
    }
    if let Some(description) = metadata.description() {
        html::read_whole(description.value().as_bytes(), draft)?;
    }
    // Books without DRM list their obfuscated fonts here too.
    let encrypted = book.read_resource_str("/META-INF/encryption.xml").unwrap_or_default();
    for entry in book.spine().iter() {
        let Some(chapter) = entry.manifest_entry().filter(|file| file.media_type().contains("html")) else { continue };
        if encrypted.contains(chapter.href().as_str().trim_start_matches('/')) {
            return Err(Problem::Encrypted);
        }
        html::read_whole(&chapter.read_bytes().map_err(damaged)?, draft)?;
    }
    Ok(())
}
