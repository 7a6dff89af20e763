//! The wiki on disk: its pages, hand edits, rewrites and lint.

use matins_tests::discord::DM;
use matins_tests::{Scene, assert_has, assert_lacks, scenario};
use serde_json::json;

fn edit(s: &Scene, page: &str, change: impl Fn(String) -> String) {
    s.write(&format!("data/wiki/{page}.md"), change(s.page(page)));
}

async fn two_facts(s: &Scene) {
    s.remember("I was born in Leeds in 1984").await;
    s.remember("I own a green Saab").await;
}

#[tokio::test]
async fn a_fact_is_on_its_page_at_once_with_its_source_and_links() {
    scenario(async |s| {
        s.tell("Maren and I are flying to Oslo").await;
        s.learn(json!([
            { "text": "Maren is Olive's sister", "topic": "people", "subject": "Maren", "score": 4 },
            { "text": "Olive flies to Oslo with Maren", "topic": "travel", "score": 4 },
        ]))
        .await;
        s.remember("The backup server is called Heron").await;

        let travel = s.page("owner/travel");
        assert!(travel.starts_with("---\ntitle: \"Travel\"\n"), "{travel}");
        assert_has(&travel, "with [[people/Maren|Maren]] [^f2]");
        assert_has(&travel, "[^f2]: Fact 2");
        assert_has(&s.page("owner/domains/ops"), "Heron");
        assert_has(&s.page("owner/index"), "[[people/Maren]]");
        assert_has(&s.page("owner/log"), "[[travel]]");
        s.serve().await;
        assert_has(&s.owner.runs(DM, "wiki", &[("page", "maren")]).await, "Olive's sister");
    })
    .await;
}

#[tokio::test]
async fn the_schema_defines_the_topics_and_a_bad_one_is_reported() {
    scenario(async |s| {
        let schema = "[[topics]]\nname = \"general\"\n[[topics]]\nname = \"bees\"\nwords = [\"hive\"]\n";
        s.write("data/wiki/schema.toml", schema);
        s.serve().await;
        s.remember("The hives face south").await;
        s.write("data/wiki/schema.toml", "[[topics]]\nname = \"../out\"\n");
        s.remember("One hive swarmed").await;
        assert_has(&s.page("owner/bees"), "face south");
        assert_has(&s.page("owner/bees"), "swarmed");
        assert_has(&s.run(&["status"]).await.ok(), "schema.toml");
    })
    .await;
}

#[tokio::test]
async fn hand_edits_are_picked_up_and_outlast_facts_and_rewrites() {
    scenario(async |s| {
        two_facts(s).await;
        edit(s, "owner/profile", |page| {
            page.replace("green Saab", "red Saab") + "\nMy *own* note: I collect stamps.\n"
        });
        s.remember("I speak Welsh").await;
        let found = s.search("Saab stamps").await;
        assert_has(&found, "red Saab");
        assert_has(&found, "collect stamps");
        assert_lacks(&found, "green");

        s.model.says("Born in Leeds in 1984,[^f1] I speak Welsh.[^f5]");
        s.run(&["wiki", "synthesize"]).await.ok();
        let page = s.page("owner/profile");
        for line in [
            "Born in Leeds in 1984,[^f1] I speak Welsh.[^f5]",
            "- I own a red Saab",
            "My *own* note: I collect stamps.",
        ] {
            assert_has(&page, line);
        }
        assert_lacks(&page, "- I speak Welsh");
        assert_has(&s.run(&["wiki", "synthesize"]).await.ok(), "None of your pages has changed");
    })
    .await;
}

#[tokio::test]
async fn a_rewrite_that_drops_or_alters_a_fact_is_rejected() {
    scenario(async |s| {
        two_facts(s).await;
        let before = s.page("owner/profile");
        s.model.says("I was born in Leeds in 1984.[^f1]");
        s.model.says("I was born in Leeds in 1984.[^f1][^f2]");
        s.model.says("I was born in Leeds in 1948.[^f1] I own a green Saab.[^f2]");
        assert_has(&s.run(&["wiki", "synthesize"]).await.failed(), "profile");
        assert_eq!(s.page("owner/profile"), before);
    })
    .await;
}

#[tokio::test]
async fn an_edit_made_while_the_model_writes_is_not_overwritten() {
    scenario(async |s| {
        two_facts(s).await;
        let writing = s.model.begins("", "Born in Leeds in 1984,[^f1] I own a green Saab.[^f2]");
        let synthesis = s.start(&["wiki", "synthesize"]);
        writing.reached().await;
        edit(s, "owner/profile", |page| page.replace("green", "red"));
        writing.open();
        let _ = synthesis.finish().await;
        assert_has(&s.page("owner/profile"), "red Saab");
        assert_lacks(&s.page("owner/profile"), "green");
    })
    .await;
}

#[tokio::test]
async fn an_earlier_version_is_restored_and_keeps_what_was_learned_since() {
    scenario(async |s| {
        two_facts(s).await;
        let version = s.run(&["wiki", "history", "profile", "--json"]).await.json()[0]["version"].to_string();
        std::fs::remove_file(s.home().join("wiki/owner/profile.md")).unwrap();
        assert_eq!(s.facts().await, [""; 0]);
        s.remember("I speak Welsh").await;

        s.run(&["wiki", "restore", "profile", &version]).await.ok();
        assert_eq!(s.facts().await, ["I speak Welsh", "I own a green Saab", "I was born in Leeds in 1984"]);
        assert_has(&s.page("owner/profile"), "Welsh");
    })
    .await;
}

#[tokio::test]
async fn lint_finds_contradictions_stale_claims_orphans_and_broken_links() {
    scenario(async |s| {
        s.tell("Things about me").await;
        s.learn(json!([
    { "text": "Olive was born in March", "score": 4 },
    { "text": "Olive was born in June", "score": 4 },
    { "text": "Olive plans to paint the shed", "kind": "plan", "topic": "home", "score": 3, "since": "2020-04-01" },
])).await;
        s.write("data/wiki/owner/Recipes.md", "Bake it as in [[Grandmother's way]].\n");
        s.model.says(r#"{"changes": [], "contradictions": [{"old": 1, "new": 2}]}"#);

        let findings = s.run(&["wiki", "lint", "--json"]).await.json();
        let found: Vec<_> = findings
            .as_array()
            .unwrap()
            .iter()
            .map(|it| format!("{} {}", it["flaw"], it["page"]).replace('"', ""))
            .collect();
        assert_eq!(found, ["contradiction profile", "broken_link Recipes", "stale home", "orphan Recipes"]);
        assert_has(&s.run(&["approvals"]).await.ok(), "replace|both|discard");
    })
    .await;
}

#[tokio::test]
async fn a_corrected_line_of_history_stays_history_and_markup_is_no_fact() {
    scenario(async |s| {
        let id = s.remember("I live in Berlim").await;
        s.run(&["memory", "end", &id]).await.ok();
        let markup = "\n```\nrm -rf build\n```\n\n| Name | Age |\n|---|---|\n";
        edit(s, "owner/profile", |page| {
            page.replace("Berlim", "Berlin").replace("outright.", "outright. See my diary.") + markup
        });
        s.remember("I speak Welsh").await;
        assert_eq!(s.facts().await, ["I speak Welsh"]);
        assert_has(&s.page("owner/profile"), "See my diary.");
    })
    .await;
}

#[tokio::test]
async fn a_rewrite_that_negates_or_invents_is_rejected() {
    scenario(async |s| {
        two_facts(s).await;
        let before = s.page("owner/profile");
        for ending in ["I do not own a green Saab.", "I own a green Saab and 3 dogs.", "I own a green Saab with Petra."]
        {
            s.model.says(&format!("I was born in Leeds in 1984.[^f1] {ending}[^f2]"));
        }
        s.run(&["wiki", "synthesize"]).await.failed();
        assert_eq!(s.page("owner/profile"), before);
    })
    .await;
}

#[tokio::test]
async fn unsharing_leaves_no_trace_on_the_households_pages() {
    scenario(async |s| {
        s.tell("I am seeing Quillon").await;
        s.learn(json!([{ "text": "Olive is seeing Quillon", "topic": "people", "subject": "Quillon", "score": 4 }]))
            .await;
        s.run(&["memory", "share", "1"]).await.ok();
        s.run(&["memory", "unshare", "1"]).await.ok();
        assert_lacks(&(s.page("household/log") + &s.page("household/index") + &s.page("household/people")), "Quillon");
        s.run(&["wiki", "history", "household/people/Quillon"]).await.failed();
        assert_has(&s.page("owner/people/Quillon"), "is seeing");
    })
    .await;
}
