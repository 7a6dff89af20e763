//! Which lines are headings: those that bookmarks point to or, without bookmarks, those in large type.

use std::collections::BTreeMap;

use super::bookmarks::Bookmark;
use super::lines::Line;

const LARGE: f64 = 1.15;
const LONGEST_HEADING: usize = 160;

pub(super) fn mark(pages: &mut [Vec<Line>], bookmarks: &[Bookmark]) {
    if bookmarks.is_empty() {
        return mark_large_type(pages);
    }
    for bookmark in bookmarks {
        if let Some(lines) = pages.get_mut(bookmark.page) {
            place(bookmark, lines);
        }
    }
}

fn place(bookmark: &Bookmark, lines: &mut Vec<Line>) {
    let squeeze = |text: &str| text.to_lowercase().replace(|character: char| !character.is_alphanumeric(), "");
    let title = squeeze(&bookmark.title);
    let free = lines.iter().rposition(|line| line.heading.is_some()).map_or(0, |last| last + 1);
    let texts: Vec<_> = lines[free..].iter().map(|line| squeeze(&line.text())).collect();
    let find = |fits: &dyn Fn(&str) -> bool| texts.iter().position(|line| fits(line)).map(|index| free + index);
    // Bookmarks often leave the section's number out.
    if let Some(index) = find(&|line| line == title || line.trim_start_matches(char::is_numeric) == title) {
        lines[index].heading = Some(bookmark.level);
        return;
    }
    // The printed heading may run into its paragraph or over two lines. One that is not found can only head the page.
    let begun = find(&|line| line.starts_with(&title) || line.len() > 8 && title.starts_with(line));
    if let Some(index) = begun.or((free == 0).then_some(0)) {
        lines.insert(index, Line::default().into_heading(bookmark.title.clone(), bookmark.level));
    }
}

fn mark_large_type(pages: &mut [Vec<Line>]) {
    let rounded = |line: &Line| (line.size * 2.0).round() as usize;
    let mut amounts = BTreeMap::<usize, usize>::new();
    for line in pages.iter().flatten() {
        *amounts.entry(rounded(line)).or_default() += line.text().len();
    }
    let Some((&body, _)) = amounts.iter().max_by_key(|(_, amount)| **amount) else { return };
    let is_large = |line: &Line| rounded(line) as f64 >= LARGE * body as f64;
    for lines in pages {
        let mut marked = Vec::new();
        let continues = |one: &Line, next: &Line| {
            is_large(one) && rounded(one) == rounded(next) && (next.baseline - one.baseline).abs() < 1.6 * one.size
        };
        for run in lines.chunk_by(continues) {
            let title = run.iter().map(Line::text).collect::<Vec<_>>().join(" ");
            let letters = title.chars().filter(|character| character.is_alphabetic()).count();
            if is_large(&run[0]) && run.len() <= 3 && (2..=LONGEST_HEADING).contains(&letters) {
                let level = amounts.range(rounded(&run[0])..).count();
                marked.push(run[0].clone().into_heading(title, level));
            } else {
                marked.extend_from_slice(run);
            }
        }
        *lines = marked;
    }
}
