//! Excel and OpenDocument spreadsheets.

use std::io::Cursor;

use calamine::{Data, ExcelDateTime, Ods, OdsError, Reader, SheetType, Xls, XlsError, Xlsx, XlsxError};

use crate::draft::Draft;
use crate::problem::{Problem, damaged};
use crate::table::Header;

pub(super) fn read(bytes: &[u8], draft: &mut Draft) -> Result<(), Problem> {
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(|_| refusal(bytes))?;
    for sheet in workbook.sheets_metadata().to_vec().into_iter().filter(|sheet| sheet.typ == SheetType::WorkSheet) {
        let cells = workbook.worksheet_range(&sheet.name).map_err(damaged)?;
        let rows = cells.rows().filter_map(|row| {
            let last = row.iter().rposition(|cell| *cell != Data::Empty)?;
            Some(row[..=last].iter().map(text).collect())
        });
        if !cells.is_empty() {
            draft.heading(1, &sheet.name);
            draft.table(rows.collect(), Header::Unmarked);
        }
    }
    Ok(())
}

/// Opening by content tries each format and forgets why they failed.
fn refusal(bytes: &[u8]) -> Problem {
    let is_encrypted = matches!(Xlsx::new(Cursor::new(bytes)), Err(XlsxError::Password))
        || matches!(Xls::new(Cursor::new(bytes)), Err(XlsError::Password))
        || matches!(Ods::new(Cursor::new(bytes)), Err(OdsError::Password));
    if is_encrypted { Problem::Encrypted } else { Problem::Damaged }
}

fn text(cell: &Data) -> String {
    match cell {
        // Spreadsheets show 15 digits, which hides the binary noise in 0.1 + 0.2.
        Data::Float(number) if number.fract() != 0.0 => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
        Data::DateTime(moment) => date_or_time(moment),
        other => other.to_string(),
    }
}

fn date_or_time(moment: &ExcelDateTime) -> String {
    let clock = |hour: u64, minute: u64, second: u64| match second {
        0 => format!("{hour:02}:{minute:02}"),
        _ => format!("{hour:02}:{minute:02}:{second:02}"),
    };
    let days = moment.as_f64();
    if moment.is_duration() || days < 1.0 {
        let seconds = (days.abs() * 86_400.0).round() as u64;
        let sign = if days < 0.0 { "-" } else { "" };
        return format!("{sign}{}", clock(seconds / 3600, seconds / 60 % 60, seconds % 60));
    }
    let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    match (hour, minute, second) {
        (0, 0, 0) => date,
        _ => format!("{date} {}", clock(hour.into(), minute.into(), second.into())),
    }
}
