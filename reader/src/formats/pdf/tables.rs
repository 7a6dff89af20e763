//! Lines whose cells stand under each other: a table, or columns of prose that were drawn line by line.

use super::lines::{Cell, Line};

const FEWEST_LINES: usize = 3;
/// Cells of at least this many words are prose.
const PROSE_WORDS: usize = 5;

/// The first lines, if they form columns.
pub(super) fn aligned(lines: &[Line]) -> &[Line] {
    let Some(first) = lines.first().filter(|first| first.cells.len() > 1) else { return &[] };
    let fits = |line: &&Line| {
        let columns: Option<Vec<_>> = line.cells.iter().map(|cell| column(first, cell)).collect();
        let is_in_order = columns.is_some_and(|columns| columns.is_sorted_by(|one, next| one < next));
        line.heading.is_none() && is_in_order && line.cells.len() * 2 > first.cells.len()
    };
    let block = &lines[..lines.iter().take_while(fits).count()];
    // Two short columns are mostly a list or a form, which reads well as it is.
    if block.len() >= FEWEST_LINES && (first.cells.len() > 2 || is_prose(block)) { block } else { &[] }
}

pub(super) fn rows(block: &[Line]) -> Vec<Vec<String>> {
    let row = |line| (0..block[0].cells.len()).map(move |index| cell(block, line, index).map(|cell| cell.text.clone()));
    block.iter().map(|line| row(line).map(Option::unwrap_or_default).collect()).collect()
}

/// The block's lines, one column after the other.
pub(super) fn as_prose(block: &[Line]) -> Option<Vec<Line>> {
    let column = |index| {
        block.iter().filter_map(move |line| Some(Line { cells: vec![cell(block, line, index)?.clone()], ..*line }))
    };
    is_prose(block).then(|| (0..block[0].cells.len()).flat_map(column).collect())
}

fn is_prose(block: &[Line]) -> bool {
    let cells = || block.iter().flat_map(|line| &line.cells);
    cells().filter(|cell| cell.text.split(' ').count() >= PROSE_WORDS).count() * 4 > cells().count() * 3
}

fn cell<'a>(block: &[Line], line: &'a Line, index: usize) -> Option<&'a Cell> {
    line.cells.iter().find(|cell| column(&block[0], cell) == Some(index))
}

/// The cell of the first line that this one is nearest to, unless it lies under several.
fn column(first: &Line, cell: &Cell) -> Option<usize> {
    let overlaps = || first.cells.iter().map(|head| head.end.min(cell.end) - head.start.max(cell.start));
    let nearest = overlaps().enumerate().max_by(|one, other| one.1.total_cmp(&other.1))?.0;
    (overlaps().filter(|overlap| *overlap > 0.0).count() < 2).then_some(nearest)
}
