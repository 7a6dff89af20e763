//! Brings a page's text in line with its facts, leaving every line that was written by hand where it is.

use std::collections::{HashMap, HashSet};

use matins_config::say;
use matins_store::{Claim, ClaimForm, Fact, FactId, FactKind, FactState};

use crate::markup::{cited, is_footnote, links, split_front, words};

/// How a page's facts are put into words.
pub(crate) trait Style {
    /// Without its list marker or footnote.
    fn statement(&self, fact: &Fact) -> String;

    fn source(&self, fact: &Fact) -> String;

    fn has_page(&self, link: &str) -> bool;
}

/// Gives the new text, and the lines that it added. `claims` holds those of the old text's lines that are Matins' own.
pub(crate) fn compose(
    content: &str,
    facts: &[Fact],
    claims: &HashMap<String, Claim>,
    style: &dyn Style,
) -> (String, Vec<Claim>) {
    let (front, body) = split_front(content);
    let by_id: HashMap<_, _> = facts.iter().map(|fact| (fact.id, fact)).collect();
    let written = facts.iter().filter(|fact| fact.kind == FactKind::Written);
    let written: HashMap<_, _> = written.map(|fact| (fact.text.as_str(), fact)).collect();

    let (mut lines, mut shown) = (Vec::new(), HashSet::new());
    for line in body.lines().filter(|line| !is_footnote(line)) {
        let words = words(line);
        let (stays, ids) = match (claims.get(&words), written.get(words.as_str())) {
            (Some(claim), _) => (holds(claim, line, &by_id, style), claim.facts.clone()),
            (None, Some(fact)) => (fact.state != FactState::Wrong, vec![fact.id]),
            (None, None) => (true, Vec::new()),
        };
        if stays {
            shown.extend(ids);
            lines.push(line.to_owned());
        }
    }

    let missing = facts.iter().filter(|fact| fact.state == FactState::Kept && !shown.contains(&fact.id));
    let added = listed(missing, style);
    let of_form = |form| added.iter().filter(move |claim| claim.form == form).map(|claim| claim.line.clone()).collect();
    let (current, past): (Vec<_>, Vec<_>) = (of_form(ClaimForm::Listed), of_form(ClaimForm::Past));
    let earlier = format!("## {}", say!("wiki-earlier"));
    let mut history = lines.split_off(lines.iter().position(|line| *line == earlier).unwrap_or(lines.len()));
    if history.is_empty() && !past.is_empty() {
        history.push(earlier);
    }
    let mut sections = vec![with_items(lines, current), with_items(history, past)];

    let mut seen = HashSet::new();
    let ids = sections.iter().flat_map(|section| section.lines()).flat_map(cited).filter(|id| seen.insert(*id));
    let standing: HashMap<_, _> =
        body.lines().filter(|line| is_footnote(line)).filter_map(|line| Some((*cited(line).first()?, line))).collect();
    let footnote = |fact: &&Fact| {
        standing
            .get(&fact.id)
            .map_or_else(|| format!("[^f{}]: {}", fact.id, style.source(fact)), |line| (*line).to_owned())
    };
    let footnotes: Vec<_> = ids.filter_map(|id| by_id.get(&id)).map(footnote).collect();
    sections.push(footnotes.join("\n"));
    sections.retain(|section| !section.is_empty());
    (format!("{front}{}\n", sections.join("\n\n")), added)
}

fn holds(claim: &Claim, line: &str, facts: &HashMap<FactId, &Fact>, style: &dyn Style) -> bool {
    let stands = |id| facts.get(id).is_some_and(|fact| fact.state == FactState::Kept && fits(claim, fact));
    claim.facts.iter().all(stands) && (claim.line != line || links(line).iter().all(|link| style.has_page(link)))
}

/// Whether the claim speaks of the fact in the right tense.
pub(crate) fn fits(claim: &Claim, fact: &Fact) -> bool {
    fact.until.is_some() == (claim.form == ClaimForm::Past)
}

/// A line for each. Facts in the same words share one.
fn listed<'a>(facts: impl Iterator<Item = &'a Fact>, style: &dyn Style) -> Vec<Claim> {
    let (mut claims, mut places) = (Vec::<Claim>::new(), HashMap::new());
    for fact in facts {
        let line = format!("- {} ", style.statement(fact));
        let words = words(&line);
        let at = *places.entry(words.clone()).or_insert(claims.len());
        if at == claims.len() {
            let form = if fact.until.is_some() { ClaimForm::Past } else { ClaimForm::Listed };
            claims.push(Claim { words, line, facts: Vec::new(), form });
        }
        claims[at].line += &format!("[^f{}]", fact.id);
        claims[at].facts.push(fact.id);
    }
    claims
}

fn with_items(lines: Vec<String>, items: Vec<String>) -> String {
    let text = lines.join("\n");
    let text = text.trim_end_matches('\n');
    let continues_list = text.lines().next_back().is_some_and(|line| line.starts_with("- "));
    let gap = if text.is_empty() || items.is_empty() {
        ""
    } else if continues_list {
        "\n"
    } else {
        "\n\n"
    };
    format!("{text}{gap}{}", items.join("\n"))
}

#[cfg(test)]
mod tests {
    use matins_store::{Millis, PersonId, Provenance};

    use super::*;

    struct Bare;

    impl Style for Bare {
        fn statement(&self, fact: &Fact) -> String {
            format!("{}{}", fact.text, if fact.until.is_some() { " (over)" } else { "" })
        }

        fn source(&self, _: &Fact) -> String {
            "somewhere".to_owned()
        }

        fn has_page(&self, _: &str) -> bool {
            true
        }
    }

    #[test]
    fn whatever_happens_to_the_facts_each_is_shown_once_and_no_hand_line_is_lost() {
        let mut random = fastrand::Rng::with_seed(9);
        let provenance = Provenance::owners();
        let (mut content, mut facts, mut claims, mut by_hand) = (String::new(), Vec::new(), HashMap::new(), Vec::new());
        for step in 1..300 {
            match (random.u8(..5), random.usize(..facts.len().max(1))) {
                (0, at) if at < facts.len() => drop(facts.remove(at)),
                (1, at) => facts.iter_mut().skip(at).take(1).for_each(|fact: &mut Fact| fact.until = Some(Millis(1))),
                (2, _) => {
                    let mut lines: Vec<_> = content.lines().collect();
                    by_hand.push(format!("  my line {step}  "));
                    lines.insert(random.usize(..=lines.len()), &by_hand[by_hand.len() - 1]);
                    content = lines.join("\n");
                }
                _ => {
                    let fact =
                        Fact::stated(PersonId::OWNER, FactKind::Fact, &format!("Fact {step}"), provenance.clone());
                    facts.push(Fact { id: FactId(step), ..fact });
                }
            }
            let added;
            (content, added) = compose(&content, &facts, &claims, &Bare);
            claims.extend(added.into_iter().map(|claim| (claim.words.clone(), claim)));

            let mut shown: Vec<_> = content.lines().filter(|line| !is_footnote(line)).flat_map(cited).collect();
            shown.sort();
            assert_eq!(shown, facts.iter().map(|fact| fact.id).collect::<Vec<_>>());
            assert_eq!(content.lines().filter(|line| is_footnote(line)).count(), facts.len());
            assert!(by_hand.iter().all(|line| content.lines().any(|kept| kept == line)));
            assert_eq!(compose(&content, &facts, &claims, &Bare).0, content);
        }
    }
}
