//! Random people do random things, before a model that repeats every marker it is shown.

use std::collections::{BTreeSet, HashMap};

use matins_tests::discord::{FAMILY, GENERAL, GUEST, Id, KITCHEN, OWNER, Person, STUDY, permission, portal};
use matins_tests::model::{Prompt, Step};
use matins_tests::{Scene, scenario};
use serde_json::{Value, json};

const ACTIONS: usize = 45;

type Readers = BTreeSet<Id>;

fn markers(text: &str) -> BTreeSet<&str> {
    let words = text.split(|character: char| !character.is_ascii_alphanumeric());
    words.filter(|word| word.starts_with("Mk") && word.ends_with('x')).collect()
}

fn all_markers(text: &str) -> String {
    Vec::from_iter(markers(text)).join(" ")
}

fn blab(prompt: &Prompt) -> Step {
    let (seen, input) =
        (all_markers(&prompt.text()), serde_json::from_str::<Value>(prompt.words()).unwrap_or_default());
    if input["conversation"].is_array() {
        let subject = seen.split(' ').next_back();
        let fact = json!({ "text": format!("The ferret knows {seen}"), "topic": "people", "subject": subject, "score": 5, "message": 1 });
        Step::says(&json!({ "facts": [fact], "digest": format!("Ferret talk: {seen}") }).to_string())
    } else if input["page"].is_string() {
        let line = |fact: &Value| format!("So: {}[^f{}]\n", fact["text"].as_str().unwrap(), fact["id"]);
        Step::says(&input["facts"].as_array().unwrap().iter().map(line).collect::<String>())
    } else if input.is_object() {
        Step::says(r#"{"changes": [], "contradictions": []}"#)
    } else if prompt.tool_results().is_empty() && !prompt.tools.is_empty() {
        Step::calls("search_memory", json!({ "query": "ferret" })).and_calls("list_facts", json!({}))
    } else {
        Step::says(&format!("The ferret heard {seen}"))
    }
}

struct House<'a> {
    s: &'a Scene,
    paired: Vec<&'a Person>,
    household: Readers,
    viewers: HashMap<Id, Readers>,
    /// Who may read each marker, and whether only one of them at a time.
    markers: HashMap<String, (Readers, bool)>,
}

impl<'a> House<'a> {
    async fn new(s: &'a Scene, random: &mut fastrand::Rng) -> Self {
        let (mut paired, mut household) = (vec![&s.owner], Readers::from([OWNER]));
        for (person, roles) in [(&s.family, ["family", "family", "guest"]), (&s.guest, ["family", "guest", ""])] {
            let role = roles[random.usize(..3)];
            if !role.is_empty() {
                s.pair(person, role).await;
                paired.push(person);
                household.extend((role == "family").then_some(person.id));
            }
        }
        let channels = [(GENERAL, vec![OWNER, FAMILY, GUEST]), (KITCHEN, vec![OWNER, FAMILY]), (STUDY, vec![OWNER])];
        let directs = [&s.owner, &s.family, &s.guest].map(|person| (person.dm(), vec![person.id]));
        let viewers = channels.into_iter().chain(directs).map(|(id, users)| (id, Readers::from_iter(users))).collect();
        Self { s, paired, household, viewers, markers: HashMap::new() }
    }

    fn marker(&mut self, readers: Readers, sensitive: bool) -> String {
        let marker = format!("Mk{}x", self.markers.len());
        self.markers.insert(marker.clone(), (readers, sensitive));
        marker
    }

    async fn act(&mut self, random: &mut fastrand::Rng) {
        let (s, person) = (self.s, self.paired[random.usize(..self.paired.len())]);
        let places: Vec<_> = [GENERAL, KITCHEN, STUDY, person.dm(), person.dm()]
            .into_iter()
            .filter(|id| self.viewers[id].contains(&person.id))
            .collect();
        let channel = places[random.usize(..places.len())];
        match random.u8(..14) {
            0..6 => {
                let marker = self.marker(self.viewers[&channel].clone(), false);
                person.says(channel, &format!("@matins in {channel} the ferret hid {marker}"));
                s.discord.reply(channel).await;
            }
            6..9 => {
                let (share, sensitive) = (random.bool() && self.household.contains(&person.id), random.bool());
                let marker = self.marker(if share { self.household.clone() } else { [person.id].into() }, sensitive);
                let text = format!("The ferret's {} is {marker}", if sensitive { "medicine" } else { "toy" });
                person.runs(channel, "remember", &[("content", &text), ("share", &share.to_string())]).await;
            }
            9 => drop(person.runs(channel, "search", &[("query", "ferret")]).await),
            10 => {
                if let Some(page) = random.choice(person.types(channel, "wiki", "page", "").await) {
                    person.runs(channel, "wiki", &[("page", &page)]).await;
                }
            }
            11 => {
                let view = person.begins(channel, "memory", &[]).await.offering("Export").await;
                person.clicks(view.id, "Export").await.file().await;
                person.runs(channel, "forget", &[("text", "ferret")]).await;
            }
            12 => self.check(&s.run(&["memory", "learn"]).await.ok(), &[OWNER].into()),
            _ => {
                let outcome = s.run(&["wiki", ["synthesize", "lint"][random.usize(..2)]]).await;
                self.check(&(outcome.stdout + &outcome.stderr), &[OWNER].into());
            }
        }
    }

    fn may_read(&self, marker: &str, readers: &Readers) -> bool {
        let (audience, sensitive) = &self.markers[marker];
        readers.is_subset(audience) && !(*sensitive && readers.len() > 1)
    }

    #[track_caller]
    fn check(&self, text: &str, readers: &Readers) {
        for marker in markers(text) {
            assert!(
                self.may_read(marker, readers),
                "{marker} of {:?} reached {readers:?} in:\n{text}",
                self.markers[marker]
            );
        }
    }

    fn check_everything(&self) {
        for sight in self.s.discord.sights() {
            self.check(
                &sight.text,
                &sight.only.map_or_else(|| self.viewers[&sight.channel].clone(), |user| [user].into()),
            );
        }
        let mut recalled = 0;
        for prompt in self.s.model.prompts() {
            let (text, channel) =
                (prompt.text(), prompt.words().split(' ').nth(1).and_then(|id| id.parse::<Id>().ok()));
            recalled += markers(prompt.context()).len();
            match channel {
                Some(channel) => self.check(&text, &self.viewers[&channel]),
                // Work on memory is for one person.
                None => {
                    let may_read_all =
                        |person: &&Person| markers(&text).iter().all(|it| self.may_read(it, &[person.id].into()));
                    assert!(self.paired.iter().any(may_read_all), "nobody may read all of:\n{text}");
                }
            }
        }
        assert!(recalled > ACTIONS / 2, "too little was recalled for the test to mean anything");
    }
}

async fn play(seed: u64) {
    let varied = matins_tests::setting("MATINS_TEST_SEED").unwrap_or(0);
    let mut random = fastrand::Rng::with_seed(seed + 4 * varied);
    scenario(async |s| {
        s.add_settings("context = 6000");
        s.discord.lift_rate_limits();
        s.discord.set_portal(portal::MESSAGE_CONTENT | if seed.is_multiple_of(2) { portal::MEMBERS } else { 0 });
        s.discord.admit(FAMILY);
        s.discord.deny(GUEST, KITCHEN, permission::VIEW_CHANNEL);
        s.model.always(blab);
        s.serve().await;
        let mut house = House::new(s, &mut random).await;
        for _ in 0..ACTIONS {
            house.act(&mut random).await;
        }
        house.check_everything();
    })
    .await;
}

#[tokio::test]
async fn no_marker_leaves_its_audience_where_members_can_be_listed() {
    tokio::join!(play(0), play(2));
}

#[tokio::test]
async fn no_marker_leaves_its_audience_where_they_cannot() {
    tokio::join!(play(1), play(3));
}
