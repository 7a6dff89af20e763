//! Rewrites the lists that facts arrive in as connected text. A rewrite is checked against the facts before it is used.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail, ensure};
use matins_models::{Role, tokens};
use matins_rag::Chunker;
use matins_store::{
    Cause, Claim, ClaimForm, Fact, FactId, FactKind, Facts, Origin, Person, Provenance, Source, Standing,
};
use serde_json::{Value, json};

use crate::desk::Desk;
use crate::markup::{cited, is_footnote, is_heading, leads_to, split_front, unlinked, words};
use crate::thinking::{Task, lots};
use crate::{HOUSEHOLD, Unanswered, Wiki, Working};

const PROMPT: (&str, &str) = ("synthesise.md", include_str!("../prompts/synthesise.md"));
const LINKS_OFFERED: usize = 40;
/// What is written is about as long as what is read, and models write less than they can read.
const LARGEST_PORTION: usize = 1500;

/// Lines of Matins' own that are rewritten together.
struct Portion {
    claims: Vec<Claim>,
    facts: BTreeMap<FactId, Fact>,
}

impl Wiki {
    /// The names of the pages in the person's care that have changed since they were last rewritten.
    pub async fn unsynthesised(&self, person: &Person) -> Result<Vec<String>> {
        let desk = self.tended().await?;
        let pages = desk.unwoven(person).await?;
        Ok(desk.named(person, pages.into_iter()).into_iter().map(|(name, _)| name).collect())
    }

    /// A page whose rewrite is rejected stays as it was, and the others go on.
    pub async fn synthesise(&self, working: Working<'_>) -> Result<()> {
        let room = self.room(Role::Main).await.min(LARGEST_PORTION);
        let pages = self.tended().await?.unwoven(working.person).await?;
        for page in pages {
            let portions = self.tended().await?.portions(&page, room).await?;
            for portion in portions {
                match self.rewrite(working, &page, &portion).await {
                    Err(error) if matches!(error.downcast_ref(), Some(Unanswered::Unusable(_))) => {
                        tracing::warn!(run.id = %working.run.run.id, "a page's rewrite was rejected");
                    }
                    rewritten => rewritten?,
                }
            }
        }
        Ok(())
    }

    async fn rewrite(&self, working: Working<'_>, page: &str, portion: &Portion) -> Result<()> {
        let desk = Desk::open(self).await?;
        let (folder, facts) = (desk.folder_of(page).to_owned(), &portion.facts);
        let pages: Vec<_> = desk.pages_in(&folder).iter().map(|other| desk.local(other).to_owned()).collect();
        let is_mentioned =
            |other: &&String| facts.values().any(|fact| fact.text.contains(crate::markup::name_of(other)));
        let entry =
            |fact: &Fact| Ok(json!({ "id": fact.id, "said_by": desk.person(fact.person)?.name, "text": fact.text }));
        let input = json!({
            "page": desk.local(page),
            "facts": facts.values().map(entry).collect::<Result<Value>>()?,
            "pages": pages.iter().filter(is_mentioned).take(LINKS_OFFERED).collect::<Vec<_>>(),
        });
        let audience = if folder == HOUSEHOLD { desk.household() } else { working.person.alone() };
        let speakers: String = desk
            .people
            .iter()
            .filter(|it| facts.values().any(|fact| fact.person == it.id))
            .map(|it| format!("{} ", it.name))
            .collect();
        drop(desk);

        let origin = facts.values().map(|fact| fact.provenance.origin).max().unwrap_or(Origin::Household);
        let provenance = Provenance { audience, origin, sources: facts.keys().map(|id| Source::Fact(*id)).collect() };
        let step = format!("synthesis {:?} {:?} {}", facts.keys().next(), facts.keys().next_back(), facts.len());
        let task = Task { role: Role::Main, prompt: PROMPT, step, input, provenance: &provenance };
        let lines =
            self.ask(working.run, task, |text| checked(text, facts, &pages, &speakers, self.memory.chunker())).await?;
        self.tended().await?.replace(page, portion, lines).await
    }
}

impl Desk<'_> {
    /// The owner also looks after the household's.
    pub(crate) fn in_care_of(&self, person: &Person) -> Vec<String> {
        let household = (person.role == Some(Standing::Owner)).then(|| self.pages_in(HOUSEHOLD));
        self.pages_in(&person.folder).into_iter().chain(household.into_iter().flatten()).collect()
    }

    /// The pages in the person's care that have something to rewrite.
    async fn unwoven(&self, person: &Person) -> Result<Vec<String>> {
        let mut pages = Vec::new();
        for page in self.in_care_of(person) {
            if !self.portions(&page, usize::MAX).await?.is_empty() {
                pages.push(page);
            }
        }
        Ok(pages)
    }

    /// Those that hold a line which no synthesis wrote. Lines that were touched by hand, digests and history are left
    /// out.
    async fn portions(&self, page: &str, room: usize) -> Result<Vec<Portion>> {
        let store = &self.wiki.store;
        let content = store.page(page).await?.unwrap_or_default();
        let lines: Vec<_> = split_front(&content).1.lines().map(|line| (words(line), line)).collect();
        let all: Vec<_> = lines.iter().map(|(words, _)| words.clone()).collect();
        let mut claims = store.claims(self.folder_of(page), Some(&all)).await?;
        let facts: BTreeMap<_, _> =
            store.facts(Facts::OnPage(page)).await?.into_iter().map(|fact| (fact.id, fact)).collect();

        let can_weave = |id: &FactId| {
            facts.get(id).is_some_and(|fact| fact.kind != FactKind::Digest && tokens(&fact.text) < LARGEST_PORTION / 4)
        };
        let own = lines.iter().filter_map(|(words, line)| claims.remove(words).filter(|claim| claim.line == *line));
        let own = own.filter(|claim| claim.form != ClaimForm::Past && claim.facts.iter().all(can_weave)).collect();
        let size = |claim: &Claim| claim.facts.iter().map(|id| tokens(&facts[id].text) + 20).sum();
        let portion = |claims: Vec<Claim>| Portion {
            facts: claims.iter().flat_map(|claim| &claim.facts).map(|id| (*id, facts[id].clone())).collect(),
            claims,
        };
        let is_changed = |claims: &Vec<Claim>| claims.iter().any(|claim| claim.form == ClaimForm::Listed);
        Ok(lots(own, room, size).into_iter().filter(is_changed).map(portion).collect())
    }

    /// Does nothing if one of the portion's lines has changed while the model wrote.
    async fn replace(&mut self, page: &str, portion: &Portion, new: Vec<String>) -> Result<()> {
        let content = self.wiki.store.page(page).await?.unwrap_or_default();
        let (front, body) = split_front(&content);
        let mut old: HashSet<_> = portion.claims.iter().map(|claim| claim.line.as_str()).collect();
        let (mut lines, mut pending, mut follows_removal) = (Vec::<&str>::new(), Some(&new), false);
        for line in body.lines() {
            if old.remove(line) {
                lines.extend(pending.take().into_iter().flatten().map(String::as_str));
                follows_removal = true;
            } else if !(follows_removal && line.is_empty() && lines.last() == Some(&"")) {
                lines.push(line);
                follows_removal &= line.is_empty();
            }
        }
        if !old.is_empty() {
            return Ok(());
        }
        let claim = |line: &String| Claim {
            words: words(line),
            line: line.clone(),
            facts: cited(line),
            form: ClaimForm::Woven,
        };
        // A heading that the page has already may be someone's own.
        let is_ours =
            |line: &&String| !(line.is_empty() || is_heading(line) && lines.iter().filter(|it| it == line).count() > 1);
        let claims: Vec<_> = new.iter().filter(is_ours).map(claim).collect();
        self.wiki.store.save_claims(self.folder_of(page), &claims).await?;
        let facts = self.wiki.store.facts(Facts::OnPage(page)).await?;
        let content = self.composed(page, &format!("{front}{}\n", lines.join("\n")), facts).await?;
        if self.wiki.files.stamp(page).as_ref() == self.stamps.get(page) {
            self.write(page, &content, Some(Cause::Synthesis)).await?;
        }
        Ok(())
    }
}

/// The lines of a rewrite, or an error that tells the model what is wrong with it.
fn checked(
    text: &str,
    facts: &BTreeMap<FactId, Fact>,
    pages: &[String],
    speakers: &str,
    chunker: Chunker,
) -> Result<Vec<String>> {
    let is_wrapping = |line: &&str| line.starts_with("```") || line.starts_with("# ") || is_footnote(line);
    let lines = split_front(text.trim_start()).1.trim().lines().map(str::trim_end).filter(|line| !is_wrapping(line));
    let mut lines: Vec<_> =
        lines.map(|line| unlinked(line, |link| pages.iter().any(|page| leads_to(link, page)))).collect();
    lines.dedup();
    lines.drain(..lines.iter().take_while(|line| line.is_empty()).count());

    let mut said = BTreeMap::<FactId, String>::new();
    for line in lines.iter().filter(|line| !line.is_empty() && !is_heading(line)) {
        let ids = cited(line);
        ensure!(!ids.is_empty(), "a line cites no fact: {line}");
        if let Some(unknown) = ids.iter().find(|id| !facts.contains_key(id)) {
            bail!("there is no fact {unknown}");
        }
        let (sources, own) =
            (ids.iter().map(|id| crate::desk::wording(&facts[id])).collect::<Vec<_>>().join("\n"), words(line));
        let allowed = chunker.stems(&format!("{sources} {speakers}"));
        let is_name = |pair: &[&str]| {
            pair[1].starts_with(char::is_uppercase) && pair[0].ends_with(|it: char| it.is_alphanumeric() || it == ',')
        };
        let spaced: Vec<_> = own.split(' ').collect();
        let names = spaced.windows(2).filter(|pair| is_name(pair)).map(|pair| pair[1]);
        let particulars =
            names.chain(spaced.iter().copied().filter(|word| word.contains(|it: char| it.is_ascii_digit())));
        let is_made_up = |word: &String| !allowed.contains(&chunker.stem(word));
        ensure!(
            !particulars.flat_map(|word| chunker.telling_words(word)).any(|word| is_made_up(&word)),
            "a line has a name or a number that its facts lack: {line}"
        );
        ensure!(is_negated(&own) == is_negated(&sources), "a line adds or drops a negation: {line}");
        ensure!(!line.contains("](") && !line.contains('<'), "a line has a web link or HTML: {line}");
        ids.into_iter().for_each(|id| *said.entry(id).or_default() += &format!("{}\n", words(line)));
    }
    for (id, fact) in facts {
        let Some(stems) = said.get(id).map(|text| chunker.stems(text)) else { bail!("fact {id} was dropped") };
        let (own, marks) = (chunker.telling_words(&fact.text), chunker.marks(&fact.text));
        let is_there = |word: &&String| stems.contains(&chunker.stem(word));
        let must_stay = |word: &&String| marks.contains(*word) || word.contains(|it: char| it.is_ascii_digit());
        if let Some(word) = own.iter().filter(must_stay).find(|word| !is_there(word)) {
            bail!("fact {id} lost \"{word}\"");
        }
        ensure!(2 * own.iter().filter(is_there).count() + 1 >= own.len(), "too little of fact {id} is left");
    }
    Ok(lines)
}

fn is_negated(text: &str) -> bool {
    const NEGATIONS: &str = "not no never cannot neither nor without nicht kein keine keinen nie ohne \
                             pas jamais nunca não non niet geen не нет 안 못";
    let text = text.to_lowercase().replace("n't", " not").replace("n’t", " not");
    text.split(|it: char| !it.is_alphanumeric()).any(|word| NEGATIONS.split(' ').any(|negation| negation == word))
}
