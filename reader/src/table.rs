//! Tables of every format as lines that keep their column names.

use std::collections::BTreeMap;

use crate::draft::one_line;

/// How far down a header is looked for.
const MOST_TITLE_ROWS: usize = 30;

#[derive(Clone, Copy)]
pub(crate) enum Header {
    /// The format marks this many first rows as the header.
    Rows(usize),
    /// It has to be told from the cells, and may be missing or stand below a title.
    Unmarked,
}

pub(crate) struct Table {
    titles: Vec<Vec<String>>,
    names: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(mut rows: Vec<Vec<String>>, header: Header) -> Self {
        for cell in rows.iter_mut().flatten() {
            *cell = one_line(cell);
        }
        let header = match header {
            Header::Rows(count) => 0..count.min(rows.len()),
            Header::Unmarked => {
                rows.retain(|row| filled(row) > 0);
                find_header(&rows).map_or(0..0, |row| row..row + 1)
            }
        };
        let data = rows.split_off(header.end);
        if data.iter().all(|row| filled(row) == 0) {
            return Self { titles: Vec::new(), names: Vec::new(), rows };
        }
        Self { names: column_names(&rows.split_off(header.start)), titles: rows, rows: data }
    }

    /// What stands above the header.
    pub fn caption(&self) -> String {
        self.titles.iter().map(|row| line(&[], row)).collect::<Vec<_>>().join("\n")
    }

    pub fn lines(&self) -> String {
        let rows = self.rows.iter().filter(|row| filled(row) > 0 && **row != self.names);
        rows.map(|row| line(&self.names, row)).collect::<Vec<_>>().join("\n")
    }
}

fn line(names: &[String], row: &[String]) -> String {
    let cells = row.iter().enumerate().filter(|(_, cell)| !cell.is_empty());
    let named = cells.map(|(column, cell)| match names.get(column).filter(|name| !name.is_empty()) {
        Some(name) => format!("{}: {cell}", name.trim_end_matches(':')),
        None => cell.clone(),
    });
    named.collect::<Vec<_>>().join("; ")
}

fn column_names(header: &[Vec<String>]) -> Vec<String> {
    let name = |column: usize| {
        let mut parts: Vec<_> = header.iter().filter_map(|row| row.get(column).map(String::as_str)).collect();
        parts.dedup();
        one_line(&parts.join(" "))
    };
    (0..header.iter().map(Vec::len).max().unwrap_or(0)).map(name).collect()
}

/// The first row that is about as wide as the data, unless it is data itself.
fn find_header(rows: &[Vec<String>]) -> Option<usize> {
    let (usual_filled, usual_reach) = (usual(rows, filled), usual(rows, reach));
    let is_wide = |row: &[String]| filled(row) * 2 > usual_filled;
    let has_no_values = |row: &[String]| !row.iter().any(|cell| is_number(cell));
    let mut wide = rows.iter().enumerate().take(MOST_TITLE_ROWS).filter(|(_, row)| is_wide(row));
    let first = wide.next()?;
    // A line such as "Account; 12-345" above a table of three columns stops short of the last one.
    let full = [first].into_iter().chain(wide).find(|(_, row)| reach(row) >= usual_reach);
    full.into_iter().chain([first]).find(|(_, row)| has_no_values(row)).map(|(index, _)| index)
}

/// The commonest measure, and the larger of two that are as common. Single cells count only if there is little else.
fn usual(rows: &[Vec<String>], measure: fn(&[String]) -> usize) -> usize {
    let mut counts = BTreeMap::<usize, usize>::new();
    let has_columns = rows.iter().take(MOST_TITLE_ROWS).any(|row| filled(row) > 1);
    for row in rows.iter().filter(|row| !has_columns || filled(row) > 1) {
        *counts.entry(measure(row)).or_default() += 1;
    }
    counts.into_iter().max_by_key(|(_, count)| *count).map_or(0, |(measure, _)| measure)
}

fn filled(row: &[String]) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

fn reach(row: &[String]) -> usize {
    row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

/// Years are left out, because they often name columns.
fn is_number(cell: &str) -> bool {
    let digits = cell.trim_start_matches(['-', '+', '$', '€', '£']).trim_end_matches(['%', '€', ' ']);
    digits.starts_with(|first: char| first.is_ascii_digit())
        && digits.chars().all(|character| character.is_ascii_digit() || ".,".contains(character))
        && !matches!(cell.parse(), Ok(1900..=2100))
}

/// A cell that may be merged with those to its right and below it.
pub(crate) struct Merged {
    pub text: String,
    pub columns: usize,
    pub rows: usize,
}

/// Gives every row a cell in each column. Merged text is repeated down, and in `header_rows` across as well.
pub(crate) fn unmerge(rows: Vec<Vec<Merged>>, header_rows: usize) -> Vec<Vec<String>> {
    const WIDEST_CELL: usize = 1000;
    let mut grid: Vec<Vec<Option<String>>> = vec![Vec::new(); rows.len()];
    for (top, cells) in rows.into_iter().enumerate() {
        for cell in cells {
            let left = grid[top].iter().position(Option::is_none).unwrap_or(grid[top].len());
            let right = left + cell.columns.clamp(1, WIDEST_CELL);
            for row in grid[top..].iter_mut().take(cell.rows.max(1)) {
                row.resize(row.len().max(right), None);
                row[left..right].fill(Some(if top < header_rows { cell.text.clone() } else { String::new() }));
                row[left] = Some(cell.text.clone());
            }
        }
    }
    grid.into_iter().map(|row| row.into_iter().map(Option::unwrap_or_default).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(rows: &str, caption: &str, lines: &str) {
        let rows = rows.split('/').map(|row| row.split(',').map(str::to_owned).collect()).collect();
        let table = Table::new(rows, Header::Unmarked);
        assert_eq!((table.caption().as_str(), table.lines().as_str()), (caption, lines));
    }

    #[test]
    fn the_header_is_found_below_titles() {
        check("Staff,/,/Name,Age/Ada,36/,/Bo,", "Staff", "Name: Ada; Age: 36\nName: Bo");
        check("Account,Giro/Day,Shop,Sum/Mon,Deli,4", "Account; Giro", "Day: Mon; Shop: Deli; Sum: 4");
        check(",2025,2026/Rent,7,8", "", "Rent; 2025: 7; 2026: 8");
    }

    #[test]
    fn data_is_not_taken_for_a_header() {
        check("Ada,36/Bo,40", "", "Ada; 36\nBo; 40");
        check("Name,Age", "", "Name; Age");
    }

    #[test]
    fn merged_cells_keep_their_neighbours_in_place() {
        let cell = |text: &str, columns, rows| Merged { text: text.into(), columns, rows };
        let rows = vec![vec![cell("a", 1, 2), cell("b", 2, 1)], vec![cell("c", 1, 1), cell("d", 1, 1)]];
        assert_eq!(unmerge(rows, 1), [["a", "b", "b"], ["a", "c", "d"]]);
    }
}
