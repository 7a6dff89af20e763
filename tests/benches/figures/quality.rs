//! Whether search finds the right thing.

use std::collections::{BTreeMap, HashSet};

use matins_tests::{Scene, files_under, public_data, scenario};
use serde_json::Value;

use crate::data::{self, json_lines, list, search, text};
use crate::measure::{mean, median, percent, report};

const DEPTHS: [(&str, &[&str]); 2] = [("", &[]), (", --deep", &["--deep"])];
const KEYWORDS_ONLY: &str = "[embedder]\nprovider = \"none\"";

/// Each conversation is imported into a memory of its own.
pub async fn chat() {
    let (Some(folder), Some(claims)) = (public_data("chat"), data::scifact("queries.jsonl")) else { return };
    let unrelated: Vec<_> = claims.iter().step_by(10).map(|claim| text(&claim["text"])).collect();
    let (mut shares, mut times, mut silent) = ([Vec::new(), Vec::new()], [Vec::new(), Vec::new()], Vec::new());
    for messages in
        files_under(&folder).iter().filter_map(|path| path.to_str()).filter(|path| path.ends_with(".messages.jsonl"))
    {
        let questions = json_lines(messages.replace(".messages.", ".questions.").as_ref());
        let queries: Vec<_> = questions.iter().map(|question| text(&question["question"])).collect();
        scenario(async |s| {
            s.run(&["import", "chat", messages]).await.ok();
            for (at, (_, options)) in DEPTHS.iter().enumerate() {
                for (question, found) in questions.iter().zip(search(s, options, &queries).await) {
                    let evidence = list(&question["evidence"]);
                    shares[at].push(
                        evidence.iter().filter(|id| found.sources.contains(&text(id))).count() as f64
                            / evidence.len() as f64,
                    );
                    times[at].push(found.ms);
                }
            }
            silent.extend(finds_nothing(s, &unrelated).await);
        })
        .await;
    }
    for (((name, _), shares), times) in DEPTHS.iter().zip(shares).zip(times) {
        report(
            format!("LoCoMo, evidence in the top 10 messages{name}"),
            format!("{}, median {:.1} ms", percent(&shares), median(times)),
        );
    }
    report("LoCoMo, SciFact's claims that find nothing", percent(&silent));
}

/// An abstract is a file, and is ranked by its best passage.
pub async fn scifact() {
    let (Some(corpus), Some(claims), Some(chat)) =
        (data::scifact("corpus.jsonl"), data::scifact("queries.jsonl"), public_data("chat"))
    else {
        return;
    };
    let mut relevant = BTreeMap::<String, HashSet<String>>::new();
    for row in std::fs::read_to_string(public_data("passages/scifact/qrels/test.tsv").unwrap()).unwrap().lines().skip(1)
    {
        let cells: Vec<_> = row.split('\t').collect();
        relevant.entry(cells[0].to_owned()).or_default().insert(cells[1].to_owned());
    }
    let claim = |id: &String| text(&claims.iter().find(|claim| claim["_id"] == *id).unwrap()["text"]);
    let queries: Vec<_> = relevant.keys().map(claim).collect();
    let unrelated: Vec<_> =
        json_lines(&chat.join("conv-26.questions.jsonl")).iter().map(|question| text(&question["question"])).collect();
    scenario(async |s| {
        for paper in &corpus {
            s.write(
                &format!("papers/{}.md", text(&paper["_id"])),
                format!("# {}\n\n{}\n", text(&paper["title"]), text(&paper["text"])),
            );
        }
        s.run(&["index", "papers"]).await.ok();
        for (name, options) in DEPTHS {
            let found = search(s, &[&["--limit", "20"], options].concat(), &queries).await;
            let gains: Vec<_> = found
                .iter()
                .zip(relevant.values())
                .map(|(found, relevant)| ndcg_at_10(&found.sources, relevant))
                .collect();
            let time = median(found.iter().map(|found| found.ms).collect());
            report(
                format!("SciFact, nDCG@10{name}"),
                format!("{:.3} on {}, median {time:.1} ms", mean(&gains), gains.len()),
            );
        }
        report("SciFact, LoCoMo's questions that find nothing", percent(&finds_nothing(s, &unrelated).await));
    })
    .await;
}

/// A paragraph is a file. Each set is searched with the language set, left as English, and with no embedder.
pub async fn languages() {
    for (name, file, language, every) in
        [("KorQuAD", "KorQuAD_v1.0_dev.json", "ko", 4), ("Chinese XQuAD", "xquad.zh.json", "zh", 1)]
    {
        let Some(path) = public_data(&format!("passages/{file}")) else { return };
        let set: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        let paragraphs: Vec<_> = list(&set["data"]).iter().flat_map(|article| list(&article["paragraphs"])).collect();
        let asked = paragraphs.iter().enumerate().flat_map(|(at, paragraph)| {
            list(&paragraph["qas"]).iter().map(move |qa| (at.to_string(), text(&qa["question"])))
        });
        let (wanted, queries): (Vec<_>, Vec<_>) = asked.step_by(every).unzip();
        for (setting, settings) in [
            ("its language set", format!("language = \"{language}\"")),
            ("English set", "language = \"en\"".to_owned()),
            ("keywords only", KEYWORDS_ONLY.to_owned()),
        ] {
            scenario(async |s| {
                s.settings(&settings);
                for (at, paragraph) in paragraphs.iter().enumerate() {
                    s.write(&format!("paragraphs/{at}.txt"), text(&paragraph["context"]));
                }
                s.run(&["index", "paragraphs"]).await.ok();
                report(
                    format!("{name}, paragraph in the top 5 hits, {setting}"),
                    percent(&in_top_5(s, &[], &queries, &wanted).await),
                );
            })
            .await;
        }
    }
}

/// Generated notes in which the answer is one step away: a project names its lead, and only the lead's note has their
/// town.
pub async fn hops() {
    const NOTES: usize = 150;
    let mut random = fastrand::Rng::with_seed(1);
    let mut name = || {
        let mut pick = |letters: &str| random.choice(letters.chars().collect::<Vec<_>>()).unwrap();
        String::from_iter(["BDFGKLMNPRSTVZ", "aeiou", "lmnrstv", "aeiou", "bdgklnr", "aeiou"].map(&mut pick))
    };
    scenario(async |s| {
        let (mut queries, mut wanted) = (Vec::new(), Vec::new());
        for at in 0..NOTES {
            let (project, person, town) = (name(), format!("{} {}", name(), name()), name());
            let lead = if at % 2 == 0 { person.clone() } else { format!("[[{}]]", person.to_lowercase()) };
            s.write(
                &format!("notes/project {project}.md"),
                format!("The {project} project began last spring and is led by {lead}."),
            );
            s.write(
                &format!("notes/{person}.md"),
                format!("{person} joined the team some years ago, and lives in the town of {town}."),
            );
            queries.push(format!("In which town does the lead of the {project} project live?"));
            wanted.push(person);
        }
        s.run(&["index", "notes"]).await.ok();
        for (name, options) in DEPTHS {
            report(
                format!("Generated two-hop questions, answer in the top 5{name}"),
                percent(&in_top_5(s, options, &queries, &wanted).await),
            );
        }
    })
    .await;
}

async fn in_top_5(s: &Scene, options: &[&str], queries: &[String], wanted: &[String]) -> Vec<f64> {
    let found = search(s, &[&["--limit", "5"], options].concat(), queries).await;
    found.iter().zip(wanted).map(|(found, wanted)| f64::from(found.sources.contains(wanted))).collect()
}

async fn finds_nothing(s: &Scene, queries: &[String]) -> Vec<f64> {
    search(s, &[], queries).await.iter().map(|found| f64::from(found.sources.is_empty())).collect()
}

fn ndcg_at_10(sources: &[String], relevant: &HashSet<String>) -> f64 {
    let (discount, mut seen) = (|rank: usize| 1.0 / (rank as f64 + 2.0).log2(), HashSet::new());
    let ranking = sources.iter().filter(|source| seen.insert(*source)).take(10).enumerate();
    let gain: f64 = ranking.filter(|(_, source)| relevant.contains(*source)).map(|(rank, _)| discount(rank)).sum();
    gain / (0..relevant.len().min(10)).map(discount).sum::<f64>()
}
