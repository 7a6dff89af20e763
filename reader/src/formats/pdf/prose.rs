//! Lines as paragraphs, with the words that a line end broke put together again.

use std::collections::{HashMap, HashSet};

use super::lines::Line;

/// What the whole document tells about its line ends.
pub(super) struct Prose {
    /// Words that have a hyphen even in the middle of a line.
    compounds: HashSet<String>,
    /// Korean breaks lines inside words too. Where spaces are kept at line ends, the two cases can be told apart.
    keeps_spaces: bool,
    /// Failing that: how much more often two syllables meet inside a word than across a space.
    bonds: HashMap<(char, char), i32>,
    /// The usual distance between lines, in font sizes.
    pitch: f64,
}

impl Prose {
    pub fn new(pages: &[Vec<Line>]) -> Self {
        let texts = pages.iter().flatten().flat_map(|line| &line.cells).map(|cell| cell.text.as_str());
        let words = texts.clone().flat_map(|text| text.split(is_outside_word)).filter(|word| word.contains('-'));
        let steps = pages.iter().flat_map(|lines| lines.windows(2)).map(|pair| step(&pair[0], &pair[1]));
        let mut steps: Vec<_> = steps.filter(|step| (0.8..3.0).contains(step)).collect();
        steps.sort_by(f64::total_cmp);
        Self {
            compounds: words.map(str::to_lowercase).collect(),
            keeps_spaces: pages.iter().flatten().filter(|line| line.ends_in_space).count() * 4 > steps.len(),
            bonds: bonds(texts),
            pitch: steps.get(steps.len() / 3).copied().unwrap_or(1.2),
        }
    }

    pub fn join(&self, lines: &[Line]) -> String {
        let mut text = lines.first().map(Line::text).unwrap_or_default();
        for pair in lines.windows(2) {
            let (line, next, words) = (&pair[0], &pair[1], pair[1].text());
            let is_apart = step(line, next) > 1.3 * self.pitch || (line.size / next.size - 1.0).abs() > 0.1;
            let is_short = line.end() < next.end() - 6.0 * line.size && step(line, next) > 0.0;
            if self.is_broken_word(&text, &words) {
                text.pop();
            } else if is_apart {
                text += "\n\n";
            } else if is_short || line.cells.len() > 2 || next.start() > line.end() && step(line, next) > 0.0 {
                text.push('\n');
            } else if self.needs_space(line, &text, &words) {
                text.push(' ');
            }
            text += &words;
        }
        text
    }

    fn is_broken_word(&self, before: &str, after: &str) -> bool {
        let Some(before) = before.strip_suffix(['-', '‐']) else { return false };
        let head = before.rsplit(is_outside_word).next().unwrap_or_default();
        let tail = after.split(is_outside_word).next().unwrap_or_default();
        head.ends_with(char::is_lowercase)
            && tail.starts_with(char::is_lowercase)
            && !self.compounds.contains(&format!("{head}-{tail}").to_lowercase())
    }

    fn needs_space(&self, line: &Line, before: &str, after: &str) -> bool {
        let mut end = before.chars().rev();
        let (Some(last), Some(first)) = (end.next(), after.chars().next()) else { return false };
        match last {
            '-' | '‐' | '–' | '—' => end.next().is_none_or(char::is_whitespace),
            '가'..='힣' if self.keeps_spaces => line.ends_in_space,
            '가'..='힣' => !",.)".contains(first) && self.bonds.get(&(last, first)).is_none_or(|bond| *bond <= 0),
            _ => !(is_written_without_spaces(last) && is_written_without_spaces(first)),
        }
    }
}

fn bonds<'a>(texts: impl Iterator<Item = &'a str>) -> HashMap<(char, char), i32> {
    let mut bonds = HashMap::new();
    for text in texts {
        for (start, syllable) in text.match_indices(|character| matches!(character, '가'..='힣')) {
            let rest = &text[start + syllable.len()..];
            if let Some(pair) = syllable.chars().zip(rest.trim_start().chars()).next() {
                *bonds.entry(pair).or_default() += if rest.starts_with(' ') { -1 } else { 1 };
            }
        }
    }
    bonds
}

fn step(line: &Line, next: &Line) -> f64 {
    (next.baseline - line.baseline) / line.size
}

fn is_outside_word(character: char) -> bool {
    !character.is_alphanumeric() && character != '-'
}

/// Thai, Japanese and Chinese.
fn is_written_without_spaces(character: char) -> bool {
    matches!(u32::from(character), 0xe00..=0xe7f | 0x3000..=0x30ff | 0x3400..=0x9fff | 0xff00..=0xff9f)
}

#[cfg(test)]
mod tests {
    use super::super::lines::Cell;
    use super::*;

    fn check(page: &str, expected: &str) {
        let line = |(text, row): (&str, u8)| Line {
            cells: vec![Cell { text: text.trim().into(), start: 0.0, end: 200.0 }],
            baseline: f64::from(row) * 12.0,
            size: 10.0,
            ends_in_space: text.ends_with(' '),
            heading: None,
        };
        let pages = [page.split('/').zip(0..).map(line).collect::<Vec<_>>()];
        assert_eq!(Prose::new(&pages).join(&pages[0]), expected);
    }

    #[test]
    fn broken_words_are_mended() {
        check("a gar-/den/wall", "a garden wall");
        check("well-kept or well-/kept, 2018–/23", "well-kept or well-kept, 2018–23");
        check("今日は天/気がいい", "今日は天気がいい");
        check("오늘 날/씨가 /좋다", "오늘 날씨가 좋다");
        check("날씨와 날/씨가/좋다", "날씨와 날씨가 좋다");
    }
}
