//! Glyphs as lines of words. Distances are compared with the font's size.

use unicode_bidi::{BidiClass, ParagraphBidiInfo, bidi_class};
use unicode_normalization::UnicodeNormalization;

use super::glyphs::Glyph;

const WORD_GAP: f64 = 0.14;
const CELL_GAP: f64 = 1.0;
/// Superscripts and subscripts stay within this of the baseline.
const LINE_SHIFT: f64 = 0.6;

#[derive(Clone, Default)]
pub(super) struct Line {
    /// The stretches between wide gaps. Never empty.
    pub cells: Vec<Cell>,
    pub baseline: f64,
    pub size: f64,
    pub ends_in_space: bool,
    /// Its level, if it is a heading.
    pub heading: Option<usize>,
}

#[derive(Clone, Default)]
pub(super) struct Cell {
    pub text: String,
    pub start: f64,
    pub end: f64,
}

impl Line {
    pub fn text(&self) -> String {
        self.cells.iter().map(|cell| cell.text.as_str()).collect::<Vec<_>>().join(" ")
    }

    pub fn into_heading(self, text: String, level: usize) -> Self {
        Self { cells: vec![Cell { text, ..Cell::default() }], heading: Some(level), ..self }
    }

    pub fn start(&self) -> f64 {
        self.cells.first().map_or(0.0, |cell| cell.start)
    }

    pub fn end(&self) -> f64 {
        self.cells.last().map_or(0.0, |cell| cell.end)
    }
}

pub(super) fn of(glyphs: &[Glyph]) -> Vec<Line> {
    let same_line = |one: &Glyph, next: &Glyph| {
        one.direction.dot(next.direction) > 0.99
            && (one.baseline - next.baseline).abs() < LINE_SHIFT * one.size.max(next.size)
    };
    glyphs.chunk_by(same_line).filter_map(line).collect()
}

fn line(drawn: &[Glyph]) -> Option<Line> {
    let mut glyphs: Vec<_> = drawn.iter().collect();
    let mut sized: Vec<_> = drawn.iter().filter(|glyph| !is_space(glyph)).collect();
    sized.sort_by(|one, other| one.size.total_cmp(&other.size));
    let &&Glyph { size, baseline, .. } = sized.get(sized.len() / 2)?;
    // Text that is drawn twice to look bold, or from right to left, comes out right when taken from the left.
    if drawn.windows(2).any(|pair| pair[1].start < pair[0].start - size / 2.0 || is_right_to_left(&pair[1].text)) {
        glyphs.sort_by(|one, other| one.start.total_cmp(&other.start));
    }
    glyphs
        .dedup_by(|one, other| one.text == other.text && (one.start - other.start).abs() < 0.3 * (one.end - one.start));

    let mut cells: Vec<Cell> = Vec::new();
    let mut after_space = false;
    for glyph in glyphs {
        if is_space(glyph) {
            after_space = true;
            continue;
        }
        match cells.last_mut().filter(|cell| glyph.start - cell.end < CELL_GAP * size) {
            Some(cell) => cell.push(glyph, after_space || glyph.start - cell.end > WORD_GAP * size),
            None => cells.push(Cell { text: glyph.text.clone(), start: glyph.start, end: glyph.end }),
        }
        after_space = false;
    }
    for cell in &mut cells {
        cell.text = ordinary_characters(&logical_order(&cell.text));
    }
    Some(Line { cells, baseline, size, ends_in_space: after_space, heading: None })
}

impl Cell {
    fn push(&mut self, glyph: &Glyph, spaced: bool) {
        // TeX draws an accent and then steps back to draw its letter.
        let overlaps = glyph.start < self.end - 0.1 * glyph.size;
        let accent = self.text.chars().next_back().and_then(combining_accent).filter(|_| overlaps);
        if accent.is_some() {
            self.text.pop();
        } else if spaced {
            self.text.push(' ');
        }
        self.text += if accent.is_some() && glyph.text == "ı" { "i" } else { &glyph.text };
        self.text.extend(accent);
        self.end = self.end.max(glyph.end);
    }
}

fn combining_accent(accent: char) -> Option<char> {
    let index = "`´ˆ˜¯˘˙¨˚˝ˇ¸".chars().position(|known| known == accent)?;
    "\u{300}\u{301}\u{302}\u{303}\u{304}\u{306}\u{307}\u{308}\u{30a}\u{30b}\u{30c}\u{327}".chars().nth(index)
}

fn is_space(glyph: &Glyph) -> bool {
    glyph.text.chars().all(|character| character.is_whitespace() || character.is_control())
}

fn is_right_to_left(text: &str) -> bool {
    !text.is_ascii() && text.chars().any(|character| matches!(bidi_class(character), BidiClass::R | BidiClass::AL))
}

/// Reordering is its own inverse, short of nested changes of direction.
fn logical_order(visual: &str) -> String {
    if !is_right_to_left(visual) {
        return visual.to_owned();
    }
    ParagraphBidiInfo::new(visual, None).reorder_line(0..visual.len()).into_owned()
}

/// Fonts give ligatures, Arabic letter shapes and CJK radicals in place of the characters that people type.
fn ordinary_characters(text: &str) -> String {
    let mut ordinary = String::new();
    for character in text.chars() {
        match character {
            '\u{2e80}'..='\u{2fdf}' | '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' => {
                ordinary.extend([character].into_iter().nfkc());
            }
            '\u{ad}' => ordinary.push('-'),
            _ => ordinary.push(character),
        }
    }
    ordinary.nfc().collect()
}
