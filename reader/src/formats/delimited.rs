//! CSV and TSV.

use std::collections::BTreeMap;

use crate::draft::Draft;
use crate::problem::{Problem, damaged};
use crate::table::Header;

/// Of two that fit equally well the later wins, since commas are common inside cells.
const SEPARATORS: [u8; 4] = *b"|,;\t";
const SAMPLE_ROWS: usize = 200;

pub(super) fn read(text: &str, draft: &mut Draft) -> Result<(), Problem> {
    let (separator, text) = declared_separator(text).unwrap_or_else(|| (likeliest_separator(text), text));
    let rows = records(text, separator).map(|row| Ok(row.map_err(damaged)?.iter().map(str::to_owned).collect()));
    draft.table(rows.collect::<Result<_, Problem>>()?, Header::Unmarked);
    Ok(())
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = csv::Result<csv::StringRecord>> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes()).into_records()
}

/// Excel's `sep=;` line, and the text after it.
fn declared_separator(text: &str) -> Option<(u8, &str)> {
    let (first, rest) = text.split_once('\n')?;
    match first.trim_matches('"').to_ascii_lowercase().as_bytes() {
        [b's', b'e', b'p', b'=', separator, ..] if separator.is_ascii() => Some((*separator, rest)),
        _ => None,
    }
}

/// The one that cuts the most rows into the same number of cells.
fn likeliest_separator(text: &str) -> u8 {
    let fit = |separator: &u8| {
        let mut widths = BTreeMap::<usize, usize>::new();
        for row in records(text, *separator).take(SAMPLE_ROWS).flatten().filter(|row| row.len() > 1) {
            *widths.entry(row.len()).or_default() += 1;
        }
        widths.into_values().max()
    };
    SEPARATORS.into_iter().max_by_key(fit).unwrap_or(b',')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_inside_cells_are_not_separators() {
        assert_eq!(likeliest_separator("Prices, net\nItem;Price\nTea;1,50\nJam;2,25\n"), b';');
        assert_eq!(likeliest_separator("Item,Tags\nTea,hot;green\nJam,red;sweet\n"), b',');
    }
}
