//! PDF. Text is taken in the order it is drawn: programs draw one column after the other, while guessing the order
//! from positions mixes columns up on busy pages.

mod bookmarks;
mod glyphs;
mod headings;
mod lines;
mod prose;
mod tables;

use std::collections::HashSet;

use hayro::hayro_interpret::{InterpreterCache, InterpreterSettings};
use hayro::hayro_syntax::page::Page;
use hayro::hayro_syntax::{LoadPdfError, Pdf};
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::vello_cpu::peniko::ImageAlphaType;
use hayro::{PixmapSettings, RenderCache, RenderSettings};
use image::{DynamicImage, RgbaImage};

use self::glyphs::Drawing;
use self::lines::Line;
use self::prose::Prose;
use super::picture;
use crate::draft::Draft;
use crate::limits::MAX_SCANS;
use crate::problem::Problem;
use crate::table::Header;
use crate::{Form, Scan};

pub(super) fn read(bytes: Vec<u8>, draft: &mut Draft) -> Result<(), Problem> {
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => Problem::Encrypted,
        LoadPdfError::Invalid => Problem::Damaged,
    })?;
    if pdf.pages().is_empty() {
        return Err(Problem::Damaged);
    }
    draft.title(&bookmarks::decode(pdf.metadata().title.as_deref().unwrap_or_default()));
    let cache = InterpreterCache::new();
    let lay_out = |page| {
        let drawing = Drawing::of(page, &cache);
        (if drawing.is_garbled() { Vec::new() } else { lines::of(&drawing.glyphs) }, drawing.needs_scan())
    };
    let (mut pages, needs_scan): (Vec<_>, Vec<_>) = pdf.pages().iter().map(lay_out).unzip();
    if needs_scan.iter().filter(|needed| **needed).count() > MAX_SCANS {
        return Err(Problem::TooManyScans);
    }
    drop_running_lines(&mut pages, &pdf);
    headings::mark(&mut pages, &bookmarks::of(&pdf));
    let prose = Prose::new(&pages);
    for (index, (lines, page)) in pages.iter().zip(pdf.pages().iter()).enumerate() {
        draft.page(index as u32 + 1);
        add_page(lines, &prose, draft);
        if needs_scan[index] {
            draft.scan(render(page)?);
        }
    }
    Ok(())
}

/// Drops page numbers, and headers and footers after their first appearance.
fn drop_running_lines(pages: &mut [Vec<Line>], pdf: &Pdf) {
    let mut seen = HashSet::new();
    for ((lines, page), number) in pages.iter_mut().zip(pdf.pages().iter()).zip(1..) {
        let (height, number) = (f64::from(page.render_dimensions().1), u32::to_string(&number));
        lines.pop_if(|last| last.text() == number);
        lines.retain(|line| {
            if (0.08 * height..0.92 * height).contains(&line.baseline) {
                return true;
            }
            let text = line.text();
            let words: Vec<_> = text.split_whitespace().filter(|word| *word != number).collect();
            !words.is_empty() && seen.insert((words.join(" "), line.baseline as i64))
        });
    }
}

fn add_page(lines: &[Line], prose: &Prose, draft: &mut Draft) {
    let (mut copied, mut next) = (0, 0);
    while let Some(line) = lines.get(next) {
        let block = tables::aligned(&lines[next..]);
        if line.heading.is_none() && block.is_empty() {
            next += 1;
            continue;
        }
        draft.text(Form::Plain, &prose.join(&lines[copied..next]));
        if let Some(level) = line.heading {
            draft.heading(level, &line.text());
        } else if let Some(columns) = tables::as_prose(block) {
            draft.text(Form::Plain, &prose.join(&columns));
        } else {
            draft.table(tables::rows(block), Header::Unmarked);
        }
        next += block.len().max(1);
        copied = next;
    }
    draft.text(Form::Plain, &prose.join(&lines[copied..]));
}

fn render<'a>(page: &'a Page<'a>) -> Result<Scan, Problem> {
    let (width, height) = page.render_dimensions();
    let scale = picture::largest_scale(width.into(), height.into()) as f32;
    let size = PixmapSettings { x_scale: scale, y_scale: scale, bg_color: WHITE };
    // A cache of its own keeps a long scan's memory flat.
    let cache = RenderCache::new();
    let pixmap = hayro::render(page, &cache, &InterpreterSettings::default(), &RenderSettings::default(), &size);
    let (width, height) = (pixmap.width().into(), pixmap.height().into());
    let pixels = RgbaImage::from_raw(width, height, pixmap.take_rgba8(ImageAlphaType::AlphaPremultiplied));
    picture::encode(DynamicImage::from(pixels.ok_or(Problem::Damaged)?).into_rgb8().into())
}
