//! The marked lines of a report. They are lines rather than JSON, so that a weak model loses one line and not all.

use std::sync::LazyLock;

use jiff::civil::Date;
use matins_config::say;
use regex::Regex;

const MOST_OF_A_KIND: usize = 3;
const LONGEST: usize = 500;

#[derive(Clone, Debug, Default)]
pub struct Minutes {
    pub actions: Vec<String>,
    pub decisions: Vec<String>,
    pub forecasts: Vec<Forecast>,
    /// A decision's number, and `done` or `dropped`.
    pub closed: Vec<(i64, String)>,
    pub context: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Forecast {
    pub text: String,
    pub probability: f64,
    pub date: Date,
}

impl Minutes {
    /// Also sets those lines in the text as a reader would want them. One that cannot be kept, such as a forecast with no date, stays as it is.
    pub fn take_from(text: &mut String, today: Date) -> Self {
        static MARKED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(
                r"(?i-u)^[-*#0-9.) ]*(ACTION|DECISION|FORECAST|CONTEXT|FOLLOW-UP)[ #]*([0-9]*)[* ]*:[* ]*(?u:(.+))",
            )
            .expect("a fixed pattern")
        });
        static ODDS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^([0-9]{1,3}) ?% (?:by|on) ([0-9-]{10})[:, ]+(.+)").expect("a fixed pattern")
        });
        let mut minutes = Self::default();
        let mut read = |line: &str| {
            let found = MARKED.captures(line)?;
            let words = found[3].trim();
            let kept = crate::citations::renumbered(&words[..words.floor_char_boundary(LONGEST)], |_| None);
            let label = match found[1].to_uppercase().as_str() {
                "ACTION" if minutes.actions.len() < MOST_OF_A_KIND => {
                    minutes.actions.push(kept);
                    say!("minutes-action")
                }
                "DECISION" if minutes.decisions.len() < MOST_OF_A_KIND => {
                    minutes.decisions.push(kept);
                    say!("minutes-decision")
                }
                "FORECAST" if minutes.forecasts.len() < MOST_OF_A_KIND => {
                    let odds = ODDS.captures(&kept)?;
                    let (percent, date) = (
                        odds[1].parse::<u8>().ok().filter(|it| *it <= 100)?,
                        odds[2].parse().ok().filter(|date| *date > today)?,
                    );
                    minutes.forecasts.push(Forecast {
                        text: odds[3].to_owned(),
                        probability: f64::from(percent) / 100.0,
                        date,
                    });
                    say!("minutes-forecast")
                }
                "FOLLOW-UP" => {
                    let outcome = ["done", "dropped"].into_iter().find(|it| words.to_lowercase().starts_with(it));
                    minutes.closed.extend(found[2].parse().ok().zip(outcome.map(str::to_owned)));
                    say!("minutes-follow-up", id = &found[2])
                }
                "CONTEXT" if &found[1] == "CONTEXT" => {
                    minutes.context = Some(kept);
                    say!("minutes-context")
                }
                _ => return None,
            };
            Some(format!("- **{label}:** {words}"))
        };
        *text = text.lines().map(|line| read(line).unwrap_or_else(|| line.to_owned())).collect::<Vec<_>>().join("\n");
        minutes
    }
}
