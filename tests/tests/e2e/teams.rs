//! Teams: how a request is split, merged, shown, stopped and resumed.

use matins_tests::discord::{DM, FAMILY_DM, GENERAL, GUEST_DM};
use matins_tests::model::{Prompt, Step};
use matins_tests::{Gate, Scene, Site, assert_has, assert_lacks, scenario};
use serde_json::{Value, json};

const MEMBERS: [&str; 4] = ["Advocate", "Sceptic", "Accountant", "Confidant"];

/// Its plan is of no use, so everyone takes part.
fn usual(prompt: &Prompt) -> Step {
    match prompt.seat() {
        "plan" => Step::says("Everyone should help."),
        "lead" => {
            Step::says("Buy the boat.\nACTION: Book a survey of the hull\nFORECAST: 70% by 2099-01-01: It floats")
        }
        member => Step::says(&format!("The view of the {member}.")),
    }
}

fn seats(s: &Scene) -> Vec<String> {
    let mut seats: Vec<_> = s.model.prompts().iter().map(|prompt| prompt.seat().to_owned()).collect();
    seats.sort();
    seats
}

fn plan(members: &[&str]) -> Step {
    let tasks: Value = members.iter().map(|it| json!({ "member": it, "task": format!("Task for {it}") })).collect();
    Step::says(&json!({ "tasks": tasks }).to_string())
}

#[tokio::test]
async fn members_work_side_by_side_and_the_lead_merges_their_findings_and_sources() {
    scenario(async |s| {
        s.remember("The boat costs 9000 euros.").await;
        let gate = Gate::default();
        let held = gate.clone();
        s.model.always(move |prompt| match prompt.seat() {
            "plan" => plan(&["Sceptic", "accountant", "Nobody"]),
            "lead" => Step::says(
                "It costs 9000 euros [1].\nACTION: Book a survey [1]\nFORECAST: 70% by 2099-01-01: It floats",
            ),
            member => Step::says("").waits_at(&held).goes_on(&format!("The {member} counts 9000 [1].")),
        });
        let team = s.start(&["team", "Council", "Should I buy the boat?"]);
        s.model.called(3).await;
        gate.open();
        let report = team.finish().await.ok();
        assert_has(&report, "It costs 9000 euros [1].");
        assert_eq!(seats(s), ["Accountant", "Sceptic", "lead", "plan"]);
        assert_has(&s.model.last_prompt().text(), "## Sceptic\nThe Sceptic counts 9000 [1].");
        assert_has(&s.model.last_prompt().text(), "Open disagreements");
        assert_eq!(s.listed("proposals").await, ["Book a survey"]);
        assert_eq!(s.listed("forecasts").await, ["It floats"]);
        assert_has(&s.listed("reports").await[0], "9000 euros");
    })
    .await;
}

#[tokio::test]
async fn a_simple_request_gets_one_member_and_an_unusable_plan_gets_all() {
    scenario(async |s| {
        s.model.then(plan(&["Accountant"]));
        s.model.says("Twelve.");
        assert_eq!(s.run(&["team", "council", "What is 3 times 4?"]).await.ok(), "Twelve.\n");
        s.model.always(usual);
        for _ in 0..2 {
            assert_has(&s.run(&["team", "council", "Should I buy the boat?"]).await.ok(), "Buy the boat.");
            assert!(MEMBERS.iter().all(|it| s.model.last_prompt().text().contains(&format!("The view of the {it}"))));
        }
        assert_eq!(s.listed("proposals").await.len(), 1);
    })
    .await;
}

#[tokio::test]
async fn every_shipped_team_reports_and_a_bad_one_says_what_is_wrong() {
    scenario(async |s| {
        s.model.always(usual);
        for name in ["council", "infra", "record", "brand", "career", "academy", "trend", "recon"] {
            assert_has(&s.run(&["team", name, "What about the boat?"]).await.ok(), "Buy the boat.");
        }
        s.write(
            "data/teams/Galley.toml",
            "lead = 'You cook.'\n[[members]]\nname = 'Cook'\nrole = 'Plan meals.'\ntools = ['search_memory']",
        );
        assert_has(&s.run(&["team", "galley", "Lunch?"]).await.ok(), "The view of the Cook");
        assert_eq!(s.model.last_prompt().tools, ["search_memory"]);
        s.write("data/teams/Galley.toml", "lead = 'You cook.'\nmembers = []");
        assert_has(&s.run(&["team", "galley", "Lunch?"]).await.failed(), "Galley.toml");
        assert_has(&s.run(&["team", "crew", "Lunch?"]).await.failed(), "The teams are: academy");
    })
    .await;
}

#[tokio::test]
async fn a_failed_member_gives_a_partial_result_that_says_so() {
    scenario(async |s| {
        s.model.always(|prompt| if prompt.seat() == "Sceptic" { Step::status(400) } else { usual(prompt) });
        let outcome = s.run(&["team", "council", "Should I buy the boat?"]).await;
        assert_has(&outcome.stderr, "This is partial: the Sceptic failed");
        assert_has(&outcome.ok(), "Buy the boat.");
    })
    .await;
}

#[tokio::test]
async fn a_kill_midway_repeats_no_finished_call() {
    scenario(async |s| {
        s.serve().await;
        s.model.always(|prompt| if prompt.seat() == "Sceptic" { Step::silence() } else { usual(prompt) });
        s.owner.runs(DM, "team", &[("name", "council"), ("request", "Should I buy the boat?")]).await;
        let done =
            |all: &[matins_tests::discord::Message]| all.iter().any(|it| it.text.matches("is done").count() == 3);
        let progress = s.discord.settles(DM, "three members to be done", done).await;
        s.kill().await;
        s.model.always(usual);
        s.serve().await;
        assert_eq!(s.discord.ends_with(DM, "Buy the boat.").await.id, progress[0].id);
        assert_eq!(seats(s), ["Accountant", "Advocate", "Confidant", "Sceptic", "Sceptic", "lead", "plan"]);
    })
    .await;
}

#[tokio::test]
async fn in_a_channel_it_works_in_a_thread_without_private_memory_and_stop_ends_it() {
    scenario(async |s| {
        s.remember("The boat costs 9000 euros.").await;
        s.serve().await;
        s.model.always(|prompt| if prompt.seat() == "plan" { usual(prompt) } else { Step::silence() });
        let said = s.owner.runs(GENERAL, "team", &[("name", "council"), ("request", "What does the boat cost?")]).await;
        assert_has(&said, "in a thread");
        let thread = s.discord.thread_in(GENERAL).await;
        let progress = s.discord.glimpse(thread, "Sceptic is working").await;
        s.model.called(5).await;
        assert!(s.model.prompts().iter().all(|prompt| !prompt.text().contains("9000")));
        s.owner.clicks(progress.id, "Stop").await;
        s.discord.ends_with(thread, "Stopped").await;
        s.model.hung_up_on().await;
        assert_eq!(s.model.call_count(), 5);
    })
    .await;
}

#[tokio::test]
async fn members_have_the_rights_of_the_caller() {
    scenario(async |s| {
        s.serve().await;
        s.pair(&s.guest, "guest").await;
        s.pair(&s.family, "family").await;
        let options = [("name", "infra"), ("request", "How is the machine?")];
        assert_has(&s.guest.runs(GUEST_DM, "team", &options).await, "Guests cannot");
        s.model.always(usual);
        s.family.runs(FAMILY_DM, "team", &options).await;
        s.discord.ends_with(FAMILY_DM, "Buy the boat.").await;
        assert_has(&s.model.last_prompt().text(), "This is the owner's own");
        assert!(s.listed("reports").await.is_empty());
    })
    .await;
}

#[tokio::test]
async fn the_assistant_and_a_job_start_one() {
    scenario(async |s| {
        s.serve().await;
        s.model.always(|prompt| match prompt.tools.iter().any(|tool| tool == "ask_team") {
            true if prompt.tool_results().is_empty() => {
                Step::calls("ask_team", json!({ "team": "council", "request": "Boat?" }))
            }
            true => Step::says("I have asked the council team."),
            false => usual(prompt),
        });
        s.owner.says(DM, "Think hard about the boat");
        let is_over =
            |all: &[matins_tests::discord::Message]| all.len() == 2 && all.iter().all(|it| !it.has_button("Stop"));
        let texts: Vec<_> =
            s.discord.settles(DM, "a reply and a report", is_over).await.into_iter().map(|it| it.text).collect();
        assert_has(&texts.concat(), "Buy the boat.");
        assert_lacks(&texts.concat(), "~~");
        s.job("weekly", &format!("at = {:.0}\nteam = 'career'\nprompt = 'Review my week'", jiff::Timestamp::now()));
        s.discord.alert(DM, "Buy the boat.").await;
    })
    .await;
}

#[tokio::test]
async fn a_run_stops_at_the_budget_of_its_team() {
    scenario(async |s| {
        s.add_settings("price = { input = 50, output = 50 }");
        s.write(
            "data/teams/dear.toml",
            "lead = 'Lead.'\nbudget = 0.01\n[[members]]\nname = 'One'\nrole = 'Look.'\ntools = ['search_memory']",
        );
        s.model.always(|_| Step::calls("search_memory", json!({ "query": "boat" })));
        assert_has(&s.run(&["team", "dear", "Boat?"]).await.failed(), "budget");
        assert!(s.model.call_count() <= 1);
    })
    .await;
}

#[tokio::test]
async fn recon_keeps_only_citations_that_an_opened_page_bears_out() {
    scenario(async |s| {
        let site = Site::start().await;
        s.add_settings(&format!("[tools]\norigins = [{:?}]", site.origin));
        let page = site.page("/tides", "text/html", "<p>The spring tide reaches 7.4 metres.</p>");
        s.model.then(plan(&["Digger"]));
        s.model.calls("web_fetch", json!({ "url": page }));
        let finding = format!(
            "The tide reaches 7.4 metres {page}\nThe neap is 3.1 metres {page}\nIt is rising {}/unread",
            site.origin
        );
        s.model.always(move |_| Step::says(&finding));
        let outcome = s.run(&["team", "recon", &format!("How high is the tide? Start at {page}")]).await;
        assert_has(&outcome.stderr, "I could not find `3.1`");
        assert_lacks(&outcome.stderr, "`7.4`");
        assert_has(&outcome.ok(), "It is rising unverified source");
        assert_eq!(s.model.call_count(), 5);
    })
    .await;
}
